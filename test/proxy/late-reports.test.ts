// A late report under one of a call's earlier keys is not another change, however many keys the call has had.
import { expect, test } from 'vitest';
import { declareTool, resolveShown } from '../../src/api/index.ts';
import { pendingApproval } from '../../src/api/view.ts';
import { Keys } from '../../src/integrations/proxy/keys.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, world } from '../support/world.ts';

const SCOPE = 'proxy';
const tool = declareTool({ name: 'pay', description: '', input: { type: 'object' }, effect: 'remote_mutation' });
const paid = { status: 'done', result: 'paid' };

onEachStore('a call that was done after many attempts were given up', (kind) => {
  async function setUp() {
    const w = await world(kind);
    const gate = w.gate({ name: SCOPE, tools: [tool], policy: allowAll });
    const slotFor = (usd: number) => new Keys(w.store, SCOPE, 'salt').slotFor(tool.definition, { usd }, Infinity);
    const begin = async (usd: number) =>
      gate.begin({ key: (await slotFor(usd)).key, scope: SCOPE, tool: 'pay', args: { usd } });
    const pay = async (usd: number) => gate.report((await begin(usd)).permit.token, paid);

    const tokens = [];
    for (let key = 0; key < 20; key++) {
      const { runId, permit } = await begin(5);
      await gate.report(permit.token, { status: 'unknown', message: 'no answer' });
      const { id, hash } = await pendingApproval(w.store, runId);
      await resolveShown(w.store, { runId, approvalId: id, hash, happened: false, by: 'operator' });
      tokens.push(permit.token);
    }
    const { runId } = await pay(5);
    async function reportLate(late: string[]) {
      for (const token of late) expect(await gate.report(token, paid)).toMatchObject({ status: 'done' });
    }
    return { runId, tokens, reportLate, slotFor, pay };
  }

  test('G4: is replayed after their late reports', async () => {
    const { runId, tokens, reportLate, slotFor } = await setUp();
    await reportLate(tokens);
    expect((await slotFor(5)).joins?.runId).toBe(runId);
  });

  test('runs again once another change has followed those reports', async () => {
    const { tokens, reportLate, slotFor, pay } = await setUp();
    await reportLate(tokens.toReversed());
    await pay(6);
    expect(await slotFor(5)).toEqual({ key: expect.stringMatching(/\/21$/), context: {} });
  });
});
