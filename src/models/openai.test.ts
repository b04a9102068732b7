// What differs between Chat Completions endpoints. providers.test.ts has what holds for all of them.
import { expect, test } from 'vitest';
import { completion, eventStream, startEndpoint } from '../../test/support/endpoint.ts';
import { webServer } from '../../test/support/web.ts';
import { chooseModel, modelOf } from './choose.ts';

const tools = [{ name: 'search', description: 'Finds', inputSchema: { type: 'object' } }];
const DONE = completion({ content: 'Done.' });
const refusal = (message: string) => ({ status: 400, body: { error: { message } } });
const streamed = (...deltas: object[]) => ({
  body: eventStream([...deltas.map((delta) => ({ choices: [{ delta }] })), '[DONE]']),
});

function connect(url: string, key = 'sk-test') {
  const model = modelOf(chooseModel('openai:small', '/', { OPENAI_BASE_URL: url, OPENAI_API_KEY: key }));
  const generate = (request = {}) =>
    model.generate({ messages: [{ role: 'user', content: 'hi' }], tools, ...request }, new AbortController());
  return { model, generate };
}
const replyTo = async (response) => connect((await startEndpoint([response])).url).generate();

test('a request holds the tools, the cap and the options, and no more', async () => {
  const { url, requests } = await startEndpoint([DONE]);
  await connect(`${url}/`).generate({ maxOutputTokens: 9, options: { temperature: 0 } });
  expect(requests).toMatchObject([{ path: '/v1/chat/completions', headers: { authorization: 'Bearer sk-test' } }]);
  expect(requests[0].body).toEqual({
    model: 'small',
    messages: [{ role: 'user', content: 'hi' }],
    tools: [
      {
        type: 'function',
        function: { name: 'search', description: 'Finds', parameters: { type: 'object', properties: {} } },
      },
    ],
    max_tokens: 9,
    temperature: 0,
    stream: true,
    stream_options: { include_usage: true },
  });
});

test.each([
  ['', 'azure-key', { 'api-key': 'azure-key' }],
  ['/chat/completions', 'azure-key', { 'api-key': 'azure-key' }],
  ['/', 'eyJ.token', { authorization: 'Bearer eyJ.token' }],
])('an Azure deployment URL that ends in "%s" keeps its query, and takes %s', async (ending, key, expected) => {
  const { url, requests } = await startEndpoint([DONE]);
  const base = `${new URL(url).origin}/openai/deployments/mine${ending}?api-version=2025-04-01`;
  await connect(base, key).generate({ maxOutputTokens: 9 });
  const [{ path, headers, body }] = requests;
  expect(path).toBe('/openai/deployments/mine/chat/completions?api-version=2025-04-01');
  expect({ authorization: headers.authorization, 'api-key': headers['api-key'] }).toEqual(expected);
  expect([body.max_completion_tokens, body.max_tokens]).toEqual([9, undefined]);
});

test.each([
  ['', "Use 'max_completion_tokens' instead.", { max_completion_tokens: 9, max_tokens: undefined }],
  ['?api-version=1', 'Unrecognized: max_completion_tokens', { max_completion_tokens: undefined, max_tokens: 9 }],
  ['', 'Extra inputs are not permitted: stream_options', { stream_options: undefined }],
  [
    '',
    'tiny does not support tools',
    { tools: undefined, messages: [{ role: 'user', content: expect.stringContaining('- search: Finds') }] },
  ],
])('at "%s", the refusal "%s" is met, and remembered', async (query, message, expected) => {
  const { url, requests } = await startEndpoint([refusal(message), DONE, DONE]);
  const { generate } = connect(url + query);
  for (const sent of [2, 3]) {
    expect((await generate({ maxOutputTokens: 9 })).text).toBe('Done.');
    expect(requests).toHaveLength(sent);
    for (const [key, value] of Object.entries(expected)) expect(requests.at(-1).body[key]).toEqual(value);
  }
});

test('a remedy that did not help is tried once, and forgotten', async () => {
  const tooLarge = refusal('max_completion_tokens is too large');
  const { url, requests } = await startEndpoint([tooLarge, tooLarge, DONE]);
  const { generate } = connect(url);
  await expect(generate({ maxOutputTokens: 9 })).rejects.toThrow('too large');
  await generate({ maxOutputTokens: 9 });
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([9, undefined, 9]);
});

