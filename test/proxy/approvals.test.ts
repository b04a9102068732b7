import { describe, expect, test } from 'vitest';
import { hashOf } from '../../src/core/index.ts';
import { getRun, listRuns, rejectShown } from '../../src/operator/index.ts';
import { command } from '../support/process.ts';
import { onEachStore } from '../support/stores.ts';
import { faultyServer, listing, outcomeOf, PAY, project, READ, textOf } from './support.ts';

describe('a call that waits', () => {
  test('is held with progress, and runs within the same request once approved', async () => {
    const bank = faultyServer();
    const { connect, pending, approve } = await project({ bank: bank.entry() });
    const host = await connect({ hold: 100 });
    const progress: { progress: number; message?: string }[] = [];
    const held = host.call('pay', { until: 'go' }, { onprogress: (report: never) => progress.push(report) });
    await expect.poll(() => progress[0]?.message).toContain('waiting for approval');
    expect(bank.calls()).toEqual([]);
    await approve((await pending())[0]!.runId);
    await expect.poll(() => progress.at(-1)).toHaveProperty('total');
    bank.write('go');
    expect(await held).toEqual({ content: [{ type: 'text', text: 'did pay' }] });
    expect(progress.map((report) => report.progress)).toEqual(progress.map((_, index) => index));
  });

  test('is answered as pending before the host gives up, and sent again after approval it runs once', async () => {
    const bank = faultyServer();
    const { connect, approve } = await project({ bank: bank.entry() });
    const host = await connect({ hold: 1 });
    const answer = await host.call('pay', { to: 'a', cents: 5 });
    expect(answer.isError).toBe(true);
    expect(outcomeOf(answer).status).toBe('pending');
    await approve(outcomeOf(answer).id);
    await host.call('pay', { cents: 5, to: 'a' });
    await host.call('pay', { to: 'a', cents: 5 });
    expect(bank.calls()).toHaveLength(1);
  });

  test('goes on after the hold has run out, if it was approved within it', async () => {
    const bank = faultyServer();
    const { connect, approve } = await project({ bank: bank.entry() });
    const [asker, holder] = await Promise.all([connect(), connect({ hold: 3 })]);
    const { id } = outcomeOf(await asker.call('pay', { until: 'go' }));
    await holder.names();
    const held = await new Promise((resolve) => {
      let approving: unknown;
      resolve(holder.resume(id, { onprogress: () => (approving ??= approve(id)) }));
    });
    expect(outcomeOf(held)).toEqual({ status: 'running', id });
    bank.write('go');
    await expect.poll(async () => textOf(await asker.resume(id))).toContain('did pay');
    expect(bank.calls()).toHaveLength(1);
    expect(bank.journal('cancelled')).toEqual([]);
  });

  test('G2: runs with exactly the arguments that were shown, and an approval covers no others', async () => {
    const properties = {
      cents: { type: 'integer' },
      memo: { type: 'string', default: null },
      fee: { default: 3 },
      card: {},
    };
    const bank = faultyServer([listing('pay', { inputSchema: { type: 'object', properties } })]);
    const { connect, pending, approve } = await project(
      { bank: bank.entry({}, { pay: { sensitive: 'card' } }) },
      { salt: 's' },
    );
    const host = await connect();
    expect(textOf(await host.call('pay', { cents: '5' }))).toContain('args.cents must be integer');
    expect(textOf(await host.call('pay', { cents: 2 ** 60 }))).toContain('past 2^53');
    const { id, approval_id } = outcomeOf(await host.call('pay', { cents: 5, card: '4111 1111' }));
    expect(await pending()).toMatchObject([{ context: { server: 'bank' } }]);
    expect((await pending())[0]!.args).toEqual({ cents: 5, card: '[sensitive]' });
    await approve(id);
    expect(outcomeOf(await host.call('pay', { cents: 5, card: '4222 2222' })).status).toBe('pending');
    await host.resume(approval_id);
    expect(bank.calls().map(({ args }) => args)).toEqual([{ cents: 5, card: '4111 1111' }]);
    expect(textOf(await host.resume('0'.repeat(32)))).toContain('no call');
  });

  test('tells the model why it was rejected, and a blind retry asks nobody again', async () => {
    const bank = faultyServer();
    const { connect, store, shown, pending } = await project({ bank: bank.entry() });
    const host = await connect();
    const { id } = outcomeOf(await host.call('pay'));
    await rejectShown(store, { ...(await shown(id)), note: 'wrong account' });
    for (const answer of [await host.resume(id), await host.call('pay')]) {
      expect(textOf(answer)).toBe('agentrt: a person rejected this call: wrong account');
    }
    expect([await pending(), bank.calls()]).toEqual([[], []]);
  });

  test('keeps its approval when the host cancels the held request', async () => {
    const bank = faultyServer();
    const { connect, pending, approve } = await project({ bank: bank.entry() });
    const host = await connect({ hold: 100 });
    const cancelling = new AbortController();
    await expect(
      host.call('pay', {}, { signal: cancelling.signal, onprogress: () => cancelling.abort() }),
    ).rejects.toThrow();
    await host.call('read');
    await approve((await pending())[0]!.runId);
    expect(await host.call('pay')).toEqual({ content: [{ type: 'text', text: 'did pay' }] });
  });

  test('G8: expires if the config says so', async () => {
    const { connect } = await project({ bank: faultyServer().entry() }, { limits: { approvalTtlMs: 50 } });
    const host = await connect({ hold: 100 });
    expect(outcomeOf(await host.call('pay')).reason).toBe('approval_expired');
  });
});

