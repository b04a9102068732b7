// G12.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import { rulesPolicy, UnknownOutcomeError } from '../../src/api/index.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, deferred, world } from '../support/world.ts';
import { office } from './office.ts';

const HOUR = 3_600_000;
const DAILY = { tool: 'refund', sum: 'usd', max: 1000, per: '24h' };
const capped = (kind: string, ...caps: object[]) => office(kind, { named: false, policy: allowAll, caps });
const statuses = async (o, ...calls) => {
  const said = [];
  for (const args of calls) said.push((await o.send(args)).status);
  return said.join(' ');
};

onEachStore('G12: a cap', (kind) => {
  test('holds under 40 concurrent calls, and is filled', async () => {
    const o = await capped(kind, DAILY);
    await Promise.all(Array.from({ length: 40 }, () => o.send(49)));
    expect(o.paid()).toHaveLength(20);
    expect(await statuses(o, 21, 20, 0.01)).toBe('denied done denied');
    expect((await verifyState(o.store)).problems).toEqual([]);
  });

  test('holds for drivers that race, whose agents are told and carry on', async () => {
    const o = await capped(kind, DAILY);
    const driver = o.driver({ script: [call('refund', { usd: 300 }), complete()] });
    const runs = await Promise.all(Array.from({ length: 12 }, () => driver.start('refund')));
    expect([o.paid(), new Set(runs.map(({ status }) => status))]).toEqual([[300, 300, 300], new Set(['COMPLETED'])]);
  });

  test('slides, and says when there will be room', async () => {
    const o = await capped(kind, DAILY);
    const start = o.clock.now();
    for (const usd of [300, 300, 300]) await o.send(usd).then(() => o.clock.advance(HOUR));
    expect((await o.send(500)).message).toBe(
      `caps: refund up to 1000 usd in 24h; 900 is used, so this call does not fit; there will be room at ${new Date(start + 25 * HOUR).toISOString()}`,
    );
    expect((await o.send(1001)).message).toContain('this call alone is past that');
    o.clock.advance(22 * HOUR - 1);
    expect(await statuses(o, 500)).toBe('denied');
    o.clock.advance(1);
    expect(await statuses(o, 500)).toBe('done');
  });

  test('is escaped by no missing, mistyped or negative amount, and adds fractions exactly', async () => {
    const o = await capped(kind, { ...DAILY, sum: 'fee', max: 0.3 });
    const fees = [undefined, '0.1', [0.1], null, -5, 0.1, 0.2, 1e-9];
    expect(await statuses(o, ...fees.map((fee) => ({ usd: 1, fee })))).toBe(
      'denied denied denied denied done done done denied',
    );
  });

  test('counts calls for each value of `by`, however that is spelt', async () => {
    const o = await capped(kind, { tool: 'refund', by: 'customer.id', max: 1, per: '1h' });
    const ids = ['a', 'b', ' A', 7, '7', undefined, {}];
    expect(await statuses(o, ...ids.map((id) => ({ usd: 1, customer: { id } })))).toBe(
      'done done denied done denied denied denied',
    );
  });

  test('keeps its total when its limit or window changes, or the gate is renamed', async () => {
    const o = await capped(kind, DAILY);
    await o.send(600);
    o.clock.advance(30 * HOUR);
    await o.send(300);
    for (const changed of [{ caps: [{ ...DAILY, per: '2d' }] }, { caps: [{ ...DAILY, max: 400 }] }])
      expect((await o.send(200, changed)).status).toBe('denied');
    expect((await o.send(800, { name: 'renamed' })).status).toBe('denied');
  });

  test('is freed by a known failure or an unused permit, and not by doubt', async () => {
    const o = await capped(kind, DAILY);
    const failing = (error) => ({ tools: [o.refund({ execute: () => Promise.reject(error) })] });
    await o.send(1000, failing(new Error('declined')));
    const { permit } = await o.gate().begin({ key: 'unused', tool: 'refund', args: { usd: 1000 } });
    expect(await statuses(o, 1)).toBe('denied');
    await o.gate().report(permit.token, { status: 'not_started' });

    const [lost, rejected] = [
      await o.send(600, failing(new UnknownOutcomeError())),
      await o.send(400, failing(new UnknownOutcomeError())),
    ];
    await o.reject(rejected.runId);
    expect(await statuses(o, 1)).toBe('denied');
    // Running it again may pay twice, so it needs room of its own.
    await o.approve('x', lost.runId);
    expect((await lost.again()).approval).toMatchObject({
      interrupted: true,
      reason: expect.stringContaining('caps:'),
    });
    await o.resolve(lost.runId, false);
    expect(await statuses(o, 601, 600)).toBe('denied done');
    expect((await verifyState(o.store)).problems).toEqual([]);
  });

  test('counts a success that comes after a person said that it had not happened', async () => {
    const o = await capped(kind, DAILY);
    const { runId, permit } = await o.gate().begin({ key: 'k', tool: 'refund', args: { usd: 700 } });
    await o.expireLeases();
    await o.resolve(runId, false);
    await o.gate().report(permit.token, { status: 'done' });
    expect(await statuses(o, 301, 300)).toBe('denied done');
  });

  test("counts an idempotent call once over its retries, and a later attempt's failure frees nothing", async () => {
    const o = await capped(kind, DAILY);
    const errors = [new UnknownOutcomeError(), new Error('busy'), new Error('busy')];
    const tools = [o.refund({ idempotent: true, execute: () => Promise.reject(errors.shift()) })];
    expect((await o.inTime(o.send(900, { tools }))).status).toBe('pending');
    expect([errors, await statuses(o, 101, 100)]).toEqual([[], 'denied done']);
  });

  test.each([
    ['success counts after all', 'resolve', (tool) => tool.resolve('paid'), 'denied'],
    ['failure frees its amount', 'reject', (tool) => tool.reject(new Error('refused')), 'done'],
  ])("an earlier step's late %s, though the run has moved on", async (_, how, end, status) => {
    const w = await world(kind);
    // As if frozen, the first holder hears nothing before its tool ends.
    vi.spyOn(w.store.watcher, 'watch').mockReturnValue(() => {});
    const [started, tool] = [deferred(), deferred()];
    const options = { caps: [{ ...DAILY, tool: 'pay' }], policy: allowAll };
    const script = [call('pay', { usd: 900 }), complete()];
    const stalled = w.driver({ ...options, script, tools: [w.tool({ execute: () => (started.resolve(), tool) })] });
    const first = stalled.start('pay').catch((error) => error.code);
    await started;
    await w.expireLeases();
    const driver = w.driver({ ...options, script });
    const runId = await w.onlyRunId();
    await driver.resume(runId);
    await (how === 'resolve' ? w.resolve(runId, false) : w.reject(runId, { continue: true }));
    expect(await driver.resume(runId)).toMatchObject({ status: 'COMPLETED', steps: 2 });
    end(tool);
    expect(await first).toBe('lease_lost');
    expect((await w.gate(options).call({ key: 'k', tool: 'pay', args: { usd: 200 } })).status).toBe(status);
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test('asks nobody about a call that cannot fit, and is checked again after an approval', async () => {
    const o = await office(kind, { named: false, caps: [DAILY] });
    const [first, second] = [await o.send(600), await o.send(600)];
    for (const { runId } of [first, second]) await o.approve('x', runId);
    expect([(await first.again()).status, (await second.again()).status, await statuses(o, 600)]).toEqual([
      'done',
      'denied',
      'denied',
    ]);
  });
});

test('G12: any calls, waits and failures are let through exactly as a plain list of amounts would', async () => {
  const step = fc.record({
    usd: fc.integer({ min: -10, max: 80 }),
    waitMs: fc.constantFrom(0, 1, 400, 999, 1000, 2500),
    fails: fc.boolean(),
  });
  const o = await office('sqlite', { named: false, policy: allowAll });
  const limits = [
    [100, 1000],
    [150, 3000],
  ];
  const caps = limits.map(([max, perMs]) => ({ ...DAILY, max, per: `${perMs}ms` }));
  const tools = [o.refund({ execute: ({ fails }) => (fails ? Promise.reject(new Error('no')) : 'ok') })];
  const counted = [];
  await fc.assert(
    fc.asyncProperty(step, async ({ usd, waitMs, fails }) => {
      o.clock.advance(waitMs);
      const within = (perMs) =>
        counted.filter(({ at }) => at > o.clock.now() - perMs).reduce((sum, each) => sum + each.usd, 0);
      const fits = limits.every(([max, perMs]) => within(perMs) + Math.max(0, usd) <= max);
      expect((await o.send({ usd, fails }, { caps, tools })).status).toBe(
        fits ? (fails ? 'failed' : 'done') : 'denied',
      );
      if (fits && !fails) counted.push({ at: o.clock.now(), usd: Math.max(0, usd) });
    }),
    { numRuns: 300, endOnFailure: true },
  );
});

test.each([
  [{ ...DAILY, tool: 'refnud' }, 'did you mean refund?'],
  [{ ...DAILY, per: 24 }, 'a number and its unit'],
  [{ ...DAILY, per: '1M' }, 'a number and its unit'],
  [{ ...DAILY, maximum: 5 }, 'unknown key'],
  [{ tool: 'refund', max: 5 }, 'needs max and per'],
  [{ ...DAILY, sum: 'uds' }, 'did you mean usd?'],
])('a cap that would hold nothing back is refused at once: %j', async (cap, problem) => {
  const o = await office('sqlite', { named: false });
  const tools = [o.refund({ input: { type: 'object', properties: { usd: {} } } })];
  expect(() => o.gate({ tools, caps: [cap] })).toThrow(problem);
});

test.each([
  [{ caps: [{ ...DAILY, sum: 'order' }] }, 'order is not a number'],
  [{ policy: rulesPolicy({ auto: [{ tool: 'refund', when: { order: { max: 5 } } }] }) }, 'order is not a number'],
  [{ policy: rulesPolicy({ deny: [{ tool: 'refund', when: { usd: '50-500' } }] }) }, 'never matches'],
])("a test that the argument's type rules out is refused at once", async (options, problem) => {
  const o = await office('sqlite', { named: false });
  const tools = [
    o.refund({ input: { type: 'object', properties: { usd: { type: 'number' }, order: { type: 'string' } } } }),
  ];
  expect(() => o.gate({ tools, ...options })).toThrow(problem);
});
