import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerIn, parseReply } from './reply.ts';

const answer = (text, rest = {}) => ({ kind: 'answer', reply: { answer: text, rationale: '', refs: [], ...rest } });
const calls = (...list) => ({ kind: 'tool_calls', calls: list });
const search = { tool: 'search', args: { query: '}' } };
const call = calls(search);
const TOOLS = ['search', 'list_files', 'delete_file'];
const OURS = JSON.stringify(search);
const NAMED = '{"name": "search", "arguments": {"query": "}"}}';
const DRAFT = '\n{"tool": "delete_file", "args": {"path": "a"}}\n';

test.each([
  ['{"tool": "search", "args": {"query": "}"}}', call],
  ['I will look.\n```json\n{"tool": "search", "args": {"query": "}"}}\n```\nThen answer.', call],
  ['Let me look: {"tool": "search", "args": {"query": "}"}}', call],
  ['<think>\n{"answer": "no"}\n</think>\n{"tool": "search", "args": {"query": "}"}}', call],
  ['```\n{"thought": "hm", "tool": "search", "args": {"query": "}"}}\n```', call],
  ['{"tool": "list_files"}', calls({ tool: 'list_files', args: {} })],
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
  const scrap = fc.constantFrom(
    '{',
    '}',
    '"',
    '\\',
    '\n',
    '```json\n',
    '<think>',
    '</think>',
    '{"tool":',
    '\ud800',
    '<tool_call>',
    '<function=a>',
    '[',
  );
  const output = fc.array(fc.oneof(object, scrap, fc.string()), { maxLength: 4 }).map((parts) => parts.join(''));
  const isSound = ({ answer, rationale, refs }) =>
    [answer ?? '', rationale, ...refs].every((text) => text.isWellFormed());
  const kinds = new Set<string>();
  fc.assert(
    fc.property(output, (text) => {
      const move = parseReply(text);
      kinds.add(move.kind);
      if (move.kind === 'answer') expect(isSound(move.reply) && move.reply.answer?.trim() !== '').toBe(true);
      for (const one of move.kind === 'tool_calls' ? move.calls : [])
        expect(one).toMatchObject({ tool: expect.any(String), args: expect.anything() });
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

test.each([
  `<tool_call>\n${NAMED}\n</tool_call>`,
  `I will look. <tool_call>${NAMED}`,
  `${NAMED}\n</tool_call>`,
  `<tool_call>${NAMED}</tool_call>\n<tool_response>none</tool_response>\n<tool_call>${DRAFT}</tool_call>`,
  'I will look.\n\n<function=search>\n<parameter=query>\n}\n</parameter>\n</function>\n</tool_call>',
  '<function=search>{"query": "}"}</function>',
  '<function_calls><invoke name="search"><parameter name="query">}</parameter></invoke></function_calls>',
  `[TOOL_CALLS] [${NAMED}]`,
  '[TOOL_CALLS]search[ARGS]{"query": "}"}',
  '<|python_tag|>{"type": "function", "name": "search", "parameters": {"query": "}"}}',
  NAMED,
  `Sure:\n\`\`\`json\n${NAMED}\n\`\`\`\nThat will do.`,
  `{"tool_calls": [{"type": "function", "function": ${NAMED}}]}`,
  `{"function": ${NAMED}}`,
  '{"action": "search", "action_input": {"query": "}"}}',
  '{"tool": "search", "arguments": {"query": "}"}}',
  '{"tool": "search", "query": "}"}',
  '{"search": {"query": "}"}}',
  `${OURS}\nResult: nothing\n${DRAFT}`,
  `${OURS}\n{"answer": "imagined"}`,
  `${'It has {a: 1} too. '.repeat(50)}\n${OURS}`,
])('%j is a call', (text) => {
  expect(parseReply(text, TOOLS)).toEqual(call);
});

test.each([
  `[${OURS}, ${OURS}]`,
  `Both:\n\`\`\`json\n[\n  ${OURS},\n  ${NAMED}\n]\n\`\`\``,
  `${OURS}\n${OURS}`,
  `<tool_call>${NAMED}</tool_call>\n<tool_call>${NAMED}</tool_call>`,
  '<tool_call><function=search><parameter=query>}</parameter></function></tool_call>\n'.repeat(2),
  '[TOOL_CALLS]search[ARGS]{"query": "}"}'.repeat(2),
])('%j is two calls', (text) => {
  expect(parseReply(text, TOOLS)).toEqual(calls(search, search));
});

test.each([
  `[${OURS}, {"tool": "search", "args": {"que`,
  `[${OURS}, {"port": 80}]`,
  '<tool_call>\n{"name": "search", "arguments": {"query": \n</tool_call>',
  '<tool_call>search for it</tool_call>',
  '<function=search><parameter=query>half',
  "{'name': 'search', 'arguments': {'query': 'a'}}",
  `I will call ${OURS} to find out.`,
  `Sure: ${NAMED}.`,
  `${'It has {a: 1} too. '.repeat(500)}\n${OURS}`,
  `The line "f({a: 1," is unclosed.\n${OURS}`,
  '[TOOL_CALLS]',
  '<|tool_call_start|>[search(query="a")]<|tool_call_end|>',
  '```python\nsearch(query="a")\n```',
  '<search><query>a</query></search>',
  '{"name": "search", "description": "Searches", "parameters": {"type": "object"}}',
  '{"answer": "…", "rationale": "why, in brief"}',
])('%j is sent back', (text) => {
  expect(parseReply(text, TOOLS).kind).toBe('malformed');
});

test.each([
  'Qwen wraps a call in `<tool_call>` tags, and ends its thinking with `</think>`.',
  'The <think> tag opens it.',
  `Write \`${OURS}\` to search.`,
  'The manifest is:\n{"name": "demo", "parameters": {"a": 1}}\nand no more.',
  'search(query) finds passages, and is quick.',
  '[1, 2, 3]',
  '[{"port": 80}]',
])('%j is prose', (text) => {
  expect(parseReply(text, TOOLS)).toEqual(answer(text));
});

test.each([
  ['<think>', '</think>'],
  ['', '</think>'],
  ['<thinking>', '</thinking>'],
  ['Well. <Reasoning>', '</Reasoning>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel|>analysis<|message|>', '<|end|><|start|>assistant<|channel|>final<|message|>'],
])('what stands between %j and %j is neither an answer nor a call', (opens, closes) => {
  const scrap = fc.constantFrom(DRAFT, '{"answer": "no"}', '{"tool": "', '\n', '```', '`', '"', '<tool_call>', ' hm ');
  fc.assert(
    fc.property(fc.array(scrap), (scraps) => {
      const thought = `${opens}${scraps.join('')}\n`;
      expect(parseReply(`${thought}${closes}\n{"answer": "yes"}`, TOOLS)).toEqual(answer('yes'));
      expect(parseReply(`${thought}${closes}\n${OURS}`, TOOLS)).toEqual(call);
      if (/^\W/.test(opens)) expect(parseReply(thought, TOOLS).kind).toBe('malformed');
    }),
  );
});

test('tags inside an argument are its text, and so is an unescaped line break', () => {
  const args = { content: '<think>a</think>\n<tool_call><function=b>' };
  expect(parseReply(JSON.stringify({ tool: 'write_file', args }))).toEqual(calls({ tool: 'write_file', args }));
  expect(parseReply('{"answer": "one\ntwo"}')).toEqual(answer('one\ntwo'));
});

test.each([
  '{"a":',
  '{"a":}\n',
  '<think>',
  '</think>',
  '<function=a>',
  '<function=a></function>',
  `${OURS}\n`,
  ' ',
  '\n',
  '`<think>',
])('a megabyte of %j is read without throwing', (piece) => {
  expect(parseReply(`x\n${piece.repeat(1_000_000 / piece.length)}x`, TOOLS).kind).toMatch(/answer|malformed|calls/);
});
