import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { codeOf } from '../core/index.ts';
import { listenOn, portOf } from '../http/index.ts';
import type { Store } from '../store/index.ts';
import { Access } from './access.ts';
import { createApp } from './app.ts';

export interface InboxOptions {
  /** By default both addresses of localhost. */
  readonly host?: string | undefined;
  /** 0 takes any that is free. */
  readonly port: number;
  /** The HTTPS address of a proxy in front of it. */
  readonly origin?: string | undefined;
  readonly approversFile: () => string | undefined;
  /** What the log calls someone who came by a link. */
  readonly guestName: string;
  /** What opens `/metrics`. */
  readonly metricsToken?: string | undefined;
}

export interface InboxServer {
  /** Where people reach it: the given origin, or else localhost. */
  readonly origin: string;
  /** A link that signs one browser in: at localhost, and at the given origin if there is one. */
  newLinks(): string[];
  close(): Promise<void>;
}

async function listen(host: string, port: number): Promise<Server> {
  const server = createServer({ requestTimeout: 60_000 });
  await listenOn(server, { host, port }, '-listen');
  return server;
}

/** A browser tries both addresses of localhost. If another program had one, it could pose as the page. */
async function listenOnLocalhost(port: number): Promise<[Server, ...Server[]]> {
  const first = await listen('127.0.0.1', port);
  try {
    return [first, await listen('::1', portOf(first))];
  } catch (error) {
    // Any other failure means that this machine has no IPv6.
    if (codeOf((error as Error).cause) !== 'EADDRINUSE') return [first];
    first.close();
    if (port === 0) return listenOnLocalhost(0);
    throw error;
  }
}

export async function serveInbox(store: Store, options: InboxOptions): Promise<InboxServer> {
  const { host, port, origin, approversFile, guestName, metricsToken } = options;
  const servers: [Server, ...Server[]] =
    host === undefined ? await listenOnLocalhost(port) : [await listen(host, port)];
  const closing = new AbortController();
  async function close(): Promise<void> {
    closing.abort();
    await Promise.all(servers.map((server) => (server.close().closeAllConnections(), once(server, 'close'))));
  }

  try {
    // A passkey cannot belong to an IP address, so it is always called localhost.
    const local = new URL(`http://localhost:${portOf(servers[0])}`).origin;
    const origins = origin === undefined ? [local] : [origin, local];
    const access = new Access(store, portOf(servers[0]), approversFile);
    const app = createApp({ store, access, origins, guestName, metricsToken, closing: closing.signal });
    const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
    for (const server of servers) server.on('request', (request, response) => void answer(request, response));
    return { origin: origin ?? local, newLinks: () => origins.map((each) => access.newLink(each)).reverse(), close };
  } catch (error) {
    await close();
    throw error;
  }
}
