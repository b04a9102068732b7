import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { follow, prune, recheck, verifyChain } from '../../src/api/audit.ts';
import { defaultPolicy } from '../../src/api/index.ts';
import { command, startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { onEachStore } from '../support/stores.ts';
import { LARGE, SECRET, withFinishedRun } from './fixture.ts';

async function seqs(store, options) {
  const found = [];
  for await (const { events } of follow(store, { live: false, ...options }))
    found.push(...events.map(({ seq }) => seq));
  return found;
}

onEachStore('follow', (kind) => {
  test('hands a batch over again until the consumer has got past it', async () => {
    const w = await withFinishedRun(kind);
    const cursorFile = join(scratch(), 'cursor');
    const { value } = await follow(w.store, { cursorFile }).next();
    expect((await verifyChain(w.store, { head: value.head })).intact).toBe(true);
    expect(await seqs(w.store, { cursorFile })).toEqual(value.events.map((_, index) => index + 1));
    expect(await seqs(w.store, { cursorFile })).toEqual([]);
    await w.gate().call({ key: 'k', tool: 'pay' });
    expect((await seqs(w.store, { cursorFile }))[0]).toBe(value.head.seq + 1);
  });

  test('G6: refuses a chain that was edited, or cut behind its cursor', async () => {
    const w = await withFinishedRun(kind);
    const { head } = await verifyChain(w.store);
    await w.sql(`DELETE FROM events WHERE seq = ${head.seq}`);
    await expect(seqs(w.store, { after: head })).rejects.toMatchObject({ code: 'chain_broken' });
    await w.sql(`UPDATE events SET type = 'x' WHERE seq = 3`);
    await expect(seqs(w.store, {})).rejects.toThrow('broken at seq 3');
  });
});

onEachStore('recheck', (kind) => {
  test('reports the verdicts that differ, from the whole request, and runs and writes nothing', async () => {
    const w = await withFinishedRun(kind);
    const before = await verifyChain(w.store);
    expect(await recheck(w.store, w.runId, defaultPolicy())).toEqual({ checked: 2, erased: 0, differences: [] });
    const asked = [];
    const deny = (request, run) => (asked.push({ request, run }), { outcome: 'deny', reason: 'new rule' });
    const { differences } = await recheck(w.store, w.runId, deny, { tools: [w.pay] });
    expect(differences[0]).toMatchObject({
      step: 0,
      tool: 'pay',
      recorded: { outcome: 'require_approval' },
      now: { outcome: 'deny', reason: 'new rule' },
    });
    expect(asked[0].request).toEqual({
      tool: w.pay.definition,
      args: { token: SECRET, memo: LARGE },
      context: { user: 'u1' },
    });
    expect(asked.map(({ run }) => run.steps)).toEqual([0, 1]);
    expect([await verifyChain(w.store), w.effects.length]).toEqual([before, 1]);

    await prune(w.store, { before: new Date(w.clock.now()), by: 'tester' });
    expect(await recheck(w.store, w.runId, deny)).toEqual({ checked: 0, erased: 2, differences: [] });
  });
});

test('agentrt export writes lines from which the chain can be checked, and follows from its cursor', async () => {
  const w = await withFinishedRun('sqlite');
  const args = ['-db', w.location, 'export', '-cursor', join(scratch(), 'cursor')];
  const first = await command('agentrt', args);
  const following = startCommand('agentrt', [...args, '-follow']);
  await w.gate().call({ key: 'k', tool: 'pay' });
  await expect.poll(() => following.output.stdout).toContain('approval.requested');
  following.child.kill('SIGTERM');
  const second = await following.done;

  let previous = '';
  for (const line of (first.stdout + second.stdout).trimEnd().split('\n')) {
    const { seq, run_id, step_id, at, type, payload_json } = JSON.parse(line);
    const fields = [previous, String(seq), run_id, step_id, at, type, payload_json];
    previous = createHash('sha256')
      .update(fields.map((field) => `${Buffer.byteLength(field)}:${field},`).join(''))
      .digest('hex');
  }
  expect([second.code, previous]).toEqual([0, (await verifyChain(w.store)).head.hash]);
  expect(first.stdout).not.toContain(SECRET);
  expect((await command('agentrt', args)).stdout).toBe('');

  const notes = join(scratch({ notes: 'my notes' }), 'notes');
  expect(await command('agentrt', [...args, '-cursor', notes])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('not a cursor'),
  });
});
