// A tool that runs somewhere else: begin, renew, report and peek.
import { expect, test } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import { cancel, createDriver, declareTool } from '../../src/api/index.ts';
import { scriptedAgent } from '../../src/api/testing.ts';
import { listPending, listRuns } from '../../src/api/view.ts';
import { onEachStore, open } from '../support/stores.ts';
import { allowAll, world } from '../support/world.ts';

const input = { type: 'object', properties: { amount: { type: 'integer' }, currency: { default: 'EUR' } } };
const declared = (more = {}) =>
  declareTool({ name: 'pay', description: 'Send money', input, effect: 'remote_mutation', ...more });
const pay = { key: 'k', tool: 'pay', args: { amount: 5 } };
const paid = { status: 'done', result: { receipt: 'r1' } };

onEachStore('permits', (kind) => {
  async function setUp({ tool = {}, ...options } = {}) {
    const w = await world(kind);
    const gate = w.gate({ tools: [declared(tool)], policy: allowAll, ...options });
    const isConsistent = async () => expect((await verifyState(w.store)).problems).toEqual([]);
    return { ...w, gateFor: w.gate, gate, isConsistent };
  }

  test('G3: an approval gives one permit, and its report is what every later call gets', async () => {
    const w = await setUp({ policy: () => ({ outcome: 'require_approval', capability: { upTo: 5 } }) });
    const { runId, status } = await w.gate.begin(pay);
    expect(status).toBe('pending');
    await w.approve(runId);
    const all = await Promise.all([1, 2, 3, 4].map(() => w.gate.begin({ ...pay, ttlMs: 60_000 })));
    expect(all.map(({ status }) => status).sort()).toEqual(['permitted', 'running', 'running', 'running']);
    const { permit } = all.find(({ permit }) => permit);
    expect(permit).toMatchObject({
      args: { amount: 5, currency: 'EUR' },
      capability: { upTo: 5 },
      expiresAt: '2026-01-01T00:01:00.000Z',
    });
    expect(await w.gate.report(permit.token, paid)).toEqual({ runId, ...paid });
    expect(await w.gate.begin(pay)).toEqual({ runId, ...paid });
    await w.isConsistent();
  });

  test('a report works from another process, which needs no tools, and only the first counts', async () => {
    const w = await setUp({ tool: { sensitive: ['card'] } });
    const { permit, runId } = await w.gate.begin({ ...pay, args: { card: '4242424242' } });
    const elsewhere = w.gateFor({ store: await open(w.location), tools: [] });
    const failure = { status: 'failed', message: 'card 4242424242 was declined' };
    const failed = { status: 'failed', reason: 'tool_error', message: 'card [sensitive] was declined' };
    expect(await elsewhere.report(permit.token, failure)).toMatchObject(failed);
    const events = await w.events(runId);
    for (const again of [failure, { status: 'unknown', message: '?' }, { status: 'not_started' }])
      expect(await w.gate.report(permit.token, again)).toMatchObject(failed);
    expect(await w.events(runId)).toEqual(events);
  });

  test('a token is stored nowhere, and nothing else will do for it', async () => {
    const w = await setUp();
    const { permit, runId } = await w.gate.begin(pay);
    const tables = await Promise.all(['runs', 'steps', 'events'].map((table) => w.sql(`SELECT * FROM ${table}`)));
    expect(JSON.stringify(tables)).not.toContain(permit.token.slice(-32));
    for (const token of [`${runId}.${permit.idempotencyKey}`, runId, '', undefined, permit])
      await expect(w.gate.report(token, paid)).rejects.toMatchObject({ code: 'permit_not_found' });
    const other = w.gateFor({ name: 'other' });
    await expect(other.report(permit.token, paid)).rejects.toMatchObject({ code: 'wrong_owner' });
  });

  test('G4: the only attempt that started settles the call, also after a second was withdrawn', async () => {
    const w = await setUp();
    const { permit: first, runId } = await w.gate.begin(pay);
    await w.expireLeases();
    await w.gate.begin(pay);
    await w.approve(runId);
    await w.gate.report((await w.gate.begin(pay)).permit.token, { status: 'not_started' });
    const outcome = await w.gate.report(first.token, { status: 'failed', message: 'declined' });
    expect(outcome).toMatchObject({ status: 'failed', message: 'declined' });
    await w.isConsistent();
  });

  test('G4: a permit that has lapsed cannot be renewed, and its late report still settles the call', async () => {
    const w = await setUp();
    const { permit } = await w.gate.begin({ ...pay, ttlMs: 60_000 });
    w.clock.advance(1000);
    expect(await w.gate.renew(permit.token)).toEqual({ expiresAt: '2026-01-01T00:01:01.000Z' });
    await w.expireLeases();
    await expect(w.gate.renew(permit.token)).rejects.toMatchObject({ code: 'permit_lapsed' });
    expect(await w.gate.begin(pay)).toMatchObject({ status: 'pending', approval: { interrupted: true } });
    expect(await w.gate.report(permit.token, paid)).toMatchObject(paid);
    expect((await listPending(w.store)).total).toBe(0);
    await w.isConsistent();
  });

  test('the holder of a cancelled permit is told at its next renewal', async () => {
    const w = await setUp();
    const { permit, runId } = await w.gate.begin(pay);
    await cancel(w.store, { runId, by: 'me' });
    await expect(w.gate.renew(permit.token)).rejects.toThrow('its run was cancelled');
    expect(await w.gate.report(permit.token, { status: 'not_started' })).toMatchObject({
      status: 'failed',
      message: 'the call was cancelled',
    });
    await w.isConsistent();
  });

  test('an unused permit counts as no attempt, and its approval is still good', async () => {
    const w = await setUp({ policy: () => ({ outcome: 'require_approval' }) });
    const { runId } = await w.gate.begin(pay);
    await w.approve(runId);
    const first = await w.gate.begin(pay);
    expect(await w.gate.report(first.permit.token, { status: 'not_started' })).toEqual({ status: 'permitted', runId });
    const second = await w.gate.begin(pay);
    expect(second.permit.idempotencyKey).toBe(first.permit.idempotencyKey);
    // The first token cannot free the call a second time.
    expect((await w.gate.report(first.permit.token, { status: 'not_started' })).status).toBe('running');
    expect((await w.gate.report(second.permit.token, { status: 'failed', message: 'no' })).status).toBe('failed');
    await w.isConsistent();
  });

  test('G4: an unused second permit leaves the doubt about the first', async () => {
    const w = await setUp();
    const first = await w.gate.begin(pay);
    await w.gate.report(first.permit.token, { status: 'unknown', message: 'line dropped' });
    await w.approve(first.runId);
    await w.gate.report((await w.gate.begin(pay)).permit.token, { status: 'not_started' });
    const { permit } = await w.gate.begin(pay);
    expect((await w.gate.report(permit.token, { status: 'failed', message: 'no' })).status).toBe('pending');
    await w.isConsistent();
  });

  test('G4: an idempotent call is permitted again after a pause', async () => {
    const w = await setUp({ tool: { idempotent: true } });
    const { permit, runId } = await w.gate.begin(pay);
    const pausing = { status: 'running', runId, retryAt: '2026-01-01T00:00:01.000Z' };
    expect(await w.gate.report(permit.token, { status: 'unknown', message: 'timed out' })).toEqual(pausing);
    expect(await w.gate.begin(pay)).toEqual(pausing);
    expect((await w.inTime(w.gate.begin({ ...pay, waitMs: 60_000 }))).status).toBe('permitted');
  });

  test('a peek says what begin would, and starts nothing', async () => {
    const w = await setUp({ policy: ({ args }) => ({ outcome: args.amount > 9 ? 'require_approval' : 'allow' }) });
    expect(await w.gate.peek(pay)).toEqual({ status: 'permitted', runId: expect.any(String) });
    expect((await listRuns(w.store)).total).toBe(0);
    const large = { ...pay, args: { amount: 10 } };
    await w.approve((await w.gate.peek(large)).runId);
    for (const ask of [w.gate.peek, w.gate.peek, w.gate.begin]) expect((await ask(large)).status).toBe('permitted');
    expect((await w.gate.peek(large)).status).toBe('running');
  });

  test('a result that JSON cannot hold does not undo the call', async () => {
    const w = await setUp();
    const { permit } = await w.gate.begin(pay);
    expect(await w.gate.report(permit.token, { status: 'done', result: 1n })).toMatchObject({
      status: 'done',
      message: expect.stringContaining('the tool ran'),
    });
  });
});

