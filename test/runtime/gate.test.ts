import { expect, test } from 'vitest';
import { z } from 'zod';
import { approveShown, cancel, rejectShown } from '../../src/api/index.ts';
import { listPending, pendingApproval } from '../../src/api/view.ts';
import { onEachStore, open } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';

const pay = { key: 'call_1', tool: 'pay', args: { amount: 5 } };

onEachStore('G1 closed by default', (kind) => {
  test('the default policy goes by effect', async () => {
    const w = await world(kind);
    const effects = ['read_only', 'local_mutation', 'remote_mutation', 'destructive'];
    const gate = w.gate({ tools: effects.map((effect) => w.tool({ name: effect, effect })) });
    const outcomes = await Promise.all(effects.map((tool) => gate.call({ key: tool, tool })));
    expect(outcomes.map(({ status }) => status)).toEqual(['done', 'done', 'pending', 'denied']);
    expect(w.effects).toHaveLength(2);
  });

  test('a policy that throws, or gives no decision, runs nothing', async () => {
    const w = await world(kind);
    const policies = [
      () => Promise.reject(new Error('down')),
      () => undefined,
      () => true,
      () => 'allow',
      () => ({ outcome: 'ALLOW' }),
      () => ({ outcome: 'allow', capability: NaN }),
    ];
    for (const policy of policies) {
      expect(await w.driver({ policy }).start('pay')).toMatchObject({ status: 'FAILED', reason: 'policy_error' });
    }
    expect(await w.gate({ policy: policies[0] }).call(pay)).toMatchObject({ status: 'denied', reason: 'policy_error' });
    expect(w.effects).toEqual([]);
  });

  test('arguments that miss the schema, or that JSON cannot hold, reach neither policy nor tool', async () => {
    const w = await world(kind);
    let asked = 0;
    const input = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
    const gate = w.gate({ tools: [w.tool({ input })], policy: () => (asked++, allowAll()) });
    const cycle = { amount: 1, self: {} };
    cycle.self = cycle;
    const bad = [
      {},
      { amount: '5' },
      { amount: NaN },
      { amount: 2 ** 60 },
      { amount: 1, to: '\ud800' },
      cycle,
      [],
      null,
    ];
    for (const [index, args] of bad.entries()) {
      expect(await gate.call({ key: `k${index}`, tool: 'pay', args })).toMatchObject({
        status: 'failed',
        reason: 'invalid_arguments',
      });
    }
    expect(await gate.call({ key: 'typo', tool: 'pai' })).toMatchObject({
      message: expect.stringContaining('did you mean pay'),
    });
    expect([asked, w.effects]).toEqual([0, []]);
  });

  test('a denial is shown to the agent, which carries on; an abort ends the run', async () => {
    const w = await world(kind);
    const script = [call('pay'), ({ steps }) => complete([steps[0].status, steps[0].message])];
    const denied = await w.driver({ script, policy: () => ({ outcome: 'deny', reason: 'not today' }) }).start('pay');
    expect(denied.result).toEqual(['denied', 'not today']);
    const aborted = await w.driver({ script, policy: () => ({ outcome: 'abort', reason: 'never' }) }).start('pay');
    expect(aborted).toMatchObject({ status: 'FAILED', reason: 'policy_aborted', detail: 'never' });
  });

  test('only a stored, unspent approval counts: a claim of one does not', async () => {
    const w = await world(kind);
    const gate = w.gate();
    await w.approve((await gate.call(pay)).runId);
    await gate.call(pay);
    const forged = await gate.call({ ...pay, key: 'call_2', context: { approved: true } });
    expect(forged.status).toBe('pending');
    expect(w.effects).toHaveLength(1);
  });

  test('every verdict records the rule or the person behind it', async () => {
    const w = await world(kind);
    const { runId } = await w.gate().call(pay);
    const { id } = await w.approve(runId);
    await w.gate().call(pay);
    expect((await w.events(runId, 'step.policy'))[0].payload.reason).toMatch(/default policy/);
    expect((await w.events(runId, 'approval.decided'))[0].payload).toMatchObject({ by: 'tester', approval_id: id });
    expect((await w.events(runId, 'step.tool_started'))[0].payload.approval_id).toBe(id);
  });
});

