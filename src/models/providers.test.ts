// What holds for every provider, each against a stand-in that refuses what the provider would.
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { KEY, PROVIDERS, startProvider, USAGE, type Reply } from '../../test/support/providers/index.ts';
import { chooseModel, modelOf } from './choose.ts';
import { wireName } from './wire-tools.ts';

const tools = [
  {
    name: 'files.read',
    description: 'Reads a file',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { path: { type: 'string', maxLength: 4096 }, from: { type: 'integer' } },
      required: ['path'],
      additionalProperties: false,
    },
  },
];
const opening = [
  { role: 'system', content: 'You help.' },
  { role: 'user', content: 'Read a and b.' },
];

/** A response and its results, as they are after being stored. */
const exchange = ({ text, toolCalls, turn }) =>
  JSON.parse(
    JSON.stringify([
      { role: 'assistant', content: text, toolCalls, turn },
      ...toolCalls.map(({ id, args }) => ({ role: 'tool', toolCallId: id, content: `text of ${args.path}` })),
    ]),
  );

async function start(kind, replies: Reply[], env = {}) {
  const provider = await startProvider(kind, replies);
  const connect = () => modelOf(chooseModel(provider.model, '/', { ...provider.env, ...env }));
  const model = connect();
  const generate = (request = {}, options = {}, by = model) =>
    by.generate({ messages: opening, tools, ...request }, { signal: new AbortController().signal, ...options });
  return { ...provider, connect, generate };
}

const reading = (...paths: string[]): Reply['calls'] => paths.map((path) => [wireName('files.read'), { path }]);

