import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentFile, script, team, write } from '../support/team.ts';

const TOOLS = '[write_file, edit_file, move_file, delete_file, read_output]';
const coder = (auto = TOOLS.replace(', read_output', '')) =>
  agentFile(`tools: ${TOOLS}\npermissions: { write: ["src/**"] }\nauto: ${auto}`);
const FILES = { 'src/a': '\ufeffone\r\n', 'src/b': 'b', 'src/run.sh': 'run' };
const edit = (old: string, text: string) => ({
  tool: 'edit_file',
  args: { edits: [{ path: 'src/a', old, new: text }] },
});
const CHANGES = [
  edit('one', 'two'),
  edit('two', 'three'),
  { tool: 'move_file', args: { from: 'src/b', to: 'src/moved/b' } },
  { tool: 'delete_file', args: { path: 'src/run.sh' } },
  write('src/new/deep/c'),
];

async function changed(...more: unknown[]) {
  const t = team({ coder: coder() }, FILES);
  chmodSync(join(t.root, 'src/run.sh'), 0o755);
  const { run_id: runId, answer } = JSON.parse((await t.ask('coder', script(...CHANGES, ...more), '--json')).stdout);
  return { ...t, runId, answer };
}

test('undo puts back every byte and mode, through the gate, and only once', async () => {
  const t = await changed();
  expect(await t.ask('undo', t.runId.slice(0, 8))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^(put back .*\n){5}$/),
  });
  expect(t.list('src')).toEqual(['a', 'b', 'run.sh']);
  expect(Object.keys(FILES).map(t.read)).toEqual(Object.values(FILES));
  expect(statSync(join(t.root, 'src/run.sh')).mode & 0o777).toBe(0o755);
  expect(await t.ask('undo', t.runId)).toMatchObject({ code: 0, stdout: 'There is no file to put back.\n' });
  expect(JSON.parse((await t.agentrt('runs', '-json')).stdout).runs).toHaveLength(2);
  expect(await t.agentrt('verify', '-state')).toMatchObject({ code: 0 });
});

test('a file that has changed since is left, and so is the other half of its move', async () => {
  const t = await changed();
  t.put({ 'src/a': 'mine', 'src/b': 'mine too' });
  const { code, stdout } = await t.ask('undo', t.runId, '--json');
  expect([code, JSON.parse(stdout).refused.map(({ path }) => path)]).toEqual([1, ['src/a', 'src/b', 'src/moved/b']]);
  expect(['src/a', 'src/b', 'src/moved/b', 'src/run.sh'].map(t.read)).toEqual(['mine', 'mine too', 'b', 'run']);
});

test('it waits where the agent would, shows the diff, and can be tried again after a no', async () => {
  const t = await changed();
  t.put({ 'agents/coder/AGENT.md': agentFile('') });
  for (const [verb, code] of [
    ['reject', 1],
    ['approve', 0],
  ] as const) {
    const undoing = t.startAsk(['undo', t.runId]);
    const decide = await t.approvalOf(undoing);
    expect([undoing.output.stderr.includes('+run'), t.exists('src/run.sh')]).toEqual([true, false]);
    await decide(verb);
    expect((await undoing.done).code).toBe(code);
  }
  expect(t.read('src/run.sh')).toBe('run');
});

test('it says what it cannot undo, and no agent can read what is kept for it', async () => {
  const t = await changed({ tool: 'read_output', args: { step: 3 } });
  expect(t.answer).toContain('no output is kept');
  await t.agentrt('prune', '-before', new Date().toISOString());
  expect((await t.ask('undo', t.runId)).stdout.match(/^cannot undo .* was pruned/gm)).toHaveLength(5);
  expect(await t.ask('undo', 'ffff')).toMatchObject({ code: 64, stderr: expect.stringContaining('there is no run') });
});

test('an agent that is named undo or import keeps its name', async () => {
  const t = team({ undo: agentFile(), import: agentFile() });
  for (const name of ['undo', 'import']) expect((await t.ask(name, 'this')).stdout).toContain(`${name} heard: this`);
});
