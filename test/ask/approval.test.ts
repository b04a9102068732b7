import { expect, test } from 'vitest';
import { shellWord } from '../../src/core/index.ts';
import { commandPath, start } from '../support/process.ts';
import { agentFile, askAgent, script, team, write, WRITER } from '../support/team.ts';

const writers = () => team({ a: agentFile(WRITER), b: agentFile(WRITER), c: agentFile(WRITER) });

test.each(['offline', 'online'])(
  'G1: an %s agent waits for approval, holds up no other question, and goes on once it is given',
  async (mode) => {
    const { startAsk, ask, runner, approvalOf, exists, read, agentrt } = writers();
    if (mode === 'online') await runner();
    const asking = startAsk(['a', script(write('out/x'), { answer: 'written' })]);
    const decide = await approvalOf(asking);
    expect(asking.output.stderr).toContain('| +text');
    expect((await ask('a', 'meanwhile')).code).toBe(0);
    expect((await ask('status', 'a')).stdout).toMatch(
      /INBOX: 1 pending[^]*WAITING: .* a waits for approval to use write_file/,
    );
    expect(exists('out/x')).toBe(false);
    await decide('approve');
    expect(await asking.done).toMatchObject({ code: 0, stdout: expect.stringContaining('ANSWER: written') });
    expect(read('out/x')).toBe('text\n');
    expect((await agentrt('verify')).code).toBe(0);
  },
);

test('more questions than an agent works on at once can wait for approval', async () => {
  const { ask, runner } = writers();
  await runner();
  await Promise.all([1, 2, 3, 4, 5].map((n) => ask('a', script(write(`out/${n}`)), '--async')));
  expect((await ask('a', 'and me?')).code).toBe(0);
  await expect.poll(async () => JSON.parse((await ask('status', 'a', '--json')).stdout).waiting).toHaveLength(5);
});

test('a rejection ends the question, or with -continue hands its note to the agent', async () => {
  const { startAsk, approvalOf, exists } = writers();
  const [ended, continued] = [1, 2].map(() => startAsk(['a', script(write('out/x'))]));
  await (
    await approvalOf(ended)
  )('reject');
  await (
    await approvalOf(continued)
  )('reject', '-continue', '-note', 'use docs/');
  expect(await ended.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('could not answer: approval rejected'),
  });
  expect((await continued.done).stdout).toContain('ANSWER: rejected: use docs/');
  expect(exists('out/x')).toBe(false);
});

test('G3: an approval given while nothing runs is carried out once, by the next server', async () => {
  const { startAsk, ask, approvalOf, runner, read, list } = writers();
  const edit = { tool: 'edit_file', args: { edits: [{ path: 'out/x', old: 'text', new: 'text+' }] } };
  const asking = startAsk(['a', script(write('out/x'), edit)]);
  await (
    await approvalOf(asking)
  )('approve');
  await expect.poll(() => asking.output.stderr).toMatch(/edit_file -----\nWaiting/);
  const decide = await approvalOf(asking);
  asking.child.kill('SIGINT');
  expect(await asking.done).toMatchObject({ signal: 'SIGINT', stderr: expect.stringContaining('ask wait a ask-') });
  expect((await ask('status', 'a')).stdout).toContain('WAITING');
  await decide('approve');
  expect((await ask('status', 'a')).stdout).not.toContain('WAITING');
  await runner();
  await expect.poll(() => list('agents/a/inbox')).toEqual([]);
  expect(read('out/x')).toBe('text+\n');
});

test('G2: a permission that is taken away during the wait holds for the waiting run', async () => {
  const { startAsk, approvalOf, put, exists } = writers();
  const asking = startAsk(['a', script(write('out/x'))]);
  const decide = await approvalOf(asking);
  put({ 'agents/a/AGENT.md': agentFile(WRITER.replace('out/', 'other/')) });
  await decide('approve');
  expect((await asking.done).stdout).toContain('outside permissions.write');
  expect(exists('out/x')).toBe(false);
});

/** `ask` under a real terminal, with its question on a pipe. */
function atTerminal(root: string, agent: string, question: string) {
  const line = `printf %s ${shellWord(question)} | node ${shellWord(commandPath('ask'))} ${agent}`;
  const args = process.platform === 'linux' ? ['-qec', line, '/dev/null'] : ['-q', '/dev/null', '/bin/sh', '-c', line];
  const { child, output, done } = start('/usr/bin/script', args, {
    cwd: root,
    input: null,
    env: { SHELL: '/bin/sh', TERM: 'xterm' },
  });
  let seen = 0;
  async function at(prompt: string, typed?: string) {
    await expect.poll(() => output.stdout.slice(seen)).toContain(prompt);
    seen = output.stdout.length;
    if (typed !== undefined) child.stdin.write(typed);
  }
  return { at, output, done };
}

test('at a terminal it shows progress and prompts: yes, no with a note, or stop', async () => {
  const { root, list, put, agentrt } = writers();
  const { at, output, done } = atTerminal(
    root,
    'a',
    script({ ...write('out/1'), after: 'go' }, write('out/2'), write('out/3')),
  );
  await at('a: thinking');
  put({ go: '' });
  await at('Approve?', '\n');
  await at('Approve?', 'y\n');
  await at('Approve?', 'no\n');
  await at('Note for the agent:', 'not that one\n');
  await at('Approve?', 's\n');
  expect((await done).code).toBe(1);
  expect(list('out')).toEqual(['1']);
  const runId = /approve (\w+) /.exec(output.stdout)[1];
  expect((await agentrt('events', runId)).stdout).toMatch(/approved.*tester[^]*not that one/);
});

test('a prompt gives way when someone else decides, also for an approval deep in a chain', async () => {
  const { root, runner, agentrt, read } = writers();
  await runner();
  const { at, output, done } = atTerminal(root, 'a', script(askAgent('b', script(write('out/1'), write('out/2')))));
  await at('Approve?');
  expect((await agentrt('approve', /approve (\w+) /.exec(output.stdout)[1], '-yes')).code).toBe(0);
  await at('Approve?', 'y\n');
  expect((await done).code).toBe(0);
  expect(read('out/1') + read('out/2')).toBe('text\ntext\n');
});

test('the prompt shows a diff in colour, and a long one must be read in full before it is approved', async () => {
  const { root, exists } = writers();
  const content = Array.from({ length: 300 }, (_, index) => `line ${index}\n`).join('');
  const { at, output, done } = atTerminal(root, 'a', script({ tool: 'write_file', args: { path: 'out/x', content } }));
  await at('Approve?', 'y\n');
  await at('Type f to read it all', 'a\n');
  await at('Type f to read it all');
  expect(output.stdout).toContain('\x1b[32m  + line 0\x1b[0m');
  expect(output.stdout).toContain('182 more rows are NOT shown');
  expect([output.stdout.includes('line 299'), exists('out/x')]).toEqual([false, false]);
  await at('', 'f\n');
  await at('+ line 299', 'y\n');
  expect([(await done).code, exists('out/x')]).toEqual([0, true]);
});
