import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cancel, listRuns, resolveShown } from '../../src/operator/index.ts';
import { faultyServer, listing, outcomeOf, project, textOf } from './support.ts';

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe('G4: a change is never repeated unasked', () => {
  test('after a time-out, which cancels it upstream', async () => {
    const bank = faultyServer();
    const { connect, store, shown, pending } = await project({
      bank: bank.entry({ auto: 'pay' }, { pay: { timeout_seconds: 0.3 } }),
    });
    const host = await connect({ hold: 100 });
    const answer = await host.call('pay', { until: 'never' });
    expect(textOf(answer)).toMatch(/outcome unknown \(the tool timed out.*resolve/s);
    expect(outcomeOf(await host.call('pay', { until: 'never' }))).toEqual(outcomeOf(answer));
    expect(await pending()).toMatchObject([{ kind: 'interrupted_side_effect' }]);
    await expect.poll(() => bank.journal('cancelled')).toHaveLength(1);
    await resolveShown(store, { ...(await shown(outcomeOf(answer).id)), happened: true });
    expect(await host.call('pay', { until: 'never' })).toMatchObject({
      isError: false,
      content: [{ text: expect.stringContaining('happened') }],
    });
    expect(bank.calls()).toHaveLength(1);
  });

  test('after its server crashed, which is restarted and costs the others nothing', async () => {
    const [bank, shop] = [faultyServer(), faultyServer()];
    const { connect, approve } = await project({
      bank: bank.entry({ auto: 'pay' }),
      shop: shop.entry({ auto: 'pay', prefix: 'shop_' }),
    });
    const host = await connect();
    const bystander = host.call('shop_pay', { until: 'go' });
    await expect.poll(shop.calls).toHaveLength(1);
    const { status, id } = outcomeOf(await host.call('pay', { crashUnless: 'crashed' }));
    expect(status).toBe('unknown');
    shop.write('go');
    expect(textOf(await bystander)).toBe('did pay');
    await expect.poll(() => bank.journal('started')).toHaveLength(2);
    expect(outcomeOf(await host.call('pay', { crashUnless: 'crashed' }))).toMatchObject({ status, id });
    expect(bank.calls()).toHaveLength(1);
    await approve(id);
    expect(textOf(await host.resume(id))).toBe('did pay');
    expect(textOf(await host.call('read', { crashUnless: 'crashed again' }))).toBe('did read');
    expect([bank.calls().length, shop.journal('started').length]).toEqual([4, 1]);
  });

  test('after its question has outlived the time for approvals, or was cancelled and the key is new', async () => {
    const bank = faultyServer();
    const limits = { approval_ttl_ms: 1 };
    const { connect, store, pending } = await project({ bank: bank.entry({ auto: 'pay' }) }, { limits });
    const host = await connect();
    const send = async () => outcomeOf(await host.call('pay', { crashUnless: 'crashed' }));
    const { id } = await send();
    await expect.poll(() => bank.journal('started')).toHaveLength(2);
    expect([await send(), await pending()]).toMatchObject([{ status: 'unknown', id }, [{ expiresAt: null }]]);

    await cancel(store, { runId: id, by: 'me' });
    // Each of these approvals expires at once, so the call gets one new key after another.
    for (let round = 0; round < 5; round++) expect(['pending', 'failed']).toContain((await send()).status);
    const { runs } = await listRuns(store);
    expect(runs.length).toBeGreaterThan(2);
    const [{ approval }] = await store.read.approvals({ runId: runs[0].id }, { limit: 1, offset: 0 });
    expect(approval.reason).toBe(`the same call may already have taken effect, in run ${id}`);
    expect(bank.calls()).toHaveLength(1);
  });

  test('that was found to have happened, however late it is sent again', async () => {
    const bank = faultyServer();
    const entry = bank.entry({ auto: 'pay', timeout_seconds: 0.3, replay_seconds: 0 });
    const { connect, store, shown } = await project({ bank: entry });
    const host = await connect();
    const { id } = outcomeOf(await host.call('pay', { until: 'never' }));
    await resolveShown(store, { ...(await shown(id)), happened: true });
    expect(textOf(await host.call('pay', { until: 'never' }))).toContain(`may already have taken effect, in run ${id}`);
    expect(bank.calls()).toHaveLength(1);
  });

  test.for([
    ['its server is renamed', 'bank2', {}],
    ['an argument is made sensitive', 'bank', { sensitive: ['until'] }],
  ])('that is in doubt when %s', async ([, name, settings]) => {
    const bank = faultyServer([listing('pay', { inputSchema: { type: 'object', properties: { until: {} } } })]);
    const more = { auto: 'pay', timeout_seconds: 0.3 };
    const { connect, configure } = await project({ bank: bank.entry(more) }, { salt: 'pepper' });
    const { id } = outcomeOf(await (await connect()).call('pay', { until: 'never' }));
    configure({ [name]: bank.entry(more, { pay: settings }) });
    const again = await (await connect()).call('pay', { until: 'never' });
    expect(textOf(again)).toContain(`may already have taken effect, in run ${id}`);
    expect(bank.calls()).toHaveLength(1);
  });

  test('whose doubt an approved second attempt answers only with an error', async () => {
    const bank = faultyServer();
    const { connect, approve } = await project({ bank: bank.entry({ auto: 'pay', timeout_seconds: 1 }) });
    const host = await connect();
    const args = { until: 'open', error: { code: -32000, message: 'in progress' } };
    const { id } = outcomeOf(await host.call('pay', args));
    bank.write('open');
    await approve(id);
    expect(outcomeOf(await host.resume(id))).toMatchObject({ status: 'unknown', id });
    expect(outcomeOf(await host.call('pay', args))).toMatchObject({ status: 'unknown', id });
    expect(bank.calls()).toHaveLength(2);
  });

  test('after a reply that is nested too deeply to record or pass on', async () => {
    const bank = faultyServer();
    const { connect } = await project({ bank: bank.entry({ auto: 'pay' }) });
    const host = await connect();
    for (let round = 0; round < 2; round++)
      expect(textOf(await host.call('pay', { nested: 20_000 }))).toContain('was carried out');
    expect(bank.calls()).toHaveLength(1);
  });

  test.for(['SIGKILL', 'SIGTERM'])('after the proxy got %s', async (signal) => {
    const bank = faultyServer();
    const { connect, pending } = await project({ bank: bank.entry({ auto: 'pay' }) });
    const host = await connect();
    const lost = host.call('pay', { until: 'never' }).catch(() => 'lost');
    await expect.poll(bank.calls).toHaveLength(1);
    process.kill(host.pid, signal);
    expect(await lost).toBe('lost');
    if (signal === 'SIGTERM') {
      expect(await pending()).toHaveLength(1);
      expect(isAlive(bank.calls()[0].pid)).toBe(false);
    }
    expect(outcomeOf(await (await connect()).call('pay', { until: 'never' })).status).toBe('unknown');
    expect(bank.calls()).toHaveLength(1);
  });

  test.for(['2025-11-25', '2026-07-28'])('after an HTTP server (%s) was lost in mid-reply', async (protocol) => {
    const bank = faultyServer();
    const server = await bank.listen();
    const { connect, approve } = await project({ bank: bank.entry({ url: server.url, protocol, auto: 'pay' }) });
    const host = await connect();
    const onprogress = () => server.child.kill('SIGKILL');
    const { status, id } = outcomeOf(await host.call('pay', { until: 'go' }, { onprogress }));
    expect(status).toBe('unknown');
    await server.done;
    expect(outcomeOf(await host.call('pay', { cents: 1 })).status).toBe('unavailable');
    bank.write('go');
    await bank.listen(server.port);
    await approve(id);
    expect(textOf(await host.resume(id))).toBe('did pay');
    expect(bank.calls()).toHaveLength(2);
  });
});

test.for(['legacy', 'stdio', 'http'])(
  'cancellation reaches the server (%s), and only a change stays in doubt',
  async (mode) => {
    const bank = faultyServer(undefined, mode);
    const where = mode === 'http' && { url: (await bank.listen()).url };
    const { connect, store } = await project({ bank: bank.entry({ auto: 'pay', ...where }) });
    const host = await connect();
    for (const name of ['read', 'pay']) {
      const cancelling = new AbortController();
      const options = { signal: cancelling.signal, onprogress: () => cancelling.abort() };
      await expect(host.call(name, { until: 'never' }, options)).rejects.toThrow();
      await expect.poll(() => bank.journal('cancelled')).toContainEqual({ cancelled: name });
    }
    await expect
      .poll(async () => (await listRuns(store)).runs.map(({ status }) => status))
      .toEqual(['WAITING_FOR_APPROVAL', 'FAILED']);
    expect(bank.calls()).toHaveLength(2);
  },
);

test('a server that will not start spends no approval, and its tools are announced once it does', async () => {
  const [bank, shop] = [faultyServer(), faultyServer([listing('read_stock')])];
  const gone = { command: join(bank.folder, 'no-such-program') };
  const { connect, approve } = await project({
    bank: bank.entry(),
    shop: shop.entry(),
    gone,
    unset: { url: '${NO_SUCH}' },
  });
  const { id } = outcomeOf(await (await connect()).call('pay'));
  await approve(id);
  bank.write('down');
  const host = await connect();
  await expect.poll(host.names).toEqual(['read_stock', 'agentrt_resume']);
  expect(textOf(await host.resume(id))).toContain('the server bank is not available');
  await expect.poll(() => host.seen.stderr).toContain('[bank] \\x1b[2Jcannot start');
  expect(host.seen.stderr).toMatch(/gone is not available: its command/);
  expect(host.seen.stderr).toMatch(/needs the variable NO_SUCH/);
  rmSync(join(bank.folder, 'down'));
  await expect.poll(() => host.seen.listChanges).toBe(1);
  expect(textOf(await host.resume(id))).toBe('did pay');
});

test("an operator's cancellation reaches the server, and the model is told of the doubt", async () => {
  const bank = faultyServer();
  const { connect, store } = await project({ bank: bank.entry({ auto: 'pay' }) });
  const answer = (await connect()).call('pay', { until: 'never' });
  await expect.poll(bank.calls).toHaveLength(1);
  await cancel(store, { runId: (await listRuns(store)).runs[0]!.id, by: 'tester' });
  expect(textOf(await answer)).toContain('it may have taken effect');
  await expect.poll(() => bank.journal('cancelled')).toHaveLength(1);
});
