import fc from 'fast-check';
import { expect, test } from 'vitest';
import { budgetFor, buildRequest, openingFor, promptText } from './prompt.ts';

const briefing = { name: 'a', role: 'ROLE', memory: '', exchanges: '' };
const tools = [{ name: 'read_file', description: 'Reads', inputSchema: { type: 'object' } }];
const step = (index: number, text: string) =>
  ({
    index,
    tool: 'read_file',
    args: { path: `f${index}` },
    reason: null,
    status: 'done',
    observation: 'result',
    result: { text },
    message: null,
  }) as const;
function prompt({ budget: promptBudget, ...given }, question, steps) {
  const budget = budgetFor({ question, promptBudget });
  const opening = openingFor({ ...briefing, ...given }, tools, budget);
  const cut = { budget, dropBefore: 0, shortenBefore: 0 };
  return promptText(buildRequest({ opening, question, steps, model: 'm', promptBudget }, cut).request);
}
const framing = (text: string) => text.replace(/^<(data-\w+)>\n[^]*?\n<\/\1>$/gm, '[data]');

test('holds the role, tools, memory, exchanges, question and steps, in that order', () => {
  expect(prompt({ memory: 'MEMORY', exchanges: 'EXCHANGES' }, 'QUESTION', [step(0, 'RESULT')])).toMatch(
    /ROLE[^]*read_file: Reads[^]*MEMORY[^]*EXCHANGES[^]*QUESTION[^]*"f0"[^]*RESULT/,
  );
});

test('G9: nothing in a result, the memory or the question changes the framing, not even an earlier prompt', () => {
  const build = (text: string) => prompt({ memory: text, exchanges: text }, text, [step(0, text)]);
  const lines = build('x').split('\n');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...lines), { maxLength: 30 }), (picked) => {
      expect(framing(build(['x', ...picked].join('\n')))).toBe(framing(build('x')));
    }),
  );
});

test('stays within its budget, whatever the steps hold', () => {
  const size = fc.integer({ min: 0, max: 40_000 });
  fc.assert(
    fc.property(
      fc.integer({ min: 4000, max: 100_000 }),
      size,
      fc.array(size, { maxLength: 60, size: 'max' }),
      (budget, other, sizes) => {
        const filler = 'm'.repeat(other);
        const steps = sizes.map((length, index) => step(index, 'r'.repeat(length)));
        expect(prompt({ budget, memory: filler, exchanges: filler }, filler, steps).length).toBeLessThanOrEqual(budget);
      },
    ),
  );
});

test('the newest result is whole, and old large ones are shortened', () => {
  const text = prompt(
    {},
    'q',
    Array.from({ length: 30 }, (_, index) => step(index, String(index % 10).repeat(30_000))),
  );
  expect(text).toContain('9'.repeat(30_000));
  expect(text).not.toContain('0'.repeat(5000));
  expect(text).toContain('"f0"');
});

test('without a budget, a long question is sent whole', () => {
  expect(prompt({}, 'q'.repeat(1_000_000), [])).toContain('q'.repeat(1_000_000));
});

test('a model with a large context takes 20 of the largest reads uncut, unless the agent has a budget', () => {
  const budget = budgetFor({ question: 'q' }, 1_000_000);
  const steps = Array.from({ length: 20 }, (_, index) => step(index, 'x'.repeat(32 * 1024)));
  const conversation = { opening: openingFor(briefing, tools, budget), question: 'q', steps, model: 'm' };
  const uncut = { budget, dropBefore: 0, shortenBefore: 0 };
  expect(buildRequest(conversation, uncut).cut).toEqual(uncut);
  expect([budgetFor({ question: 'q', promptBudget: 9000 }, 1_000_000), budgetFor({ question: 'q' }, 4096)]).toEqual([
    9000, 9216,
  ]);
});
