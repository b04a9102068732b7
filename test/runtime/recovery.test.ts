import { expect, test } from 'vitest';
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { pendingApproval, showRun } from '../../src/api/view.ts';
import { waitForRun } from '../../src/runtime/index.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';

const pay = { key: 'call_1', tool: 'pay', args: { amount: 5 } };
const report = [call('pay'), ({ steps }) => complete([steps[0].status, steps[0].result])];

/** Throws for its first `count` calls. */
const unknownFor = (count: number) => () =>
  count-- > 0 ? Promise.reject(new UnknownOutcomeError('line dropped')) : 'paid';

onEachStore('G4 a side effect never repeats by itself', (kind) => {
  test('the intent is on disk before the tool starts', async () => {
    const w = await world(kind);
    const execute = async () => (await w.sql('SELECT type FROM events ORDER BY seq')).at(-1).type;
    expect((await w.gate({ tools: [w.tool({ execute })], policy: allowAll }).call(pay)).result).toBe(
      'step.tool_started',
    );
  });

  test('an unknown outcome waits, with a warning, and approving runs it again once', async () => {
    const w = await world(kind);
    const keys = [];
    const twice = unknownFor(2);
    const execute = (_, { idempotencyKey }) => (keys.push(idempotencyKey), twice());
    const gate = w.gate({ tools: [w.tool({ execute })], policy: allowAll });
    const { runId, approval } = await gate.call(pay);
    expect(approval).toMatchObject({
      kind: 'interrupted_side_effect',
      presentation: { warning: expect.stringContaining('may still be running') },
    });
    await gate.call(pay);
    expect(keys).toHaveLength(1);
    await w.approve(runId);
    expect((await gate.call(pay)).approval.id).not.toBe(approval.id);
    await w.approve(runId);
    expect((await gate.call(pay)).result).toBe('paid');
    expect(keys).toEqual(Array(3).fill(keys[0]));
  });

  test('the approval that an interrupted call spent does not cover a second attempt', async () => {
    const w = await world(kind);
    const gate = w.gate({ tools: [w.tool({ execute: unknownFor(1) })] });
    await w.approve((await gate.call(pay)).runId);
    expect((await gate.call(pay)).approval.kind).toBe('interrupted_side_effect');
    expect(w.effects).toHaveLength(1);
  });

  test.each([
    [true, 'done'],
    [false, 'failed'],
  ])('resolving with happened=%s ends the step as %s, and runs nothing', async (happened, status) => {
    const w = await world(kind);
    const driver = w.driver({ tools: [w.tool({ execute: unknownFor(1) })], policy: allowAll, script: report });
    const { id } = await driver.start('pay');
    await w.resolve(id, happened);
    expect((await driver.resume(id)).result).toEqual([status, null]);
    expect(w.effects).toHaveLength(1);
  });

  test('an ordinary approval cannot be resolved', async () => {
    const w = await world(kind);
    await expect(w.resolve((await w.gate().call(pay)).runId, true)).rejects.toMatchObject({ code: 'not_interrupted' });
  });

  test.each([false, true])(
    'a late outcome is recorded and voids the approval (already approved: %s)',
    async (approved) => {
      const w = await world(kind);
      const [started, reply] = [deferred(), deferred()];
      const execute = (_, { signal }) => (started.resolve(signal), reply);
      const driver = w.driver({ tools: [w.tool({ execute, timeoutMs: 1000 })], policy: allowAll, script: report });
      const starting = driver.start('pay');
      const signal = await started;
      w.clock.advance(1000);
      const { id, status } = await starting;
      expect([status, signal.aborted]).toEqual(['WAITING_FOR_APPROVAL', true]);
      if (approved) await w.approve(id);
      reply.resolve('paid');
      await expect.poll(() => w.events(id, 'approval.voided')).toHaveLength(1);
      expect((await driver.resume(id)).result).toEqual(['done', 'paid']);
      expect(w.effects).toHaveLength(1);
    },
  );

  test('an error that follows the abort leaves the outcome unknown', async () => {
    const w = await world(kind);
    const execute = (_, { signal }) =>
      new Promise(
        (_, reject) => (
          signal.addEventListener('abort', () => reject(new Error('gave up'))),
          setImmediate(w.clock.advance, 50)
        ),
      );
    const { runId } = await w.gate({ tools: [w.tool({ execute, timeoutMs: 50 })], policy: allowAll }).call(pay);
    expect((await pendingApproval(w.store, runId)).kind).toBe('interrupted_side_effect');
  });

  test('only a read or an idempotent tool is retried unasked, and not for ever', async () => {
    const w = await world(kind);
    const statusOf = async (key, options) =>
      (await w.inTime(w.gate({ tools: [w.tool(options)], policy: allowAll }).call({ ...pay, key }))).status;
    expect(await statusOf('a', { effect: 'read_only', execute: unknownFor(2) })).toBe('done');
    expect(await statusOf('b', { idempotent: true, execute: unknownFor(2) })).toBe('done');
    expect(await statusOf('c', { effect: 'read_only', execute: unknownFor(9) })).toBe('failed');
    expect(await statusOf('d', { idempotent: true, execute: unknownFor(9) })).toBe('pending');
    expect(await statusOf('e', { effect: 'local_mutation', execute: unknownFor(1) })).toBe('pending');
    expect(w.effects).toHaveLength(13);
  });

  test('an approved idempotent call is retried under the same approval', async () => {
    const w = await world(kind);
    const gate = w.gate({ tools: [w.tool({ idempotent: true, execute: unknownFor(1) })] });
    await w.approve((await gate.call(pay)).runId);
    expect((await w.inTime(gate.call(pay))).result).toBe('paid');
  });

  test('declaring a tool idempotent after its interruption does not repeat it', async () => {
    const w = await world(kind);
    const [started, reply] = [deferred(), deferred()];
    const first = w
      .gate({ tools: [w.tool({ execute: () => (started.resolve(), reply) })], policy: allowAll })
      .call(pay);
    await started;
    await w.expireLeases();
    const tools = [w.tool({ effect: 'read_only', idempotent: true })];
    expect((await w.gate({ tools, policy: allowAll }).call(pay)).status).toBe('pending');
    reply.resolve('paid');
    expect((await first).result).toBe('paid');
    expect(w.effects).toHaveLength(1);
  });

  test('a result that JSON cannot hold is recorded as such, and the tool is not run again', async () => {
    const w = await world(kind);
    const cycle = [];
    cycle.push(cycle);
    for (const [index, result] of [NaN, cycle, 1n, '\ud800', 2 ** 53, new Map(), 'x'.repeat(17 << 20)].entries()) {
      const gate = w.gate({ tools: [w.tool({ execute: () => result })], policy: allowAll });
      const key = `k${index}`;
      await gate.call({ ...pay, key });
      expect(await gate.call({ ...pay, key })).toMatchObject({
        status: 'done',
        result: null,
        message: expect.stringContaining('the tool ran'),
      });
    }
    expect(w.effects).toHaveLength(7);
  });

  test('a tool that throws has failed, and the agent is told', async () => {
    const w = await world(kind);
    const tools = [w.tool({ execute: () => Promise.reject(new Error('no funds')) })];
    const script = [call('pay'), ({ steps }) => complete([steps[0].observation, steps[0].message])];
    expect((await w.driver({ tools, script, policy: allowAll }).start('pay')).result).toEqual([
      'tool_error',
      'no funds',
    ]);
  });
});

