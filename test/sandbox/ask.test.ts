// Commands, as a person who uses `ask` meets them.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCommand } from '../support/process.ts';
import { hasSandbox, sandboxEnv as env } from '../support/sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { agentFile, script, team } from '../support/team.ts';

const agent = (permissions: string) =>
  agentFile(`tools: [run_command]\npermissions: { exec: [sh], scratch: [out], ${permissions} }\nauto: [run_command]`);
const sh = (text: string, seconds: number) => ({
  tool: 'run_command',
  args: { argv: ['sh', '-c', text], timeout_seconds: seconds },
});

test.skipIf(!hasSandbox)(
  'G4: a command with hosts that times out waits for a person, and is not repeated',
  async () => {
    const { startAsk, read } = team({ a: agent('network: ["127.0.0.1:1"]') });
    const call = sh('echo ran >> out/log; seq 5000; seq 5000 >&2; echo $((6 * 7))nd; sleep 100', 4);
    const { output } = startAsk(['a', script(call, call)], { env });
    await expect.poll(() => output.stderr).toContain('Waiting for a decision.');
    expect(output.stderr).toContain('the command timed out while it could reach 127.0.0.1:1');
    expect(output.stderr).toContain('42nd');
    expect(read('out/log')).toBe('ran\n');
  },
);

test.skipIf(!hasSandbox)('after a crash, the next question to any agent sets aside what the command left', async () => {
  const { startAsk, ask, exists } = team({ a: agent(''), b: agentFile() });
  const { child, done } = startAsk(['a', script(sh('mkdir out/.git; sleep 100', 100))], { env });
  await expect.poll(() => exists('out/.git')).toBe(true);
  child.kill('SIGKILL');
  await done;
  expect((await ask('b', 'Hello')).stderr).toContain('after an earlier command, out/.git was set aside');
  expect(exists('out/.git')).toBe(false);
});

test.skipIf(!hasSandbox)("read_output finds what a result omits, after a restart, in the run's own steps", async () => {
  const tools = 'tools: [run_command, read_output]\npermissions: { exec: [sh] }\nauto: [run_command]';
  const { startAsk, calls, put, agentrt, root } = team({ a: agentFile(tools) });
  const find = { tool: 'read_output', args: { step: 0, find: 'failed' } };
  const suite = sh('seq 20000; echo FAILED $((6 * 7))nd; seq 20000', 60);
  const first = startAsk(['a', script(suite, { ...find, after: 'go' })], { env });
  await expect.poll(() => calls().length).toBe(2);
  expect(calls()[1].prompt).toContain('call read_output with step 0');
  expect(calls()[1].prompt).not.toContain('FAILED 42nd');
  first.child.kill('SIGKILL');
  await first.done;
  put({ go: '' });

  const other = await startAsk(['a', script(find)], { env }).done;
  expect(other.stdout).toContain('no output is kept for step 0 of this run');
  const runner = startCommand('agent-runner', [], { cwd: root, env });
  await expect.poll(() => calls().some(({ prompt }) => prompt.includes('20002: FAILED 42nd'))).toBe(true);
  await expect.poll(async () => (await agentrt('runs')).stdout).not.toContain('RUNNING');
  runner.child.kill();
  await runner.done;
  expect(await agentrt('verify', '-state')).toMatchObject({ code: 0 });

  const isStored = () =>
    ['runs.db', 'runs.db-wal']
      .map((name) => join(root, '.agentrt', name))
      .some((file) => existsSync(file) && readFileSync(file).includes('FAILED 42nd'));
  expect(isStored()).toBe(true);
  expect(await agentrt('prune', '-before', new Date().toISOString())).toMatchObject({ code: 0 });
  expect(isStored()).toBe(false);
  expect(await agentrt('verify', '-state')).toMatchObject({ code: 0 });
});

test("an unconfined git push waits for a person, and then pushes by the user's own config", async () => {
  const tools = 'tools: [run_command]\npermissions: { unconfined: ["git push"] }\nauto: [run_command]';
  const { startAsk, approvalOf, root } = team({ a: agentFile(tools) });
  const home = scratch();
  const user = { ...env, HOME: home };
  const git = (words: string) => execFileSync('git', words.split(' '), { cwd: root, env: user, encoding: 'utf8' });
  git(`init -q --bare ${home}/remote`);
  git(`config --global url.${home}/.insteadOf mine:`);
  git('init -q');
  git('-c user.name=a -c user.email=a@example.com commit -qm first --allow-empty');
  const push = { tool: 'run_command', args: { argv: ['git', 'push', 'mine:remote', 'HEAD:refs/heads/new'] } };
  const asking = startAsk(['a', script(push)], { env: user });
  const decide = await approvalOf(asking);
  expect(asking.output.stderr).toContain('run outside the sandbox: git push');
  expect(git(`-C ${home}/remote branch`)).toBe('');
  await decide('approve');
  expect(await asking.done).toMatchObject({ code: 0 });
  expect(git(`-C ${home}/remote branch`)).toBe('  new\n');
});

test.skipIf(!hasSandbox)('an ask that leaves says that it stopped the command under way', async () => {
  const t = team({ me: agent('') });
  const asking = t.startAsk(['me', script(sh('touch out/started; sleep 60', 60))], { env });
  await expect.poll(() => t.exists('out/started')).toBe(true);
  asking.child.kill('SIGINT');
  expect((await asking.done).stderr).toContain('the command under way was stopped');
});
