import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerIn, parseReply } from './reply.ts';

const answer = (text, rest = {}) => ({ kind: 'answer', reply: { answer: text, rationale: '', refs: [], ...rest } });
const call = { kind: 'tool_call', tool: 'search', args: { query: '}' } };

test.each([
  ['{"tool": "search", "args": {"query": "}"}}', call],
  ['I will look.\n```json\n{"tool": "search", "args": {"query": "}"}}\n```\nThen answer.', call],
  ['Let me look: {"tool": "search", "args": {"query": "}"}}', call],
  ['<think>\n{"answer": "no"}\n</think>\n{"tool": "search", "args": {"query": "}"}}', call],
  ['```\n{"thought": "hm", "tool": "search", "args": {"query": "}"}}\n```', call],
  ['{"tool": "list_files"}', { kind: 'tool_call', tool: 'list_files', args: {} }],
  [
    '{"answer": "use ```js\\nx\\n```", "rationale": ["a", "b"], "refs": "r"}',
    answer('use ```js\nx\n```', { rationale: 'a\nb', refs: ['r'] }),
  ],
  ['{"answer": null, "rationale": "unknown", "tool": null}', answer(null, { rationale: 'unknown' })],
  ['{"answer": false}', answer('false')],
  [' Plain prose.\r\n', answer('Plain prose.')],
  ['Send {"tool": "x"} to call a tool.', answer('Send {"tool": "x"} to call a tool.')],
  ['Use:\n```json\n{"port": 80}\n```', answer('Use:\n```json\n{"port": 80}\n```')],
])('reads %j', (text, move) => {
  expect(parseReply(text)).toEqual(move);
});

test.each([
  '{"answer": "cut of',
  "{'answer': 'x'}",
  '```json\n{"tool": "a",}\n```',
  '{"result": 1}',
  '{"tool": 3}',
  '{"answer": " "}',
  '<think>x</think>',
])('%j is malformed', (text) => {
  expect(parseReply(text).kind).toBe('malformed');
});

test('any answer survives, bare or in a fence, whatever it holds', () => {
  const tricky = fc
    .array(fc.constantFrom('{"tool": "x"}', '\n', '```', '}', '"', '\\', 'a', '</think>'))
    .map((parts) => `a${parts.join('')}`);
  fc.assert(
    fc.property(tricky, fc.constantFrom(['', ''], ['Sure:\n```json\n', '\n```']), (text, [before, after]) => {
      expect(parseReply(before + JSON.stringify({ answer: text }) + after)).toEqual(answer(text));
    }),
  );
});

test('any output is a sound move, and holds a sound answer', () => {
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('search', ' ', '\ud800', ['\udc00']));
  const object = fc
    .dictionary(fc.constantFrom('tool', 'args', 'reason', 'answer', 'rationale', 'refs'), value)
    .map((fields) => JSON.stringify(fields));
  const scrap = fc.constantFrom('{', '}', '"', '\\', '\n', '```json\n', '<think>', '</think>', '{"tool":', '\ud800');
  const output = fc.array(fc.oneof(object, scrap, fc.string()), { maxLength: 4 }).map((parts) => parts.join(''));
  const isSound = ({ answer, rationale, refs }) =>
    [answer ?? '', rationale, ...refs].every((text) => text.isWellFormed());
  const kinds = new Set<string>();
  fc.assert(
    fc.property(output, (text) => {
      const move = parseReply(text);
      kinds.add(move.kind);
      if (move.kind === 'answer') expect(isSound(move.reply) && move.reply.answer?.trim() !== '').toBe(true);
      if (move.kind === 'tool_call') expect(move).toMatchObject({ tool: expect.any(String), args: expect.anything() });
      expect(isSound(answerIn(text))).toBe(true);
    }),
    { numRuns: 2000 },
  );
  expect(kinds.size).toBe(3);
});

test('a reply that nests without end is read or refused, and does not throw', () => {
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  expect(parseReply(`{"answer": ${deep}}`).kind).toBe('malformed');
  expect(answerIn(`{"answer": "a", "refs": [${deep}]}`).answer).toBe('a');
});
