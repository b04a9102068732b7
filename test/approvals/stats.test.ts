import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pause, rulesPolicy, UnknownOutcomeError } from '../../src/api/index.ts';
import { statsOf } from '../../src/operator/index.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, call, complete, deferred } from '../support/world.ts';
import { office } from './office.ts';

const HOUR = 3_600_000;
const plain = (kind: string, more = {}) => office(kind, { named: false, ...more });

onEachStore('stats', (kind) => {
  test('an empty database has days and nothing else', async () => {
    const { store } = await plain(kind);
    expect(await statsOf(store, { days: 2, timeZone: 'America/New_York' })).toEqual({
      days: ['2025-12-30', '2025-12-31'],
      waiting: { approvals: 0, in_doubt: 0, oldest_at: null },
      ...{ usage: [], stuck: [], stuck_total: 0, caps: [], grants: [], pauses: [] },
    });
    await expect(statsOf(store, { timeZone: 'Mars/Olympus' })).rejects.toThrow('is not a time zone');
    await expect(statsOf(store, { days: 367 })).rejects.toThrow('from 1 to 366');
  });

  test('usage counts tool calls and cost by owner', async () => {
    const o = await plain(kind);
    await o.send(1, { name: 'shop' });
    await o.send(6000, { name: 'shop' });
    const script = [
      call('refund', { usd: 1 }),
      { kind: 'retry', message: 'x' },
      call('refund', { usd: 2 }),
      complete(),
    ];
    await o.driver({ name: 'clerk', script }).start('refund');
    await o.sql(`UPDATE runs SET model_calls = 4, cost_usd = 0.25 WHERE owner = 'clerk'`);
    expect((await statsOf(o.store, { timeZone: 'UTC' })).usage).toEqual([
      { day: '2026-01-01', owner: 'clerk', runs: 1, calls: 2, model_calls: 4, cost_usd: 0.25 },
      { day: '2026-01-01', owner: 'shop', runs: 2, calls: 2, model_calls: 0, cost_usd: 0 },
    ]);
  });

  test("a run counts on its day in the reader's zone, also across a change of the clocks", async () => {
    const o = await plain(kind);
    o.clock.jump(Date.UTC(2026, 2, 6) - o.clock.now());
    const began = [];
    for (const minutes of fc.sample(fc.integer({ min: 1, max: 300 }), 50)) {
      o.clock.jump(minutes * 60_000 - 1);
      began.push(o.clock.now());
      await o.send(1);
    }
    for (const timeZone of ['UTC', 'America/Los_Angeles', 'Asia/Kathmandu', 'Pacific/Kiritimati']) {
      const { days, usage } = await statsOf(o.store, { days: 4, timeZone });
      const dates = began.map((at) => new Date(at).toLocaleDateString('sv', { timeZone }));
      expect(days.at(-1)).toBe(dates.at(-1));
      const expected = days.map((day) => [day, dates.filter((date) => date === day).length]);
      expect(usage.map(({ day, runs }) => [day, runs])).toEqual(expected.filter(([, runs]) => runs));
    }
  });

  test('says which runs are stuck, and why', async () => {
    const o = await plain(kind);
    const start = new Date(o.clock.now()).toISOString();
    await o.send(50);
    const approved = await o.send(60);
    await o.approve('ann', approved.runId);
    const lost = () => Promise.reject(new UnknownOutcomeError('no answer'));
    const inDoubt = await o.send(1, { tools: [o.refund({ execute: lost })] });
    const [asked, answer] = [deferred(), deferred()];
    const thinking = o.driver({ agent: { decide: () => (asked.resolve(), answer) } }).start('think');
    await asked;
    await pause(o.store, { by: 'ann', owner: 'held' });
    const held = await o.send(1, { name: 'held' });
    const whys = async () => (await statsOf(o.store)).stuck.map(({ why }) => why);
    expect(await whys()).toEqual(['in_doubt', 'paused']);

    o.clock.jump(5000);
    await o.expireLeases();
    const { stuck, stuck_total, waiting, pauses } = await statsOf(o.store);
    expect(stuck).toMatchObject([
      { run_id: inDoubt.runId, why: 'in_doubt', since: start },
      { run_id: approved.runId, why: 'approved_not_resumed', since: start },
      { goal: 'think', why: 'abandoned', since: start },
      { run_id: held.runId, owner: 'held', why: 'paused', since: start },
    ]);
    expect([stuck_total, waiting, pauses.length]).toEqual([4, { approvals: 2, in_doubt: 1, oldest_at: start }, 1]);

    await approved.again();
    answer.resolve(complete());
    await thinking;
    expect(await whys()).toEqual(['in_doubt', 'paused']);
  });

  test('a change whose process is gone is in doubt before anyone has recorded that', async () => {
    const o = await plain(kind);
    await o.gate().begin({ key: 'k', tool: 'refund', args: { usd: 1 } });
    expect((await statsOf(o.store)).stuck).toEqual([]);
    await o.expireLeases();
    expect(await statsOf(o.store)).toMatchObject({ stuck: [{ why: 'in_doubt' }], waiting: { in_doubt: 1 } });
  });

  test('lists each cap window in use, under its lowest limit, until it has emptied', async () => {
    const cap = (max: number, per: string, more = {}) => ({ tool: 'refund', sum: 'usd', max, per, ...more });
    const caps = [cap(900, '24h'), cap(500, '24h'), cap(700, '24h'), cap(100, '1h', { by: 'customer' })];
    const o = await plain(kind, { policy: allowAll, caps });
    await o.send({ usd: 10.5, customer: 'Ann' });
    o.clock.jump(HOUR / 2);
    await o.send({ usd: 80, customer: 'Bob' });
    const [hourly, daily] = ['refund up to 100 usd for each customer in 1h', 'refund up to 500 usd in 24h'];
    expect((await statsOf(o.store)).caps).toEqual([
      { cap: hourly, group: 'Bob', used: 80, max: 100 },
      { cap: daily, group: null, used: 90.5, max: 500 },
      { cap: hourly, group: 'Ann', used: 10.5, max: 100 },
    ]);
    o.clock.jump(23.5 * HOUR);
    expect((await statsOf(o.store)).caps).toEqual([{ cap: daily, group: null, used: 80, max: 500 }]);
  });

  test.each([
    ['card', { card: '4242' }],
    ['card.last', { card: { last: '4242' } }],
    ['note', { card: '4242', note: '4242' }],
  ])('a cap by %s keeps a sensitive value out of its row', async (by, args) => {
    const o = await plain(kind, { policy: allowAll, caps: [{ tool: 'refund', by, max: 5, per: '1h' }] });
    await o.send({ usd: 1, ...args }, { tools: [o.refund({ sensitive: ['card'] })] });
    expect(await o.sql('SELECT group_name FROM cap_totals')).toEqual([{ group_name: '[sensitive]' }]);
  });

  test('the command prints the figures, and says whether the chain verifies', async () => {
    const o = await plain(kind, { policy: rulesPolicy(), caps: [{ tool: 'refund', max: 5, per: '1h' }] });
    o.clock.jump(Date.now() - o.clock.now());
    const first = await o.send(5, { name: 'shop\x1b[2J' });
    await o.grant('ann', first.runId);
    await first.again();
    await o.send(7);
    const { stdout, code } = await o.agentrt('stats', '-days', '3');
    expect(code).toBe(0);
    for (const part of [/^1 call\(s\) wait/, /^shop\\x1b\[2J +1 +1 +0 +\$0.0000$/m, /^total +2 +2/m, /1h +- +1 of 5$/m])
      expect(stdout).toMatch(part);
    expect(stdout).toMatch(/^GRANT [^]*\nthe chain verifies: \d+ event\(s\)\n$/m);
    await o.sql(`UPDATE events SET at = 'x' WHERE seq = 2`);
    expect((await o.agentrt('stats')).stdout).toContain(
      'THE CHAIN DOES NOT VERIFY: the event chain is broken at seq 2',
    );
    const json = JSON.parse((await o.agentrt('stats', '-json')).stdout);
    expect([json.days.length, json.chain.intact]).toEqual([14, false]);
    expect(await o.agentrt('stats', '-days', '0')).toMatchObject({ code: 2 });
  });
});