onEachStore('G7 one executor', (kind) => {
  /** A driver whose agent stops before its first decision until `go` resolves. */
  async function paused(w, options = {}) {
    const [deciding, go] = [deferred(), deferred()];
    const script = [({ run }) => (deciding.resolve(run.id), go.then(() => call('pay'))), complete()];
    const starting = w.driver({ script, policy: allowAll }).start('pay', options);
    starting.catch(() => {});
    return { starting, go, runId: await deciding };
  }

  test('a held run cannot be resumed, and the heartbeat keeps it held', async () => {
    const w = await world(kind);
    const { runId, go, starting } = await paused(w);
    await expect(w.driver().resume(runId)).rejects.toMatchObject({ code: 'run_leased' });
    await w.expireLeases();
    w.clock.advance(10_000);
    await expect.poll(async () => (await w.store.load(runId)).leaseLeftMs).toBeGreaterThan(0);
    await expect(w.driver().resume(runId)).rejects.toMatchObject({ code: 'run_leased' });
    go.resolve();
    expect((await starting).status).toBe('COMPLETED');
  });

  test('a process whose lease was taken commits no further intent', async () => {
    const w = await world(kind);
    const { runId, go, starting } = await paused(w);
    await w.expireLeases();
    expect((await w.driver({ script: [complete('theirs')] }).resume(runId)).result).toBe('theirs');
    go.resolve();
    await expect(starting).rejects.toMatchObject({ code: 'lease_lost' });
    expect(w.effects).toEqual([]);
  });

  test('one that only slept goes on', async () => {
    const w = await world(kind);
    const { go, starting } = await paused(w);
    await w.expireLeases();
    go.resolve();
    expect((await starting).status).toBe('COMPLETED');
    expect(w.effects).toHaveLength(1);
  });

  test('a takeover loses to a renewal that came first', async () => {
    const w = await world(kind);
    const [started, reply] = [deferred(), deferred()];
    const tools = [w.tool({ execute: (_, { runId }) => (started.resolve(runId), reply) })];
    const first = w.gate({ tools, policy: allowAll }).call(pay);
    const runId = await started;
    await w.expireLeases();
    const renewMeanwhile = async () => {
      await w.store.renew(runId, (await w.store.load(runId)).run.leaseHolder, 30_000);
      return allowAll();
    };
    expect((await w.gate({ tools, policy: renewMeanwhile }).call(pay)).status).toBe('running');
    reply.resolve('paid');
    expect((await first).result).toBe('paid');
  });

  test('a stopped run gives up its lease at once', async () => {
    const w = await world(kind);
    const stop = new AbortController();
    const { runId, starting } = await paused(w, { signal: stop.signal });
    stop.abort();
    await expect(starting).rejects.toMatchObject({ code: 'stopped' });
    expect((await w.driver({ policy: allowAll }).resume(runId)).status).toBe('COMPLETED');
  });

  test('a parent waits on its child without a lease', async () => {
    const w = await world(kind);
    const children = w.driver({ name: 'child' });
    const execute = async (_, { runId, idempotencyKey }) => {
      const child = await children.start('pay', { key: idempotencyKey, parentRunId: runId });
      return child.status === 'COMPLETED' ? child.result : waitForRun(child.id);
    };
    const parents = w.driver({ tools: [w.tool({ effect: 'read_only', execute })], script: report });
    const parent = await parents.start('delegate');
    for (let round = 0; round < 4; round++) expect((await parents.resume(parent.id)).status).toBe('WAITING_FOR_RUN');
    expect((await w.store.load(parent.id)).run.leaseHolder).toBeNull();
    expect((await showRun(w.store, parent.id)).child_run_ids).toEqual([parent.waitingOnRunId]);
    expect(await parents.wait(parent.id, { timeoutMs: 0 })).toBe(false);
    const waiting = parents.wait(parent.id);
    await w.approve(parent.waitingOnRunId);
    await children.resume(parent.waitingOnRunId);
    expect(await waiting).toBe(true);
    expect((await parents.resume(parent.id)).result).toEqual(['done', 'ok']);
  });
});