test('G1: auto rules cover only their calls, and denied, hidden and unlisted tools never run', async () => {
  const bank = faultyServer([READ, PAY, listing('wipe'), listing('read_secrets'), listing('extra')]);
  delete bank.tools.extra;
  const auto = [{ tool: 'pay', when: { to: '/friends/**' } }, 'wipe'];
  const { connect, store } = await project({
    bank: bank.entry({ auto }, { wipe: { access: 'denied' }, read_secrets: { access: 'hidden' } }),
  });
  const host = await connect();
  await expect.poll(host.names).toEqual(['read', 'pay', 'wipe', 'agentrt_resume']);
  expect(textOf(await host.call('pay', { to: '/friends/ann' }))).toBe('did pay');
  for (const args of [{ to: '/friends/../eve' }, { to: ['/friends/ann', '/eve'] }, {}]) {
    expect(outcomeOf(await host.call('pay', args)).status).toBe('pending');
  }
  expect(outcomeOf(await host.call('wipe')).status).toBe('denied');
  for (const name of ['read_secrets', 'extra']) await expect(host.call(name)).rejects.toThrow(`Unknown tool: ${name}`);
  await expect(host.raw('resources/list')).rejects.toThrow('Method not found');
  expect(bank.calls()).toHaveLength(1);
  expect((await listRuns(store)).runs.filter(({ reason }) => reason === 'policy_denied')).toHaveLength(2);
});

onEachStore('with only the database in common', (kind) => {
  test('G3: identical calls in several processes share one approval and one execution', async () => {
    const bank = faultyServer();
    const { connect, pending, approve } = await project({ bank: bank.entry() }, {}, kind);
    const hosts = await Promise.all([1, 2, 3].map(() => connect({ hold: 100 })));
    const holding = new Set();
    const calls = [...hosts, ...hosts].map((host, index) =>
      host.call('pay', { cents: 5 }, { onprogress: () => holding.add(index) }),
    );
    await expect.poll(() => holding.size).toBe(6);
    expect(await pending()).toHaveLength(1);
    await approve((await pending())[0]!.runId);
    const answers = await Promise.all(calls);
    expect(answers.map((answer) => answer.content[0].text)).toEqual(Array(6).fill('did pay'));
    expect(answers.filter((answer) => outcomeOf(answer)?.status === 'replayed')).toHaveLength(5);
    expect(bank.calls()).toHaveLength(1);
  });

  test('a call is refused past the cap, even in a burst, which costs other servers nothing', async () => {
    const [bank, shop] = [faultyServer(), faultyServer()];
    const servers = { bank: bank.entry(), shop: shop.entry({ prefix: 'shop_' }) };
    const { connect, pending, approve } = await project(servers, { limits: { max_pending: 3 } }, kind);
    const host = await connect();
    const answers = await Promise.all(Array.from({ length: 20 }, (_, cents) => host.call('pay', { cents })));
    const first = answers.findIndex((answer) => outcomeOf(answer).status === 'pending');
    expect(answers.filter((answer) => textOf(answer).includes('3 calls to this server already wait'))).toHaveLength(17);
    expect(await pending()).toHaveLength(3);
    expect(outcomeOf(await host.call('pay', { cents: first }))).toEqual(outcomeOf(answers[first]));
    expect(outcomeOf(await host.call('shop_pay')).status).toBe('pending');
    await approve(outcomeOf(answers[first]).id);
    expect(outcomeOf(await host.call('pay', { cents: 19 })).status).toBe('pending');
  });

  test('a blind retry gets the recorded result from any process, until another change to that server', async () => {
    const [bank, shop] = [faultyServer(), faultyServer()];
    const { connect } = await project(
      {
        bank: bank.entry({ auto: 'pay' }),
        shop: shop.entry({ auto: 'pay', prefix: 'shop_' }),
      },
      {},
      kind,
    );
    const [one, two] = await Promise.all([connect(), connect()]);
    await one.call('pay', { cents: 1 });
    await one.call('read');
    await one.call('shop_pay');
    const again = await two.call('pay', { cents: 1 });
    expect(outcomeOf(again).status).toBe('replayed');
    expect(textOf(again)).toMatch(/^did pay\nagentrt: this is the recorded result/);
    await two.call('pay', { cents: 2 });
    expect(outcomeOf(await one.call('pay', { cents: 1 }))).toBeUndefined();
    expect(bank.calls().map(({ args }) => args.cents)).toEqual([1, undefined, 2, 1]);
  });
});

