import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scriptedModel } from '../../src/api/testing.ts';
import { cancelRun, resumeRun } from '../../src/core/index.ts';
import { prune, verifyChain, verifyState } from '../../src/operator/index.ts';
import { waitForRun } from '../../src/runtime/index.ts';
import { flakyRelay, snaringRelay } from '../support/relays.ts';
import { open, postgresUrl } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

// The schemas of a database share the writers' lock, so another test's commit would send a write to the routine.
vi.mock('../support/stores.ts', async (original) => {
  const stores = await original();
  const { createDatabase } = await import('../support/postgres-server.mjs');
  return { ...stores, newLocation: () => createDatabase(stores.postgresUrl) };
});

const threePayments = [0, 1, 2].map((n) => call('pay', { n })).concat(complete());

describe.skipIf(!postgresUrl)('PostgreSQL, with one writer', () => {
  const planned = async (store, id, transition) => store.plan(await store.load(id), transition);
  const cancelling = (draft) => cancelRun(draft, { by: 'tester' });

  test.each([
    ['request', 2, Array(8).fill('routine')],
    ['answer', 2, Array(8).fill('routine')],
    ['request', 4, ['routine', 'lone write', 'lone write']],
    ['answer', 4, ['routine', 'lone write', 'lone write']],
  ])('G4, G5: a commit whose %s was lost (one in %i) lands once, and no tool runs again', async (loses, nth, cuts) => {
    const w = await world('postgres');
    const { url, state } = await flakyRelay(w.location, loses, nth);
    const seen = [];
    const run = await w
      .driver({
        store: await open(url),
        script: threePayments,
        policy: allowAll,
        observer: (event) => seen.push(event),
      })
      .start('pay');
    expect([run.status, state.cuts]).toEqual(['COMPLETED', cuts]);
    expect(w.effects).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }]);
    expect(seen).toEqual(await w.events(run.id));
    expect(await verifyChain(w.store)).toMatchObject({ intact: true, checked: 16 });
  });

  test('approvals, budgets, children, takeovers, late outcomes and pruning need no routine', async () => {
    const w = await world('postgres');
    await w.driver({ script: [complete()] }).start('shows that it is alone');
    await w.sql('ALTER FUNCTION agentrt_commit RENAME TO out_of_use');

    const model = scriptedModel([{ text: 'hi', usage: { inputTokens: 1, outputTokens: 2, costUsd: 0.25 } }]);
    const decide = async (input) =>
      input.steps.length > 0 ? complete() : (await input.model.generate({ messages: [] }), call('pay'));
    const children = w.driver({ name: 'child', model, agent: { decide } });
    const delegate = async (_, { runId, idempotencyKey }) => {
      const child = await children.start('pay', { key: idempotencyKey, parentRunId: runId });
      return child.status === 'COMPLETED' ? child.result : waitForRun(child.id);
    };
    const parents = w.driver({ tools: [w.tool({ effect: 'read_only', execute: delegate })] });
    const { id, waitingOnRunId } = await parents.start('delegate', { maxCostUsd: 1 });
    await w.approve(waitingOnRunId);
    await children.resume(waitingOnRunId);
    expect((await parents.resume(id)).status).toBe('COMPLETED');
    expect((await w.store.load(id)).budget).toMatchObject({ modelCalls: 1, costUsd: 0.25 });

    const takeOver = async (_, { runId }) => (await w.expireLeases(), (await w.gate().resume(runId)).status);
    const gate = w.gate({ policy: allowAll, tools: [w.tool({ execute: takeOver })] });
    const late = await gate.call({ key: 'late', tool: 'pay' });
    expect(late).toMatchObject({ status: 'done', result: 'pending' });
    expect((await w.store.load(late.runId)).approval.status).toBe('voided');

    await w.sql(`UPDATE runs SET finished_at = finished_at - 1 WHERE id = '${late.runId}'`);
    expect(await prune(w.store, { before: new Date(w.clock.now()), by: 'tester' })).toEqual({ runs: 1 });
    await w.sql(`UPDATE runs SET finished_at = finished_at + 1 WHERE id = '${late.runId}'`);
    expect((await w.store.read.bodies(late.runId, 0)).size).toBe(0);
    expect(await verifyChain(w.store)).toMatchObject({ intact: true });
    expect(await verifyState(w.store)).toMatchObject({ problems: [] });
  });

  test('it wakes a waiter without polling', async () => {
    const w = await world('postgres');
    const { id } = await w.driver().start('pay');
    await w.sql('ALTER FUNCTION agentrt_commit RENAME TO out_of_use');
    const other = await open(w.location);
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const woken = new Promise((resolve) => other.watcher.watch(id, 2, resolve));
    await w.approve(id);
    expect(await woken).toBe(3);
  });

  test.each([
    ['is there', 'SELECT'],
    ['was cleared away as old', 'DELETE FROM agentrt_receipts'],
  ])("G5: a lost answer is read back when the writer's last receipt %s", async (_, meanwhile) => {
    const w = await world('postgres');
    const relay = await snaringRelay(w.location);
    const store = await open(relay.url);
    const { id } = await w.driver({ store }).start('pay');
    await w.sql(meanwhile);
    const change = await planned(store, id, cancelling);
    const caught = relay.snare({ late: false });
    expect(await store.commit(change)).toBe(true);
    expect(caught.request.includes('WITH guard')).toBe(true);
    expect(await w.events(id, 'run.finished')).toHaveLength(1);
  });

  test.each([
    ['alone', () => {}],
    ['with a body', (draft) => draft.emit('step.ended', { output: draft.addBody(0, '1') })],
  ])('G7: a takeover %s that was reported as refused cannot land later', async (_, more) => {
    const w = await world('postgres');
    const relay = await snaringRelay(w.location);
    const store = await open(relay.url);
    const { id } = await w.driver({ store }).start('pay');
    await w.sql(`UPDATE runs SET lease_holder = 'first', lease_expires_at = now_ms() + 60000`);
    const change = await planned(store, id, (draft) => {
      resumeRun(draft, { holder: 'second', holderIsGone: false, manifestSha256: null });
      more(draft);
    });
    const caught = relay.snare({ late: true });
    expect(await store.commit(change)).toBe(false);
    expect(caught.request.includes('WITH guard')).toBe(true);
    await w.expireLeases();
    await caught.release();
    expect((await w.store.load(id)).run.leaseHolder).toBe('first');
  });

  test('G6: it does not follow a head that gave way to another of the same number', async () => {
    const w = await world('postgres');
    const script = [complete()];
    await w.driver({ script }).start('undone by a restore');
    await w.sql('TRUNCATE events, runs, steps, bodies');
    await w.driver({ store: await open(w.location), script }).start('in its place');
    await w.driver({ script }).start('next');
    expect(await verifyChain(w.store)).toMatchObject({ intact: true, checked: 8 });
  });

  test('G6: it gives way to a commit that came between its snapshot and its lock', async () => {
    const w = await world('postgres');
    const [a, b] = [await w.driver().start('a'), await w.driver().start('b')];
    // A closer match for the call than the server's own function, so the statement waits here with its snapshot taken.
    await w.sql(`
      CREATE TABLE held ();
      CREATE FUNCTION pg_try_advisory_xact_lock(key INTEGER) RETURNS BOOLEAN LANGUAGE plpgsql AS $$ BEGIN
        WHILE EXISTS (SELECT FROM held) AND current_setting('application_name') = 'held' LOOP PERFORM pg_sleep(0.01); END LOOP;
        RETURN pg_catalog.pg_try_advisory_xact_lock(key);
      END $$`);
    const store = await open(`${w.location}?application_name=held`);
    await w.driver({ store }).start('shows that it is alone');
    await w.sql('INSERT INTO held SELECT');
    const committing = store.commit(await planned(store, a.id, cancelling));
    const asleep = `SELECT FROM pg_stat_activity WHERE application_name = 'held' AND wait_event = 'PgSleep'`;
    await expect.poll(() => w.sql(asleep)).toHaveLength(1);
    await w.store.apply(b.id, cancelling);
    await w.sql('DELETE FROM held');
    expect(await committing).toBe(true);
    expect(await verifyChain(w.store)).toMatchObject({ intact: true });
    expect(await verifyState(w.store)).toMatchObject({ problems: [] });
  });
});
