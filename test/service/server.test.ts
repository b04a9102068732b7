import { expect, test } from 'vitest';
import { rateLimiter } from '../../src/service/rate.ts';
import { newLocation, onEachStore, sql } from '../support/stores.ts';
import { pay, served } from './support.ts';

const nonce = 'n'.repeat(32);

onEachStore('resends', (kind) => {
  test('of racing begins one gets a permit, and only its nonce gets that permit again', async () => {
    const { post } = await served({}, { db: await newLocation(kind) });
    const calls = Array.from({ length: 8 }, (_, index) => pay('k', 0, { nonce: nonce + index, ttl_ms: 600_000 }));
    const answers = await Promise.all(calls.map((call) => post('begin', call)));
    expect(answers.map(({ status }) => status).sort()).toEqual(['permitted', ...Array(7).fill('running')]);
    const won = answers.findIndex(({ permit }) => permit);
    const { token } = answers[won].permit;
    expect((await post('begin', calls[won])).permit).toMatchObject({ token, attempt: 1 });
    expect((await post('begin', pay('k'))).status).toBe('running');

    await post('report', { token, status: 'not_started' });
    expect((await post('begin', calls[won])).permit.token).not.toBe(token);
    expect((await post('renew', { token })).code).toBe('permit_lapsed');
  });
});

test('a permit is not given again for arguments that were altered in the database', async () => {
  const { post, db } = await served();
  const { run_id } = await post('begin', pay('k', 0, { nonce, ttl_ms: 600_000 }));
  expect((await post('begin', { run_id, nonce })).status).toBe('permitted');
  await sql(db, `UPDATE steps SET args_json = replace(args_json, '"amount":0', '"amount":999')`);
  expect((await post('begin', { run_id, nonce })).status).toBe('running');
});

test("a client cannot reach another's calls or tools, and no route decides", async () => {
  const { post } = await served({}, { clients: { ann: {}, bob: { tools: ['look'] } } });
  const { run_id } = await post('begin', pay('k', 1));
  const bob = { client: 'bob' };
  for (const route of ['begin', 'peek', 'wait'])
    expect((await post(route, { run_id }, bob)).code).toBe('run_not_found');
  for (const scope of ['', '../ann/', 'gate:ann/'])
    expect((await post('find', { key: 'k', scope }, bob)).run_id).toBe(null);
  expect(await post('find', { key: 'k' })).toMatchObject({ run_id, was_asked: true });
  expect(await post('begin', pay('k'), bob)).toMatchObject({ status: 'failed', reason: 'unknown_tool' });
  expect((await post('approve', { run_id })).http).toBe(404);
  expect((await post('begin', pay('k', 1, { needs_approval: false }))).status).toBe('pending');
  expect((await post('begin', pay('own', 0, { needs_approval: true }))).status).toBe('pending');
});

test('a bad request gets an error that names its fault', async () => {
  const { post, url } = await served({ limits: { maxRequestBytes: 50_000 } });
  const faults = [
    ['{', 400, 'must be JSON'],
    [Uint8Array.of(0x22, 0xff, 0x22), 400, 'UTF-8'],
    ['[]', 400, 'JSON object'],
    [{ tool: 'pay' }, 400, 'needs key and tool'],
    [pay('k', 0, { waitMs: 1 }), 400, 'wait_ms'],
    [pay('k', 0, { ttl_ms: 0 }), 400, 'ttl_ms'],
    [pay('k\0'), 400, 'key must be'],
    [pay('k', 0, { context: 'x'.repeat(20_000) }), 400, '16 KiB'],
    [pay('k', 0, { context: 'x'.repeat(60_000) }), 413, '50000 bytes'],
  ];
  for (const [body, http, words] of faults) {
    expect(await post('begin', body)).toMatchObject({ http, error: { message: expect.stringContaining(words) } });
  }
  const deep = `{"key":"deep","tool":"look","args":{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}}`;
  expect(await post('begin', deep)).toMatchObject({ status: 'failed', reason: 'invalid_arguments' });
  expect((await post('begin', `\uFEFF${JSON.stringify(pay('k'))}`)).status).toBe('permitted');
  expect((await fetch(`${url}/v1/begin`, { method: 'POST', body: '{}' })).status).toBe(401);
  for (const [path, method, allowed] of [
    ['/v1/begin', 'GET', 'POST'],
    ['/health', 'POST', 'GET'],
  ]) {
    const { status, headers } = await fetch(url + path, { method });
    expect([status, headers.get('allow')]).toEqual([405, allowed]);
  }
});

