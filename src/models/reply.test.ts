import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMove } from './reply.ts';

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
  expect(parseMove(text)).toEqual(move);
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
  expect(parseMove(text).kind).toBe('malformed');
});

test('any answer survives, bare or in a fence, whatever it holds', () => {
  const tricky = fc
    .array(fc.constantFrom('{"tool": "x"}', '\n', '```', '}', '"', '\\', 'a', '</think>'))
    .map((parts) => `a${parts.join('')}`);
  fc.assert(
    fc.property(tricky, fc.constantFrom(['', ''], ['Sure:\n```json\n', '\n```']), (text, [before, after]) => {
      expect(parseMove(before + JSON.stringify({ answer: text }) + after)).toEqual(answer(text));
    }),
  );
});
