import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const completion = (message: object) => ({
  body: { choices: [{ message }], usage: { prompt_tokens: 100, completion_tokens: 10 } },
});

/** The text of a stream of server-sent events. */
export const eventStream = (events: unknown[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

/** A stand-in for an OpenAI-compatible endpoint, on loopback, that gives `responses` in turn. */
export async function startEndpoint(
  responses: { status?: number; headers?: object; body?: unknown; drop?: boolean }[],
) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url: path, headers: sent } = request;
    const seen = { path, headers: sent, body: method === 'GET' ? undefined : await json(request) };
    const { status = 200, headers, body, drop } = responses[requests.push(seen) - 1] ?? { status: 400 };
    if (drop) response.destroy();
    else response.writeHead(status, { ...headers }).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}
