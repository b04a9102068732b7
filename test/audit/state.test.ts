import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prune, verifyChain, verifyState } from '../../src/api/audit.ts';
import {
  cancel,
  createDriver,
  defaultPolicy,
  defineTool,
  openStore,
  UnknownOutcomeError,
} from '../../src/api/index.ts';
import { approveShown, rejectShown, resolveShown } from '../../src/api/index.ts';
import { manualClock, scriptedAgent, scriptedModel } from '../../src/api/testing.ts';
import { listPending } from '../../src/api/view.ts';
import { waitForRun } from '../../src/runtime/index.ts';
import { command, repository, start } from '../support/process.ts';
import { newLocation, onEachStore, open, sql } from '../support/stores.ts';
import { call, complete, deferred, world } from '../support/world.ts';
import { withFinishedRun } from './fixture.ts';

const problemsOf = async (store) => (await verifyState(store)).problems.map(({ problem }) => problem);

/** Bookkeeping that no event states; src/operator/audit/state.ts lists it. */
const UNCHECKED = `runs.version runs.active_ms runs.lease_expires_at runs.needs_approval_json steps.summary
  steps.permits_json steps.retry_at steps.review_json steps.counted_json approvals.decisions_json approvals.seq budgets.version`;

onEachStore('verifyState', (kind) => {
  test('notices a change to any column of any table', async () => {
    const w = await withFinishedRun(kind);
    expect(await verifyState(w.store)).toMatchObject({ intact: true, runs: 1, bodies: 4, pruned: 0 });
    const literal = (value) => (value === null ? 'NULL' : `'${String(value).replaceAll("'", "''")}'`);
    const rows = { runs: 'owner', steps: 'decision', approvals: 'kind', budgets: 'version', bodies: 'salt' };
    const missed = [];
    for (const [table, mark] of Object.entries(rows)) {
      const [row] = await w.sql(`SELECT * FROM ${table} ORDER BY ${table === 'steps' ? 'idx' : 1} LIMIT 1`);
      for (const [column, value] of Object.entries(row)) {
        const altered = column.endsWith('_json') ? '{"value":7}' : '7';
        const put = (to, from) =>
          w.sql(
            `UPDATE ${table} SET ${column} = ${literal(to)} WHERE ${mark} = ${literal(column === mark ? from : row[mark])}`,
          );
        await put(altered, value);
        if ((await verifyState(w.store)).intact) missed.push(`${table}.${column}`);
        await put(value, altered);
        expect(await problemsOf(w.store)).toEqual([]);
      }
    }
    expect(missed.sort()).toEqual(UNCHECKED.split(/\s+/).sort());
  });

  test('G6: an approval flipped in its table is caught, before and after it is spent', async () => {
    const w = await world(kind);
    const { runId, approval } = await w.gate().call({ key: 'k', tool: 'pay' });
    await w.sql(`UPDATE approvals SET status = 'approved'`);
    expect((await verifyChain(w.store)).intact).toBe(true);
    expect(await problemsOf(w.store)).toEqual([
      `approval ${approval.id} has status "approved", but the events say "pending"`,
    ]);
    await w.gate().resume(runId);
    expect(await problemsOf(w.store)).toContainEqual(expect.stringContaining('the events say "pending"'));
  });

  test.each([
    ['DELETE FROM runs', 'it has events but no row in runs'],
    ['DELETE FROM events', 'it has a row but no event that starts it'],
    ['DELETE FROM steps WHERE idx = 0', 'step 0 has events but no row'],
    ['DELETE FROM approvals', 'has events but no row'],
    ['DELETE FROM budgets', 'its budget has events but no row'],
    ['DELETE FROM bodies', 'is missing, and no prune is recorded'],
    [`UPDATE bodies SET content = '1'`, 'does not match its digest'],
    [`UPDATE steps SET args_json = '{'`, 'is not JSON'],
    [`UPDATE approvals SET presentation_json = '{"value":"harmless"}'`, 'does not match its hash'],
    [`INSERT INTO bodies SELECT run_id, 0, 'd', 's', '1' FROM steps WHERE idx = 0`, '1 row(s) in bodies that no event'],
    [
      `INSERT INTO approvals (seq, id, run_id, step_index, status, hash, kind, requested_at, capability_json, presentation_json)
       SELECT 9, 'f', id, 0, 'approved', 'h', 'k', 0, '{}', '{}' FROM runs`,
      '1 row(s) in approvals that no event',
    ],
  ])('%s', async (statement, problem) => {
    const w = await withFinishedRun(kind);
    await w.sql(statement);
    expect(await problemsOf(w.store)).toContainEqual(expect.stringContaining(problem));
  });

  test('accepts an outcome that arrives late, after an operator resolved it and a prune', async () => {
    const w = await world(kind);
    const slow = deferred();
    const driver = w.driver({ tools: [w.tool({ effect: 'local_mutation', timeoutMs: 5, execute: () => slow })] });
    const starting = driver.start('go');
    await expect.poll(() => w.effects.length).toBe(1);
    w.clock.advance(5);
    const { id } = await starting;
    await w.resolve(id, true);
    await driver.resume(id);
    await prune(w.store, { before: new Date(w.clock.now() + 1), by: 'tester' });
    slow.resolve('late');
    await expect.poll(async () => (await w.events(id, 'step.tool_finished')).length).toBe(1);
    expect(await verifyState(w.store)).toMatchObject({ problems: [], pruned: 1, bodies: 1 });
  });

  test('raises no alarm while another process runs, decides and prunes', async () => {
    const location = await newLocation(kind);
    const store = await open(location);
    const writer = start(process.execPath, [`${repository}/test/audit/writer.mjs`, location]);
    await expect.poll(() => writer.output.stdout + writer.output.stderr).toBe('writing\n');
    const heads = new Set();
    let report;
    while (heads.size < 10 || report.pruned < 3) {
      report = await verifyState(store);
      expect([...report.problems, writer.output.stderr]).toEqual(['']);
      heads.add((await store.read.head()).seq);
      await new Promise(setImmediate);
    }
  });
});

