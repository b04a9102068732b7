import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { createApprover } from '../../src/api/approver.ts';
import { verifyChain } from '../../src/api/audit.ts';
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { freePort } from '../support/postgres-server.mjs';
import { command, repository, start, startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { onEachStore } from '../support/stores.ts';
import { deferred, world } from '../support/world.ts';

const secretOf = (fill: number) => `whsec_${Buffer.alloc(32, fill).toString('base64')}`;
const env = { AGENTRT_ANNOUNCE_SECRET: secretOf(1), AGENTRT_DECISION_SECRET: secretOf(2) };

async function serve(location: string, flags: string[] = [], variables: object = env) {
  const served = startCommand('agentrt', ['-db', location, 'serve', '-listen', '0', ...flags], { env: variables });
  await expect
    .poll(() => served.output.stdout + served.output.stderr)
    .toContain('taking decisions at http://127.0.0.1:');
  return { ...served, url: /http\S+/.exec(served.output.stdout)[0] };
}

/** Answers with `statuses` in turn, and then with 204. */
async function receiver(statuses: number[] = []) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 204, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/private-path`, received };
}

const decisionOn = ({ id, runId, hash }, more = {}) => ({
  run_id: runId,
  approval_id: id,
  hash,
  answer: 'approve',
  by: 'remote',
  ...more,
});

function signed(message: unknown, { secret = env.AGENTRT_DECISION_SECRET, at = Date.now() } = {}) {
  const body =
    typeof message === 'string' ? message : JSON.stringify({ type: 'approval.decision', version: 1, data: message });
  const signature = new Webhook(secret).sign('msg_1', new Date(at), body);
  const headers = {
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(at / 1000)),
    'webhook-signature': signature,
  };
  return { body, headers };
}

const post = async (url: string, request: object) => (await fetch(url, { method: 'POST', ...request })).status;

onEachStore('agentrt serve', (kind) => {
  test('announces a bounded, masked approval, with one id across retries and a SIGKILL', async () => {
    const w = await world(kind);
    const { url, received } = await receiver([307]);
    const first = await serve(w.location, ['-announce', url]);
    const gate = w.gate({ tools: [w.tool({ sensitive: ['token'] })] });
    const { approval } = await gate.call({ key: 'k', tool: 'pay', args: { token: 'tok_4242', memo: 'm'.repeat(1e6) } });
    await expect.poll(() => received.length).toBe(2);
    first.child.kill('SIGKILL');
    expect((await first.done).stderr).toMatch(/http:\/\/127.0.0.1:\d+ answered 307; trying again in 1 s/);

    const second = await serve(w.location, ['-announce', url]);
    await expect.poll(() => received.length).toBe(3);
    for (const { path, headers, body } of received) {
      const { type, data } = new Webhook(env.AGENTRT_ANNOUNCE_SECRET).verify(body, headers);
      expect([path, type, headers['webhook-id']]).toEqual([
        '/private-path',
        'approval.requested',
        `msg_${approval.id}`,
      ]);
      expect(data.approval).toMatchObject({ hash: approval.hash, args: { token: '[sensitive]' } });
      expect([body.includes('tok_4242'), body.length < 10_000]).toEqual([false, true]);
    }
    expect(await post(second.url, signed(decisionOn(approval)))).toBe(200);
    expect(await gate.resume(approval.runId)).toMatchObject({ status: 'done' });
    second.child.kill('SIGTERM');
    expect((await second.done).code).toBe(0);
  });
});

test('G2, G3: unsigned, stale, altered, oversized and replayed requests change nothing', async () => {
  const w = await world('sqlite');
  const gate = w.gate({ tools: [w.tool({ execute: () => Promise.reject(new UnknownOutcomeError()) })] });
  const { approval } = await gate.call({ key: 'k', tool: 'pay' });
  const relay = await receiver();
  const { url } = await serve(w.location, ['-announce', relay.url]);
  await expect.poll(() => relay.received.length).toBe(1);
  const announcement = relay.received[0];
  const decision = decisionOn(approval);
  const good = signed(decision);
  const before = await verifyChain(w.store);

  const refused = [
    [401, { body: good.body }],
    [401, signed(decision, { secret: env.AGENTRT_ANNOUNCE_SECRET })],
    [401, signed(decision, { at: Date.now() - 400_000 })],
    [401, signed(decision, { at: Date.now() + 400_000 })],
    [401, { ...good, body: good.body.replace('remote', 'anyone') }],
    [
      401,
      {
        body: announcement.body,
        headers: Object.fromEntries(
          Object.entries(announcement.headers).filter(([name]) => name.startsWith('webhook')),
        ),
      },
    ],
    [400, signed(announcement.body)],
    [400, signed('{')],
    [400, signed(null)],
    [400, signed({ ...decision, hash: undefined })],
    [400, signed({ ...decision, answer: 'toString' })],
    [400, signed({ ...decision, amount: 1 })],
    [400, signed({ ...decision, by: '' })],
    [400, signed({ ...decision, note: 5 })],
    [404, signed({ ...decision, approval_id: 'f'.repeat(32) })],
    [409, signed({ ...decision, hash: 'f'.repeat(64) })],
    [409, signed({ ...decision, answer: 'happened' })],
    [411, { ...good, body: new Blob([good.body]).stream(), duplex: 'half' }],
    [413, signed(good.body + ' '.repeat(65_536))],
  ];
  const statuses = [];
  for (const [, request] of refused) statuses.push(await post(url, request));
  expect(statuses).toEqual(refused.map(([status]) => status));
  expect(await verifyChain(w.store)).toEqual(before);

  expect((await Promise.all([post(url, good), post(url, good)])).sort()).toEqual([200, 409]);
  const rerun = (await gate.resume(approval.runId)).approval;
  expect(await post(url, good)).toBe(409);
  expect(await post(url, signed(decisionOn(rerun, { answer: 'happened' })))).toBe(200);
  expect([(await gate.resume(approval.runId)).status, w.effects.length]).toEqual(['done', 1]);
});

test('retries back off to five minutes, hold up no other approval, and end with the decision', async () => {
  const w = await world('sqlite');
  const call = async (key) => (await w.gate().call({ key, tool: 'pay' })).approval;
  const stuck = await call('stuck');
  const [heard, delays] = [[], []];
  const stop = new AbortController();
  const approver = createApprover({ store: w.store });
  let failed = deferred();
  const announcing = approver.announce(
    ({ approval }) => (approval.id === stuck.id ? Promise.reject(new Error('down')) : void heard.push(approval.id)),
    { signal: stop.signal, onRetry: ({ delayMs }) => failed.resolve(delays.push(delayMs)) },
  );
  while ((await failed) < 11) {
    failed = deferred();
    w.clock.advance(delays.at(-1));
  }
  const other = await call('other');
  await expect.poll(() => heard).toEqual([other.id]);
  await approver.decide(decisionOn(stuck, { answer: 'reject' }));
  w.clock.advance(300_000);
  await call('last');
  await expect.poll(() => heard.length).toBe(2);
  expect(delays.map((ms) => ms / 1000)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  stop.abort();
  await announcing;
});

test.each([
  [[], {}, 'set AGENTRT_DECISION_SECRET'],
  [[], { AGENTRT_DECISION_SECRET: 'whsec_c2hvcnQ=' }, '24 or more bytes'],
  [[], { AGENTRT_DECISION_SECRET_FILE: secretOf(1) }, 'cannot read the file'],
  [['-announce', 'http://127.0.0.1:1'], { AGENTRT_DECISION_SECRET: secretOf(1) }, 'set AGENTRT_ANNOUNCE_SECRET'],
  [['-announce', 'http://127.0.0.1:1'], { ...env, AGENTRT_DECISION_SECRET: secretOf(1).slice(6) }, 'must differ'],
  [['-announce', 'relay'], env, 'http:// or https://'],
  [['-listen', '99999'], env, 'PORT or HOST:PORT'],
])('serve %j refuses a bad set-up, and prints no secret (%#)', async (flags, variables, message) => {
  const { location } = await world('sqlite');
  const { code, stderr } = await command('agentrt', ['-db', location, 'serve', ...flags], { env: variables });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toContain(secretOf(1).slice(6));
});

test('the example relay shows an approval and sends its answer, with a secret from a file as editors save it', async () => {
  const w = await world('sqlite');
  const port = await freePort();
  const folder = scratch({ secret: `\ufeff${env.AGENTRT_DECISION_SECRET}\r\n\r\n` });
  const variables = {
    AGENTRT_ANNOUNCE_SECRET: env.AGENTRT_ANNOUNCE_SECRET,
    AGENTRT_DECISION_SECRET_FILE: `${folder}/secret`,
  };
  const { url } = await serve(w.location, ['-announce', `http://127.0.0.1:${port}`], variables);
  const relay = start(process.execPath, [`${repository}/examples/relay/relay.mjs`, String(port), url], {
    env,
    input: null,
  });
  await expect.poll(() => relay.output.stdout).toContain('relay at');
  const outcome = w.gate().call({ key: 'k', tool: 'pay', args: { amount: 5 }, waitMs: Infinity });
  await expect.poll(() => relay.output.stdout).toContain('type: approve');
  relay.child.stdin.end(`${/approve \w+/.exec(relay.output.stdout)[0]}\n`);
  expect([(await outcome).status, w.effects]).toEqual(['done', [{ amount: 5 }]]);
  expect(await relay.done).toMatchObject({ code: 0, stdout: expect.stringContaining(': approved') });
});

test('the example relay names the secrets that it lacks', async () => {
  const { code, stderr } = await start(process.execPath, [`${repository}/examples/relay/relay.mjs`]).done;
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: set AGENTRT_ANNOUNCE_SECRET.*\n$/)]);
});
