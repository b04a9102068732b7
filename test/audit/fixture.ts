import { scriptedModel } from '../../src/api/testing.ts';
import { call, complete, world } from '../support/world.ts';

export const SECRET = 'tok_secret_4242';
export const LARGE = 'large-argument '.repeat(200);

/** A store with a finished run that has a row in every table and something in nearly every column. */
export async function withFinishedRun(kind: string) {
  const w = await world(kind);
  const pay = w.tool({ sensitive: ['token'], execute: () => ({ receipt: 'private-receipt' }) });
  const think = async ({ model }) => (await model.generate({ messages: [] }), complete('private-answer'));
  const driver = w.driver({
    tools: [pay],
    model: scriptedModel(['hm'], { price: { input: 1, output: 2 } }),
    script: [call('pay', { token: SECRET, memo: LARGE }), think],
  });
  const { id } = await driver.start('pay', { maxModelCalls: 5, approvalTtlMs: 1000, context: { user: 'u1' } });
  await w.approve(id);
  await driver.resume(id);
  w.clock.advance(10);
  return { ...w, pay, runId: id };
}
