import { expect, test } from 'vitest';
import { agentFile, team } from '../support/team.ts';

const LOG = Array.from({ length: 20 }, (_, n) => `---\n**2026-01-01T00:00:00Z** Q: q${n}\nA: a${n}\n`).join('');
const questionsIn = (text: string) => text.match(/(?<=Q: )\w+/g) ?? [];

function overThreshold(summary?: unknown, model?: string) {
  const files = {
    'agents/a/memory.log.md': LOG,
    'agents/a/memory.md': 'OLD\n',
    ...(summary && { 'summary.json': JSON.stringify(summary) }),
  };
  const made = team({ a: agentFile('memoryThreshold: 50', model) }, files);
  const [memory, log, archive] = ['md', 'log.md', 'archive.md'].map((end) => () => made.read(`agents/a/memory.${end}`));
  return { ...made, memory, log, archive };
}

test('past its threshold the log is distilled in a run of its own, keeps its newest entries and archives the rest', async () => {
  const { ask, calls, agentrt, memory, log, archive } = overThreshold({ answer: 'DISTILLED' });
  expect(await ask('a', 'last')).toMatchObject({ code: 0, stderr: '' });
  expect(calls()[1].prompt).toMatch(/OLD[^]*Q: q0/);
  expect(memory()).toBe('DISTILLED\n');
  expect(questionsIn(archive() + log())).toEqual([...questionsIn(LOG), 'last']);
  expect(questionsIn(log())).toEqual(['q14', 'q15', 'q16', 'q17', 'q18', 'q19', 'last']);
  expect((await agentrt('runs')).stdout).toContain('Distil the memory');
  await ask('a', 'next');
  expect(calls()[2].prompt).toMatch(/Your memory\n.*\nDISTILLED/);
});

test.each([
  ['fails', undefined],
  ['declines', { answer: null }],
  ['writes too much', { answer: 'line\n'.repeat(100) }],
])('when the model %s, nothing is lost, and the next question does not pay for it again', async (_, summary) => {
  const { ask, calls, memory, log, archive } = overThreshold(summary);
  expect(await ask('a', 'one')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('its memory was not distilled'),
  });
  const before = calls().length;
  await ask('a', 'two');
  expect(calls()).toHaveLength(before + 1);
  expect([memory(), archive(), questionsIn(log()).length]).toEqual(['OLD\n', '', 22]);
});

test('a summary that is killed loses nothing, holds up no question, and is finished later', async () => {
  const { ask, runner, calls, put, memory, log, archive } = overThreshold({ answer: 'DISTILLED', after: 'go' });
  const { child, done } = await runner();
  await ask('a', 'one');
  await expect.poll(calls).toHaveLength(2);
  expect((await ask('a', 'two')).code).toBe(0);
  child.kill('SIGKILL');
  await done;
  expect(memory()).toBe('OLD\n');
  put({ go: '' });
  await ask('a', 'three');
  expect(memory()).toBe('DISTILLED\n');
  expect(questionsIn(archive() + log())).toEqual([...questionsIn(LOG), 'one', 'two', 'three']);
});

test('builtin distils by selection', async () => {
  const { ask, memory } = overThreshold(undefined, 'builtin');
  await ask('a', 'anything');
  expect(memory()).toMatch(/^OLD\n- 2026-01-01 q0 => a0\n/);
});
