import { describe, expect, test } from 'vitest';
import { prune, verifyState } from '../../src/api/audit.ts';
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { onEachStore } from '../support/stores.ts';
import { call, complete } from '../support/world.ts';
import { hasSsh, office } from './office.ts';

onEachStore('an amended call', (kind) => {
  test('runs once when the original is sent again, and its caller is told what ran', async () => {
    const o = await office(kind, { named: false });
    const long = 'x'.repeat(5000);
    const { runId, again } = await o.send({ usd: 800, memo: 'a' });
    const amendedArgs = { usd: 100, memo: long };
    expect(await o.approve('ann', runId, { args: amendedArgs })).toMatchObject({
      status: 'approved',
      args: amendedArgs,
      originalArgs: { usd: 800 },
    });
    for (let turn = 0; turn < 2; turn++) expect(await again()).toMatchObject({ status: 'done', amendedArgs });
    expect([o.effects, (await verifyState(o.store)).problems]).toEqual([[amendedArgs], []]);
    o.clock.advance(1);
    await prune(o.store, { before: new Date(o.clock.now()), by: 'x' });
    expect([await again(), (await verifyState(o.store)).problems]).toMatchObject([
      { status: 'done', amendedArgs: { usd: 100 } },
      [],
    ]);
  });

  test("is on its driver's step, beside what the agent asked for", async () => {
    const o = await office(kind, { named: false });
    const decide = ({ steps }) => (steps.length === 0 ? call('refund', { usd: 800 }) : complete(steps[0]));
    const { id } = await o.driver({ agent: { decide } }).start('refund');
    await o.approve('ann', id, { args: { usd: 5 } });
    const { result } = await o.driver({ agent: { decide } }).resume(id);
    expect([result, o.paid()]).toMatchObject([{ args: { usd: 800 }, amendedArgs: { usd: 5 }, status: 'done' }, [5]]);
  });
});

test.each([
  [{ usd: 'ten' }, 'failed', 'do not fit'],
  [{ usd: 6000 }, 'denied', 'deny: refund'],
  [{ usd: 1001 }, 'denied', 'caps: refund'],
])('an amendment to %j is checked again, and runs nothing', async (args, status, why) => {
  const o = await office('sqlite', { named: false, caps: [{ tool: 'refund', sum: 'usd', max: 1000, per: '1d' }] });
  const { runId, again } = await o.send(800);
  await o.approve('ann', runId, { args });
  expect([await again(), o.paid()]).toMatchObject([
    { status, message: expect.stringContaining(why), amendedArgs: args },
    [],
  ]);
});

test('G2: an amendment is void once the verdict on what was shown has changed, or the new call is of another sort', async () => {
  const o = await office('sqlite', { named: false });
  let payee = 'first';
  const policy = ({ args }) => ({
    outcome: 'require_approval',
    kind: args.wire ? 'wire' : 'card',
    capability: { payee },
  });
  const [changed, other] = [await o.send(800, { policy }), await o.send(800, { policy })];
  await o.approve('ann', other.runId, { args: { usd: 100, wire: true } });
  expect((await other.again()).approval).toMatchObject({ kind: 'wire', args: { usd: 100 } });
  await o.approve('ann', changed.runId, { args: { usd: 100 } });
  payee = 'second';
  expect((await changed.again()).approval).toMatchObject({ args: { usd: 100 }, capability: { payee } });
  await o.approve('ann', changed.runId);
  expect([(await changed.again()).status, o.paid()]).toEqual(['done', [100]]);
});

test('a masked argument keeps its real value, and none can be amended', async () => {
  const o = await office('sqlite', { named: false });
  const tools = [o.refund({ sensitive: ['card', 'pin'] })];
  const { runId, approval, again } = await o.send({ usd: 800, card: 'secret-4242' }, { tools });
  for (const change of [{ card: 'other' }, { pin: 'secret-1' }])
    await expect(o.approve('ann', runId, { args: { ...approval.args, ...change } })).rejects.toThrow('sensitive');
  await o.approve('ann', runId, { args: { ...approval.args, usd: 100 } });
  expect((await again()).amendedArgs).toEqual({ usd: 100, card: '[sensitive]' });
  expect(o.effects).toEqual([{ usd: 100, card: 'secret-4242' }]);
  expect(JSON.stringify(await o.events(runId))).not.toContain('secret-');
});