describe.each(PROVIDERS)('%s', (kind) => {
  test.each([
    ['streamed', false],
    ['plain', true],
  ])('a %s turn with two calls goes back whole, after it was stored and the process began anew', async (_, plain) => {
    const { generate, connect, requests, refusals, given } = await start(kind, [
      { text: 'Reading both.', calls: reading('a', 'b'), plain },
      { text: 'They agree.', plain },
    ]);
    const first = await generate();
    expect(first).toMatchObject({
      text: 'Reading both.',
      toolCall: { tool: 'files.read', args: { path: 'a' } },
      toolCalls: ['a', 'b'].map((path) => ({ tool: 'files.read', args: { path } })),
      usage: USAGE,
    });
    const second = await generate({ messages: [...opening, ...exchange(first)] }, {}, connect());
    expect([second.text, second.toolCalls, second.incomplete]).toEqual(['They agree.', undefined, undefined]);
    expect([requests.length, refusals]).toEqual([2, []]);
    for (const part of [given[0].signature, given[0].thought, 'text of a', 'text of b'])
      expect(JSON.stringify(requests[1].body)).toContain(part);
  });

  test.each(PROVIDERS.filter((other) => other !== kind))('it carries on after a turn from %s', async (other) => {
    const before = await start(other, [{ calls: reading('a', 'b') }]);
    const { generate, requests } = await start(kind, [{ text: 'They agree.' }]);
    const messages = [...opening, ...exchange(await before.generate())];
    expect(await generate({ messages })).toMatchObject({ text: 'They agree.' });
    expect(JSON.stringify(requests.at(-1).body)).toContain('text of b');
    expect(JSON.stringify(requests)).not.toContain(before.given[0].thought);
  });

  test('the cap is sent, and two user messages in a row are one', async () => {
    const { generate, requests, capIn } = await start(kind, [{ text: 'Yes.' }]);
    await generate({ messages: [...opening, { role: 'user', content: 'Please.' }], tools: [], maxOutputTokens: 77 });
    expect(capIn(requests[0].body)).toBe(77);
    expect(JSON.stringify(requests[0].body)).toContain('Read a and b.\\n\\nPlease.');
  });

  test('text is given as it comes, and thinking never', async () => {
    const pieces = [];
    const midway = () => expect.poll(() => pieces).toEqual(['One ']);
    const { generate } = await start(kind, [{ text: 'One two.', midway }]);
    expect((await generate({}, { onText: (piece) => pieces.push(piece) })).text).toBe('One two.');
    expect(pieces).toEqual(['One ', 'two.']);
  });

  test.each([
    ['cut_off', { text: 'It is safe, unless' }],
    ['cut_off', { calls: reading('a') }],
    ['cut_off', {}],
    ['refused', { text: 'Here is' }],
    ['failed', {}],
  ] as const)('a reply is %s with %j, and is paid for', async (reason, reply) => {
    for (const plain of [false, true]) {
      const { generate } = await start(kind, [{ ...reply, plain, stop: reason === 'failed' ? undefined : reason }]);
      const response = await generate();
      expect(response).toMatchObject({ incomplete: { reason }, usage: USAGE });
      expect(response.turn).toBeUndefined();
    }
  });

  test.each(['error', 'drop', 'end'] as const)('half a reply has failed, after: %s', async (midway) => {
    const { generate } = await start(kind, [{ text: 'One two.', midway }]);
    expect(await generate()).toMatchObject({ incomplete: { reason: 'failed' } });
  });

  test.each([
    [
      { status: 429, headers: { 'retry-after': '7' } },
      { retryable: true, kind: 'rate_limit', retryAfterMs: 7000 },
    ],
    [
      { status: 429, inside: 'body' },
      { retryable: true, kind: 'rate_limit' },
    ],
    [{ status: 529 }, { retryable: true, kind: undefined }],
    [
      { status: 503, inside: 'body' },
      { retryable: true, message: expect.stringContaining('it is busy') },
    ],
    [
      { status: 503, inside: 'stream' },
      { retryable: true, message: expect.stringContaining('it is busy') },
    ],
    [
      { status: 400, message: 'prompt is too long' },
      { retryable: false, kind: 'prompt_too_long' },
    ],
    [{ status: 404 }, { retryable: false, message: expect.stringMatching(/404 .* check the model's name/) }],
    [
      { status: 307, headers: { location: '/v2' } },
      { retryable: false, message: expect.stringContaining('307') },
    ],
  ] as const)('%j is a failure, after one request', async (error, expected) => {
    const { generate, requests } = await start(kind, [{ error }]);
    await expect(generate()).rejects.toMatchObject({ code: 'model_unavailable', ...expected });
    expect(requests).toHaveLength(1);
  });

  test('a wrong key is named, and not shown', async () => {
    const wrong = { ANTHROPIC_API_KEY: `${KEY}2`, GEMINI_API_KEY: `${KEY}2`, OPENAI_API_KEY: `${KEY}2` };
    const error = await (await start(kind, [], wrong)).generate().catch((thrown) => thrown);
    expect(error.retryable).toBe(false);
    expect(error.message).toMatch(/401 \(\[key\] is not a key\); check [A-Z]+_API_KEY$/);
    expect(inspect(error, { depth: 9 })).not.toContain(KEY);
  });

  test('a call ends with the reason of its signal, in the middle of a reply', async () => {
    const [stop, reason] = [new AbortController(), new Error('cancelled')];
    const { generate } = await start(kind, [{ text: 'One two.', midway: () => new Promise(() => {}) }]);
    await expect(generate({}, { signal: stop.signal, onText: () => stop.abort(reason) })).rejects.toBe(reason);
  });
});

test('Anthropic is asked to cache, and what it wrote to the cache is counted', async () => {
  const { generate, requests } = await start('anthropic', [{ text: 'Yes.' }]);
  expect((await generate()).usage).toEqual({ ...USAGE, cacheWriteTokens: 10 });
  expect(requests[0].body.cache_control).toEqual({ type: 'ephemeral' });
});

test('after the history was shortened, Anthropic refuses once, and is then told to drop stale thinking', async () => {
  const { generate, refusals } = await start('anthropic', [
    { calls: reading('a') },
    { text: 'One.' },
    { text: 'Two.' },
  ]);
  const messages = [{ role: 'user', content: 'Shorter.' }, ...exchange(await generate())];
  expect([(await generate({ messages })).text, (await generate({ messages })).text]).toEqual(['One.', 'Two.']);
  expect(refusals).toEqual([expect.stringContaining('signature')]);
});

test.each([
  ['anthropic', 200_000],
  ['google', 1_000_000],
])('%s says how large its context is', async (kind, tokens) => {
  expect(await (await start(kind, [])).connect().contextTokens(new AbortController())).toBe(tokens);
});

test('a Chat Completions endpoint that points to the Responses API is asked only once', async () => {
  const { url, model, requests } = await startProvider('responses', [{ text: 'One.' }, { text: 'Two.' }]);
  const chosen = modelOf(chooseModel(model, '/', { OPENAI_BASE_URL: `${url}/v1?team=a`, OPENAI_API_KEY: KEY }));
  for (const text of ['One.', 'Two.'])
    expect(await chosen.generate({ messages: opening, tools }, new AbortController())).toMatchObject({ text });
  expect(requests.map(({ url }) => url.pathname + url.search)).toEqual([
    '/v1/chat/completions?team=a',
    '/v1/responses?team=a',
    '/v1/responses?team=a',
  ]);
});

test("a setting that a provider's package refuses is not blamed on the endpoint", async () => {
  const { generate, requests } = await start('anthropic', []);
  const options = { providerOptions: { anthropic: { effort: 'heroic' } } };
  await expect(generate({ options })).rejects.toMatchObject({
    retryable: false,
    message: expect.stringMatching(/^anthropic:\S+ failed \(invalid anthropic provider options/),
  });
  expect(requests).toEqual([]);
});