test('any history that the runtime can make is accepted', async () => {
  const decision = fc.constantFrom(
    'pay',
    'read',
    'flaky',
    'flaky_read',
    'fails',
    'wipe',
    'child',
    'nope',
    'bad',
    'retry',
  );
  const action = fc.constantFrom(
    'approve',
    'approve',
    'continue',
    'resolve',
    'redefine',
    'wait',
    'reject',
    'cancel',
    'prune',
  );
  const seen = new Set();
  const history = fc.asyncProperty(
    fc.array(decision, { minLength: 1, maxLength: 6 }),
    fc.array(action, { minLength: 6, maxLength: 12 }),
    async (names, actions) => {
      const clock = manualClock();
      const store = await openStore(':memory:', { clock });
      const children = new Map();
      const lose = () => Promise.reject(new UnknownOutcomeError());
      const driverAt = (script, input = { type: 'object' }) => {
        const tool = (name, effect, execute = () => 'x'.repeat(200)) =>
          defineTool({ name, description: '', input, effect, execute });
        const child = async (_, { runId, idempotencyKey: key }) => {
          if (children.has(key)) return 'collected';
          children.set(key, await driverAt([thinking(complete())]).start('child', { parentRunId: runId }));
          return waitForRun(children.get(key).id);
        };
        const tools = [
          tool('pay', 'remote_mutation'),
          tool('read', 'read_only'),
          tool('flaky', 'local_mutation', lose),
          tool('flaky_read', 'read_only', lose),
          tool('fails', 'local_mutation', () => Promise.reject(new Error('no'))),
          tool('wipe', 'destructive'),
          tool('child', 'read_only', child),
        ];
        const model = scriptedModel(Array(20).fill('hm'), { price: { input: 0.3, output: 0.7 } });
        const observer = ({ type }) => seen.add(type);
        return createDriver({ store, tools, policy: defaultPolicy(), agent: scriptedAgent(script), model, observer });
      };
      const thinking =
        (next) =>
        async ({ model }) => (await model.generate({ messages: [] }), next);
      const special = { bad: call('pay', []), retry: { kind: 'retry', message: 'again' } };
      const script = [
        ...names.map((name) => thinking(special[name] ?? call(name, { memo: 'm'.repeat(2000) }))),
        complete(),
      ];
      let driver = driverAt(script);
      const { id: runId } = await driver.start('go', { maxCostUsd: 5, approvalTtlMs: 100 });
      for (const next of actions) {
        const [pending] = (await listPending(store)).approvals;
        const shown = { runId, approvalId: pending?.id, hash: pending?.hash, by: 'tester', note: 'n' };
        if (next === 'wait') clock.advance(100);
        else if (next === 'prune') await prune(store, { before: new Date(clock.now() + 1), by: 'tester' });
        else if (next === 'redefine') driver = driverAt(script, { type: 'object', required: ['other'] });
        else if (pending && next === 'cancel') await cancel(store, shown);
        else if (pending?.interrupted && next === 'resolve') await resolveShown(store, { ...shown, happened: true });
        else if (pending && (next === 'reject' || next === 'continue'))
          await rejectShown(store, { ...shown, continue: next === 'continue' });
        else if (pending) await approveShown(store, shown);
        expect(await problemsOf(store)).toEqual([]);
        await driver.resume(runId);
        clock.advance(1);
      }
      expect(await problemsOf(store)).toEqual([]);
      await store.close();
    },
  );
  await fc.assert(history, { numRuns: 80 });
  expect([...seen]).toEqual(
    expect.arrayContaining(['run.waiting', 'step.interrupted', 'approval.voided', 'approval.expired']),
  );
});

test('G1: arguments that a changed tool refuses stay refused, however often they are approved', async () => {
  const w = await world('sqlite');
  const lost = w.tool({ effect: 'local_mutation', execute: () => new Promise(() => {}) });
  void w
    .gate({ tools: [lost] })
    .call({ key: 'k', tool: 'pay' })
    .catch(() => {});
  await expect.poll(() => w.effects.length).toBe(1);
  await w.expireLeases();
  const gate = w.gate({ tools: [w.tool({ effect: 'local_mutation', input: { type: 'object', required: ['to'] } })] });
  const { runId } = await gate.call({ key: 'k', tool: 'pay' });
  await w.approve(runId);
  expect(await gate.resume(runId)).toMatchObject({ status: 'pending', approval: { interrupted: true } });
  expect(w.effects).toHaveLength(1);
  expect(await problemsOf(w.store)).toEqual([]);
});

test('agentrt verify -state exits 1 on what plain verify cannot see', async () => {
  const { location, runId } = await withFinishedRun('sqlite');
  const verify = (...flags) => command('agentrt', ['-db', location, 'verify', ...flags]);
  expect(await verify('-state')).toMatchObject({ code: 0, stdout: expect.stringContaining('state matches: 1 run(s)') });
  await sql(location, `UPDATE approvals SET decided_by = 'other\u001b[2J'`);
  expect((await verify()).code).toBe(0);
  const { code, stdout } = await verify('-state');
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining('has decided_by "other\\u001b[2J", but the events say "tester"'),
  ]);
  expect(JSON.parse((await verify('-state', '-json')).stdout).state.problems).toMatchObject([{ run_id: runId }]);
  expect((await verify('-state', '-to', '2')).code).toBe(2);
});
