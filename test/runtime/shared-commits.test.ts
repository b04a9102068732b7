import fc from 'fast-check';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { beginStep, cancelRun, endStep, secretsOf } from '../../src/core/index.ts';
import { verifyChain, verifyState } from '../../src/operator/index.ts';
import { CommitQueue } from '../../src/store/commit-queue.ts';
import { flakyRelay, snaringRelay } from '../support/relays.ts';
import { onEachStore, open, postgresUrl } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

const RUNS = 12;
const each = (work) => Promise.all(Array.from({ length: RUNS }, (_, index) => work(index)));
const cancelling = (draft) => cancelRun(draft, { by: 'tester' });

onEachStore('G5 runs that share a commit', (kind) => {
  const text = fc.string({ unit: fc.constantFrom(...'"\'\\{},?$1 \n😀', 'NULL') });
  const edit = fc.record({
    text,
    reason: fc.option(text, { nil: undefined, freq: 2 }),
    costUsd: fc.oneof(fc.nat(), fc.double({ min: 0, max: 1e20, noNaN: true })),
    ends: fc.boolean(),
  });
  const applying =
    ({ text, reason, costUsd, ends }) =>
    (draft) => {
      if (draft.step.status !== 'executing') {
        beginStep(draft, { kind: 'tool_call', tool: text, reason, secrets: secretsOf({ text }, []) });
        draft.updateStep({ status: 'executing' });
      } else ends = true;
      if (ends) endStep(draft, { status: 'done', kind: 'result', value: text });
      draft.updateRun({ costUsd });
    };

  test.each(['alone', 'beside another writer'])('each store just what they planned, unless stale, %s', async (how) => {
    const w = await world(kind);
    const other = await open(w.location);
    const ids = await each(async () => (await w.driver({ script: [complete()] }).start('work')).id);
    const edits = fc.array(edit, { minLength: RUNS, maxLength: RUNS });
    const someRun = fc.option(fc.nat(RUNS - 1), { freq: 2 });

    const property = fc.asyncProperty(edits, someRun, someRun, async (given, overtaken, doubled) => {
      const changes = await each(async (n) => w.store.plan(await w.store.load(ids[n]), applying(given[n])));
      if (how !== 'alone') await w.driver({ store: other, script: [complete()] }).start('other');
      if (overtaken !== null) await w.store.apply(ids[overtaken], applying(given[0]));
      const { seq } = await w.store.read.head();
      const seen = [];
      const sent = doubled === null ? changes : [...changes, changes[doubled]];
      const landed = await Promise.all(sent.map((change) => w.store.commit(change, (event) => seen.push(event))));

      for (const [n, { after, bodies }] of changes.entries()) {
        const times = sent.filter((change, index) => change === changes[n] && landed[index]).length;
        expect(times).toBe(n === overtaken ? 0 : 1);
        if (n === overtaken) continue;
        const { run, step } = await w.store.load(ids[n]);
        expect({ run, step }).toEqual({ run: after.run, step: after.step });
        const stored = await w.store.read.bodies(ids[n], step.index);
        expect([...stored.values()].map(({ content }) => content)).toEqual(bodies.map(({ content }) => content));
      }
      expect(seen.sort((a, b) => a.seq - b.seq)).toMatchObject(await w.store.read.events(seq, 1000));
    });
    await fc.assert(property, { numRuns: 60 });
    expect(await verifyChain(w.store)).toMatchObject({ intact: true });
  });

  test('keep whole milliseconds, as a run alone does, by a clock that has fractions', async () => {
    const w = await world(kind);
    const start = w.clock.now();
    w.clock.advance(0.6);
    const driver = w.driver({ script: [complete()] });
    await driver.start('alone');
    await each(() => driver.start('together'));
    expect(await w.sql(`SELECT id FROM runs WHERE created_at = ${start} AND finished_at = ${start}`)).toHaveLength(
      RUNS + 1,
    );
  });
});

test('a commit is cut by its size, and a write of any size is sent', async () => {
  const batches = [];
  const queue = new CommitQueue({ commit: async (writes) => (batches.push(writes.length), writes.map(() => [])) });
  const mebibytes = [20, 7, 7, 7, 0, 20];
  await Promise.all(
    mebibytes.map((size) =>
      queue.add({ guard: { params: [] }, statements: [{ params: ['x'.repeat(size << 20)] }], events: [] }),
    ),
  );
  expect(batches).toEqual([1, 2, 2, 1]);
});