test('G4: a call in doubt cannot be amended, and an amended one in doubt is shown as it ran', async () => {
  const o = await office('sqlite', { named: false });
  const { runId, again } = await o.send(800, {
    tools: [o.refund({ execute: () => Promise.reject(new UnknownOutcomeError()) })],
  });
  await o.approve('ann', runId, { args: { usd: 100 } });
  expect((await again()).approval).toMatchObject({ interrupted: true, args: { usd: 100 } });
  await expect(o.approve('ann', runId, { args: { usd: 1 } })).rejects.toThrow('resolve it first');
});

test('G2: a read whose first attempt may still answer cannot be amended', async () => {
  const o = await office('sqlite', { named: false });
  const tools = [o.refund({ effect: 'read_only' })];
  const gate = o.gate({ tools, policy: () => ({ outcome: 'require_approval' }) });
  const sent = { key: 'k', tool: 'refund', args: { usd: 800 } };
  const { runId } = await gate.begin(sent);
  await o.approve('ann', runId);
  expect((await gate.begin(sent)).permit).toBeDefined();
  await o.expireLeases();
  const policy = () => ({ outcome: 'require_approval', capability: { changed: true } });
  const later = o.gate({ tools, policy });
  expect((await later.begin(sent)).status).toBe('pending');
  await expect(o.approve('ann', runId, { args: { usd: 1 } })).rejects.toThrow('it has been started before');
});

describe.skipIf(!hasSsh)('G11: an amended call', () => {
  test('loses the signatures on the original, and gathers its own', async () => {
    const o = await office('sqlite');
    const { runId, again } = await o.send(800);
    await o.approve('bob', runId);
    expect(await o.approve('ann', runId, { args: { usd: 700 } })).toMatchObject({
      missing: 1,
      signatures: [{ by: 'ann' }],
    });
    expect((await again()).approval).toMatchObject({ args: { usd: 700 }, signatures: [{ by: 'ann' }] });
    await o.approve('bob', runId);
    expect([(await again()).status, o.paid()]).toEqual(['done', [700]]);
    expect(await o.agentrt('verify', '-state', '-approvers', o.file)).toMatchObject({ code: 0 });
  });

  test('does not run on one of two signatures when its row is marked as approved', async () => {
    const o = await office('sqlite');
    const { runId, again } = await o.send(800);
    await o.approve('ann', runId, { args: { usd: 700 } });
    await o.sql(`UPDATE approvals SET status = 'approved', decided_at = requested_at WHERE status = 'pending'`);
    expect([(await again()).status, o.paid()]).toEqual(['pending', []]);
    await o.approve('bob', runId);
    expect([(await again()).status, o.paid()]).toEqual(['done', [700]]);
  });

  test('needs the quorum of its own rule, be that smaller or larger', async () => {
    const o = await office('sqlite');
    const [lowered, raised] = [await o.send(800), await o.send(100)];
    await expect(o.approve('cy', lowered.runId, { args: { usd: 5 } })).rejects.toMatchObject({
      code: 'not_authorized',
    });
    await o.approve('ann', lowered.runId, { args: { usd: 400 } });
    await o.approve('ann', raised.runId, { args: { usd: 900 } });
    expect((await lowered.again()).status).toBe('done');
    expect([(await raised.again()).approval, o.paid()]).toMatchObject([
      { quorum: { count: 2 }, args: { usd: 900 } },
      [400],
    ]);
    expect(await o.agentrt('verify', '-state', '-approvers', o.file)).toMatchObject({ code: 0 });
  });
});

test('an argument that the tool cannot have is refused while the call can still be decided', async () => {
  const o = await office('sqlite', { named: false });
  const tools = [o.refund({ input: { type: 'object', properties: { usd: {} }, additionalProperties: false } })];
  const { runId, again } = await o.send(800, { tools });
  await expect(o.approve('ann', runId, { args: { usd: 800, amount: 10 } })).rejects.toThrow('has no argument amount');
  expect((await again()).status).toBe('pending');
});
