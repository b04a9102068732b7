// G4: what ends doubt, what does not, and who can see it.
import { expect, test } from 'vitest';
import { createApprover } from '../../src/api/approver.ts';
import { prune, verifyState } from '../../src/api/audit.ts';
import { approveShown, cancel, rejectShown, resolveShown, UnknownOutcomeError } from '../../src/api/index.ts';
import { getRun, listPending, pendingApproval, showRun } from '../../src/api/view.ts';
import { withdraw } from '../../src/operator/index.ts';
import { sweeperOf } from '../../src/operator/sweep.ts';
import { command } from '../support/process.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';

const pay = { key: 'k', tool: 'pay', args: { amount: 5 } };
const unknown = () => Promise.reject(new UnknownOutcomeError('line dropped'));
const inProgress = () => Promise.reject(new Error('409: in progress'));
/** Each call gets the next of `replies`. */
const inTurn =
  (...replies) =>
  () =>
    replies.shift()();
const inDoubt = { status: 'pending', approval: { interrupted: true, expiresAt: null } };

onEachStore('doubt', (kind) => {
  test('errors of later attempts do not end it, so the agent does not try anew', async () => {
    const w = await world(kind);
    const times = [];
    const replies = inTurn(unknown, inProgress, inProgress, inProgress);
    const tools = [w.tool({ idempotent: true, execute: () => (times.push(w.clock.now()), replies()) })];
    const driver = w.driver({ tools, policy: allowAll, script: [call('pay'), call('pay'), complete()] });
    const { id, status } = await w.inTime(driver.start('pay'));
    expect([status, times[1] - times[0] >= 1000, times[2] - times[1] >= 4000]).toEqual([
      'WAITING_FOR_APPROVAL',
      true,
      true,
    ]);
    await w.approve(id);
    expect(await driver.resume(id)).toMatchObject({ status: 'WAITING_FOR_APPROVAL', steps: 1 });
    expect((await pendingApproval(w.store, id)).presentation.interrupted_because).toContain('409: in progress');
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test("the first attempt's late success ends the pause before the second", async () => {
    const w = await world(kind);
    const reply = deferred();
    const tools = [w.tool({ idempotent: true, timeoutMs: 50, execute: () => reply })];
    const script = [call('pay'), ({ steps }) => complete(steps[0].result)];
    const running = w.driver({ tools, policy: allowAll, script }).start('pay');
    await expect.poll(() => w.effects.length).toBe(1);
    w.clock.advance(50);
    await expect.poll(() => w.sql('SELECT status FROM steps')).toEqual([{ status: 'interrupted' }]);
    reply.resolve('paid');
    expect([(await running).result, w.effects.length]).toEqual(['paid', 1]);
  });

  test("the first attempt's late success counts while the second is running, and its late failure does not", async () => {
    const w = await world(kind);
    const gate = w.gate({ policy: allowAll });
    async function twoPermits(key) {
      const first = await gate.begin({ ...pay, key });
      await w.expireLeases();
      await w.approve(first.runId);
      return [first.permit.token, (await gate.begin({ ...pay, key })).permit.token];
    }
    const no = { status: 'failed', message: 'no' };
    const [a, b] = await twoPermits('succeeds');
    expect(await gate.report(a, { status: 'done', result: 1 })).toMatchObject({ result: 1 });
    expect(await gate.report(b, no)).toMatchObject({ result: 1 });
    const [c, d] = await twoPermits('fails');
    expect((await gate.report(c, no)).status).toBe('running');
    expect(await gate.report(d, no)).toMatchObject(inDoubt);
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test('no expiry, denial, lack of time or program ends it', async () => {
    const w = await world(kind);
    const execute = () => (w.clock.jump(500), unknown());
    const options = { tools: [w.tool({ execute })], limits: { approvalTtlMs: 10, maxActiveMs: 100 } };
    const { id } = await w.driver({ ...options, policy: allowAll }).start('pay');
    w.clock.advance(86_400_000);
    await sweeperOf(w.store)();
    await withdraw(w.store, { runId: id, by: 'watchdog', reason: 'stuck' });
    expect(await prune(w.store, { before: new Date(w.clock.now()), by: 'me' })).toEqual({ runs: 0 });
    await w.approve(id);
    const denying = w.driver({ ...options, policy: () => ({ outcome: 'deny', reason: 'frozen' }) });
    expect((await denying.resume(id)).status).toBe('WAITING_FOR_APPROVAL');
    expect(await pendingApproval(w.store, id)).toMatchObject({ interrupted: true, reason: 'frozen' });
    expect(w.effects).toHaveLength(1);
  });
});

onEachStore('a call whose owner is gone', (kind) => {
  /** Its permit has lapsed, and nobody sends it again. */
  async function lapsed(options = { policy: allowAll }, args = pay.args) {
    const w = await world(kind);
    const gate = w.gate(options.tool ? { policy: options.policy, tools: [w.tool(options.tool)] } : options);
    let begun = await gate.begin({ ...pay, args });
    if (begun.status === 'pending') begun = await w.approve(begun.runId).then(() => gate.begin({ ...pay, args }));
    expect((await listPending(w.store)).total).toBe(0);
    await w.expireLeases();
    return { ...w, ...begun, gate, otherGate: w.gate };
  }

  test('is shown by every view, which writes nothing, and resolved by the command', async () => {
    const { runId, ...w } = await lapsed();
    const events = await w.events(runId);
    const { approvals, total } = await listPending(w.store);
    expect([total, approvals]).toMatchObject([1, [{ runId, interrupted: true, args: pay.args }]]);
    expect(await showRun(w.store, runId)).toMatchObject({
      run: { pending_approval_id: approvals[0].id },
      steps: [{ in_doubt: true }],
    });
    const agentrt = (...args) => command('agentrt', ['-db', w.location, ...args]);
    expect((await agentrt('pending')).stdout).toContain(approvals[0].id);
    expect(await w.events(runId)).toEqual(events);

    expect((await agentrt('resolve', runId, '-approval', approvals[0].id.slice(0, 12), '-happened')).code).toBe(0);
    expect((await w.gate.begin(pay)).status).toBe('done');
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test('G2: shows the terms that it was approved on, masked, and one approval runs it again', async () => {
    const presentation = { diff: 'x'.repeat(5000), card: '4242424242' };
    const policy = () => ({ outcome: 'require_approval', capability: { card: '4242424242' }, presentation });
    const args = { card: '4242424242' };
    const w = await lapsed({ policy, tool: { sensitive: ['card'] } }, args);
    const shown = await pendingApproval(w.store, w.runId);
    expect(shown.presentation).toMatchObject({ diff: presentation.diff, card: '[sensitive]' });
    await approveShown(w.store, { runId: w.runId, approvalId: shown.id, hash: shown.hash, by: 'me' });
    expect((await w.gate.begin({ ...pay, args })).status).toBe('permitted');
    expect(JSON.stringify(await w.events(w.runId))).not.toContain('4242424242');
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test('G2: cannot be decided if its arguments were altered meanwhile', async () => {
    const w = await lapsed({});
    await w.sql(`UPDATE steps SET args_json = '{"value":{"amount":9000}}'`);
    await expect(w.approve(w.runId)).rejects.toMatchObject({ code: 'approval_altered' });
    await cancel(w.store, { runId: w.runId, by: 'me' });
    expect((await listPending(w.store)).total).toBe(0);
  });

  test('follows the stored approvals, page by page', async () => {
    const w = await lapsed();
    const asking = w.otherGate();
    const stored = [await asking.call({ ...pay, key: 'a' }), await asking.call({ ...pay, key: 'b' })];
    const pages = await Promise.all([0, 1, 2, 3].map((offset) => listPending(w.store, { limit: 1, offset })));
    expect(pages.map(({ approvals }) => approvals[0]?.runId)).toEqual([
      ...stored.map(({ runId }) => runId),
      w.runId,
      undefined,
    ]);
    expect(pages.map(({ total }) => total)).toEqual([3, 3, 3, 3]);
  });

  test('is announced by an approver, under the id and hash that a view gave', async () => {
    const w = await lapsed();
    const { id, hash } = await pendingApproval(w.store, w.runId);
    const [heard, stop] = [deferred(), new AbortController()];
    const announcing = createApprover({ store: w.store }).announce(heard.resolve, { signal: stop.signal });
    expect((await w.inTime(heard)).approval).toMatchObject({ id, hash });
    stop.abort();
    await announcing;
  });

  test('is left to its owner for a while by a sweep, if it is safe to repeat', async () => {
    const w = await lapsed({ policy: allowAll, tool: { idempotent: true } });
    const sweep = sweeperOf(w.store);
    const statusAfter = async (sweeps) => {
      for (let n = 0; n < sweeps; n++) await sweep();
      return (await getRun(w.store, w.runId)).status;
    };
    expect([await statusAfter(59), await statusAfter(1)]).toEqual(['RUNNING', 'WAITING_FOR_APPROVAL']);
  });

  test('with an expired approval, is ended by a sweep and reached by a prune, as is a lapsed read', async () => {
    const w = await world(kind);
    const gate = w.gate({ limits: { approvalTtlMs: 10 } });
    const args = { memo: 'private '.repeat(500) };
    const swept = await gate.call({ ...pay, key: 'swept' });
    w.clock.advance(10);
    await sweeperOf(w.store)();
    expect(await getRun(w.store, swept.runId)).toMatchObject({ status: 'CANCELLED', reason: 'approval_expired' });

    await gate.call({ ...pay, key: 'expired', args });
    await w.gate({ tools: [w.tool({ effect: 'read_only' })] }).begin({ ...pay, key: 'read', args });
    await w.expireLeases();
    w.clock.advance(20);
    const options = { before: new Date(w.clock.now()), by: 'me' };
    expect(await prune(w.store, { ...options, dryRun: true })).toEqual({ runs: 2 });
    expect(await prune(w.store, options)).toEqual({ runs: 2 });
    expect(await w.sql('SELECT * FROM bodies')).toEqual([]);
    expect((await verifyState(w.store)).problems).toEqual([]);
  });
});

test('a side effect that its caller stops is listed at once', async () => {
  const w = await world('sqlite');
  const stop = new AbortController();
  const execute = (_, { signal }) =>
    new Promise((_, reject) => (signal.addEventListener('abort', () => reject(signal.reason)), stop.abort()));
  const tools = [w.tool({ execute })];
  const stopping = w.driver({ tools, policy: allowAll }).start('pay', { signal: stop.signal });
  await expect(stopping).rejects.toMatchObject({ code: 'stopped' });
  expect((await listPending(w.store)).approvals).toMatchObject([{ interrupted: true }]);
});

test('a child or grandchild of a cancelled run runs nothing', async () => {
  const w = await world('sqlite');
  const root = await w.driver().start('waits');
  const finished = await w.driver({ script: [complete()] }).start('done', { parentRunId: root.id });
  await cancel(w.store, { runId: root.id, by: 'me' });
  for (const { id } of [root, finished]) {
    const child = await w.driver({ policy: allowAll }).start('pay', { parentRunId: id });
    expect(child).toMatchObject({ status: 'CANCELLED', reason: 'parent_cancelled', steps: 0 });
  }
});

test("cancelling a parent leaves its child's call in doubt listed, and the child ends once that is settled", async () => {
  const w = await world('sqlite');
  const root = await w.driver().start('waits');
  let payments = 0;
  const tools = [w.tool({ execute: () => (payments++, unknown()) })];
  const driver = w.driver({ tools, policy: allowAll, script: [call('pay'), call('pay'), complete()] });
  const child = await driver.start('pay', { parentRunId: root.id });
  await cancel(w.store, { runId: root.id, by: 'me' });
  const { approvals } = await listPending(w.store);
  expect(approvals).toMatchObject([{ runId: child.id, interrupted: true }]);

  const [{ id: approvalId, hash }] = approvals;
  await resolveShown(w.store, { runId: child.id, approvalId, hash, by: 'me', happened: false });
  expect(await driver.resume(child.id)).toMatchObject({ status: 'CANCELLED', reason: 'parent_cancelled', steps: 1 });
  expect(payments).toBe(1);
});

test('a read that is cancelled while it runs is not in doubt', async () => {
  const w = await world('sqlite');
  const gate = w.gate({ tools: [w.tool({ effect: 'read_only' })], policy: allowAll });
  const { runId } = await gate.begin(pay);
  await cancel(w.store, { runId, by: 'me' });
  expect(await gate.peek(pay)).toMatchObject({ status: 'failed', message: 'the call was cancelled' });
  expect((await verifyState(w.store)).problems).toEqual([]);
});

test.for(['not_happened', 'reject'])(
  'a success that is reported after a person said %s is not hidden',
  async (word) => {
    const w = await world('sqlite');
    const gate = w.gate({ policy: allowAll });
    const { runId, permit } = await gate.begin(pay);
    const { id: approvalId, hash } = (await gate.report(permit.token, { status: 'unknown', message: 'lost' })).approval;
    const decision = { runId, approvalId, hash, by: 'me' };
    await (word === 'reject'
      ? rejectShown(w.store, decision)
      : resolveShown(w.store, { ...decision, happened: false }));
    expect((await gate.report(permit.token, { status: 'done', result: 'paid' })).status).toBe('done');
    expect((await gate.begin(pay)).status).toBe('done');
    expect((await showRun(w.store, runId)).steps).toMatchObject([
      { summary: expect.stringContaining('DID take effect') },
    ]);
    expect((await verifyState(w.store)).problems).toEqual([]);
  },
);

test('a pruned call still warns of its doubt, and its late result cannot show an erased secret', async () => {
  const w = await world('sqlite');
  const gate = w.gate({ tools: [w.tool({ sensitive: ['card'] })], policy: allowAll });
  const sent = { ...pay, args: { card: '4242424242' } };
  const { runId, permit } = await gate.begin(sent);
  await cancel(w.store, { runId, by: 'me' });
  await prune(w.store, { before: new Date(w.clock.now() + 1000), by: 'me' });
  expect((await gate.peek(sent)).message).toContain('may have taken effect');
  await expect(gate.report(permit.token, { status: 'done', output: 'x' })).rejects.toThrow('output is not an option');
  await gate.report(permit.token, { status: 'done', result: 'charged 4242424242' });
  expect((await showRun(w.store, runId)).steps).toMatchObject([{ status: 'done', summary: '[sensitive]' }]);
});
