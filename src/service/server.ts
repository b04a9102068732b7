import { once, setMaxListeners } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { listenOn } from '../http/index.ts';
import { createApp, type Site } from './app.ts';

/** Longer than load balancers keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MS = 75_000;
const RECEIVE_MS = 60_000;
/** Within the 30 seconds after which Kubernetes kills, and above the 15 for which a commit waits out an outage. */
const DRAIN_MS = 20_000;

export interface GateServer {
  readonly url: string;
  /** Takes no more connections, answers the long polls, and resolves once every request under way has its answer. */
  drain(): Promise<void>;
}

export async function serveGate({
  host,
  port,
  ...site
}: Omit<Site, 'draining'> & { host: string; port: number }): Promise<GateServer> {
  const draining = new AbortController();
  setMaxListeners(Infinity, draining.signal);
  const answer = getRequestListener(createApp({ ...site, draining: draining.signal }).fetch);
  const underWay = new Set<ServerResponse>();
  const server = createServer({ requestTimeout: RECEIVE_MS, keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    if (draining.signal.aborted) response.shouldKeepAlive = false;
    underWay.add(response);
    response.once('close', () => {
      underWay.delete(response);
      if (draining.signal.aborted && underWay.size === 0) server.closeAllConnections();
    });
    void answer(request, response);
  });
  const url = await listenOn(server, { port, host, backlog: 4096 }, '--listen');

  return {
    url,
    async drain() {
      for (const response of underWay) response.shouldKeepAlive = false;
      draining.abort();
      const closed = once(server.close(), 'close');
      const timer = setTimeout(() => server.closeAllConnections(), underWay.size > 0 ? DRAIN_MS : 0);
      await closed;
      clearTimeout(timer);
    },
  };
}