test('llama.cpp gives its context size, and gets the tools as text if its template would drop them', async () => {
  const headers = { server: 'llama.cpp' };
  const props = { default_generation_settings: { n_ctx: 4096 }, chat_template_caps: { supports_tools: false } };
  const { url, requests } = await startEndpoint([
    { ...completion({ content: 'No.' }), headers },
    { body: props },
    DONE,
  ]);
  const { model, generate } = connect(url);
  expect((await generate()).text).toBe('Done.');
  expect([requests[1].path, requests[2].body.tools]).toEqual(['/props', undefined]);
  expect(await model.contextTokens(new AbortController())).toBe(4096);
});

const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hmm.' }] };

test.each([
  [
    'parts',
    completion({
      content: [
        { type: 'text', text: 'Do' },
        { type: 'output_text', text: 'ne.' },
      ],
    }),
  ],
  ['parts with thinking', completion({ content: [thinking, { type: 'text', text: 'Done.' }] })],
  ['streamed thinking, then text', streamed({ content: [thinking] }, { content: 'Do' }, { content: 'ne.' })],
  ['reasoning beside it', completion({ content: 'Done.', reasoning: 'Hmm.', tool_calls: [], refusal: null })],
  [
    'an empty delta beside it',
    { body: { choices: [{ delta: { content: '' }, message: { content: 'Done.' }, finish_reason: 'stop' }] } },
  ],
  [
    'a stream with comments, CRLF and no ending',
    {
      body: ': wait\r\n\r\ndata: {"choices":[]}\r\n\r\ndata:{"choices":[{"delta":{"content":"Done."},"finish_reason":"eos"}]}',
    },
  ],
  ['JSON over several lines', { body: JSON.stringify(DONE.body, null, 2) }],
])('content is read from %s', async (_, response) => {
  const { text, incomplete } = await replyTo(response);
  expect([text, incomplete]).toEqual(['Done.', undefined]);
});

const call = (args: unknown, more = {}) => ({ function: { name: 'search', arguments: args }, ...more });

test.each([
  ['an object', { q: 1 }, { q: 1 }, '{"q":1}'],
  ['text', '{ "q": 1 }', { q: 1 }, '{ "q": 1 }'],
  ['text encoded twice', JSON.stringify('{"q":1}'), { q: 1 }, '{"q":1}'],
  ['a code fence', '```json\n{"q":1}\n```', { q: 1 }, '{"q":1}'],
  ['empty', '', {}, '{}'],
  ['null', null, {}, '{}'],
  ['broken', '{"q":', '{"q":', '{}'],
])('arguments that are %s are read, and go back as JSON text', async (_, given, args, returned) => {
  const { toolCalls, turn } = await replyTo(completion({ tool_calls: [call(given, { id: 'c' })] }));
  expect(toolCalls).toEqual([{ id: 'c', tool: 'search', args }]);
  expect(turn.data.tool_calls).toEqual([call(returned, { id: 'c', type: 'function' })]);
});

const [ONE, TWO] = ['{"q":1}', '{"q":2}'];
const piece = (args: string, more = {}) => ({ function: { arguments: args }, ...more });
const streamedCalls = (...pieces: object[]) => streamed(...pieces.map((one) => ({ tool_calls: [one] })));

test.each([
  ['no ids', completion({ tool_calls: [call(ONE), call(TWO)] })],
  ['one id', completion({ tool_calls: [call(ONE, { id: 'c' }), call(TWO, { id: 'c' })] })],
  ['no index', streamedCalls(call('{"q"', { id: '' }), piece(':1}'), call(TWO, { id: '' }))],
  ['one index', streamedCalls(call(ONE, { id: 'a', index: 0 }), call(TWO, { id: 'b', index: 0 }))],
  ['one index and no ids', streamedCalls(call(ONE, { id: '', index: 0 }), call(TWO, { id: '', index: 0 }))],
  ['one id and no index', streamedCalls(call(ONE, { id: 'a' }), call(TWO, { id: 'a' }))],
  [
    'pieces in turn',
    streamedCalls(call('', { index: 0 }), call('', { index: 1 }), piece(ONE, { index: 0 }), piece(TWO, { index: 1 })),
  ],
  [
    'a name on each piece',
    streamedCalls(
      call('{"q"', { id: 'a', index: 0 }),
      call(':1}', { id: 'a', index: 0 }),
      call(TWO, { id: 'b', index: 1 }),
    ),
  ],
  [
    'an id on each piece, and no index',
    streamedCalls(call('{"q"', { id: 'a' }), call(':1}', { id: 'a' }), call(TWO, { id: 'b' })),
  ],
])('two calls with %s are told apart', async (_, response) => {
  const { toolCalls, turn } = await replyTo(response);
  expect(toolCalls).toMatchObject([1, 2].map((q) => ({ tool: 'search', args: { q } })));
  expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2);
  expect(turn.data.tool_calls.map(({ id }) => id)).toEqual(toolCalls.map(({ id }) => id));
});

