import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pendingApproval, verifyChain } from '../../src/operator/index.ts';
import { command, repository, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { newLocation, onEachStore, open, sql } from '../support/stores.ts';

async function workers(kind: string) {
  const db = await newLocation(kind);
  const file = join(scratch({ effects: '' }), 'effects');
  const spawn = (mode: string, runId?: string, input: string | null = '') =>
    start(process.execPath, [join(repository, 'test/support/worker.mjs'), mode, db, file, ...(runId ? [runId] : [])], {
      input,
    });
  const endOf = async (worker) => {
    const { stdout, stderr, signal } = await worker.done;
    expect(stderr).toBe('');
    return signal ? { status: signal } : JSON.parse(stdout.split('\n')[1]);
  };
  const run = (mode: string, runId?: string) => endOf(spawn(mode, runId));
  return {
    db,
    spawn,
    endOf,
    run,
    effects: () => readFileSync(file, 'utf8').split('\n').length - 1,
    async together(count: number, mode: string, runId?: string) {
      const all = Array.from({ length: count }, () => spawn(mode, runId, null));
      await expect.poll(() => all.every(({ output }) => output.stdout.includes('ready'))).toBe(true);
      for (const { child } of all) child.stdin.end();
      return Promise.all(all.map(endOf));
    },
    async approvedRun() {
      const { id } = await run('plain');
      expect((await command('agentrt', ['-db', db, 'approve', id, '-yes'])).code).toBe(0);
      return id;
    },
  };
}

onEachStore('real processes', (kind) => {
  test('G4: SIGKILL between an effect and its record leaves one effect', async () => {
    const w = await workers(kind);
    const id = await w.approvedRun();
    expect((await w.run('die', id)).status).toBe('SIGKILL');
    expect((await w.run('plain', id)).status).toBe('run_leased');
    expect((await w.run('take-over', id)).status).toBe('WAITING_FOR_APPROVAL');
    expect((await w.run('plain', id)).status).toBe('WAITING_FOR_APPROVAL');
    expect((await pendingApproval(await open(w.db), id)).kind).toBe('interrupted_side_effect');
    expect((await command('agentrt', ['-db', w.db, 'resolve', id, '-happened'])).code).toBe(0);
    expect((await w.run('plain', id)).status).toBe('COMPLETED');
    expect(w.effects()).toBe(1);
  });

  test('G4, G7: a process frozen past its lease reports late, and goes no further', async () => {
    const w = await workers(kind);
    const id = await w.approvedRun();
    const frozen = w.spawn('freeze', id);
    await expect.poll(w.effects).toBe(1);
    await sql(w.db, 'UPDATE runs SET lease_expires_at = 0');
    expect((await w.run('plain', id)).status).toBe('WAITING_FOR_APPROVAL');
    frozen.child.kill('SIGCONT');
    expect((await w.endOf(frozen)).status).toBe('lease_lost');
    expect((await w.run('plain', id)).status).toBe('COMPLETED');
    expect(w.effects()).toBe(1);
  });

  test('G3: twenty processes resuming one approved run make one effect', async () => {
    const w = await workers(kind);
    const ends = await w.together(20, 'plain', await w.approvedRun());
    expect(ends.filter(({ status }) => status !== 'run_leased' && status !== 'COMPLETED')).toEqual([]);
    expect(ends.map(({ status }) => status)).toContain('COMPLETED');
    expect(w.effects()).toBe(1);
  });

  test('G6: twenty simultaneous first opens all succeed, and their writers extend one chain', async () => {
    const w = await workers(kind);
    expect((await w.together(20, 'write')).map(({ status }) => status)).toEqual(Array(20).fill('COMPLETED'));
    expect(await verifyChain(await open(w.db))).toMatchObject({ intact: true, checked: 20 * (25 * 4 + 4) });
  });
});