onEachStore('G2 what was approved is what runs', (kind) => {
  test('policy, display and tool see one frozen value, parsed once', async () => {
    const w = await world(kind);
    let parses = 0;
    const input = z.object({
      cents: z.number().transform((n) => n * 100),
      nonce: z
        .number()
        .optional()
        .transform(() => ++parses),
    });
    const seen = [];
    const policy = ({ args }) => (seen.push(args), { outcome: 'require_approval' });
    const gate = w.gate({ tools: [w.tool({ input })], policy });
    const args = { cents: 5, nonce: 0 };
    const calling = gate.call({ ...pay, args });
    args.cents = 999;
    const { runId, approval } = await calling;
    await w.approve(runId);
    await gate.call({ ...pay, args: { nonce: 0, cents: 5 } });
    expect([...seen, approval.args, ...w.effects]).toEqual(Array(4).fill({ cents: 500, nonce: 1 }));
    expect([...seen, ...w.effects].every(Object.isFrozen)).toBe(true);
  });

  test('the approver sees the context, and a decision on another hash is refused', async () => {
    const w = await world(kind);
    const { runId, approval } = await w.gate().call({ ...pay, context: { for: 'accounts' } });
    expect(approval.context).toEqual({ for: 'accounts' });
    for (const decide of [approveShown, rejectShown]) {
      await expect(decide(w.store, await w.shown(runId, { hash: 'f'.repeat(64) }))).rejects.toMatchObject({
        code: 'approval_changed',
      });
    }
    expect((await pendingApproval(w.store, runId)).id).toBe(approval.id);
  });

  test.each([
    [`UPDATE steps SET args_json = '{"value":{"amount":5000}}'`],
    [`UPDATE steps SET tool = 'other'`],
    [`UPDATE approvals SET kind = 'harmless'`],
    [`UPDATE approvals SET presentation_json = '{"value":"harmless"}'`],
    [`UPDATE runs SET context_json = '"admin"'`],
    [`UPDATE bodies SET content = '[[["memo"],"evil"]]' WHERE step_index = 0`],
  ])('after %s it can be neither decided nor executed', async (tamper) => {
    const w = await world(kind);
    const gate = w.gate();
    const args = { amount: 5, memo: 'm'.repeat(5000) };
    const [approved, pending] = await Promise.all(['a', 'b'].map((key) => gate.call({ key, tool: 'pay', args })));
    await w.approve(approved.runId);
    await w.sql(tamper);
    await expect(w.approve(pending.runId)).rejects.toMatchObject({ code: 'approval_altered' });
    await expect(gate.resume(approved.runId)).rejects.toMatchObject({ code: expect.stringMatching(/_altered$/) });
    expect(w.effects).toEqual([]);
  });

  test('a changed tool or verdict voids the grant', async () => {
    const w = await world(kind);
    const asking = (more) => () => ({ outcome: 'require_approval', ...more });
    const changes = [
      { tools: [w.tool({ description: 'Send all the money' })] },
      { policy: asking({ kind: 'other' }) },
      { policy: asking({ capability: { up_to: 9 } }) },
      { policy: asking({ presentation: 'another diff' }) },
    ];
    for (const change of changes) {
      const first = await w.driver().start('pay');
      await w.approve(first.id);
      const again = await w.driver(change).resume(first.id);
      expect(again.status).toBe('WAITING_FOR_APPROVAL');
      expect(again.pendingApprovalId).not.toBe(first.pendingApprovalId);
      expect(await w.events(first.id, 'approval.voided')).toHaveLength(1);
    }
    const { runId } = await w.gate().call(pay);
    await w.approve(runId);
    expect((await w.gate({ policy: () => ({ outcome: 'deny' }) }).call(pay)).status).toBe('denied');
    expect(w.effects).toEqual([]);
  });

  test('a call that no longer fits its changed tool fails, even if the policy now allows it', async () => {
    const w = await world(kind);
    await w.approve((await w.gate().call(pay)).runId);
    const tools = [w.tool({ input: { type: 'object', required: ['iban'] } })];
    expect(await w.gate({ tools, policy: allowAll }).call(pay)).toMatchObject({
      status: 'failed',
      reason: 'invalid_arguments',
    });
    expect(w.effects).toEqual([]);
  });

  test('a run belongs to the driver or gate that began it', async () => {
    const w = await world(kind);
    const run = await w.driver({ name: 'billing' }).start('pay');
    const { runId } = await w.gate({ name: 'billing' }).call(pay);
    await Promise.all([w.approve(run.id), w.approve(runId)]);
    const attempts = [
      () => w.driver().resume(run.id),
      () => w.gate({ name: 'billing' }).resume(run.id),
      () => w.gate().call(pay),
      () => w.driver({ name: 'billing' }).resume(runId),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 'wrong_owner' });
    expect(w.effects).toEqual([]);
  });
});

