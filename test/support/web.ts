import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { onTestFinished } from 'vitest';

/** A web server on loopback, closed when the test ends. `requests` holds the path of each request. */
export async function webServer(listener: RequestListener) {
  const requests: string[] = [];
  const server = createServer(listener).on('request', ({ url }) => requests.push(url));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, requests, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}
