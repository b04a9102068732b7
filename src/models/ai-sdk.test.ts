import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { expect, test } from 'vitest';
import { KEY, startProvider, USAGE, type Reply } from '../../test/support/providers/index.ts';
import { webServer } from '../../test/support/web.ts';
import { fromLanguageModel } from './ai-sdk.ts';

const tools = [{ name: 'search', description: 'Finds', inputSchema: { type: 'object' } }];
const messages = [{ role: 'user', content: 'hi' }];
const generate = (model, request = {}) => model.generate({ messages, tools, ...request }, new AbortController());
const claudeAt = (url: string) => createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })('claude-opus-5-5');
const replyTo = async (reply: Reply) =>
  generate(fromLanguageModel(claudeAt((await startProvider('anthropic', [reply])).url)));

test.each([
  ['anthropic', claudeAt],
  ['responses', (url: string) => createOpenAI({ baseURL: `${url}/v1`, apiKey: KEY })('gpt-5.6')],
] as const)('a model for %s makes a call, and takes its stored turn back', async (kind, create) => {
  const { url, refusals } = await startProvider(kind, [{ calls: [['search', { q: 1 }]] }, { text: 'Found.' }]);
  const model = fromLanguageModel(create(url));
  const { toolCalls, turn, usage } = JSON.parse(JSON.stringify(await generate(model)));
  expect({ toolCalls, usage }).toMatchObject({ toolCalls: [{ tool: 'search', args: { q: 1 } }], usage: USAGE });
  const more = [
    { role: 'assistant', content: '', toolCalls, turn },
    { role: 'tool', toolCallId: toolCalls[0].id, content: 'it' },
  ];
  expect([(await generate(model, { messages: [...messages, ...more] })).text, refusals]).toEqual(['Found.', []]);
});

test('it takes a name, a price and a context size', async () => {
  const sdkModel = claudeAt('http://127.0.0.1');
  const model = fromLanguageModel(sdkModel, { name: 'mine', price: { input: 1, output: 2 }, contextTokens: 9 });
  expect([model.name, model.price, await model.contextTokens()]).toEqual(['mine', { input: 1, output: 2 }, 9]);
  expect(fromLanguageModel(sdkModel).name).toBe('anthropic.messages:claude-opus-5-5');
});

test.each(['openai/gpt-5.6', undefined, createAnthropic({ apiKey: KEY })])(
  'what is no model is refused: %#',
  (given) => {
    expect(() => fromLanguageModel(given)).toThrow(expect.objectContaining({ code: 'invalid_argument' }));
  },
);

test('a failure says whether to try again, and the SDK tries nothing again itself', async () => {
  await expect(replyTo({ error: { status: 429, headers: { 'retry-after': '2' } } })).rejects.toMatchObject({
    kind: 'rate_limit',
    retryAfterMs: 2000,
  });
  await expect(replyTo({ error: { status: 404 } })).rejects.toMatchObject({ retryable: false });
  expect((await replyTo({ text: 'One two.', midway: 'drop' })).incomplete.reason).toBe('failed');
  const { url, requests } = await webServer((_, response) => response.destroy());
  await expect(generate(fromLanguageModel(claudeAt(url)))).rejects.toMatchObject({ retryable: true });
  expect(requests).toHaveLength(1);
});

test('version 2 of the interface is read, and a call that the provider ran is not run again', async () => {
  const parts = [
    { type: 'tool-call', toolCallId: 'a', toolName: 'search', input: '{}', providerExecuted: true },
    { type: 'text-delta', id: '1', delta: 'Found.' },
    { type: 'finish', finishReason: 'stop', usage: USAGE },
  ];
  const doStream = async () => ({ stream: ReadableStream.from(parts) });
  const response = await generate(fromLanguageModel({ provider: 'old', modelId: 'm', doStream }));
  expect(response).toEqual({
    text: 'Found.',
    usage: USAGE,
    turn: { model: 'old:m', data: [{ type: 'text', text: 'Found.' }] },
  });
});
