// What is announced, summarised and withdrawn, against a channel in memory.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cancel } from '../../src/api/index.ts';
import { office } from '../approvals/office.ts';
import { onEachStore } from '../support/stores.ts';
import { newNotifier, ORIGIN, sendInDoubt, settle } from './notifying.ts';

const MINUTE = 60_000;

async function setUp(kind: string) {
  const o = await office(kind, { named: false });
  /** `showing` is by id. `fails` says which notices fail, and `losesAnswers` makes each fail after it has arrived. */
  const target = { showing: new Map(), alerts: [], fails: () => false, losesAnswers: false };
  const unlessFailing = (work) => async (notice) => {
    if (target.fails(notice)) throw new Error('down');
    work(notice);
    if (target.losesAnswers) throw new Error('lost');
    return notice.id;
  };
  const channel = {
    key: 'test',
    show: unlessFailing((notice) => {
      target.showing.set(notice.id, notice);
      target.alerts.push({ id: notice.id, at: o.clock.now() });
    }),
    update: unlessFailing((notice) => target.showing.set(notice.id, notice)),
    withdraw: unlessFailing(({ id }) => target.showing.delete(id)),
  };
  let notifier = newNotifier(o, channel);
  const pass = () => notifier.pass();
  return {
    ...o,
    ...{ target, pass },
    restart: () => (notifier = newNotifier(o, channel)),
    sendMany: (count: number) => Promise.all(Array.from({ length: count }, () => o.send(100))),
    settle: () => settle(notifier, o.clock),
  };
}

onEachStore('notices', (kind) => {
  test('thirty approvals make five notices, the call in doubt first, and one summary that goes with the last', async () => {
    const { target, ...o } = await setUp(kind);
    const [sent, lost] = [await o.sendMany(29), await sendInDoubt(o)];
    await o.settle();
    expect(target.alerts.map(({ id }) => id)).toEqual([
      lost.approval.id,
      ...Array(4).fill(expect.any(String)),
      'summary',
    ]);
    expect(target.showing.get('summary')).toMatchObject({
      title: '30 approvals wait',
      body: expect.stringContaining('1 is about a call in doubt'),
      link: `${ORIGIN}/`,
    });

    const last = sent.find(({ approval }) => !target.showing.has(approval.id));
    await o.resolve(lost.runId, true);
    await Promise.all(sent.filter((one) => one !== last).map(({ runId }) => o.reject(runId)));
    o.restart();
    await o.settle();
    expect([[...target.showing.keys()], target.alerts.length]).toEqual([['summary'], 6]);
    await o.reject(last.runId);
    await o.settle();
    expect([target.showing.size, await o.sql('SELECT * FROM notices')]).toEqual([0, []]);
  });

  test('a notice is withdrawn when its call is approved, cancelled or amended', async () => {
    const { target, ...o } = await setUp(kind);
    const [approved, cancelled, amended] = await o.sendMany(3);
    await o.settle();
    expect(target.showing.size).toBe(3);
    await o.approve('ann', approved.runId);
    await cancel(o.store, { runId: cancelled.runId, by: 'ann' });
    await o.approve('ann', amended.runId, { args: { usd: 99 } });
    await o.settle();
    expect(target.showing.size).toBe(0);
  });

  test('a notice whose answer was lost is withdrawn after a restart', async () => {
    const { target, ...o } = await setUp(kind);
    const { runId } = await o.send(100);
    target.losesAnswers = true;
    await expect(o.pass()).rejects.toThrow('lost');
    expect(target.showing.size).toBe(1);
    target.losesAnswers = false;
    await o.reject(runId);
    o.restart();
    await o.settle();
    expect(target.showing.size).toBe(0);
  });
});

test('a notice that cannot be sent holds up no other', async () => {
  const { target, ...o } = await setUp('sqlite');
  const [stuck, other] = [await o.send(100), await o.send(100)];
  target.fails = ({ id }) => id === stuck.approval.id;
  await expect(o.pass()).rejects.toThrow('down');
  expect([...target.showing.keys()]).toEqual([other.approval.id]);
});

test('an hour of approvals that nobody decides draws attention six times in ten minutes', async () => {
  const { target, ...o } = await setUp('sqlite');
  for (let tick = 0; tick < 120; tick++) {
    await o.send(100);
    await o.pass();
    o.clock.jump(MINUTE / 2);
  }
  expect(target.alerts.length).toBe(36);
});

test('approvals that are decided at once get ten notices a minute', async () => {
  const { target, ...o } = await setUp('sqlite');
  for (let count = 0; count < 15; count++) {
    const { runId } = await o.send(100);
    await o.pass();
    await o.reject(runId);
  }
  expect(target.alerts.length).toBe(10);
});

test('through outages and restarts, nothing is announced twice or left out, and nothing decided still shows', async () => {
  const move = fc.oneof(
    fc.record({ send: fc.integer({ min: 1, max: 4 }) }),
    fc.record({ decide: fc.nat() }),
    fc.record({ wait: fc.constantFrom(2000, MINUTE, 10 * MINUTE) }),
    fc.record({ isDown: fc.boolean() }),
    fc.constant({ restart: true }),
  );
  const property = fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 20 }), async (moves) => {
    const { target, ...o } = await setUp('sqlite');
    const waiting = [];
    for (const { send = 0, decide, wait = 0, isDown, restart } of moves) {
      waiting.push(...(await o.sendMany(send)));
      if (decide !== undefined && waiting.length > 0)
        await o.reject(waiting.splice(decide % waiting.length, 1)[0].runId);
      if (isDown !== undefined) target.fails = () => isDown;
      if (restart) o.restart();
      o.clock.jump(wait);
      await o.pass().catch((error) => expect(error.message).toBe('down'));
    }
    target.fails = () => false;
    await o.settle();

    const ids = waiting.map(({ approval }) => approval.id);
    const announced = target.alerts.flatMap(({ id }) => (id === 'summary' ? [] : id));
    const expected = ids.map((id) => (announced.includes(id) ? id : 'summary'));
    expect(announced).toEqual([...new Set(announced)]);
    expect(new Set(target.showing.keys())).toEqual(new Set(expected));
  });
  await fc.assert(property, { numRuns: 30 });
});
