import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { prune, verifyChain, verifyState } from '../../src/api/audit.ts';
import { showRun } from '../../src/api/view.ts';
import { command } from '../support/process.ts';
import { onEachStore } from '../support/stores.ts';
import { complete, world } from '../support/world.ts';
import { SECRET, withFinishedRun } from './fixture.ts';

const pruneAll = (w) => prune(w.store, { before: new Date(w.clock.now() + 1), by: 'tester' });

onEachStore('prune', (kind) => {
  test('erases bodies and summaries, records it once, and everything still verifies', async () => {
    const w = await withFinishedRun(kind);
    expect(await prune(w.store, { before: new Date(w.clock.now() - 10), by: 'tester' })).toEqual({ runs: 0 });
    expect([await pruneAll(w), await pruneAll(w)]).toEqual([{ runs: 1 }, { runs: 0 }]);
    expect(await w.sql('SELECT * FROM bodies')).toEqual([]);
    expect((await showRun(w.store, w.runId)).steps.map(({ summary }) => summary)).toEqual([null, null]);
    expect(await w.events(w.runId, 'run.pruned')).toMatchObject([{ payload: { by: 'tester' } }]);
    expect((await verifyChain(w.store)).intact).toBe(true);
    expect(await verifyState(w.store)).toMatchObject({ intact: true, pruned: 1, bodies: 0 });
  });

  test('leaves a waiting run alone, and its finished child', async () => {
    const w = await world(kind);
    const parent = await w.driver().start('parent');
    await w.driver({ script: [complete()] }).start('child', { parentRunId: parent.id });
    expect(await pruneAll(w)).toEqual({ runs: 0 });
  });

  test('G3: a pruned call never runs again, with the same arguments or others', async () => {
    const w = await world(kind);
    const gate = w.gate();
    const { runId } = await gate.call({ key: 'k', tool: 'pay', args: { amount: 5 } });
    await w.approve(runId);
    await gate.resume(runId);
    await pruneAll(w);
    const again = (amount) => gate.call({ key: 'k', tool: 'pay', args: { amount } });
    expect(await again(5)).toEqual({ runId, status: 'done', result: null, message: 'its output was erased' });
    await expect(again(6)).rejects.toMatchObject({ code: 'key_conflict' });
    expect(w.effects).toEqual([{ amount: 5 }]);
  });
});

test('agentrt prune takes the bytes out of the file and its WAL while another process has them open', async () => {
  const w = await withFinishedRun('sqlite');
  const gate = w.gate({ tools: [w.tool({ effect: 'read_only', execute: ({ n }) => 'private-row '.repeat(n) })] });
  await Promise.all(
    Array.from({ length: 300 }, (_, n) => gate.call({ key: `k${n}`, tool: 'pay', args: { n: n * 3 } })),
  );
  const folder = dirname(w.location);
  // From another process: closing the file in this one would drop the store's locks.
  const found = () =>
    [SECRET, 'large-argument', 'private-receipt', 'private-answer', 'private-row'].filter(
      (text) => spawnSync('grep', ['-rqaF', text, folder]).status === 0,
    );
  const run = (...flags) => command('agentrt', ['-db', w.location, 'prune', ...flags]);

  for (const date of ['2026-02-30', 'yesterday', '01/02/2026']) expect((await run('-before', date)).code).toBe(2);
  expect((await run('-before', '2026-01-02', '-dry-run')).stdout).toContain('would prune 301 run(s)');
  expect(found()).toHaveLength(5);
  expect((await run('-before', '2026-01-02')).stdout).toBe(
    'pruned 301 run(s) that finished before 2026-01-02 00:00:00 +0000\n',
  );
  expect(found()).toEqual([]);
});
