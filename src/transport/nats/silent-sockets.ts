// The NATS client gives up on a server that never sends its greeting, but leaves the socket open, so the process cannot
// exit. The client does not expose that socket, so we get it from Node's diagnostics channel.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import type { Address } from './address.ts';

const CHANNEL = 'net.client.socket';
const DEFAULT_PORT = 4222;

/**
 * Closes each new socket to a port of `address` that has received nothing in `afterMs`. Gives the function that stops
 * it.
 */
export function dropSilentSockets({ urls }: Address, afterMs: number): () => void {
  const ports = urls.map(({ port }) => Number(port || DEFAULT_PORT));
  const onSocket = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    socket.once('connectionAttempt', (_ip, port) => {
      if (ports.includes(port)) setTimeout(() => socket.bytesRead === 0 && socket.destroy(), afterMs).unref();
    });
  };
  subscribe(CHANNEL, onSocket);
  return () => void unsubscribe(CHANNEL, onSocket);
}
