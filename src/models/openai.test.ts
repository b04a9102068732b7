import { expect, test } from 'vitest';
import { completion, startEndpoint } from '../../test/support/endpoint.ts';
import { chooseModel, modelOf } from './choose.ts';

const generate = (url: string, request: object = {}) =>
  modelOf(chooseModel('openai:small', '/', { OPENAI_BASE_URL: `${url}/`, OPENAI_API_KEY: 'sk-test' })).generate(
    { messages: [{ role: 'user', content: 'hi' }], ...request },
    new AbortController(),
  );

test('tools and earlier calls go natively, and a call and its usage come back', async () => {
  const call = (query: string) => ({
    id: 'c',
    type: 'function',
    function: { name: 'search', arguments: `{"query":"${query}"}` },
  });
  const { url, requests } = await startEndpoint([completion({ content: null, tool_calls: [call('b'), call('c')] })]);
  const messages = [
    { role: 'assistant', content: '', toolCall: { id: 'c', tool: 'search', args: { query: 'a' } } },
    { role: 'tool', toolCallId: 'c', content: 'found' },
  ];
  const tools = [{ name: 'search', description: 'Finds', inputSchema: { type: 'object' } }];
  expect(await generate(url, { messages, tools, maxOutputTokens: 9 })).toEqual({
    text: '',
    toolCall: { id: 'c', tool: 'search', args: { query: 'b' } },
    usage: { inputTokens: 100, outputTokens: 10 },
  });
  expect(requests).toEqual([
    {
      path: '/v1/chat/completions',
      authorization: 'Bearer sk-test',
      body: {
        model: 'small',
        max_completion_tokens: 9,
        messages: [
          { role: 'assistant', content: null, tool_calls: [call('a')] },
          { role: 'tool', tool_call_id: 'c', content: 'found' },
        ],
        tools: [
          { type: 'function', function: { name: 'search', description: 'Finds', parameters: { type: 'object' } } },
        ],
      },
    },
  ]);
});

test.each([
  [
    { status: 429, headers: { 'retry-after': '7' }, body: { error: { message: 'slow down' } } },
    { retryable: true, retryAfterMs: 7000 },
  ],
  [
    { status: 503, headers: { 'retry-after': 'Mon, 01 Jan 2001 00:00:00 GMT' }, body: 'down' },
    { retryable: true, retryAfterMs: 0 },
  ],
  [{ status: 429, body: { error: { message: 'pay', code: 'insufficient_quota' } } }, { retryable: false }],
  [
    { status: 401, body: { error: { message: 'bad key sk-test' } } },
    { retryable: false, message: expect.stringMatching(/401 \(bad key \[key\]\); check OPENAI_API_KEY$/) },
  ],
  [
    { status: 200, body: { error: 'no such model' } },
    { retryable: false, message: expect.stringContaining('no such model') },
  ],
  [
    { status: 307, headers: { location: '/elsewhere' }, body: '' },
    { message: expect.stringContaining('answered 307') },
  ],
  [completion({ content: '' }), { message: expect.stringContaining('empty reply') }],
  [{ drop: true }, { retryable: true, message: expect.stringContaining('cannot reach') }],
])('%j is a failure, after one attempt', async (response, error) => {
  const { url, requests } = await startEndpoint([response]);
  await expect(generate(url)).rejects.toMatchObject({ code: 'model_unavailable', ...error });
  expect(requests).toHaveLength(1);
});
