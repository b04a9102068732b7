// What the server refuses, whatever the page does.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { batchChallengeFor, isPasskeySignature, parsePasskey } from '../../src/permissions/approvers/passkey.ts';
import { softPasskey } from '../support/signers.mjs';
import { onEachStore } from '../support/stores.ts';
import { desk } from './desk.ts';

/** Speaks to the server as the page does. `headers` replace the page's; an empty one is left out. */
function clientOf({ origin }) {
  const own = { origin, host: new URL(origin).host };
  return async (path, body, headers = {}) => {
    const given = Object.fromEntries(Object.entries({ ...own, ...headers }).filter(([, value]) => value));
    const sent = request({
      host: '127.0.0.1',
      port: new URL(origin).port,
      path,
      method: body ? 'POST' : 'GET',
      headers: given,
    });
    const [reply] = await once(sent.end(typeof body === 'object' ? JSON.stringify(body) : body), 'response');
    const content = await text(reply);
    const json = reply.headers['content-type']?.includes('json') ? JSON.parse(content) : undefined;
    if (json?.token)
      Object.assign(own, { 'x-agentrt-token': json.token, cookie: reply.headers['set-cookie'][0].split(';')[0] });
    return { status: reply.statusCode, headers: reply.headers, json };
  };
}

async function byLink(web) {
  const send = clientOf(web);
  expect((await send('/api/session/link', { secret: web.links[0].split('/').at(-1) })).status).toBe(200);
  return send;
}

const decisionOn = ({ runId, approval: { id, hash } }, answer = 'approve') => ({
  run_id: runId,
  approval_id: id,
  hash,
  answer,
});
const codes = ({ json }) => json.map(({ problem }) => problem?.code);

onEachStore('the server of the web inbox', (kind) => {
  test('it answers only its own page, with both halves of a session', async () => {
    const d = await desk({ kind });
    const call = await d.send('refund', { order: 'A', usd: 1 });
    const stranger = clientOf(d.web);
    expect((await stranger('/')).headers['content-security-policy']).toMatch(/default-src 'none'.*script-src 'self';/);
    for (const path of ['inbox', 'runs', 'changes', 'stats', 'chain', `runs/${call.runId}`])
      expect((await stranger(`/api/${path}`)).status).toBe(401);
    expect((await stranger('/api/session')).json.session).toBe(null);
    expect((await stranger('/api/session/link', { secret: 'x'.repeat(70_000) })).status).toBe(413);

    const send = await byLink(d.web);
    const statusWith = async (headers) => (await send('/api/decisions', [decisionOn(call)], headers)).status;
    expect(await statusWith({ cookie: '' })).toBe(401);
    expect(await statusWith({ 'x-agentrt-token': '' })).toBe(401);
    for (const origin of ['', 'null', 'http://localhost:1', 'https://example.test'])
      expect(await statusWith({ origin })).toBe(403);
    expect(await statusWith({ host: 'example.test' })).toBe(403);
    for (const body of ['{', [], [{ ...decisionOn(call), by: 'ann' }]])
      expect((await send('/api/decisions', body)).status).toBe(400);
    for (const query of ['limit=-1', 'limit=1e9', 'text=%00'])
      expect((await send(`/api/inbox?${query}`)).status).toBe(400);
    expect((await call.again()).status).toBe('pending');

    expect((await send('/api/runs?text=REFUND&status=WAITING_FOR_APPROVAL')).json.total).toBe(1);
    expect((await send('/api/holdups')).json).toEqual({ waiting: 1, pauses: [], not_resumed: 0 });
    const changed = send(`/api/changes?after=${(await send('/api/changes')).json.seq}`);
    expect(await statusWith({})).toBe(200);
    expect((await changed).json.seq).toBe((await d.store.read.head()).seq);
    expect((await send('/api/chain')).json.problem).toBe(null);
  });
});

test('a batch holds no call in doubt, and nothing that differs from what was shown', async () => {
  const d = await desk();
  const calls = [
    await d.send('wire', {}),
    await d.send('refund', { order: 'A', usd: 1 }),
    await d.send('refund', { order: 'B', usd: 2 }),
  ];
  const [doubt, stale, fine] = calls.map((call) => decisionOn(call));
  const send = await byLink(d.web);
  expect(codes(await send('/api/decisions', [doubt, { ...stale, hash: fine.hash }, fine]))).toEqual([
    'invalid_argument',
    'approval_changed',
    undefined,
  ]);
});

test("a session signs nothing, and a batch's signature covers only its own decisions", async () => {
  const d = await desk({ named: true });
  const passkey = softPasskey('ec', d.web.origin);
  writeFileSync(d.approvers, stringify({ version: 1, approvers: { ann: { passkeys: [passkey.entry] } } }));
  const decisions = [];
  for (const usd of [1, 2, 3]) decisions.push(decisionOn(await d.send('refund', { order: 'A', usd })));
  const guest = await byLink(d.web);
  expect(codes(await guest('/api/decisions', [decisions[0]]))).toEqual(['signature_required']);
  expect((await guest('/api/links', {})).status).toBe(403);

  const ann = clientOf(d.web);
  const signIn = async (client) => {
    const { nonce, challenge } = (await ann('/api/session/challenge', {})).json;
    return { nonce, signature: passkey.assert(challenge, client) };
  };
  expect((await ann('/api/session/passkey', await signIn({ origin: 'http://localhost:1' }))).status).toBe(401);
  const proof = await signIn();
  expect((await ann('/api/session/passkey', proof)).status).toBe(200);
  expect((await clientOf(d.web)('/api/session/passkey', proof)).status).toBe(401);
  expect(codes(await ann('/api/decisions', [decisions[0]]))).toEqual(['signature_required']);

  const { challenge, parts } = (await ann('/api/challenge', decisions.slice(0, 2))).json;
  const signed = decisions.map((decision, at) => ({
    ...decision,
    signature: { ...passkey.assert(challenge), ...parts[at % 2] },
  }));
  expect(codes(await ann('/api/decisions', signed))).toEqual([undefined, undefined, 'not_authorized']);
});

test('each path of a batch fits its own statement, and no other', () => {
  const passkey = softPasskey();
  const known = [parsePasskey(...Object.values(passkey.entry))];
  fc.assert(
    fc.property(fc.uniqueArray(fc.string(), { minLength: 2, maxLength: 9 }), ([outsider, ...statements]) => {
      const { challenge, paths } = batchChallengeFor(statements);
      const assertion = passkey.assert(challenge);
      for (const [at, batch] of paths.entries()) {
        const fitting = [outsider, ...statements].filter((statement) =>
          isPasskeySignature({ ...assertion, batch }, statement, known),
        );
        expect(fitting).toEqual([statements[at]]);
      }
    }),
    { numRuns: 30 },
  );
});

test('mistakes in its flags are named', async () => {
  const d = await desk();
  for (const [flags, code, message] of [
    [['-origin', 'http://gate.example.com'], 2, 'HTTPS address'],
    [['-origin', 'https://gate.example.com/inbox'], 2, 'no path'],
    [['-origin', 'https://192.0.2.1'], 2, 'needs a name'],
    [['-listen', '0.0.0.0:0'], 2, '-origin'],
    [['-listen', new URL(d.web.origin).port], 1, 'it is in use'],
    [['-listen', '0', '-approvers', 'missing.yaml'], 1, 'no such file'],
  ]) {
    expect(await d.agentrt('web', ...flags)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  }
  expect(await d.web.stop('SIGTERM')).toEqual([0, null]);
});
