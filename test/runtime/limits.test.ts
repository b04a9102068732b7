import { expect, test } from 'vitest';
import { approveShown, ModelError } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { getRun, listPending } from '../../src/api/view.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';

const request = { messages: [{ role: 'user', content: 'hello' }], maxOutputTokens: 100 };
const reply = { text: 'hi', usage: { inputTokens: 10, outputTokens: 40, costUsd: 0.25 } };
const counting = { decide: ({ steps }) => call('pay', { n: steps.length }) };
const thinking = { decide: async (input) => (await input.model.generate(request), counting.decide(input)) };

onEachStore('G8 limits belong to the runtime', (kind) => {
  test('steps', async () => {
    const w = await world(kind);
    const run = await w
      .driver({ agent: counting, policy: allowAll, limits: { maxSteps: 9 } })
      .start('go', { maxSteps: 3 });
    expect(run).toMatchObject({ status: 'FAILED', reason: 'limit_steps', steps: 3 });
    expect(w.effects).toHaveLength(3);
  });

  test('failures in a row, counted across resumes', async () => {
    const w = await world(kind);
    const fresh = () => w.driver({ agent: counting, limits: { maxFailures: 3 } });
    let run = await fresh().start('go');
    while (run.status === 'WAITING_FOR_APPROVAL') {
      await w.reject(run.id, { continue: true });
      run = await fresh().resume(run.id);
    }
    expect(run).toMatchObject({ reason: 'repeated_failures', steps: 3 });
  });

  test('a loop is the same call with the same result and no change in between', async () => {
    const w = await world(kind);
    let polls = 0;
    const tools = [
      w.tool({ name: 'read', effect: 'read_only' }),
      w.tool({ name: 'poll', effect: 'read_only', execute: () => polls++ }),
      w.tool({ name: 'edit', effect: 'local_mutation' }),
      w.tool({ name: 'test', effect: 'local_mutation' }),
    ];
    const endOf = async (names: string) => {
      const script = [...names.split(' ').map((name) => call(name)), complete()];
      const { reason, steps } = await w.driver({ tools, script }).start('go');
      return [reason, steps];
    };
    expect(await endOf('read read read read')).toEqual(['loop_detected', 3]);
    expect(await endOf('read poll read poll read poll')).toEqual(['loop_detected', 5]);
    expect(await endOf('test test test test')).toEqual(['loop_detected', 3]);
    expect(await endOf('poll poll poll poll')).toEqual(['goal_completed', 5]);
    expect(await endOf('read read edit read read edit read')).toEqual(['goal_completed', 8]);
    expect(await endOf('test edit test edit test edit test')).toEqual(['goal_completed', 8]);
  });

  test.each([
    [{ maxModelCalls: 2 }, 'limit_model_calls', 2],
    [{ maxModelCalls: 0 }, 'limit_model_calls', 0],
    [{ maxTokens: 155 }, 'limit_tokens', 3],
    [{ maxCostUsd: 1 }, 'limit_cost', 4],
  ])('%o stops before dispatch', async (limits, reason, calls) => {
    const w = await world(kind);
    const model = scriptedModel(Array(9).fill(reply));
    const run = await w.driver({ agent: thinking, model, policy: allowAll }).start('go', limits);
    expect(run).toMatchObject({
      reason,
      usage: { modelCalls: calls, inputTokens: 10 * calls, outputTokens: 40 * calls, costUsd: calls / 4 },
    });
    expect(model.requests).toHaveLength(calls);
  });

  test('a priced call whose worst case does not fit is not sent, even if the agent catches the refusal', async () => {
    const w = await world(kind);
    const model = scriptedModel(['hi'], { price: { input: 0, output: 20_000 } });
    const agent = { decide: ({ model }) => model.generate(request).catch(() => call('pay')) };
    expect((await w.driver({ agent, model, policy: allowAll }).start('go', { maxCostUsd: 1 })).reason).toBe(
      'limit_cost',
    );
    expect([model.requests, w.effects]).toEqual([[], []]);
  });

  test('a call is reserved on disk before dispatch, and counts in full if never settled', async () => {
    const w = await world(kind);
    const dispatched = deferred();
    const model = { name: 'silent', generate: () => (dispatched.resolve(), deferred()) };
    const starting = w
      .driver({ agent: thinking, model })
      .start('go', { maxModelCalls: 1 })
      .catch((error) => error);
    await dispatched;
    const runId = await w.onlyRunId();
    expect(await getRun(w.store, runId)).toMatchObject({ model_calls: 1, output_tokens: 100 });
    await w.expireLeases();
    const run = await w.driver({ agent: thinking, model: scriptedModel([reply]) }).resume(runId);
    expect(run).toMatchObject({ reason: 'limit_model_calls', usage: { modelCalls: 1, outputTokens: 100 } });
    expect((await starting).code).toBe('lease_lost');
  });

  test('parallel calls and racing children share the budget of their root', async () => {
    const w = await world(kind);
    const model = scriptedModel(Array(50).fill(reply));
    const root = await w.driver().start('go', { maxModelCalls: 7 });
    const agent = { decide: async (input) => (await Promise.all([thinking.decide(input), thinking.decide(input)]))[0] };
    const driver = w.driver({ agent, model, policy: allowAll });
    const child = await w.driver().start('go', { parentRunId: root.id });
    const runs = await Promise.all([root, child, child].map(({ id }) => driver.start('go', { parentRunId: id })));
    expect(runs.map(({ reason }) => reason)).toEqual(Array(3).fill('limit_model_calls'));
    expect(model.requests).toHaveLength(7);
  });

  test('a passing model failure is retried after the time it names; a lasting one fails the run', async () => {
    const w = await world(kind);
    const model = scriptedModel([
      new ModelError('busy', { retryable: true, retryAfterMs: 7000 }),
      reply,
      new ModelError('log in'),
    ]);
    const starting = w.driver({ agent: thinking, model, policy: allowAll }).start('go');
    await expect.poll(() => model.requests.length).toBe(1);
    w.clock.advance(6999);
    await w.store.read.head();
    expect(model.requests).toHaveLength(1);
    w.clock.advance(1);
    expect(await starting).toMatchObject({
      reason: 'model_unavailable',
      detail: 'log in',
      usage: { modelCalls: 3, outputTokens: 40 },
    });
  });

  test('active time counts work and not waiting, and cuts off a hung agent', async () => {
    const w = await world(kind);
    const hung = deferred();
    const tools = [w.tool({ execute: () => w.clock.advance(600) })];
    const driver = w.driver({ tools, script: [call('pay'), () => (hung.resolve(), deferred())] });
    const { id } = await driver.start('go', { maxActiveMs: 1000 });
    w.clock.advance(86_400_000);
    await w.approve(id);
    const resuming = driver.resume(id);
    await hung;
    w.clock.advance(400);
    expect((await resuming).reason).toBe('limit_active_time');
  });

  test('active time holds also when its timer is late', async () => {
    const w = await world(kind);
    w.clock.after = () => () => {};
    const tools = [w.tool({ effect: 'read_only', execute: () => w.clock.advance(1000) })];
    const driver = w.driver({ tools, script: [call('pay'), call('pay', { again: true })] });
    expect([(await driver.start('go', { maxActiveMs: 1000 })).reason, w.effects.length]).toEqual([
      'limit_active_time',
      1,
    ]);
  });

  test('an approval expires only if told to', async () => {
    const w = await world(kind);
    const driver = w.driver();
    const [lasting, decided, resumed] = [
      await driver.start('a'),
      await driver.start('b', { approvalTtlMs: 1000 }),
      await driver.start('c', { approvalTtlMs: 1000 }),
    ];
    const shown = await w.shown(decided.id);
    const waiting = driver.wait(resumed.id);
    w.clock.advance(365 * 86_400_000);
    expect(await waiting).toBe(true);
    expect((await listPending(w.store)).approvals.map(({ runId }) => runId)).toEqual([lasting.id]);
    expect((await getRun(w.store, resumed.id)).pending_approval_id).toBeNull();
    await expect(approveShown(w.store, shown)).rejects.toMatchObject({ code: 'approval_expired' });
    for (const { id } of [decided, resumed]) expect((await driver.resume(id)).reason).toBe('approval_expired');
    expect(w.effects).toEqual([]);
  });

  test('an expired grant is asked for again', async () => {
    const w = await world(kind);
    const driver = w.driver({ limits: { grantTtlMs: 1000 } });
    const { id } = await driver.start('pay');
    await w.approve(id);
    w.clock.advance(1000);
    expect([(await driver.resume(id)).status, w.effects]).toEqual(['WAITING_FOR_APPROVAL', []]);
    await w.approve(id);
    w.clock.advance(999);
    expect((await driver.resume(id)).status).toBe('COMPLETED');
  });
});