test('a success that is reported after a failure counts, and no person is said to have ended the call', async () => {
  const { post } = await served();
  const { token } = (await post('begin', pay('k'))).permit;
  await post('report', { token, status: 'failed' });
  expect(await post('report', { token, status: 'done' })).toMatchObject({
    status: 'done',
    message: 'it reported success after the call had ended in another way',
  });
});

test('a burst cannot pass maxPending, and a refused call can be sent again later', async () => {
  const { post, operator } = await served({ limits: { maxPending: 2 } });
  const answers = await Promise.all([0, 1, 2, 3, 4].map((key) => post('begin', pay(`${key}`, 1))));
  const said = answers.map(({ status, code }) => status ?? code);
  expect(said.toSorted()).toEqual(['pending', 'pending', ...Array(3).fill('too_many_pending')]);
  expect((await post('begin', pay(`${said.indexOf('pending')}`, 1))).status).toBe('pending');
  expect((await post('begin', pay('allowed'))).status).toBe('permitted');
  expect((await post('begin', pay('k', 1), { client: 'bob' })).status).toBe('pending');
  await operator('reject', answers[said.indexOf('pending')].run_id, '-yes');
  expect((await post('begin', pay(`${said.indexOf('too_many_pending')}`, 1))).status).toBe('pending');
});

test('a client past its rate is refused, and can still report', async () => {
  const { post } = await served({ limits: { maxRequestsPerSecond: 1 } });
  const { permit } = await post('begin', pay('k'));
  await expect.poll(async () => (await post('find', { key: 'k' })).code, { timeout: 30_000 }).toBe('rate_limited');
  expect((await post('report', { token: permit.token, status: 'done' })).status).toBe('done');
  expect((await post('find', { key: 'k' }, { client: 'bob' })).http).toBe(200);
});

test('a rate refills with time, up to one second of it', () => {
  let now = 0;
  const take = rateLimiter(2, () => now);
  const takenAt = (time) => ((now = time), [take(), take(), take()].filter(Boolean).length);
  expect([0, 499, 501, 60_000].map(takenAt)).toEqual([2, 0, 1, 2]);
});

test('a long poll ends with a decision or with SIGTERM, and only maxWaiting are held', async () => {
  const { post, operator, stop, url } = await served({ limits: { maxWaiting: 1 } });
  expect(await (await fetch(`${url}/health`)).json()).toEqual({ status: 'ok' });
  /** The refusal of one shows that the other is held. */
  async function hold(key) {
    const both = [0, 1].map(() => post('begin', pay(key, 1, { wait_ms: 50_000 })));
    expect((await Promise.race(both)).code).toBe('too_many_waiting');
    return { held: Promise.all(both).then((answers) => answers.find(({ http }) => http === 200)) };
  }
  const first = await hold('first');
  await operator('approve', (await post('find', { key: 'first' })).run_id, '-yes');
  expect((await first.held).status).toBe('permitted');
  const second = await hold('second');
  expect(await stop('SIGTERM')).toBe(0);
  expect((await second.held).status).toBe('pending');
});

test("a traceparent header is kept in the run's context, if it is well formed", async () => {
  const { post } = await served();
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  const contextWith = async (key, header) =>
    (await post('begin', pay(key, 0, { context: { user: 'u' } }), { headers: { traceparent: header } })).permit.context;
  expect(await contextWith('a', traceparent)).toEqual({ user: 'u', traceparent });
  expect(await contextWith('b', 'nonsense')).toEqual({ user: 'u' });
});