test('mistakes are refused before anything is recorded', async () => {
  const w = await world('sqlite');
  const tools = [declared()];
  const gate = w.gate({ tools, policy: allowAll });
  await expect(gate.call(pay)).rejects.toThrow('use begin and report');
  await expect(gate.begin({ ...pay, ttl: 5 })).rejects.toThrow('did you mean ttlMs?');
  await expect(gate.begin({ ...pay, ttlMs: 0 })).rejects.toThrow('ttlMs must be');
  expect(() => declared({ execute() {} })).toThrow('use defineTool');
  expect(() => createDriver({ store: w.store, tools, policy: allowAll, agent: scriptedAgent([]) })).toThrow(
    'use defineTool',
  );
  expect((await listRuns(w.store)).total).toBe(0);

  const { permit, runId } = await gate.begin(pay);
  await expect(gate.resume(runId)).rejects.toThrow('use begin and report');
  await expect(gate.report(permit.token, { status: 'ok' })).rejects.toThrow('status must be');
  await expect(gate.report(permit.token, { status: 'done', reslt: 1 })).rejects.toThrow('did you mean result?');
  expect((await gate.peek(pay)).status).toBe('running');
});

test('G2: a tool is the same to an approval whether it is declared or defined', async () => {
  const w = await world('sqlite');
  expect(declared().definition).toEqual(w.tool({ input }).definition);
});
