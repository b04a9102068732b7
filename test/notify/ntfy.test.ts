import { describe, expect, test } from 'vitest';
import { office } from '../approvals/office.ts';
import { hasNtfy, startNtfy } from '../support/ntfy-server.ts';
import { call } from '../support/world.ts';
import { linkTo, notifierFor, notifying, ORIGIN, sendInDoubt } from './notifying.ts';

describe.skipIf(!hasNtfy)('ntfy', () => {
  test('a push names the agent and the tool, and nothing else; it opens the approval, and is withdrawn', async () => {
    const [o, ntfy] = [await office('sqlite', { named: false }), await startNtfy({ locked: true })];
    await notifying(o, [ntfy.url], { AGENTRT_NTFY_TOKEN: `${ntfy.token}\n` });
    const script = [{ ...call('refund', { usd: 100, to: 'private' }), reason: 'private' }];
    const { id: runId } = await o.driver({ name: 'agent/bücher', script }).start('a private goal');
    const { approvalId } = await o.shown(runId);
    await expect
      .poll(ntfy.showing)
      .toMatchObject([
        { title: 'bücher wants to call refund', click: linkTo({ runId, approval: { id: approvalId } }) },
      ]);

    const lost = await sendInDoubt(o);
    await o.reject(runId);
    await expect.poll(ntfy.showing).toMatchObject([{ title: 'In doubt: default called refund', priority: 4 }]);
    await o.resolve(lost.runId, false);
    await expect.poll(ntfy.showing).toEqual([]);
    expect(JSON.stringify(await ntfy.events())).not.toContain('private');
  });

  test('the summary is brought up to date without a sound', async () => {
    const [o, ntfy] = [await office('sqlite', { named: false }), await startNtfy()];
    await Promise.all(Array.from({ length: 8 }, () => o.send(100)));
    const settle = await notifierFor(o, ntfy.url);
    const summaries = async () => (await ntfy.showing()).filter(({ click }) => click === `${ORIGIN}/`);
    await settle();
    expect(await summaries()).toMatchObject([{ title: '8 approvals wait', priority: 3 }]);
    await o.send(100);
    await settle();
    expect(await summaries()).toMatchObject([{ title: '9 approvals wait', priority: 2 }]);
    expect(await ntfy.events()).toHaveLength(7);
  });

  test('a server that is down or refuses is reported without its topic, and holds up no other', async () => {
    const o = await office('sqlite', { named: false });
    const [down, locked, up] = await Promise.all([startNtfy(), startNtfy({ locked: true }), startNtfy()]);
    await down.crash();
    const { reports } = await notifying(o, [down.url, locked.url, up.url]);
    await o.send(100);
    await expect.poll(up.showing).toHaveLength(1);
    await expect.poll(() => reports.join()).toMatch(/cannot reach it .*ECONNREFUSED/);
    await expect.poll(() => reports.join()).toContain('it answered 403 (forbidden); check AGENTRT_NTFY_TOKEN');
    await down.start();
    await expect.poll(down.showing).toHaveLength(1);
    expect([reports.join(), JSON.stringify(await o.sql('SELECT * FROM notices'))].join()).not.toContain('approvals');
  });
});
