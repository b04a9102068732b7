export { MAX_WAIT_MS, toWire, type RemoteOutcome } from './protocol.ts';
export { connectGate, permitsBehind, type ConnectOptions } from './gate.ts';
