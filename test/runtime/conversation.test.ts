import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ModelError } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { modelAgent } from '../../src/models/index.ts';
import { allowAll, call, world } from '../support/world.ts';

const briefing = { name: 'a', role: 'ROLE', memory: '', exchanges: '' };
const agent = (options = {}) => modelAgent({ briefing: () => briefing, ...options });
const calling = (...calls: [tool: string, args: object][]) => ({
  text: '',
  toolCalls: calls.map(([tool, args], at) => ({ id: `id${at}`, tool, args })),
  turn: { model: 'scripted', data: { signature: 'SIGNED', calls } },
});
const read = (n: number, size = 10): [string, object] => ['read', { n, size }];
const reader = (w) =>
  w.tool({ name: 'read', effect: 'read_only', execute: ({ n, size }) => ({ text: `<${n}>`.padEnd(size, 'x') }) });
const textOf = ({ tools, messages }) => JSON.stringify([tools, messages]).slice(0, -2);
/** The places of the requests that do not begin with all of the one before. */
const rewrites = (requests) =>
  requests.flatMap((one, at) => (at > 0 && !textOf(one).startsWith(textOf(requests[at - 1])) ? [at] : []));

/** What providers demand: the question first, no two user messages in a row, and a result for each call, in order. */
function expectWellFormed({ messages }, question: string) {
  expect(messages[1].content).toContain(question);
  expect(messages.map(({ role }) => role[0]).join('')).toMatch(/^su(a(t+|u))*$/);
  const called = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id));
  expect(messages.filter(({ role }) => role === 'tool').map(({ toolCallId }) => toolCallId)).toEqual(called);
}

test('in a run of 20 reads, each prompt is the one before with more at its end', async () => {
  const w = await world('sqlite');
  const model = scriptedModel([...Array.from({ length: 20 }, (_, n) => calling(read(n, 8000))), 'Done.']);
  await w.driver({ agent: agent(), model, tools: [reader(w)] }).start('QUESTION');
  expect(model.requests).toHaveLength(21);
  expect(rewrites(model.requests)).toEqual([]);
});

test('five reads asked for at once take one model call, and each gets its result', async () => {
  const w = await world('sqlite');
  const turn = calling(...[0, 1, 2, 3, 4].map((n) => read(n)));
  const model = scriptedModel([turn, 'Done.']);
  const run = await w.driver({ agent: agent(), model, tools: [reader(w)] }).start('QUESTION');
  expect(run).toMatchObject({ steps: 6, usage: { modelCalls: 2 } });
  expect(model.requests[1].messages.slice(2)).toMatchObject([
    { role: 'assistant', toolCalls: turn.toolCalls, turn: turn.turn },
    ...[0, 1, 2, 3, 4].map((n) => ({ toolCallId: `id${n}`, content: expect.stringContaining(`<${n}>`) })),
  ]);
});

test('the failed calls of one turn count once toward maxFailures, so the model gets to see them', async () => {
  const w = await world('sqlite');
  const failing = (first: number) => calling(...[0, 1, 2, 3, 4, 5].map((n) => ['nothing', { n: first + n }]));
  const start = (...replies) =>
    w.driver({ agent: agent(), model: scriptedModel(replies), limits: { maxFailures: 3 } }).start('go');
  expect(await start(failing(0), failing(10), 'Done.')).toMatchObject({ status: 'COMPLETED', steps: 13 });
  expect(await start(failing(0), failing(10), failing(20), 'Done.')).toMatchObject({
    reason: 'repeated_failures',
    steps: 13,
  });
});

test('an approval, a rejection and a restart in the middle of a turn lose and repeat nothing', async () => {
  const w = await world('sqlite');
  const turn = calling(read(0), ['pay', { n: 1 }], ['pay', { n: 2 }], ['nothing', {}], read(4));
  const model = scriptedModel([turn, 'Done.']);
  const restarted = (memory: string, description: string) =>
    w.driver({
      agent: agent({ briefing: () => ({ ...briefing, memory }) }),
      model,
      tools: [reader(w), w.tool(), w.tool({ name: 'other', description })],
    });
  const { id } = await restarted('OLD', 'old').start('QUESTION');
  await w.approve(id);
  await restarted('NEW', 'new').resume(id);
  await w.reject(id, { continue: true });
  expect(await restarted('NEW', 'new').resume(id)).toMatchObject({ status: 'COMPLETED', steps: 6 });
  expect(w.effects.map(({ n }) => n)).toEqual([0, 1, 4]);
  expect(model.requests).toHaveLength(2);
  expect(rewrites(model.requests)).toEqual([]);
  expect(model.requests[1].messages[2].turn).toEqual(turn.turn);
  expectWellFormed(model.requests[1], 'QUESTION');
});

test('whatever the model replies, every prompt is well formed, fits the context, and is the same after a restart', async () => {
  const w = await world('sqlite');
  const sizes = fc.array(fc.integer({ min: 1, max: 30_000 }), { minLength: 1, maxLength: 4 });
  const shape = fc.tuple(fc.constantFrom('native', 'native', 'written', 'plain', 'broken', 'empty'), sizes);
  const limits = { maxFailures: 100, maxRepeats: 100 };
  await fc.assert(
    fc.asyncProperty(
      fc.array(shape, { maxLength: 20, size: 'max' }),
      fc.integer({ min: 2048, max: 32_768 }),
      async (shapes, tokens) => {
        const replies = shapes.map(([kind, each]) => {
          const text = JSON.stringify(each.map((size, n) => ({ tool: 'read', args: { n, size } })));
          const written = { text, turn: { model: 'scripted', data: text } };
          return {
            native: calling(...each.map((size, n) => read(n, size))),
            written,
            plain: text,
            broken: '{"tool":',
            empty: '',
          }[kind];
        });
        const requestsOf = async (decide) => {
          const model = { ...scriptedModel([...replies, 'Done.']), contextTokens: async () => tokens };
          const run = await w.driver({ agent: { decide }, model, tools: [reader(w)], limits }).start('QUESTION');
          expect(run.status).toBe('COMPLETED');
          return model.requests;
        };
        const same = agent();
        const requests = await requestsOf((input) => same.decide(input));
        for (const request of requests) {
          expectWellFormed(request, 'QUESTION');
          expect(request.messages.reduce((sum, { content }) => sum + content.length, 0)).toBeLessThan(tokens * 3);
        }
        const fromDisk = (input) => agent().decide({ ...input, steps: JSON.parse(JSON.stringify(input.steps)) });
        expect(await requestsOf(fromDisk)).toEqual(requests);
      },
    ),
    { numRuns: 15 },
  );
});

