import { expect, test, vi } from 'vitest';
import { cancel } from '../../src/api/index.ts';
import { verifyState } from '../../src/operator/index.ts';
import { onEachStore, open } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';

onEachStore("G5 a read's outcome", (kind) => {
  async function setUp(effect = 'read_only') {
    const w = await world(kind);
    /** The types of each commit's events. */
    const commits = [];
    const commit = w.store.commit.bind(w.store);
    vi.spyOn(w.store, 'commit').mockImplementation(async (change, ...rest) => {
      const landed = await commit(change, ...rest);
      if (landed) commits.push(change.events.map(({ type }) => type));
      return landed;
    });
    const tools = [w.tool({ name: 'look', effect, execute: ({ n }) => `result ${n}` })];
    const driver = (decide, more = {}) => w.driver({ tools, policy: allowAll, agent: { decide }, ...more });
    const outcomes = async () => (await w.events(await w.onlyRunId(), 'step.tool_finished')).length;
    return { ...w, commits, driver, outcomes };
  }
  const twoCalls = ({ steps }) =>
    steps.length < 2 ? call('look', { n: steps.length }) : complete(steps.map(({ result }) => result));
  const INTENT = ['step.decided', 'step.policy', 'step.tool_started'];

  test('shares the commit of the next intent', async () => {
    const w = await setUp();
    expect(await w.driver(twoCalls).start('work')).toMatchObject({ result: ['result 0', 'result 1'] });
    expect(w.commits.slice(1)).toEqual([
      INTENT,
      ['step.tool_finished', ...INTENT],
      ['step.tool_finished', 'step.decided', 'step.ended', 'run.finished'],
    ]);
    expect(await verifyState(w.store)).toMatchObject({ intact: true, problems: [] });
  });

  test("shares the model's reservation, so it is on disk before the model is sent it", async () => {
    const w = await setUp();
    const storedWhenSent = [];
    const generate = async () => (storedWhenSent.push(await w.outcomes()), { text: 'go' });
    const decide = async (input) => (await input.model.generate({ messages: [] }), twoCalls(input));
    await w.driver(decide, { model: { name: 'instant', generate } }).start('work');
    expect(storedWhenSent).toEqual([0, 1, 2]);
    expect(w.commits).toContainEqual(['step.tool_finished', 'model.reserved']);
  });

  test('is committed alone while the agent takes its time', async () => {
    const w = await setUp();
    const mayGoOn = deferred();
    const running = w.driver(({ steps }) => (steps.length === 0 ? call('look', { n: 0 }) : mayGoOn)).start('work');
    await expect.poll(() => w.commits.at(-1)).toEqual(['step.tool_finished']);
    mayGoOn.resolve(complete());
    expect(await running).toMatchObject({ status: 'COMPLETED' });
    expect(await w.outcomes()).toBe(1);
  });

  test('is not shared by a change, whose outcome the agent sees only once it is on disk', async () => {
    const w = await setUp('local_mutation');
    const lastCommits = [];
    await w.driver((input) => (lastCommits.push(w.commits.at(-1)), twoCalls(input))).start('work');
    expect(lastCommits.slice(1)).toEqual([['step.tool_finished'], ['step.tool_finished']]);
  });

  test('is lost with the commit that it shared, and the read is then tried again', async () => {
    const w = await setUp();
    const driver = w.driver((input) => {
      if (input.steps.length === 1 && w.effects.length === 1) w.store.commit.mockRejectedValueOnce(new Error('cut'));
      return twoCalls(input);
    });
    await expect(driver.start('work')).rejects.toThrow('cut');
    expect(await w.outcomes()).toBe(0);
    await w.expireLeases();
    expect(await driver.resume(await w.onlyRunId())).toMatchObject({ result: ['result 0', 'result 1'] });
    expect(w.effects).toEqual([{ n: 0 }, { n: 0 }, { n: 1 }]);
  });

  test('is recorded all the same if the run was cancelled meanwhile, and what rested on it is not', async () => {
    const w = await setUp();
    const other = await open(w.location);
    const execute = async (args, { runId }) => (await cancel(other, { runId, by: 'tester' }), 'late');
    const tools = [w.tool({ name: 'look', effect: 'read_only', execute })];
    expect(await w.driver(twoCalls, { tools }).start('work')).toMatchObject({ status: 'CANCELLED', steps: 1 });
    expect(await w.outcomes()).toBe(1);
    expect(w.effects).toHaveLength(1);
  });
});
