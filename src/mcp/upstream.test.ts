// G4 over HTTP: how often a call reaches a server that answers it in each way.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from './config.ts';
import { pinOf } from './listing.ts';
import { Upstream } from './upstream.ts';

type Response = [status: number, body?: object | string, headers?: Record<string, string>];

const TOOLS = ['read', 'pay'].map((name) => ({ name, inputSchema: { type: 'object' } }));
const ERROR = { code: -32603, message: 'half of it failed' };
const done = (id: unknown): Response => [200, { id, result: { resultType: 'complete', content: [] } }];

/** A server at /mcp/, to which /mcp redirects. `onCall` answers each call that is made in a live session. */
async function connect(
  onCall: (id: unknown) => Response,
  { modern = false, sessions = !modern, lostStatus = 404 } = {},
) {
  const state = { session: 0, calls: 0, loseAfterList: false };
  function respond({ id, method }, session: unknown): Response {
    const ok = (result: object): Response => [
      200,
      { id, result: modern ? { resultType: 'complete', ttlMs: 0, cacheScope: 'private', ...result } : result },
      sessions ? { 'mcp-session-id': String(state.session) } : {},
    ];
    const about = { capabilities: { tools: {} }, serverInfo: { name: 'bank', version: '1' } };
    if (method === 'initialize') return ok({ protocolVersion: '2025-11-25', ...about });
    if (method === 'server/discover') return ok({ supportedVersions: ['2026-07-28'], ...about });
    if (sessions && session !== String(state.session)) return [lostStatus];
    if (method === 'tools/call') return (state.calls++, onCall(id));
    if (method !== 'tools/list') return [202];
    const list = ok({ tools: TOOLS });
    if (state.loseAfterList) [state.session, state.loseAfterList] = [state.session + 1, false];
    return list;
  }
  const server = createServer(async (request, response) => {
    const posted = await text(request);
    if (request.method !== 'POST') return void response.writeHead(405).end();
    if (!request.headers['content-length']) return void response.writeHead(411).end();
    if (request.url === '/mcp') return void response.writeHead(307, { location: '/mcp/' }).end();
    const [status, body = '', headers] = respond(JSON.parse(posted), request.headers['mcp-session-id']);
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', ...body }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const [read, pay] = TOOLS.map(pinOf);
  const bank = {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    protocol: modern ? '2026-07-28' : '2025-11-25',
    tools: { read: { pin: read, effect: 'read_only' }, pay: { pin: pay, effect: 'remote_mutation' } },
  };
  const [config] = parseConfig(JSON.stringify({ version: 1, servers: { bank } }), 'proxy.yaml').servers;
  const upstream = new Upstream(config, { log() {}, async onListed() {} });
  onTestFinished(async () => {
    await upstream.close();
    server.close().closeAllConnections();
  });
  await upstream.ready();
  /** The reply, or the code of the error. */
  const send = (tool: string) =>
    upstream.send(tool, { to: 'é' }, { signal: new AbortController().signal }).catch(({ code }) => code);
  return { state, send };
}

const KINDS = { 'in a session': {}, 'with no session': { sessions: false }, 'of 2026-07-28': { modern: true } };
const STATUSES = [302, 307, 308, 400, 401, 403, 404, 408, 409, 421, 429, 500, 503];

test.each(Object.entries(KINDS))('a change %s is sent once, and is in doubt after any bare status', async (_, kind) => {
  for (const status of STATUSES) {
    const { state, send } = await connect(() => [status, 'no', { location: '/mcp/' }], kind);
    expect([status, await send('pay'), state.calls]).toEqual([status, 'unknown_outcome', 1]);
  }
});

test.each([
  [400, (id) => ({ id, error: ERROR }), { error: ERROR }],
  [404, (id) => ({ id, error: ERROR }), { error: ERROR }],
  [422, (id) => ({ id, error: ERROR }), { error: ERROR }],
  [400, () => ({ id: null, error: ERROR }), 'unknown_outcome'],
  [400, (id) => ({ id, error: { ...ERROR, code: -32001 } }), 'unknown_outcome'],
  [504, (id) => ({ id, error: ERROR }), 'unknown_outcome'],
])("an error under %i is the server's reply only if it is that (%#)", async (status, body, outcome) => {
  const { state, send } = await connect((id) => [status, body(id)]);
  expect([await send('pay'), state.calls]).toEqual([outcome, 1]);
});

test.each([400, 404])('a restart that the server reports with %i costs no doubt', async (lostStatus) => {
  const { state, send } = await connect(done, { lostStatus });
  for (const tool of ['pay', 'read']) {
    state.session++;
    expect(await send(tool)).toHaveProperty('result');
  }
  expect(state.calls).toBe(2);
});

test.each([
  [404, { result: { content: [] } }, 1],
  [400, 'unknown_outcome', 0],
])('a session lost just before a change is trusted only with 404, given %i', async (lostStatus, outcome, calls) => {
  const { state, send } = await connect(done, { lostStatus });
  state.loseAfterList = true;
  expect([await send('pay'), state.calls]).toEqual([outcome, calls]);
});

test('a broken stream is resumed without sending the change again', async () => {
  const { state, send } = await connect(() => [
    200,
    'id: 1\nretry: 1\ndata:\n\n',
    { 'content-type': 'text/event-stream' },
  ]);
  expect([await send('pay'), state.calls]).toEqual(['unknown_outcome', 1]);
});

test('a server that asks for a call again gets a read again, and never a change', async () => {
  const again = (id: unknown): Response => [200, { id, result: { resultType: 'input_required', requestState: 's' } }];
  const { state, send } = await connect((id) => (state.calls < 3 ? again(id) : done(id)), { modern: true });
  expect([await send('pay'), state.calls]).toEqual(['unknown_outcome', 1]);
  expect([await send('read'), state.calls]).toEqual([{ result: { content: [] } }, 3]);
});

test.each(['pay', 'read'])(
  'a server that asks a question has answered %s, which fails and is sent once',
  async (tool) => {
    const params = { mode: 'form', message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
    const result = { resultType: 'input_required', inputRequests: { sure: { method: 'elicitation/create', params } } };
    const { state, send } = await connect((id) => [200, { id, result }], { modern: true });
    const content = [{ type: 'text', text: expect.stringMatching(/needs input.*Sure\?/) }];
    expect([await send(tool), state.calls]).toEqual([{ result: { isError: true, content } }, 1]);
  },
);