describe.skipIf(!postgresUrl)('PostgreSQL, with writes that are merged', () => {
  test.each([
    ['request', 2],
    ['answer', 2],
    ['request', 4],
    ['answer', 4],
  ])('G4, G5: a commit whose %s was lost (one in %i) lands once, and no tool runs again', async (loses, nth) => {
    const w = await world('postgres');
    const { url, state } = await flakyRelay(w.location, loses, nth);
    const script = [0, 1, 2].map((n) => call('pay', { n })).concat(complete());
    const driver = w.driver({ store: await open(url), script, policy: allowAll });
    expect(await each(async () => (await driver.start('pay')).status)).toEqual(Array(RUNS).fill('COMPLETED'));
    expect(state.cuts).toBeGreaterThan(1);
    expect(w.effects).toHaveLength(3 * RUNS);
    expect(await verifyChain(w.store)).toMatchObject({ intact: true, checked: 16 * RUNS });
    expect(await verifyState(w.store)).toMatchObject({ problems: [] });
  });

  test.each([
    ['its answer was lost', false, null],
    ['its answer was lost and one of them is stale', false, 5],
    ['it reaches the server late', true, null],
    ['it reaches the server late and the first is stale', true, 0],
  ])('G5: each lands once when %s', async (_, late, stale) => {
    const w = await world('postgres');
    const relay = await snaringRelay(w.location);
    const store = await open(relay.url);
    const ids = await each(async () => (await w.driver({ store }).start('pay')).id);
    const changes = await each(async (n) => store.plan(await store.load(ids[n]), cancelling));
    if (stale !== null) await store.apply(ids[stale], cancelling);

    const caught = relay.snare({ late });
    expect(await each((n) => store.commit(changes[n]))).toEqual(ids.map((_, n) => n !== stale));
    // Only a merged write sends the runs' versions as JSON.
    expect(String(caught.request)).toMatch(/"version\\":/);
    if (late) await caught.release();
    expect(await w.sql(`SELECT FROM events WHERE type = 'run.finished'`)).toHaveLength(RUNS);
    expect(await verifyChain(w.store)).toMatchObject({ intact: true });
    expect(await verifyState(w.store)).toMatchObject({ problems: [] });
  });

  test('G5: a write that landed is not failed with those that had to be sent again', async () => {
    const w = await world('postgres');
    const store = await open(w.location, { lockTimeoutMs: 1000 });
    const ids = await each(async () => (await w.driver().start('pay')).id);
    const changes = await each(async (n) => store.plan(await store.load(ids[n]), cancelling));
    await w.store.apply(ids[3], cancelling);
    const blocker = new pg.Client(w.location);
    await blocker.connect();
    onTestFinished(() => blocker.end());
    // With a row of theirs held, the merged write still fails at its guard, and sending its parts again times out.
    await blocker.query(`BEGIN; SELECT FROM runs WHERE id = '${ids[5]}' FOR UPDATE`);

    const started = w.driver({ store, script: [complete()] }).start('other');
    const sentAgain = await each((n) => store.commit(changes[n]).catch(({ code }) => code));
    expect(sentAgain).toEqual(Array(RUNS).fill('store_locked'));
    expect(await started).toMatchObject({ status: 'COMPLETED' });
  });

  test.each([
    ['never analysed', 0, ''],
    ['analysed with one run', 1, 'ANALYZE'],
    ['analysed with a few runs', RUNS, 'ANALYZE'],
  ])('G10: a plan made for tables %s does not scan them once they have grown', async (_, early, analyse) => {
    const w = await world('postgres');
    for (let n = 0; n < early; n++) await w.driver({ script: [complete()] }).start('early');
    await w.sql(`
      ALTER TABLE runs SET (autovacuum_enabled = false);
      ALTER TABLE steps SET (autovacuum_enabled = false);
      ${analyse}`);
    const store = await open(w.location);
    const script = Array.from({ length: 15 }, (_, n) => call('pay', { n })).concat(complete());
    const driver = w.driver({ store, script, policy: allowAll });
    for (let round = 0; round < 8; round++) await each(() => driver.start('pay'));
    // A session hands in its counts as it ends.
    await store.close();
    const counts = `SELECT n_tup_upd::INT AS updated, (seq_tup_read + idx_tup_fetch)::INT AS read
      FROM pg_stat_user_tables WHERE relid IN ('runs'::regclass, 'steps'::regclass) ORDER BY relname DESC`;
    await expect.poll(async () => (await w.sql(counts))[0].updated).toBe(15 * 8 * RUNS);
    for (const { read, updated } of await w.sql(counts)) expect(read).toBeLessThan(3 * updated);
  });
});
