import { expect, test } from 'vitest';
import { prune, verifyState } from '../../src/api/audit.ts';
import { ModelError } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { getRun } from '../../src/api/view.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

const request = { messages: [{ role: 'user', content: 'hello' }] };
const asking = (listeners?: object) => ({
  decide: async ({ model }) => complete(await model.generate(request, listeners)),
});

onEachStore('a memo', (kind) => {
  const memo = { turn: 'hunter2' };
  const script = [
    { ...call('pay'), memo },
    { kind: 'retry', message: 'again', memo: null },
    call('nothing'),
    ({ steps }) => complete(steps.map((step) => ('memo' in step ? JSON.stringify(step.memo).length : 'none'))),
  ];

  test('comes back on its step, in this process and in another, and costs no commit', async () => {
    const w = await world(kind);
    const waiting = await w.driver({ script }).start('go');
    await w.approve(waiting.id);
    expect((await w.driver({ script }).resume(waiting.id)).result).toEqual([18, 4, 'none']);

    const commitsOf = async (first: object) => {
      const { id } = await w.driver({ script: [first, ...script.slice(1)], policy: allowAll }).start('go');
      return (await w.store.load(id)).run.version;
    };
    expect(await commitsOf(script[0])).toBe(await commitsOf(call('pay')));
  });

  test('is in no event or step row, is checked by verifyState, and is erased by prune', async () => {
    const w = await world(kind);
    await w.driver({ script, policy: allowAll }).start('go');
    const holds = async (table: string) => JSON.stringify(await w.sql(`SELECT * FROM ${table}`)).includes('hunter2');
    expect(await Promise.all(['events', 'steps', 'runs', 'bodies'].map(holds))).toEqual([false, false, false, true]);
    expect((await verifyState(w.store)).problems).toEqual([]);

    await w.sql(`UPDATE bodies SET content = '"hunter2"' WHERE content LIKE '%hunter2%'`);
    expect((await verifyState(w.store)).problems).toMatchObject([{ problem: expect.stringMatching(/its digest/) }]);

    w.clock.advance(1000);
    await prune(w.store, { before: new Date(w.clock.now()), by: 'tester' });
    expect(await holds('bodies')).toBe(false);
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test('that is not JSON fails the run before the call', async () => {
    const w = await world(kind);
    const run = await w.driver({ script: [{ ...call('pay'), memo: new Map() }], policy: allowAll }).start('go');
    expect(run).toMatchObject({ reason: 'agent_error', detail: 'memo is a Map, which JSON cannot hold' });
    expect(w.effects).toEqual([]);
  });
});

onEachStore('a model call', (kind) => {
  test('prices cached tokens as such, and reserves the dearest case', async () => {
    const w = await world(kind);
    const usage = { inputTokens: 1000, cachedInputTokens: 700, cacheWriteTokens: 200, outputTokens: 10 };
    const price = { input: 10, output: 50, cachedInput: 1, cacheWrite: 20 };
    const run = await w
      .driver({ agent: asking(), model: scriptedModel([{ text: 'hi', usage }], { price }) })
      .start('go');
    expect(await getRun(w.store, run.id)).toMatchObject({
      input_tokens: 1000,
      cached_input_tokens: 700,
      cost_usd: 0.0062,
    });
    const [{ payload: reserved }] = await w.events(run.id, 'model.reserved');
    expect(reserved.cost_usd).toBeCloseTo((reserved.input_tokens * 20 + 4096 * 50) / 1e6, 9);
    const [settled] = await w.events(run.id, 'model.settled');
    expect(settled.payload).toMatchObject({ cached_input_tokens: 700, cache_write_tokens: 200 });
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test.each([
    ['cut_off', /was cut off \(why\)/, 1],
    ['refused', /refused to reply \(why\)/, 1],
    ['failed', /failed in the middle of its reply \(why\)/, 4],
  ])('that is %s reaches no agent, and is paid for', async (reason, detail, modelCalls) => {
    const w = await world(kind);
    const reply = { text: 'Half', incomplete: { reason, message: 'why' }, usage: { outputTokens: 50 } };
    const run = await w.inTime(w.driver({ agent: asking(), model: scriptedModel(Array(9).fill(reply)) }).start('go'));
    const usage = { modelCalls, outputTokens: 50 * modelCalls };
    expect(run).toMatchObject({ reason: 'model_unavailable', detail: expect.stringMatching(detail), usage });
  });

  test("gets more room after it was cut off at the runtime's own cap", async () => {
    const w = await world(kind);
    const model = scriptedModel([{ text: '', incomplete: { reason: 'cut_off' } }, 'whole']);
    const agent = {
      decide: (input) =>
        asking()
          .decide(input)
          .catch(() => asking().decide(input)),
    };
    await w.driver({ agent, model }).start('go', { maxTokens: 100_000 });
    expect(model.requests.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([4096, 16_384]);
  });

  test.each([undefined, 0, 45_000])(
    'waits out a rate limit for a minute, with retryAfterMs %s',
    async (retryAfterMs) => {
      const w = await world(kind);
      const model = scriptedModel(Array(20).fill(new ModelError('slow down', { kind: 'rate_limit', retryAfterMs })));
      const delays = [];
      const onRetry = (_, delayMs: number) => (delays.push(delayMs), setImmediate(() => w.clock.advance(delayMs)));
      const run = await w.driver({ agent: asking({ onRetry }), model, leaseTtlMs: 1e7 }).start('go');
      expect(run.detail).toBe('slow down');
      expect(delays.reduce((sum, ms) => sum + ms)).toBeGreaterThanOrEqual(60_000);
      expect(Math.min(...delays)).toBeGreaterThanOrEqual(retryAfterMs ?? 1);
      expect(model.requests.length).toBeLessThan(8);
    },
  );

  test('gives its calls in both forms, whichever the model knows', async () => {
    const w = await world(kind);
    const toolCall = { id: '1', tool: 'pay', args: {} };
    for (const given of [{ toolCall }, { toolCalls: [toolCall] }]) {
      const run = await w.driver({ agent: asking(), model: scriptedModel([{ text: '', ...given }]) }).start('go');
      expect(run.result).toEqual({ text: '', toolCall, toolCalls: [toolCall] });
    }
  });
});
