import { expect, test } from 'vitest';
import { agentFile, askAgent, script, team, write, WRITER } from '../support/team.ts';

const teamOf = (names: string) => team(Object.fromEntries([...names].map((name) => [name, agentFile(WRITER)])));

test.each(['offline', 'online'])('one %s agent asks another, and agentrt show links the runs', async (mode) => {
  const { ask, runner, events, agentrt, list } = teamOf('ab');
  if (mode === 'online') await runner();
  const { answer, run_id } = JSON.parse((await ask('a', script(askAgent('b', 'hello')), '--json')).stdout);
  expect(JSON.parse(answer).answer).toBe('b heard: hello');
  const [, question, reply] = events();
  expect(question).toMatchObject({ from: 'a', to: 'b', parent_run_id: run_id, chain: ['a'] });
  expect((await agentrt('show', run_id)).stdout).toContain(reply.run_id);
  expect((await agentrt('show', reply.run_id)).stdout).toContain(run_id);
  expect([list('agents/b/inbox'), list('agents/b/outbox')]).toEqual([[], []]);
});

test('a cycle fails at once and is named, as is a chain that is too deep', async () => {
  const { ask } = teamOf('abcdef');
  const through = (names: string) => [...names].reduceRight((question, name) => script(askAgent(name, question)), 'q');
  expect((await ask('a', through('ba'))).stdout).toContain('a cycle (a -> b -> a)');
  expect((await ask('a', through('bcdef'))).stdout).toContain('over 5 agents deep (a -> b -> c -> d -> e -> f)');
});

test('an agent that is not permitted, unknown or without a model is an error for the model to hear', async () => {
  const { ask, list } = team({ a: agentFile(WRITER), narrow: agentFile('tools: [ask]'), mute: 'No model.' });
  expect((await ask('narrow', script(askAgent('a', 'q')))).stdout).toContain('outside permissions.ask');
  expect((await ask('a', script(askAgent('../mute', 'q')))).stdout).toMatch(/no agent|outside/);
  expect((await ask('a', script(askAgent('mute', 'q')))).stdout).toContain('mute has no model');
  expect(list('agents/mute')).toEqual(['AGENT.md']);
});

test('crossing questions do not stall, though they fill both agents and the runner is draining', async () => {
  const { ask, runner, calls, put, events, list } = teamOf('ab');
  const { child, done } = await runner();
  const pairs = [1, 2, 3, 4].flatMap(() => ['ab', 'ba']);
  await Promise.all(pairs.map(([from, to]) => ask(from, script({ ...askAgent(to, 'q'), after: 'go' }), '--async')));
  await expect.poll(calls).toHaveLength(8);
  child.kill('SIGTERM');
  put({ go: '' });
  expect((await done).code).toBe(0);
  expect(events().filter(({ answer }) => answer?.includes('heard: q'))).toHaveLength(16);
  expect([list('agents/a/inbox'), list('agents/b/inbox')]).toEqual([[], []]);
});

test('an approval deep in a chain surfaces to the person, and the chain outlives every process', async () => {
  const { ask, startAsk, runner, approvalOf, read, events } = teamOf('abc');
  const first = await runner();
  const asking = startAsk([
    'a',
    script(askAgent('b', script(askAgent('c', script(write('out/x'), { answer: 'deep' }))))),
  ]);
  const decide = await approvalOf(asking);
  expect(asking.output.stderr).toMatch(/^c waits for approval to use write_file/);
  for (const { child, done } of [asking, first]) await (child.kill('SIGKILL'), done);
  await decide('approve');
  expect(await ask('wait', 'a', events()[0].id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('deep'),
    stderr: '',
  });
  expect(read('out/x')).toBe('text\n');
  expect(events().map(({ from, to }) => `${from}>${to}`)).toEqual(['human>a', 'a>b', 'b>c', 'c>b', 'b>a', 'a>human']);
});

test('cancelling the first run winds up the chain', async () => {
  const { startAsk, approvalOf, events, agentrt, list } = teamOf('ab');
  const asking = startAsk(['a', script(askAgent('b', script(write('out/x'))))]);
  await approvalOf(asking);
  expect((await agentrt('cancel', events()[1].parent_run_id)).code).toBe(0);
  expect(await asking.done).toMatchObject({ code: 1, stderr: expect.stringContaining('operator cancelled') });
  expect([list('agents/b/inbox'), list('agents/b/outbox'), list('out')]).toEqual([[], [], []]);
});

test('a chain that is cancelled while nobody serves it runs nothing later, even an approved call', async () => {
  const { startAsk, approvalOf, runner, events, agentrt, calls, list } = teamOf('abc');
  const asking = startAsk(['a', script(askAgent('b', script(askAgent('c', script(write('out/x'))))))]);
  const decide = await approvalOf(asking);
  asking.child.kill('SIGKILL');
  await asking.done;
  await decide('approve');
  expect((await agentrt('cancel', events()[1].parent_run_id)).code).toBe(0);
  const waiting = () => [...'abc'].flatMap((name) => list(`agents/${name}/inbox`));
  expect(waiting().filter((name) => name.endsWith('.json'))).toHaveLength(3);
  await runner();
  await expect.poll(waiting).toEqual([]);
  expect(events().flatMap(({ error }) => error ?? [])).toEqual(Array(3).fill('operator_cancelled'));
  expect(calls()).toHaveLength(3);
  expect(list('out')).toEqual([]);
});
