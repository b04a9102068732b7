// Stand-ins for providers, on loopback. Each refuses what its provider is known to refuse.
import { json } from 'node:stream/consumers';
import { eventStream } from '../endpoint.ts';
import { webServer } from '../web.ts';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { halves, KEY, type Seen, type Turn } from './dialect.ts';
import { google } from './google.ts';
import { responses } from './responses.ts';

export { KEY, USAGE } from './dialect.ts';

const DIALECTS = { anthropic, google, responses, chat };
export const PROVIDERS = Object.keys(DIALECTS) as (keyof typeof DIALECTS)[];

export interface Reply {
  text?: string;
  calls?: [name: string, args: object][];
  stop?: Turn['stop'];
  /** Plain JSON, though a stream was asked for. */
  plain?: boolean;
  /** An error in place of the reply. With `inside`, its status is 200 and the error is in the body or the stream. */
  error?: { status: number; message?: string; headers?: object; inside?: 'body' | 'stream' };
  /** What happens after the first half of `text`: an error, a dropped connection, an early end, or this is awaited. */
  midway?: 'error' | 'drop' | 'end' | (() => Promise<unknown>);
}

const JSON_TYPE = { 'content-type': 'application/json' };

/** Gives `replies` in turn. `refusals` holds what was wrong with each request that it refused. */
export async function startProvider(kind: keyof typeof DIALECTS, replies: Reply[]) {
  const dialect = DIALECTS[kind];
  const [requests, refusals, given, left] = [[] as Seen[], [] as string[], [] as Turn[], [...replies]];
  const server = await webServer(async (request, response) => {
    const send = (status: number, body: object, headers = {}) =>
      void response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));
    const key = dialect.keyIn(request.headers);
    if (key !== KEY) return send(401, dialect.error(401, `${key} is not a key`));
    if (request.method === 'GET') return send(200, { max_input_tokens: 200_000, inputTokenLimit: 1_000_000 });
    const seen: Seen = { url: new URL(request.url, server.url), headers: request.headers, body: await json(request) };
    requests.push(seen);
    try {
      dialect.check(seen, given);
    } catch (error) {
      refusals.push(error.message);
      return send(400, dialect.error(400, error.message));
    }

    const { text = '', calls = [], stop, plain, error, midway } = left.shift() ?? { error: { status: 400 } };
    const { status = 503, message = 'it is busy', headers, inside } = error ?? {};
    if (error && inside !== 'stream') return send(inside ? 200 : status, dialect.error(status, message), headers);
    const turn: Turn = {
      text,
      stop,
      calls: calls.map(([name, args], at) => ({ id: `Call${given.length}Of${at}x`, name, args })),
      thought: `Private thought ${given.length}.`,
      signature: dialect.sign?.(seen.body) ?? `signature${given.length}`,
    };
    given.push(turn);
    if (plain) return send(200, dialect.plain(turn, seen.body));

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const failure = eventStream([dialect.errorEvent?.(message) ?? dialect.error(status, message)]);
    if (error) return void response.end(failure);
    const events = dialect.events(turn, seen.body);
    if (!midway) return void response.end(eventStream(events));
    const half = events.findIndex((event) => JSON.stringify(event).includes(`"${halves(text)[0]}"`)) + 1;
    response.write(eventStream(events.slice(0, half)));
    if (midway === 'drop') return void response.socket.end();
    if (typeof midway === 'string') return void response.end(midway === 'error' ? failure : '');
    await midway();
    response.end(eventStream(events.slice(half)));
  });
  return {
    model: dialect.model,
    env: dialect.env(server.url),
    url: server.url,
    requests,
    refusals,
    given,
    capIn: dialect.capIn,
  };
}
