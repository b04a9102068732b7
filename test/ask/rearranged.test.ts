// People copy, rename and move things while the runner is up.
import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { agentFile, team } from '../support/team.ts';

const askIn = (cwd: string, ...args: string[]) => command('ask', [...args, '--timeout', '20'], { cwd });

test('a copied and a renamed agent come online, and each goes down alone', async () => {
  const t = team({ a: agentFile(), b: agentFile() });
  const runner = await t.runner();
  cpSync(join(t.root, 'agents/a'), join(t.root, 'agents/copy'), { recursive: true });
  renameSync(join(t.root, 'agents/b'), join(t.root, 'agents/renamed'));
  for (const name of ['copy', 'renamed']) {
    await expect.poll(() => runner.output.stderr).toContain(`[${name}] online`);
    expect((await t.ask(name, 'hi')).stdout).toContain(`${name} heard: hi`);
  }
  await t.ask('down', 'copy');
  expect((await t.ask('status', 'a')).stdout).toContain('running');
});

test("the copy of an agent that `ask up` serves, or of a whole project, is nobody's", async () => {
  const t = team({ a: agentFile() });
  const up = t.startAsk(['up', 'a']);
  await expect.poll(() => up.output.stderr).toContain('online');
  cpSync(join(t.root, 'agents/a'), join(t.root, 'agents/copy'), { recursive: true });
  const copy = scratch();
  cpSync(t.root, copy, { recursive: true });
  expect([(await askIn(t.root, 'copy', 'hi')).code, (await askIn(copy, 'a', 'hi')).code]).toEqual([0, 0]);
  expect(up.output.stderr).not.toContain('processing');
});

test('the runner follows its project when that is moved, and leaves nothing where it was', async () => {
  const outer = team({}, { 'old/agents/a/AGENT.md': agentFile() });
  const [old, moved] = [join(outer.root, 'old'), join(outer.root, 'new')];
  const runner = startCommand('agent-runner', [], { cwd: old });
  await expect.poll(() => runner.output.stderr).toContain('[a] online');
  await askIn(old, 'a', 'before');
  renameSync(old, moved);
  expect((await askIn(moved, 'a', 'after')).stdout).toContain('a heard: after');
  await expect.poll(() => runner.output.stderr).toMatch(/has moved[^]*processing .*after/);
  const agentrt = (...args: string[]) => command('agentrt', ['-db', '.agentrt/runs.db', ...args], { cwd: moved });
  expect(JSON.parse((await agentrt('runs', '-json')).stdout).runs).toHaveLength(2);
  expect([outer.list('.'), (await agentrt('verify', '-state')).code]).toEqual([['new'], 0]);
});

test('ask works from a subfolder, and init makes a team where it is run', async () => {
  const t = team({ a: agentFile() }, { 'src/agents/code.ts': '', 'src/deep/x': '' });
  expect((await askIn(join(t.root, 'src/deep'), 'a', 'hi')).stdout).toContain('a heard: hi');
  expect([t.exists('.agentrt/runs.db'), t.list('src/deep')]).toEqual([true, ['x']]);
  await command('ask', ['init'], { cwd: join(t.root, 'src/deep') });
  expect(t.list('src/deep/agents')).toContain('engineer');
});