test('the old function_call is a call', async () => {
  const { toolCall } = await replyTo(completion({ function_call: call(ONE).function }));
  expect(toolCall).toEqual({ id: expect.stringMatching(/^[a-z\d]{9}$/), tool: 'search', args: { q: 1 } });
});

test.each([
  [{ finish_reason: 'model_length' }, 'cut_off'],
  [{ finish_reason: 'MAX_TOKENS' }, 'cut_off'],
  [{ finish_reason: 'stop', message: { refusal: 'No.' } }, 'refused'],
  [{ finish_reason: 'insufficient_system_resource' }, 'failed'],
  [{ finish_reason: 'error', error: { code: 502, message: 'hung up' } }, 'failed'],
])('a choice with %j is no answer', async (choice, reason) => {
  const { incomplete } = await replyTo({ body: { choices: [{ message: { content: 'Half' }, ...choice }] } });
  expect(incomplete.reason).toBe(reason);
});

test('a piece that cannot be read is not skipped', async () => {
  const { body } = streamed({ content: 'Do' }, { content: ' not' }, { content: ' delete.' });
  expect((await replyTo({ body: body.replace(' not"}}]}', '') })).incomplete.reason).toBe('failed');
});

test.each([
  [
    { prompt_tokens: 9, completion_tokens: 2, prompt_cache_hit_tokens: 4 },
    { inputTokens: 9, outputTokens: 2, cachedInputTokens: 4 },
  ],
  [
    { prompt_tokens: 9, completion_tokens: 2, total_tokens: 30, cost: 0.5 },
    { inputTokens: 9, outputTokens: 21, costUsd: 0.5 },
  ],
  [{ prompt_tokens: -1, completion_tokens: 'many', prompt_tokens_details: null }, {}],
])('the usage %j is counted', async (usage, expected) => {
  expect((await replyTo({ body: { ...DONE.body, usage } })).usage).toEqual(expected);
});

const said = (text: string) => expect.stringContaining(text);

test.each([
  [{ status: 429, headers: { 'retry-after-ms': '250', 'retry-after': '1' }, body: {} }, { retryAfterMs: 250 }],
  [{ status: 429, body: [{ error: { message: 'wait', details: [{ retryDelay: '1.5s' }] } }] }, { retryAfterMs: 1500 }],
  [
    { status: 503, headers: { 'retry-after': 'Mon, 01 Jan 2001 00:00:00 GMT' }, body: 'down' },
    { retryable: true, retryAfterMs: 0 },
  ],
  [{ status: 429, body: { error: { message: 'pay', code: 'insufficient_quota' } } }, { retryable: false }],
  [refusal('API key not valid'), { retryable: false, message: said('check OPENAI_API_KEY') }],
  [refusal('the request exceeds the available context size'), { kind: 'prompt_too_long' }],
  [refusal('input length and `max_tokens` exceed context limit'), { kind: 'prompt_too_long' }],
  [{ body: { error: 'no such model' } }, { retryable: false, message: said('no such model') }],
  [{ body: { object: 'error', message: 'busy', code: 503 } }, { retryable: true, message: said('503 (busy)') }],
  [{ body: '<html>Sign in</html>' }, { retryable: false, message: said('OPENAI_BASE_URL') }],
  [{ body: { status: 'up' } }, { retryable: false, message: said('OPENAI_BASE_URL') }],
  [{ body: '' }, { retryable: true, message: said('broke off') }],
  [{ body: '{"choices": [' }, { retryable: true, message: said('broke off') }],
  [{ drop: true }, { retryable: true, message: said('cannot reach') }],
])('%j is a failure, after one request', async (response, error) => {
  const { url, requests } = await startEndpoint([response]);
  await expect(connect(url).generate()).rejects.toMatchObject({ code: 'model_unavailable', ...error });
  expect(requests).toHaveLength(1);
});

test('a reply that never ends is given up at 64 MiB', async () => {
  const padding = `: ${'x'.repeat(2 ** 20)}\n\n`;
  const { url } = await webServer((_, response) => {
    const more = () => response.write(padding);
    response.on('drain', more).write(eventStream([{ choices: [{ delta: { content: 'So' } }] }]) + padding);
  });
  await expect(connect(url).generate()).rejects.toMatchObject({ retryable: false, message: said('over 64 MiB') });
});