onEachStore('G3 an approval is spent once', (kind) => {
  test('a finished call never runs again, and gives its recorded result', async () => {
    const w = await world(kind);
    const gate = w.gate();
    const { runId } = await gate.call(pay);
    await w.approve(runId);
    await Promise.all(Array.from({ length: 20 }, () => gate.call(pay)));
    expect(await gate.call(pay)).toEqual({ runId, status: 'done', result: { receipt: 'r1' } });
    expect(w.effects).toHaveLength(1);
  });

  test('racing first calls with one key make one run', async () => {
    const w = await world(kind);
    const gate = w.gate({ policy: allowAll });
    const outcomes = await Promise.all(Array.from({ length: 10 }, () => gate.call({ ...pay, waitMs: 60_000 })));
    expect(outcomes.map(({ status }) => status)).toEqual(Array(10).fill('done'));
    expect(w.effects).toHaveLength(1);
  });

  test('identical parallel calls get their own approvals, decided in any order', async () => {
    const w = await world(kind);
    const gate = w.gate();
    const all = () => Promise.all(['a', 'b', 'c'].map((key) => gate.call({ ...pay, key })));
    const [a, b, c] = await all();
    expect(new Set((await listPending(w.store)).approvals.map(({ hash }) => hash)).size).toBe(3);
    await w.approve(c.runId);
    await w.reject(a.runId, { note: 'no' });
    expect(await all()).toMatchObject([{ status: 'rejected', note: 'no' }, { status: 'pending' }, { status: 'done' }]);
    await w.approve(b.runId);
    await all();
    expect(w.effects).toHaveLength(2);
  });

  test('of racing decisions, one lands', async () => {
    const w = await world(kind);
    const shown = await w.shown((await w.gate().call(pay)).runId);
    const settled = await Promise.allSettled(
      [approveShown, rejectShown, approveShown].map((decide) => decide(w.store, shown)),
    );
    expect(settled.map(({ reason }) => reason?.code).sort()).toEqual([
      'approval_not_pending',
      'approval_not_pending',
      undefined,
    ]);
  });

  test.each([
    ['as sent', { amount: 5, to: 'a' }],
    ['with a default applied', { amount: 5 }],
    ['with a part kept as a body', { amount: 5, to: 'a'.repeat(5000) }],
  ])('a key knows its raw arguments again when they were stored %s', async (_, args) => {
    const w = await world(kind);
    const input = { type: 'object', properties: { amount: {}, to: { default: 'b' } } };
    const gate = w.gate({ policy: allowAll, tools: [w.tool({ input, sensitive: ['amount'] })] });
    const first = await gate.call({ ...pay, args });
    expect(await gate.call({ ...pay, args: Object.fromEntries(Object.entries(args).reverse()) })).toEqual(first);
    for (const other of [{ args: { ...args, amount: 6 } }, { args: { ...args, to: 'b' } }, { args, tool: 'other' }])
      await expect(gate.call({ ...pay, ...other })).rejects.toMatchObject({ code: 'key_conflict' });
    expect(w.effects).toHaveLength(1);
  });

  test('a key is bound to its call within its scope', async () => {
    const w = await world(kind);
    const gate = w.gate({ policy: allowAll });
    await gate.call(pay);
    await expect(gate.call({ ...pay, args: { amount: 6 } })).rejects.toMatchObject({ code: 'key_conflict' });
    await gate.call({ ...pay, args: { amount: 6 }, scope: 'another conversation' });
    const driver = w.driver({ policy: allowAll });
    expect((await driver.start('pay', { key: 'k' })).id).toBe((await driver.start('pay', { key: 'k' })).id);
    await expect(driver.start('pay twice', { key: 'k' })).rejects.toMatchObject({ code: 'key_conflict' });
    expect(w.effects).toHaveLength(3);
  });
});

onEachStore('deciding', (kind) => {
  test('a waiting call goes on when another connection approves it', async () => {
    const w = await world(kind);
    const { runId } = await w.gate().call(pay);
    const waiting = w.gate().call({ ...pay, waitMs: 60_000 });
    await approveShown(await open(w.location), await w.shown(runId));
    expect((await waiting).status).toBe('done');
  });

  test('a rejection cancels the run; with continue, the agent gets the note', async () => {
    const w = await world(kind);
    const driver = w.driver({ script: [call('pay'), ({ steps }) => complete(steps[0].message)] });
    const [first, second] = [await driver.start('one'), await driver.start('two')];
    await w.reject(first.id);
    await w.reject(second.id, { continue: true, note: 'use the other account' });
    expect(await driver.resume(first.id)).toMatchObject({ status: 'CANCELLED', reason: 'approval_rejected' });
    expect(await driver.resume(second.id)).toMatchObject({ status: 'COMPLETED', result: 'use the other account' });
    expect(w.effects).toEqual([]);
  });

  test('cancelling closes an approved run and its children', async () => {
    const w = await world(kind);
    const driver = w.driver();
    const run = await driver.start('pay');
    const child = await driver.start('pay', { parentRunId: run.id });
    await w.approve(run.id);
    await cancel(w.store, { runId: run.id, by: 'tester' });
    for (const { id } of [run, child]) expect(await driver.resume(id)).toMatchObject({ reason: 'operator_cancelled' });
    await expect(cancel(w.store, { runId: run.id, by: 'tester' })).rejects.toMatchObject({ code: 'run_finished' });
    expect([w.effects, (await listPending(w.store)).total]).toEqual([[], 0]);
  });

  test('cancelling a live run aborts its tool, and records the outcome as late', async () => {
    const w = await world(kind);
    const started = deferred();
    const execute = (_, { signal, runId }) =>
      new Promise(
        (resolve) => (signal.addEventListener('abort', () => resolve('sent anyway')), started.resolve(runId)),
      );
    const running = w
      .driver({ tools: [w.tool({ execute })], policy: allowAll, script: [call('pay'), call('pay')] })
      .start('pay');
    await cancel(await open(w.location), { runId: await started, by: 'tester' });
    expect(await running).toMatchObject({ status: 'CANCELLED', steps: 1 });
    expect((await w.events(await started)).at(-1)).toMatchObject({
      type: 'step.tool_finished',
      payload: { status: 'done', late: true },
    });
  });
});
