import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { webServer } from '../../test/support/web.ts';
import { Connection } from './connection.ts';
import { stringifyExactly } from './exact-numbers.ts';

const tool = (name: string) => ({ name, inputSchema: { type: 'object' } });
const [A, B] = [tool('a'), tool('b')];
const BIG = '{"content":[],"structuredContent":{"id":1844674407370955161}}';
const EVENTS = { 'content-type': 'text/event-stream' };

/** A connection to a server with sessions. `answer` gives a result, an error, or nothing if it has replied by itself. */
async function connect(answer) {
  const seen = [] as string[];
  const { url } = await webServer(async (request, response) => {
    const message = request.method === 'POST' ? await json(request) : { method: request.method };
    const { id, method } = message;
    seen.push(method);
    if (method === 'GET' && !request.headers['last-event-id']) return void response.writeHead(405).end();
    if (method.startsWith('notifications/')) return void response.writeHead(202).end();
    const about = {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 's', version: '1' },
    };
    const result = method === 'initialize' ? about : method === 'DELETE' ? {} : answer(message, request, response);
    if (!result) return;
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 'one' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, ...('code' in result ? { error: result } : { result }) }));
  });
  const endpoint = { name: 's', target: { url, headers: {} }, folder: '.', protocol: '2025-11-25' } as const;
  const connection = new Connection(endpoint, { log() {} });
  onTestFinished(() => connection.close());
  await connection.open();
  const request = { method: 'tools/call', params: {}, listing: A, isChange: true };
  const change = () => connection.send(request, { signal: new AbortController().signal });
  return { connection, change, count: (method: string) => seen.filter((each) => each === method).length };
}

test.for([
  ['an empty cursor that leads on', (cursor) => (cursor === '' ? { tools: [B] } : { tools: [A], nextCursor: '' })],
  ['an empty cursor that means the end', () => ({ tools: [A, B], nextCursor: '' })],
  [
    'an empty cursor that it refuses',
    (cursor) => (cursor === '' ? { code: -32602, message: 'no' } : { tools: [A, B], nextCursor: '' }),
  ],
  [
    'new cursors that it ignores',
    (cursor = 0) => (cursor < 10 ? { tools: [A, B], nextCursor: cursor + 1 } : { code: 1, message: 'no' }),
  ],
  ['a null cursor', () => ({ tools: [A, B], nextCursor: null })],
  ['the cursor 0', (cursor) => (cursor === 0 ? { tools: [B] } : { tools: [A], nextCursor: 0 })],
  [
    'cursors in a circle',
    (cursor) => (cursor === 'x' ? { tools: [B], nextCursor: 'y' } : { tools: [A], nextCursor: 'x' }),
  ],
  [
    'an empty page, and pages that overlap',
    (cursor = 0) => ({ tools: [[A], [], [A, B]][cursor], nextCursor: cursor < 2 ? cursor + 1 : undefined }),
  ],
])('a server that pages with %s has each tool listed once', async ([, page]) => {
  const { connection } = await connect(({ params }) => page(params.cursor));
  expect(await connection.listTools()).toEqual([A, B]);
});

test('a session is ended once', async () => {
  const { connection, count } = await connect(() => {});
  await Promise.all([connection.close(), connection.close()]);
  expect(count('DELETE')).toBe(1);
});

test.for(['json', 'events'])('a large integer in a reply as %s keeps its digits', async (form) => {
  const { change } = await connect(({ id }, _, response) => {
    const [head, tail] = [`{"jsonrpc":"2.0","id":${id},`, `"result":${BIG}}`];
    if (form === 'json') response.writeHead(200, { 'content-type': 'application/json' }).end(head + tail);
    else response.writeHead(200, EVENTS).end(`data: ${head}\r\ndata: ${tail}\r\n\r\n`);
  });
  expect(stringifyExactly(await change())).toBe(`{"result":${BIG}}`);
});

test('G4: a long change whose server ends stream after stream is waited for, and posted once', async () => {
  let [id, polls] = [0, 0];
  const { change, count } = await connect((message, request, response) => {
    response.writeHead(200, EVENTS);
    if (request.method === 'POST') return void ((id = message.id), response.end('id: 7\nretry: 1\ndata:\n\n'));
    const isDue = ++polls === 5 && request.headers['last-event-id'] === '7';
    response.end(isDue ? `id: 8\ndata: {"jsonrpc":"2.0","id":${id},"result":${BIG}}\n\n` : ': still working\n\n');
  });
  expect([stringifyExactly(await change()), count('tools/call')]).toEqual([`{"result":${BIG}}`, 1]);
});
