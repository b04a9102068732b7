import { expect, test } from 'vitest';
import { wordsSoFar } from './streamed.ts';

test.each([
  ['It cools for a day, if 1 < 2 [3].', 'It cools for a day, if 1 < 2 [3].'],
  ['{"answer": "One\\n\\"two\\" \\u00e9", "rationale": "SECRET"}', 'One\n"two" é'],
  ['```json\n{\n  "answer": "Fenced"\n}\n```', 'Fenced'],
  ['<think>SECRET {"answer": "SECRET"}</think>\nPlain', 'Plain'],
  ['[THINK]SECRET[/THINK]{"answer": "After"}', 'After'],
  ['I will look.\n<tool_call>{"name": "SECRET"}</tool_call>', 'I will look.'],
  ['I will look.\n[{"tool": "SECRET"}]', 'I will look.'],
  ['[TOOL_CALLS]SECRET[ARGS]{}', ''],
])('of %j, only the words are ever shown', (reply, words) => {
  expect(wordsSoFar(reply)).toBe(words);
  // A lone bracket or angle may be held back for a moment, but nothing else is shown on the way.
  for (let end = 0; end < reply.length; end++) expect(words).toContain(wordsSoFar(reply.slice(0, end)));
});

test('a model that starts in thought shows nothing before the closing tag', () => {
  expect(wordsSoFar('Hmm, perhaps', true)).toBe('');
  expect(wordsSoFar('Hmm, perhaps</think>Yes', true)).toBe('Yes');
});
