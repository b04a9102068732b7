export { collect } from './collect.ts';
export type { Delivery, Network, Notice, Pending, Presence, Transport } from './contract.ts';
export { tryLock } from './files/lock.ts';
export { openFileTransport } from './files/transport.ts';
export { watchFolder } from './files/watch.ts';
export {
  answerTo,
  failure,
  isMessageId,
  MAX_EARLIER,
  MAX_QUESTION_BYTES,
  newQuestion,
  withoutWork,
  type Answer,
  type Message,
  type Question,
} from './message.ts';
export { openTransport } from './open.ts';
export { createWakeup, firstOf, pause } from './wait.ts';
export { ignoreOutage, isUnavailable } from './unavailable.ts';
export { readCalls, type ShownCall, type WorkDone } from './work.ts';
export { PAUSED_ACTIVITY } from './contract.ts';
