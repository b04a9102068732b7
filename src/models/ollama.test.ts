import { expect, test } from 'vitest';
import { startEndpoint } from '../../test/support/endpoint.ts';
import type { ModelRequest } from '../core/index.ts';
import { chooseModel, modelOf } from './choose.ts';

const signal = new AbortController().signal;
const question = { role: 'user', content: 'How long does it cool?' } as const;
const tools = [{ name: 'read_file', description: 'Reads a file.', inputSchema: { type: 'object' } }];

const shown = (more = {}) => ({
  body: {
    capabilities: ['completion', 'tools'],
    model_info: { 'general.architecture': 'llama', 'llama.context_length': 131_072 },
    ...more,
  },
});
const lines = (...values: object[]) => ({ body: values.map((value) => `${JSON.stringify(value)}\n`).join('') });
const piece = (message: object) => ({ message: { role: 'assistant', content: '', ...message }, done: false });
const end = (reason = 'stop') => ({
  ...piece({}),
  done: true,
  done_reason: reason,
  prompt_eval_count: 30,
  eval_count: 4,
});
const hello = lines(piece({ content: 'Hello.' }), end());

async function ollama(responses: Parameters<typeof startEndpoint>[0], env = {}) {
  const { url, requests } = await startEndpoint(responses);
  const model = modelOf(chooseModel('Ollama: qwen3:8b', '/', { OLLAMA_HOST: new URL(url).host, ...env }));
  const pieces: string[] = [];
  const generate = (request: Partial<ModelRequest> = {}) =>
    model.generate({ messages: [question], ...request }, { signal, onText: (text) => pieces.push(text) });
  return { model, generate, requests, pieces };
}

test('a reply streams without its thinking, and the request forbids any cut of the prompt', async () => {
  const reply = lines(piece({ thinking: 'Hm.' }), piece({ content: 'A ' }), piece({ content: 'day.' }), end());
  const { generate, requests, pieces } = await ollama([shown(), reply]);
  expect(await generate({ maxOutputTokens: 50 })).toMatchObject({
    text: 'A day.',
    usage: { inputTokens: 30, outputTokens: 4 },
  });
  expect(pieces).toEqual(['A ', 'day.']);
  expect(requests.map(({ path }) => path)).toEqual(['/api/show', '/api/chat']);
  expect(requests[1].body).toEqual({
    model: 'qwen3:8b',
    messages: [question],
    truncate: false,
    shift: false,
    options: { num_ctx: 32_768, num_predict: 50 },
  });
});

const small = { model_info: { 'general.architecture': 'llama', 'llama.context_length': 8192 } };
test.each([
  ["the model's own, if that is smaller", small, '', 8192],
  ["the Modelfile's", { parameters: 'stop "x"\nnum_ctx   65536' }, '', 65_536],
  ['that of OLLAMA_CONTEXT_LENGTH first', { parameters: 'num_ctx 65536' }, '2048', 2048],
  ["never more than the model's", small, '100000', 8192],
])('the size of the context is %s', async (_, more, OLLAMA_CONTEXT_LENGTH, size) => {
  const { model, generate, requests } = await ollama([shown(more), hello], { OLLAMA_CONTEXT_LENGTH });
  expect(await model.contextTokens({ signal })).toBe(size);
  await generate();
  expect(requests[1].body.options.num_ctx).toBe(size);
});

test('calls in separate lines stay separate, and the turn goes back as it came', async () => {
  const calls = ['a', 'b'].map((path, index) => ({
    id: `call_${path}`,
    function: { index, name: 'read_file', arguments: { path } },
  }));
  const reply = lines(piece({ thinking: 'Both.' }), ...calls.map((call) => piece({ tool_calls: [call] })), end());
  const { generate, requests } = await ollama([shown(), reply, hello]);
  const { toolCalls, turn } = await generate({ tools });
  expect(toolCalls).toEqual(['a', 'b'].map((path) => ({ id: `call_${path}`, tool: 'read_file', args: { path } })));

  const results = toolCalls.map(({ id }) => ({ role: 'tool', toolCallId: id, content: 'text' }) as const);
  await generate({ tools, messages: [question, { role: 'assistant', content: '', toolCalls, turn }, ...results] });
  expect(requests[2].body.messages.slice(1)).toEqual([
    { role: 'assistant', content: '', thinking: 'Both.', tool_calls: calls },
    ...calls.map(({ id }) => ({ role: 'tool', content: 'text', tool_name: 'read_file', tool_call_id: id })),
  ]);
});

test('a model without tools is told of them in the text', async () => {
  const { generate, requests } = await ollama([shown({ capabilities: ['completion'] }), hello]);
  await generate({ tools });
  expect(requests[1].body.tools).toBeUndefined();
  expect(requests[1].body.options.repeat_penalty).toBe(1);
  expect(JSON.stringify(requests[1].body.messages)).toContain('read_file: Reads a file.');
});

test.each([
  ['cut_off', lines(piece({ content: 'It is safe unless' }), end('length'))],
  ['failed', lines(piece({ content: 'It is safe unless' }), { error: 'the runner stopped' })],
  ['failed', lines(end())],
])('a reply that is not whole is marked as %s', async (reason, reply) => {
  const { generate } = await ollama([shown(), reply]);
  expect((await generate()).incomplete).toMatchObject({ reason });
});

test.each([
  ['a stream without its end', [shown(), lines(piece({ content: 'It is' }))], /broke off/, { retryable: true }],
  ['half a line', [shown(), { body: '{"message": {"content": "It' }], /broke off/, { retryable: true }],
  [
    'a prompt that is too long',
    [shown(), { status: 400, body: { error: 'the input length exceeds the context length' } }],
    /larger context/,
    { kind: 'prompt_too_long' },
  ],
  [
    'a model that is not there',
    [{ status: 404, body: { error: "model 'qwen3:8b' not found" } }],
    /run "ollama pull qwen3:8b"/,
    { retryable: false },
  ],
])('%s is an error', async (_, responses, message, handling) => {
  const { generate } = await ollama(responses);
  await expect(generate()).rejects.toMatchObject({ message: expect.stringMatching(message), ...handling });
});
