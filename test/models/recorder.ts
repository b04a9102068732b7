import { request as forward } from 'node:http';
import { text } from 'node:stream/consumers';
import { webServer } from '../support/web.ts';

export interface Exchange {
  path: string;
  sent: string;
  received: string;
}

/** Stands before a server, changes nothing, and keeps what passes. */
export async function recordTraffic(serverUrl: string) {
  const exchanges: Exchange[] = [];
  const { url } = await webServer(async (request, response) => {
    const { url: path, method, headers } = request;
    const exchange = { path, sent: await text(request), received: '' };
    exchanges.push(exchange);
    const upstream = forward(serverUrl + path, { method, headers, agent: false }, (reply) => {
      reply.setEncoding('utf8').on('data', (piece) => (exchange.received += piece));
      reply.on('error', () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    upstream.on('error', () => response.destroy()).end(exchange.sent);
    response.on('close', () => upstream.destroy());
  });
  return { url, exchanges, replies: () => exchanges.filter(({ path }) => path.includes('/chat')).map(readReply) };
}

/** What the server itself said of a reply, read without the product's code. */
function readReply({ received }: Exchange) {
  const count = (name: RegExp) => Number(name.exec(received)?.[1] ?? 0);
  return {
    text: [...received.matchAll(/"content":("(?:[^"\\]|\\.)*")/g)].map(([, piece]) => JSON.parse(piece)).join(''),
    stopReason: /"(?:finish|done)_reason":"(\w+)"/.exec(received)?.[1],
    inputTokens: count(/"(?:prompt_tokens|prompt_eval_count)":(\d+)/),
    outputTokens: count(/"(?:completion_tokens|eval_count)":(\d+)/),
  };
}
