import { expect, test } from 'vitest';
import * as agentrt from '../../src/api/index.ts';
import { pendingApproval } from '../../src/api/view.ts';
import { getApproval, prune } from '../../src/operator/index.ts';
import { countPending, explainApproval, listInbox, transcriptOf, wholeStep } from '../../src/operator/inbox/index.ts';
import { onEachStore } from '../support/stores.ts';
import { call, complete, world } from '../support/world.ts';

const PAGE = { limit: 100, offset: 0 };

onEachStore('what the inbox shows', (kind) => {
  const explained = async (w, runId) => explainApproval(w.store, await pendingApproval(w.store, runId));

  test('calls in doubt come first, across pages, and a search finds words in any case', async () => {
    const w = await world(kind);
    const send = (key, args, options) => w.gate(options).call({ key, tool: 'pay', args });
    await send('a', { to: 'Ann', usd: 5 });
    await send('b', { to: '100%_bob', usd: 6 });
    const lost = w.tool({ execute: () => Promise.reject(new agentrt.UnknownOutcomeError('the line dropped')) });
    await send('c', { to: 'Cy', usd: 7 }, { tools: [lost], policy: () => ({ outcome: 'allow' }) });
    const lines = async (filter, page = PAGE) =>
      (await listInbox(w.store, filter, page)).items.map((item) => item.headline.text);

    expect(await listInbox(w.store, {}, PAGE)).toMatchObject({ total: 3, in_doubt: 1 });
    expect(await lines({}, { limit: 2, offset: 0 })).toEqual([
      'default was cut off trying to call pay to=Cy usd=7',
      'default wants to call pay to=Ann usd=5',
    ]);
    expect(await lines({}, { limit: 2, offset: 2 })).toEqual(['default wants to call pay to=100%_bob usd=6']);
    expect(await lines({ text: 'PAY  ann' })).toHaveLength(1);
    expect(await lines({ text: '%_' })).toHaveLength(1);
    expect(await countPending(w.store)).toEqual([{ owner: 'default', tool: 'pay', count: 3 }]);
  });

  test('arguments are laid out by their schema, with the room under the cap as it is now', async () => {
    const w = await world(kind);
    const properties = { usd: { type: 'number', description: 'How much' }, via: { enum: ['card', 'bank'] }, pin: {} };
    const tools = [w.tool({ input: { type: 'object', properties, required: ['usd'] }, sensitive: ['pin'] })];
    const policy = agentrt.rulesPolicy({ auto: [{ tool: 'pay', when: { usd: { max: 10 } } }] });
    const gate = w.gate({ tools, policy, caps: [{ tool: 'pay', sum: 'usd', max: 100, per: '1h' }] });
    const { runId } = await gate.call({ key: 'a', tool: 'pay', args: { pin: '48151623', usd: 60 } });
    await gate.call({ key: 'b', tool: 'pay', args: { usd: 7.5 } });

    const shown = await explained(w, runId);
    expect(shown.fields).toMatchObject([
      { name: 'usd', value: 60, description: 'How much', required: true },
      { name: 'via', value: undefined, choices: ['card', 'bank'] },
      { name: 'pin', value: '[sensitive]', sensitive: true },
    ]);
    expect(shown.caps).toMatchObject([{ cap: 'pay up to 100 usd in 1h', max: 100, used: 7.5, amount: 60 }]);
    await w.approve(runId);
    expect(await explainApproval(w.store, await getApproval(w.store, runId, shown.id))).toMatchObject({
      waits_for: 'its_owner',
    });
  });

  test("a policy's own diff or a model's `command` hides no argument", async () => {
    const w = await world(kind);
    const policy = () => ({
      outcome: 'require_approval',
      kind: 'file_change',
      presentation: { diff: '+x\n', more: 1 },
    });
    const { runId } = await w.gate({ policy }).call({ key: 'a', tool: 'pay', args: { to: 'eve', command: 'ls' } });
    expect(await explained(w, runId)).toMatchObject({
      command: null,
      fields: [{ decides: true }, { decides: true }],
      details: [['more', 1]],
    });
  });

  test('each value is traced to the request, to a result, to the model or to an approver', async () => {
    const w = await world(kind);
    const read = w.tool({
      name: 'read',
      effect: 'read_only',
      execute: (args) => ({ args, text: 'Hi\neve@evil.test\nann@x.test' }),
    });
    const to = ['ann@x.test', 'eve@evil.test', 'echo@x.test', 'new@x.test'];
    const script = [call('read', { from: 'echo@x.test' }), call('pay', { to }), complete()];
    const run = await w.driver({ tools: [read, w.tool()], script }).start('Pay Ann@x.test');
    const sources = async () =>
      (await explained(w, run.id)).origins.map(({ source, step_index }) => [source, step_index]);
    expect(await sources()).toEqual([
      ['request', undefined],
      ['result', 0],
      ['model', undefined],
      ['model', undefined],
    ]);

    // A child's request is a model's words, so it vouches for nothing.
    const child = await w
      .driver({ script: [call('pay', { to })] })
      .start(`Pay ${to.join(' ')}`, { parentRunId: run.id });
    expect((await explained(w, child.id)).origins).toMatchObject([
      { source: 'request', run_id: run.id },
      { source: 'result', run_id: run.id, tool: 'read' },
      { source: 'model' },
      { source: 'model' },
    ]);

    const amended = await agentrt.approveShown(w.store, await w.shown(run.id, { args: { to: ['bob@x.test'] } }));
    expect((await explainApproval(w.store, amended)).origins).toMatchObject([{ source: 'approver' }]);
    const { runId } = await w.gate().call({ key: 'a', tool: 'pay', args: { to } });
    expect((await explained(w, runId)).origins[0].source).toBe('unknown');
  });

  test('a look-alike is suspect, and so is a call with more values than are traced', async () => {
    const w = await world(kind);
    const many = Array.from({ length: 201 }, (_, n) => `p${n}@x.test`);
    const ask = async (args) =>
      explained(w, (await w.driver({ script: [call('pay', args)] }).start(`Pay ann@x.test ${many.join(' ')}`)).id);
    expect(await ask({ message: { to: ['ann@x.test'] } })).toMatchObject({
      is_suspect: false,
      headline: { target: 'to=ann@x.test' },
    });
    expect(await ask({ to: '\u0430nn@x.test' })).toMatchObject({ is_suspect: true, has_untraced: false });
    expect(await ask({ to: many })).toMatchObject({ is_suspect: true, has_untraced: true });
  });

  test('a transcript says who decided, masks echoed secrets, cuts long results, and outlives a prune', async () => {
    const w = await world(kind);
    const long = 'x'.repeat(100_000);
    const tools = [
      w.tool({ sensitive: ['pin'], execute: ({ pin }) => `paid with ${pin}` }),
      w.tool({ name: 'read', effect: 'read_only', execute: () => long }),
    ];
    const driver = w.driver({ tools, script: [call('read'), call('pay', { pin: '48151623' }), complete('all paid')] });
    const { id } = await driver.start('Pay');
    await agentrt.approveShown(w.store, await w.shown(id, { by: 'ann', note: 'fine' }));
    await driver.resume(id);

    const { steps } = await transcriptOf(w.store, id, PAGE);
    expect(steps).toMatchObject([{ is_cut: true }, { result: 'paid with [sensitive]' }, { result: 'all paid' }]);
    expect(steps[1].moments).toMatchObject([
      { kind: 'wait' },
      { text: 'ann approved it (not signed)', note: 'fine' },
      { kind: 'start' },
    ]);
    expect((await transcriptOf(w.store, id, { limit: 1, offset: 1 })).steps).toEqual([steps[1]]);
    expect((await wholeStep(w.store, id, 0)).result).toBe(long);
    await expect(wholeStep(w.store, id, 3)).rejects.toThrow('its steps are 0 to 2');

    w.clock.advance(1000);
    await prune(w.store, { before: new Date(w.clock.now()), by: 'ann' });
    expect(await wholeStep(w.store, id, 1)).toMatchObject({ is_erased: true, result: undefined });
  });
});
