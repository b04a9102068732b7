import { expect, test } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import { pause, UnknownOutcomeError, unpause } from '../../src/api/index.ts';
import { listGrants, listPending } from '../../src/api/view.ts';
import { onEachStore, open } from '../support/stores.ts';
import { allowAll, call, complete, deferred } from '../support/world.ts';
import { office } from './office.ts';

onEachStore('during a pause', (kind) => {
  test('no change starts, allowed, approved or granted; reads run; and nothing is lost', async () => {
    const o = await office(kind, { named: false });
    const approved = await o.send(100);
    await o.grant('ann', approved.runId, { when: { usd: { max: 60 } }, uses: 1 });
    expect(await pause(await open(o.location), { by: 'ops' })).toBe(true);

    const waiting = [approved, await o.send(5), await o.send(60)];
    for (const { again } of waiting) expect(await again()).toMatchObject({ status: 'running', paused: true });
    expect(await o.gate().peek({ key: 'peeked', tool: 'refund', args: { usd: 1 } })).toMatchObject({ paused: true });
    expect((await o.send(1, { tools: [o.refund({ effect: 'read_only' })] })).status).toBe('done');
    expect([o.paid(), (await listGrants(o.store))[0].used, (await verifyState(o.store)).problems]).toEqual([
      [1],
      0,
      [],
    ]);

    const held = o.gate().call({ ...approved.call, waitMs: Infinity });
    await unpause(o.store, { by: 'ops' });
    expect((await o.inTime(held)).status).toBe('done');
    for (const { again } of waiting) expect((await again()).status).toBe('done');
    expect([o.paid(), (await verifyState(o.store)).problems]).toEqual([[1, 100, 5, 60], []]);
  });

  test('drivers that are in the middle of their runs stop at their next change, and only those of that owner', async () => {
    const o = await office(kind, { named: false, policy: allowAll });
    const [allThinking, go] = [deferred(), deferred()];
    let thinking = 0;
    async function decide({ steps }) {
      if (steps.length === 1 && ++thinking === 24) allThinking.resolve();
      if (steps.length === 1) await go;
      return steps.length < 2 ? call('refund', { usd: steps.length }) : complete();
    }
    const [held, free] = ['held', 'free'].map((name) => o.driver({ name, agent: { decide } }));
    // Enough of them for PostgreSQL to merge their writes.
    const started = [held, free].map((driver) => Promise.all(Array.from({ length: 12 }, () => driver.start('go'))));
    await allThinking;
    await pause(await open(o.location), { by: 'ops', owner: 'held' });
    go.resolve();
    const [paused] = await Promise.all(started);
    expect(o.paid().filter((usd) => usd === 1)).toHaveLength(12);
    for (const run of paused)
      expect(run).toMatchObject({ status: 'WAITING_FOR_APPROVAL', reason: 'paused', pendingApprovalId: null });
    expect([await unpause(o.store, { by: 'ops' }), await held.wait(paused[0].id, { timeoutMs: 0 })]).toEqual([
      false,
      false,
    ]);
    await unpause(o.store, { by: 'ops', owner: 'held' });
    for (const { id } of paused) expect((await held.resume(id)).status).toBe('COMPLETED');
    expect(o.paid()).toHaveLength(48);
  });

  test('G4: a call in doubt is not retried, and stays in sight', async () => {
    const o = await office(kind, { named: false });
    async function execute() {
      await pause(o.store, { by: 'ops' });
      throw new UnknownOutcomeError();
    }
    await o.inTime(o.send(5, { tools: [o.refund({ idempotent: true, execute })] }));
    expect([o.paid(), (await listPending(o.store)).approvals]).toMatchObject([[5], [{ interrupted: true }]]);
  });
});
