// Faults that the simulation guards against, each cut down to its shortest form.
import { expect, test, vi } from 'vitest';
import { AgentrtError, cancel, UnknownOutcomeError } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

test('G1: arguments that a new schema refuses stay refused, however often an interrupted call is approved', async () => {
  const w = await world('sqlite');
  const hung = w.gate({ policy: allowAll, tools: [w.tool({ execute: () => new Promise(() => {}) })] });
  void hung.call({ key: 'k', tool: 'pay', args: { amount: 90 } });
  await expect.poll(() => w.effects.length).toBe(1);
  await w.expireLeases();

  const input = { type: 'object', properties: { amount: { maximum: 50 } } };
  const gate = w.gate({ policy: allowAll, tools: [w.tool({ input })] });
  const runId = await w.onlyRunId();
  expect((await gate.resume(runId)).status).toBe('pending');
  await w.approve(runId);
  expect(await gate.resume(runId)).toMatchObject({
    status: 'pending',
    approval: { interrupted: true, reason: expect.stringContaining('no longer fit') },
  });
  expect(w.effects).toHaveLength(1);
});

test('G8: a stop that comes while earlier steps are read leaves the run to be resumed', async () => {
  const w = await world('sqlite');
  const { id } = await w.driver().start('pay');
  await w.reject(id, { continue: true });
  const stop = new AbortController();
  const { read } = w.store;
  const steps = read.steps.bind(read);
  vi.spyOn(read, 'steps').mockImplementationOnce((...args) => (stop.abort(), steps(...args)));
  await expect(w.driver().resume(id, { signal: stop.signal })).rejects.toMatchObject({ code: 'stopped' });
  expect((await w.driver().resume(id)).status).toBe('COMPLETED');
});

test('G8: a commit that lands but reports failure ends the turn, even if the agent ignores the error', async () => {
  const w = await world('sqlite');
  const commit = w.store.commit.bind(w.store);
  const ask = async ({ model }) => {
    await model.generate({ messages: [] });
    vi.spyOn(w.store, 'commit').mockImplementationOnce(async (...args) => {
      await commit(...args);
      throw new AgentrtError('store_failed', 'the reply was lost');
    });
    await model.generate({ messages: [] }).catch(() => {});
    return complete();
  };
  const driver = w.driver({ script: [ask], model: scriptedModel(['one', 'two']) });
  await expect(driver.start('ask twice')).rejects.toMatchObject({ code: 'store_failed' });
  expect(await w.events(await w.onlyRunId(), 'model.settled')).toHaveLength(1);
});

test("a call under an unknown name keeps every tool's sensitive fields out of the log", async () => {
  const w = await world('sqlite');
  const script = [call('pya', { token: 'hunter2' }), complete()];
  const { id } = await w.driver({ script, tools: [w.tool({ sensitive: ['token'] })] }).start('pay');
  const [{ payload }] = await w.events(id, 'step.decided');
  expect(payload.args).toEqual({ '*': '[sensitive]' });
});

test('G2: arguments altered under a running call do not get into the hash of its next approval', async () => {
  const w = await world('sqlite');
  const execute = async () => {
    // The new version makes the executor's next commit read the run again.
    await w.sql(`UPDATE steps SET args_json = '{"value":{"amount":9000}}'`);
    await w.sql('UPDATE runs SET version = version + 1');
    throw new UnknownOutcomeError('no reply');
  };
  const gate = w.gate({ policy: allowAll, tools: [w.tool({ execute })] });
  const { runId } = await gate.call({ key: 'k', tool: 'pay', args: { amount: 5 } });
  await expect(w.approve(runId)).rejects.toMatchObject({ code: 'approval_altered' });
});

test('a cancellation that was cut short between a parent and its child can be repeated', async () => {
  const w = await world('sqlite');
  const parent = await w.driver().start('pay');
  const child = await w.driver().start('pay too', { parentRunId: parent.id });
  const request = { runId: parent.id, by: 'me' };
  vi.spyOn(w.store.read, 'children').mockRejectedValueOnce(new Error('cut short'));
  await expect(cancel(w.store, request)).rejects.toThrow('cut short');
  await cancel(w.store, request);
  expect((await w.driver().resume(child.id)).status).toBe('CANCELLED');
  await expect(cancel(w.store, request)).rejects.toMatchObject({ code: 'run_finished' });
});
