import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fillTour } from '../scripts/tour/fill.mjs';
import { listPending, statsOf, verifyChain } from '../src/operator/index.ts';
import { hasSsh, sshEnv } from './approvals/office.ts';
import { command, repository, start } from './support/process.ts';
import { hasSandbox } from './support/sandbox.ts';
import { scratch } from './support/scratch.ts';
import { isAlive } from './support/team.ts';
import { open } from './support/stores.ts';

test.skipIf(!hasSsh || !hasSandbox)('the tour leaves real work waiting, and decisions carry it on', async () => {
  const tour = await fillTour(scratch());
  onTestFinished(tour.stop);
  const store = await open(tour.db);
  const { approvals } = await listPending(store);
  const calls = approvals.map(({ tool, interrupted, signatures }) =>
    [tool, ...(interrupted ? ['in doubt'] : []), ...signatures.map(({ by }) => by)].join(' '),
  );
  expect([tour.skipped, calls.sort().join(', ')]).toEqual([
    [],
    'edit_file, pay_invoice in doubt, pay_invoice in doubt, refund, refund ann, run_command, send_mail, send_mail, write_file',
  ]);
  const { usage, grants, caps } = await statsOf(store);
  expect(usage.every(({ cost_usd }) => cost_usd > 0)).toBe(true);
  expect([grants.map(({ used }) => used), caps.length]).toEqual([[1], 3]);

  const agentrt = (...args: string[]) => command('agentrt', ['-db', tour.db, ...args], { env: sshEnv });
  const isPlain = ({ quorum, interrupted }) => !quorum && !interrupted;
  for (const { runId } of approvals.filter(({ interrupted }) => interrupted))
    await agentrt('resolve', runId, '-happened', '-yes');
  await agentrt('approve', '-all', '-tool', 'refund', '-key', tour.keys.bob, '-yes');
  await Promise.all(approvals.filter(isPlain).map(({ runId }) => agentrt('approve', runId, '-yes')));
  await expect.poll(async () => (await store.read.runs(100, 100)).every(({ finishedAt }) => finishedAt)).toBe(true);

  const read = (path: string) => readFileSync(join(tour.shop, path), 'utf8');
  expect(read('payments.jsonl').match(/"invoice"/g)).toHaveLength(3);
  expect(read('CHANGELOG.md')).toContain('Gift cards');
  const { runId } = approvals.find(({ tool }) => tool === 'edit_file');
  const steps = await store.read.steps(runId, { limit: 10, offset: 0 });
  const testRuns = steps.filter(({ tool }) => tool === 'run_command').map(({ summary }) => summary);
  expect(testRuns).toEqual(Array(2).fill(expect.stringContaining('"exit_code":0')));
  expect((await verifyChain(store)).intact).toBe(true);
});

test('the tour says what a machine lacks, serves the inbox, and leaves nothing behind', async () => {
  const TMPDIR = scratch();
  const { child, output, done } = start(process.execPath, [join(repository, 'scripts/tour.mjs')], { env: { TMPDIR } });
  onTestFinished(async () => void (child.kill('SIGINT'), await done));
  await expect.poll(() => output.stdout).toMatch(/http:\/\/localhost:\d+\S+\n/);
  expect(output.stdout).toContain('Skipped the refunds that need signatures');
  expect((await fetch(/http:\/\/localhost:\d+/.exec(output.stdout)[0])).status).toBe(200);
  const started = execFileSync('ps', ['-A', '-o', 'ppid=,pid='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/ +/).map(Number))
    .flatMap(([parent, pid]) => (parent === child.pid ? [pid] : []));
  expect(started).toHaveLength(3);
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
  expect([started.filter(isAlive), readdirSync(TMPDIR)]).toEqual([[], []]);
});