onEachStore('agents', (kind) => {
  test.each([
    [() => Promise.reject(new Error('bug')), 'agent_error'],
    [() => ({ kind: 'fail', message: 'cannot' }), 'agent_failed'],
    [() => undefined, 'invalid_decision'],
    [() => complete(NaN), 'agent_error'],
    [() => ({ kind: 'retry', message: 'not JSON' }), 'repeated_failures'],
    [({ steps }) => (steps.push('forged'), complete()), 'agent_error'],
    [({ model }) => model.generate(request), 'model_unavailable'],
  ])('%s ends as %s', async (decide, reason) => {
    const w = await world(kind);
    expect(await w.driver({ agent: { decide } }).start('go')).toMatchObject({ status: 'FAILED', reason });
  });

  test('another process gives the agent the same goal and steps', async () => {
    const w = await world(kind);
    const goal = `nul \0 and ${'long '.repeat(5000)}`;
    const args = { text: "it's \\ \0 ü 😀", long: 'x'.repeat(9000) };
    const tools = [w.tool(), w.tool({ name: 'echo', effect: 'read_only', execute: (given) => given })];
    const script = [
      call('echo', args),
      call('pay'),
      ({ run, steps }) => complete([run.goal, steps[0].args, steps[0].result]),
    ];
    const { id } = await w.driver({ tools, script }).start(goal);
    await w.approve(id);
    expect((await w.driver({ tools, script }).resume(id)).result).toEqual([goal, args, args]);
  });

  test('a mistyped or impossible limit is refused', async () => {
    const w = await world(kind);
    await expect(w.driver().start('go', { maxStep: 3 })).rejects.toThrow('did you mean maxSteps?');
    for (const maxSteps of [0, NaN, '5', 1.5])
      expect(() => w.driver({ limits: { maxSteps } })).toThrow('maxSteps must be');
  });
});