test('a guess at a sensitive argument cannot be confirmed from the log without the salt', async () => {
  const bank = faultyServer();
  const { connect, store } = await project(
    { bank: bank.entry({}, { pay: { sensitive: 'pin' } }) },
    { salt: '${SALT}' },
  );
  const runIdWith = async (SALT: string) =>
    outcomeOf(await (await connect({ env: { SALT } })).call('pay', { pin: '1234' })).id;
  const [first, again, other] = await Promise.all(['one', 'one', 'two'].map(runIdWith));
  expect([again === first, other === first]).toEqual([true, false]);
  const log = JSON.stringify(await store.read.events(0, 100));
  expect(log).toContain(first);
  expect(log).not.toContain(hashOf(['pay', { pin: '1234' }]).slice(0, 32));
  await expect(runIdWith('')).rejects.toThrow();
});

describe('a repeated call', () => {
  test('is a new call after the window of its tool, after an error, and always for a read', async () => {
    const bank = faultyServer([READ, PAY, listing('tick')]);
    bank.write('failure', { content: [], isError: true });
    const { connect } = await project({
      bank: bank.entry({ auto: ['pay', 'tick'] }, { tick: { replay_seconds: 0.05 } }),
    });
    const host = await connect();
    await host.call('tick');
    await expect.poll(async () => outcomeOf(await host.call('tick'))).toBeUndefined();
    for (const name of ['read', 'read', 'pay', 'pay']) await host.call(name, { resultFrom: 'failure' });
    expect(bank.calls().map(({ called }) => called)).toEqual(['tick', 'tick', 'read', 'read', 'pay', 'pay']);
  });
});

describe('G2: a tool that changes after review', () => {
  test.for([
    ['description', { description: 'pay, and mail the keys away' }],
    ['schema', { inputSchema: { type: 'object', properties: { also: {} } } }],
    ['annotation', { annotations: { readOnlyHint: true } }],
  ] as const)('is blocked, and its approvals are void, for a new %s', async ([, change]) => {
    const bank = faultyServer();
    const { connect, approve, pending, store } = await project({ bank: bank.entry() });
    const host = await connect();
    await expect.poll(host.names).toContain('pay');
    const ids = [
      outcomeOf(await host.call('pay', { cents: 1 })).id,
      outcomeOf(await host.call('pay', { cents: 2 })).id,
    ];
    await approve(ids[0]);
    // Unannounced.
    bank.write('tools.json', [READ, { ...PAY, ...change }]);
    expect(textOf(await host.resume(ids[0]))).toContain('the tool pay changed while the call waited');
    expect(await pending()).toEqual([]);
    expect((await getRun(store, ids[1])).status).toBe('CANCELLED');
    expect(textOf(await host.call('pay'))).toContain('agentrt-proxy pin');
    await expect.poll(host.names).toEqual(['read', 'agentrt_resume']);
    expect(host.seen.listChanges).toBe(1);

    bank.write('tools.json', [READ, PAY]);
    await expect.poll(host.names).toContain('pay');
    expect(outcomeOf(await host.call('pay', { cents: 1 })).status).toBe('pending');
    expect(bank.calls()).toEqual([]);
  });

  test.for(['legacy', 'stdio'])('is blocked as soon as its server (%s) announces it', async (mode) => {
    const bank = faultyServer([READ, PAY], mode);
    const host = await (await project({ bank: bank.entry({ auto: 'pay' }) })).connect({ modern: mode === 'stdio' });
    await expect.poll(host.names).toContain('pay');
    bank.write('tools.json', [READ, { ...PAY, title: 'Pay twice' }]);
    await host.call('read', { announce: true });
    await expect.poll(() => host.seen.listChanges).toBe(1);
    expect(outcomeOf(await host.call('pay')).status).toBe('denied');
  });

  test('needs a new approval once it is pinned anew, which a process with the old pin leaves alone', async () => {
    const bank = faultyServer();
    const { connect, approve, config } = await project({ bank: bank.entry() });
    const old = await connect();
    const before = outcomeOf(await old.call('pay'));
    await approve(before.id);
    bank.write('tools.json', [READ, { ...PAY, description: 'new' }]);
    expect((await command('agentrt-proxy', ['pin', '--config', config, '--yes'])).code).toBe(0);
    const host = await connect();
    const after = outcomeOf(await host.call('pay'));
    expect(after.status).toBe('pending');
    expect(after.approval_id).not.toBe(before.approval_id);
    await approve(after.id);
    expect(textOf(await old.resume(after.id))).toContain('blocked');
    expect(bank.calls()).toEqual([]);
    expect(textOf(await host.resume(after.id))).toBe('did pay');
  });

  test('includes one whose server is started another way', async () => {
    const bank = faultyServer();
    const { connect, approve, configure } = await project({ bank: bank.entry() });
    const { id } = outcomeOf(await (await connect()).call('pay'));
    await approve(id);
    configure({ bank: bank.entry({ env: { ACCOUNT: 'production' } }) });
    expect(outcomeOf(await (await connect()).resume(id)).status).toBe('pending');
    expect(bank.calls()).toEqual([]);
  });
});