test('a long run is cut rarely, and still names what it left out', async () => {
  const w = await world('sqlite');
  const model = scriptedModel([...Array.from({ length: 90 }, (_, n) => calling(read(n, 1000))), 'Done.']);
  await w.driver({ agent: agent({ promptBudget: 30_000 }), model, tools: [reader(w)] }).start('QUESTION');
  expect(rewrites(model.requests).length).toBeGreaterThan(0);
  expect(rewrites(model.requests).length).toBeLessThan(9);
  expect(model.requests.at(-1).messages[1].content).toMatch(/earlier steps are left out[^]*\["read","","done"\]/);
});

test('a prompt that the model finds too long is cut and sent again, and stays cut', async () => {
  const w = await world('sqlite');
  const reads = Array.from({ length: 6 }, (_, n) => calling(read(n, 5000)));
  const tooLong = new ModelError('too long', { kind: 'prompt_too_long' });
  const model = scriptedModel([...reads, tooLong, calling(read(7)), 'Done.']);
  const driver = (one) => w.driver({ agent: agent(), model: one, tools: [reader(w)] });
  expect((await driver(model).start('QUESTION')).status).toBe('COMPLETED');
  expect(rewrites(model.requests)).toEqual([7]);
  expect(textOf(model.requests[7]).length).toBeLessThan(textOf(model.requests[6]).length * 0.6);

  // A question is never cut to make it fit.
  const small = scriptedModel(Array(9).fill(tooLong));
  expect(await driver(small).start('q'.repeat(50_000))).toMatchObject({ detail: 'too long', usage: { modelCalls: 1 } });
});

test('a cut-off reply runs nothing, is asked for once more, and then fails the run', async () => {
  const w = await world('sqlite');
  const cutOff = { ...calling(['pay', {}]), text: 'It is safe, unless', incomplete: { reason: 'cut_off' } };
  const start = (...replies) =>
    w.driver({ agent: agent(), model: scriptedModel(replies), policy: allowAll }).start('go');
  expect((await start(cutOff, 'Whole.')).result.answer).toBe('Whole.');
  expect(await start(cutOff, cutOff, 'Whole.')).toMatchObject({
    status: 'FAILED',
    detail: expect.stringContaining('cut off'),
  });
  expect(w.effects).toEqual([]);
});

test("a turn's secrets and thinking reach no event, step row or stream", async () => {
  const w = await world('sqlite');
  const replies = [
    '{"tool": "pay", "args": {"pin": "hunter2"',
    { ...calling(read(0), ['pay', { pin: 'hunter2' }]), text: 'I will pay with hunter2.' },
    { ...calling(read(1)), text: '<think>hunter2</think>Reading on.' },
    'Done.',
  ];
  const shown = [];
  const scripted = scriptedModel(replies);
  async function generate(request, { onText }) {
    const [before, reply] = [shown.length, await scripted.generate(request)];
    onText(reply.text);
    await expect.poll(() => shown.length).toBeGreaterThan(before);
    return reply;
  }
  const tools = [reader(w), w.tool({ sensitive: ['pin'] })];
  const streaming = agent({ onWords: (words: string) => shown.push(words) });
  await w.driver({ agent: streaming, model: { ...scripted, generate }, tools, policy: allowAll }).start('go');
  expect(w.effects).toContainEqual({ pin: 'hunter2' });
  const seen = JSON.stringify([shown, await w.sql('SELECT * FROM events'), await w.sql('SELECT * FROM steps')]);
  expect(seen).toContain('Reading on.');
  expect(seen).not.toContain('hunter2');
});

test('steps that hold no turn, and turns of another model, go back as plain calls', async () => {
  const w = await world('sqlite');
  const { id } = await w.driver({ script: [{ kind: 'retry', message: 'bad' }, call('pay')] }).start('QUESTION');
  await w.approve(id);
  await w.driver({ agent: agent(), model: scriptedModel([calling(['pay', { n: 2 }])]) }).resume(id);
  await w.approve(id);
  const other = { ...scriptedModel(['Done.']), name: 'other' };
  expect((await w.driver({ agent: agent(), model: other }).resume(id)).status).toBe('COMPLETED');
  expectWellFormed(other.requests[0], 'QUESTION');
  expect(textOf(other.requests[0])).not.toContain('SIGNED');
  expect(textOf(other.requests[0])).toMatch(/"toolCallId":"[a-z0-9]{9}"/);
});

test('arguments that JSON cannot hold are refused by the gate, and the run goes on', async () => {
  const w = await world('sqlite');
  const model = scriptedModel([
    { ...calling(['pay', { a: '\ud800' }], ['pay', { a: 2 ** 60 }]), text: '\udc00' },
    'Done.',
  ]);
  expect((await w.driver({ agent: agent(), model, policy: allowAll }).start('go')).status).toBe('COMPLETED');
  expect(w.effects).toEqual([]);
});
