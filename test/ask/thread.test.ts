// What reaches a prompt beside the question: the thread so far, and the project's instructions.
import { expect, test } from 'vitest';
import { threadText } from '../../src/models/thread.ts';
import { agentFile, script, team } from '../support/team.ts';

const lastPrompt = (t) => t.calls().at(-1).prompt;

test('a thread carries its earlier steps and answers, and no other question does', async () => {
  const t = team({ a: agentFile(), b: agentFile() }, { 'notes.md': 'the kiln is hot' });
  await t.ask('a', '--thread', 'Kiln', script({ tool: 'read_file', args: { path: 'notes.md' } }, { answer: 'first' }));
  await t.runner();
  await t.ask('a', '--thread', 'kiln', 'and then?');
  await t.ask('a', '--thread', 'kiln', 'and last?');
  expect(lastPrompt(t)).toMatch(
    /You used read_file[^]*the kiln is hot[^]*"answer":"first"[^]*You were asked: and then\?/,
  );
  for (const args of [['a'], ['a', '--thread', '../other'], ['b', '--thread', 'kiln']]) {
    expect((await t.ask(...args, 'hello')).code).toBe(0);
    expect(lastPrompt(t)).not.toContain('the kiln is hot');
  }
  await t.agentrt('prune', '-before', new Date().toISOString());
  expect((await t.ask('a', '--thread', 'kiln', 'still there?')).code).toBe(0);
  expect(lastPrompt(t)).not.toContain('the kiln is hot');
});

test('a thread whose last question has no answer says how to get it', async () => {
  const t = team({ a: agentFile() });
  const id = (await t.ask('a', '--thread', 'x', '--async', 'one')).stdout.trim();
  expect(await t.ask('a', '--thread', 'x', 'two')).toMatchObject({
    code: 64,
    stderr: expect.stringContaining(`ask wait a ${id}`),
  });
});

test('a long thread keeps its end within its room', () => {
  const step = { tool: 'read_file', args: {}, observation: 'result', result: { text: 'x'.repeat(50_000) } };
  const earlier = Array.from({ length: 50 }, (_, at) => ({ question: `question ${at}`, steps: [step, step] }));
  const text = threadText(earlier, 5000);
  expect([text.length < 5100, text.includes('question 49'), text.includes('question 0')]).toEqual([true, true, false]);
});

test.for([
  ['', { 'AGENTS.md': 'use tabs', 'CLAUDE.md': 'use spaces' }, ['tabs']],
  ['', { 'CLAUDE.md': '\ufeffuse spaces\r\n' }, ['spaces']],
  ['permissions: { read: ["docs/**"] }', { 'AGENTS.md': 'use tabs' }, []],
  ['', { 'AGENTS.md': 'u\0s\0e\0', '.claude/CLAUDE.md': 'use spaces' }, ['spaces']],
  ['tools: []', { 'AGENTS.md': 'use tabs' }, []],
] as const)("the project's instructions reach an agent that may read them: %#", async ([settings, files, expected]) => {
  const t = team({ a: agentFile(settings) }, files);
  await t.ask('a', 'hello');
  expect(lastPrompt(t).match(/(?<=\nuse )(tabs|spaces)(?=\n)/g) ?? []).toEqual(expected);
});
