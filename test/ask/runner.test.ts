import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { command, startCommand } from '../support/process.ts';
import { bwrapPath, hasSandbox } from '../support/sandbox.ts';
import { agentFile, isAlive, script, STAND_IN, team, write, WRITER } from '../support/team.ts';

const HELD = script({ answer: 'done', after: 'go' });

test('up and down, and one agent can leave a runner that serves others', async () => {
  const { ask, startAsk, runner, exists, read } = team({ a: agentFile(), b: agentFile() });
  const { child } = await runner();
  expect((await ask('status', 'a')).stdout).toBe(
    `STATUS: running\nINBOX: 0 pending\nPID: ${child.pid}\nLAST_ACTIVE: never\n`,
  );
  expect(await ask('up', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('already online') });
  expect(await ask('down', 'a')).toMatchObject({ code: 0, stdout: 'a is offline\n' });
  expect([exists('agents/a/.pid'), read('agents/b/.pid')]).toEqual([false, `${child.pid}\n`]);

  const up = startAsk(['up', 'a']);
  await expect.poll(() => read('agents/a/.pid')).toBe(`${up.child.pid}\n`);
  expect((await ask('a', 'q')).code).toBe(0);
  await ask('down', 'a');
  expect(await up.done).toMatchObject({ code: 0, stderr: expect.stringContaining('[a] answered') });
  expect((await ask('down', 'a')).stdout).toBe('a was not online\n');
});

test('SIGTERM finishes what is under way, and leaves what waits for approval', async () => {
  const { ask, runner, calls, put, list, exists } = team({ a: agentFile(WRITER) });
  const { child, done, output } = await runner();
  const parked = (await ask('a', script(write('out/x')), '--async')).stdout.trim();
  await expect.poll(() => output.stderr).toContain('waits for approval');
  const held = (await ask('a', HELD, '--async')).stdout.trim();
  await expect.poll(calls).toHaveLength(2);
  child.kill('SIGTERM');
  expect((await ask('status', 'a')).stdout).toContain('STATUS: running');
  put({ go: '' });
  expect((await done).code).toBe(0);
  expect([list('agents/a/outbox'), list('agents/a/inbox'), exists('agents/a/.pid')]).toEqual([
    [`${held}.json`],
    [`.${parked}.run`, `${parked}.json`],
    false,
  ]);
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  "%s ends the model's process group too, and a restart answers once",
  async (signal) => {
    const { ask, runner, calls, put, list, read, events } = team({ a: agentFile() });
    const { child, done } = await runner();
    const id = (await ask('a', HELD, '--async')).stdout.trim();
    await expect.poll(calls).toHaveLength(1);
    child.kill(signal);
    await done;
    await expect.poll(() => calls()[0].pids.map(isAlive)).toEqual([false, false]);
    expect((await ask('status', 'a')).stdout).toMatch(/^STATUS: stopped\nINBOX: 1 pending/);
    put({ go: '' });
    await runner();
    await expect.poll(() => list('agents/a/outbox')).toEqual([`${id}.json`]);
    expect([read('agents/a/memory.log.md').match(/^A: /gm).length, events().length]).toEqual([1, 2]);
  },
);

test('an ask whose server dies carries the question on itself', async () => {
  const { startAsk, runner, calls, put } = team({ a: agentFile() });
  const { child } = await runner();
  const asking = startAsk(['a', HELD]);
  await expect.poll(calls).toHaveLength(1);
  child.kill('SIGKILL');
  await expect.poll(calls).toHaveLength(2);
  put({ go: '' });
  expect((await asking.done).stdout).toContain('ANSWER: done');
});

test('a hung model is ended and tried again, with back-off, until its question is given up', async () => {
  const { ask, runner, calls } = team({ a: agentFile() });
  const { output } = await runner(['--stuck-after', '1']);
  expect(await ask('a', HELD)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('could not answer: it was stuck for 1 s, 3 times'),
  });
  expect(output.stderr.match(/restarting it in \d+ s/g)).toEqual(['restarting it in 1 s', 'restarting it in 2 s']);
  await expect
    .poll(() =>
      calls()
        .flatMap(({ pids }) => pids)
        .filter(isAlive),
    )
    .toEqual([]);
});

test.skipIf(!hasSandbox)(
  'a command within its own time-out is not stuck, also when it resumes from an approval',
  async () => {
    const { root, startAsk, approvalOf } = team({
      a: agentFile('tools: [run_command]\npermissions: { exec: [sleep] }'),
    });
    const env = { PATH: [dirname(process.execPath), dirname(bwrapPath), '/bin'].join(':'), ASK_MODEL: STAND_IN };
    const { output } = startCommand('agent-runner', ['--stuck-after', '2'], { cwd: root, env });
    await expect.poll(() => output.stderr).toContain('[a] online');
    const asking = startAsk([
      'a',
      script({ tool: 'run_command', args: { argv: ['sleep', '4'], timeout_seconds: 60 } }),
    ]);
    await (
      await approvalOf(asking)
    )('approve');
    await expect.poll(() => output.stderr).toMatch(/answered|stuck/);
    expect(output.stderr).not.toContain('stuck');
    expect((await asking.done).stdout).toContain('"exit_code":0');
  },
);

test('new, edited, broken, mended and removed agents are picked up', async () => {
  const { ask, runner, put, exists, calls, root } = team({ a: agentFile(), bad: agentFile('limits: { x: 1 }') });
  const { output } = await runner([], ['a']);
  const online = (name: string) => expect.poll(() => exists(`agents/${name}/.pid`));
  put({ 'agents/new/AGENT.md': agentFile() });
  await online('new').toBe(true);
  put({ 'agents/a/AGENT.md': `${agentFile()}You rhyme.` });
  await ask('a', 'q');
  expect(calls()[0].prompt).toContain('You rhyme.');

  put({ 'agents/a/AGENT.md': agentFile('permissions: [') });
  await online('a').toBe(false);
  await expect.poll(() => output.stderr).toMatch(/\[a\] warning: not served: agents\/a\/AGENT.md line \d/);
  put({ 'agents/a/AGENT.md': agentFile() });
  await online('a').toBe(true);
  rmSync(join(root, 'agents/new'), { recursive: true });
  await expect.poll(() => output.stderr).toContain('[new] offline');
  expect(output.stderr.match(/\[bad\]/g)).toHaveLength(1);
});

test('a second runner stands by, and takes over when the first has gone', async () => {
  const { runner, read } = team({ a: agentFile() });
  const [first, second] = [await runner(), await runner([], [])];
  await expect.poll(() => second.output.stderr).toContain('already online');
  first.child.kill('SIGKILL');
  await expect.poll(() => read('agents/a/.pid')).toBe(`${second.child.pid}\n`);
});

test.each([
  [['a'], 2],
  [['--model', 'gpt'], 2],
  [['--stuck-after', 'x'], 2],
  [[], 1],
])('agent-runner %j exits %i', async (args, code) => {
  const { root } = team(code === 1 ? {} : { a: agentFile() });
  expect(await command('agent-runner', args, { cwd: root })).toMatchObject({
    code,
    stderr: expect.stringMatching(/^error: .*\n$/),
  });
});
