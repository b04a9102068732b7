import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { AgentrtError, codeOf } from '../core/index.ts';

export const portOf = (server: Server): number => (server.address() as AddressInfo).port;

/**
 * Starts the server, and gives its origin. Throws `cannot_listen`, with the system's error as its cause. `setting` is
 * what the user would name another address with.
 */
export async function listenOn(
  server: Server,
  address: { host: string; port: number; backlog?: number },
  setting?: string,
): Promise<string> {
  const host = address.host.includes(':') ? `[${address.host}]` : address.host;
  await once(server.listen(address), 'listening').catch((cause: unknown) => {
    const problem = codeOf(cause) === 'EADDRINUSE' ? 'it is in use' : codeOf(cause);
    const wayOut = setting ? `name another with ${setting}` : 'name another address';
    const message = `cannot listen on ${host}:${address.port} (${problem}); ${wayOut}`;
    throw new AgentrtError('cannot_listen', message, { cause });
  });
  return `http://${host}:${portOf(server)}`;
}
