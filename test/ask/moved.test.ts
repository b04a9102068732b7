// G4: no rename, move or copy of an agent's folder starts a question again.
import { cpSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentFile, askAgent, script, team, write, WRITER } from '../support/team.ts';

type Team = ReturnType<typeof team>;

/** Its first write runs unasked, and its second waits. */
const AGENT = agentFile(`${WRITER}\nauto: [{ tool: write_file, when: { path: out/first } }]`);
const WORK = script(write('out/first'), write('out/second'), { answer: 'finished' });
const MESSAGES = {
  'our message': { version: 1, to: 'a', body: WORK },
  "another program's": { to: 'a', body: WORK },
  'one with no addressee': { body: WORK },
};

const folder = ({ root }: Team, name: string) => join(root, 'agents', name);
const answerOf = async ({ ask }: Team, agent: string) => JSON.parse((await ask('wait', agent, 'q1', '--json')).stdout);

/** A team in which `a` has begun q1, made one write, and lost its server. The write is undone, so that a repeat shows. */
async function begun(message: object) {
  const project = team({ a: AGENT, b: AGENT, c: AGENT }, { 'agents/a/inbox/q1.json': JSON.stringify(message) });
  const asking = project.startAsk(['wait', 'a', 'q1']);
  const decide = await project.approvalOf(asking);
  asking.child.kill('SIGKILL');
  await asking.done;
  rmSync(join(project.root, 'out/first'));
  return { ...project, decide };
}

test.each(Object.entries(MESSAGES))('%s is refused in a copy, and carries on where it began', async (_, message) => {
  const project = await begun(message);
  const elsewhere = team({});
  cpSync(folder(project, 'a'), folder(project, 'copy'), { recursive: true });
  cpSync(folder(project, 'a'), folder(elsewhere, 'a'), { recursive: true });
  const refusals = [await answerOf(project, 'copy'), await answerOf(elsewhere, 'a')];

  await project.decide('approve');
  const { answer, run_id } = await answerOf(project, 'a');
  expect(answer).toBe('finished');
  for (const refusal of refusals)
    expect(refusal).toMatchObject({ error: 'agent_moved', rationale: expect.stringContaining(run_id) });
  expect([project.list('out'), elsewhere.list('out')]).toEqual([['second'], []]);
  expect([project.list('agents/a/inbox'), project.list('agents/copy/inbox')]).toEqual([[], []]);
});

// Release 0.1 stored no binding beside a question.
test.each(Object.entries(MESSAGES))('%s is refused after a rename, even with no binding', async (_, message) => {
  const project = await begun(message);
  rmSync(join(folder(project, 'a'), 'inbox/.q1.run'));
  renameSync(folder(project, 'a'), folder(project, 'A'));
  expect(await answerOf(project, 'A')).toMatchObject({ error: 'agent_moved' });

  renameSync(folder(project, 'A'), folder(project, 'a'));
  project.put({ 'agents/a/inbox/q1.json': JSON.stringify(message) });
  await project.decide('approve');
  expect(await answerOf(project, 'a')).toMatchObject({ answer: 'finished' });
  expect(project.list('out')).toEqual(['second']);
});

test('a question that was not begun is served only by the agent that it names, if it names one', async () => {
  const project = team({ a: AGENT, b: AGENT });
  symlinkSync('a', folder(project, 'alias'));
  const errorOf = async (message: object, id: string) => {
    project.put({ [`agents/a/inbox/${id}.json`]: JSON.stringify({ body: 'hello', ...message }) });
    return JSON.parse((await project.ask('wait', 'a', id, '--json')).stdout).error;
  };
  expect(await errorOf({ version: 1, to: 'former' }, 'q1')).toBe('agent_moved');
  expect(await errorOf({ to: 'b' }, 'q2')).toBe('agent_moved');
  expect(await errorOf({ to: 'Anyone' }, 'q3')).toBeUndefined();
  expect(await errorOf({ version: 1, to: 'alias' }, 'q4')).toBeUndefined();
});

test('a chain whose last agent is renamed is refused, and no model gets to ask again', async () => {
  const toLast = script(askAgent('c', WORK), askAgent('renamed', WORK));
  const project = await begun({ body: script(askAgent('b', toLast), askAgent('b', toLast)) });
  const modelCalls = project.calls().length;
  renameSync(folder(project, 'c'), folder(project, 'renamed'));
  await project.runner([], ['a', 'b', 'renamed']);
  expect(await answerOf(project, 'a')).toMatchObject({
    error: 'agent_moved',
    rationale: expect.stringMatching(/waits for c, which began run \w+ and is gone/),
  });
  await expect.poll(() => project.list('agents/renamed/inbox')).toEqual([]);
  expect([project.calls().length, project.list('out')]).toEqual([modelCalls, []]);
});

test('a question from an agent that was renamed keeps its run', async () => {
  const project = await begun({ body: script(askAgent('b', WORK)) });
  renameSync(folder(project, 'a'), folder(project, 'renamed'));
  await project.decide('approve');
  await project.runner([], ['b', 'renamed']);
  expect(await answerOf(project, 'renamed')).toMatchObject({ error: 'agent_moved' });
  await expect.poll(() => project.list('agents/b/inbox')).toEqual([]);
  expect(project.list('out')).toEqual(['second']);
});
