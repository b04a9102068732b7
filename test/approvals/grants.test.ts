import { copyFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import * as agentrt from '../../src/api/index.ts';
import { listGrants } from '../../src/api/view.ts';
import { onEachStore } from '../support/stores.ts';
import { hasSsh, office, RULES } from './office.ts';

const upTo = (max: number) => ({ when: { usd: { max } } });

onEachStore('a standing grant', (kind) => {
  test('approves its call, pays for N later ones however they race, and each use is on the chain', async () => {
    const o = await office(kind, { named: false });
    const first = await o.send(100);
    const { grantId } = await o.grant('ann', first.runId, { ...upTo(100), uses: 3 });
    expect((await first.again()).status).toBe('done');
    const later = await Promise.all(Array.from({ length: 12 }, () => o.send(60)));
    expect([o.paid(), later.filter(({ status }) => status === 'pending').length]).toEqual([[100, 60, 60, 60], 9]);
    expect(await o.sql(`SELECT seq FROM events WHERE type = 'grant.used'`)).toHaveLength(3);
    expect([await listGrants(o.store), await listGrants(o.store, { all: true })]).toMatchObject([
      [],
      [{ id: grantId, used: 3, status: 'used_up' }],
    ]);
    expect((await verifyState(o.store)).problems).toEqual([]);
    await o.sql('UPDATE grants SET used = 0');
    expect((await verifyState(o.store)).problems).toEqual([{ run_id: '', problem: expect.stringContaining(grantId) }]);
  });

  test('ends with its time, or when it is revoked', async () => {
    const o = await office(kind, { named: false });
    await o.grant('ann', (await o.send(100)).runId, upTo(100));
    o.clock.advance(3_599_999);
    expect((await o.send(60)).status).toBe('done');
    o.clock.advance(1);
    const { grantId: id } = await o.grant('ann', (await o.send(60)).runId, upTo(100));
    expect(await agentrt.revokeGrant(o.store, { id, by: 'anyone' })).toMatchObject({ status: 'revoked' });
    expect([(await o.send(60)).status, (await verifyState(o.store)).problems]).toEqual(['pending', []]);
  });
});

test('a grant passes no denial or cap, and covers no other owner, changed tool, later review rule or mistyped call', async () => {
  const o = await office('sqlite', { named: false, caps: [{ tool: 'refund', sum: 'usd', max: 500, per: '1d' }] });
  await o.grant('ann', (await o.send({ usd: 100, fee: 1 })).runId, { when: { fee: { max: 5 } } });
  const statusOf = async (args, more?) => (await o.send({ usd: 60, fee: 1, ...args }, more)).status;
  expect([await statusOf({}), await statusOf({ usd: 6000 }), await statusOf({ usd: 441 })]).toEqual([
    'done',
    'denied',
    'denied',
  ]);
  for (const fee of [6, '1', undefined]) expect(await statusOf({ fee })).toBe('pending');
  const forbidding = () => ({ outcome: 'require_approval', grantable: false });
  const others = [
    { name: 'other' },
    { tools: [o.refund({ revision: '2' })] },
    { policy: agentrt.rulesPolicy({ review: ['refund'] }) },
    { policy: forbidding },
  ];
  for (const other of others) expect(await statusOf({}, other)).toBe('pending');
});

test('a call in doubt is not covered, even where it is safe to retry, and no grant is made from one', async () => {
  const o = await office('sqlite', { named: false });
  const lost = {
    tools: [o.refund({ idempotent: true, execute: () => Promise.reject(new agentrt.UnknownOutcomeError()) })],
  };
  await o.grant('ann', (await o.send(100, lost)).runId, upTo(100));
  const { runId, approval } = await o.inTime(o.send(60, lost));
  expect([approval.interrupted, o.paid()]).toEqual([true, [60]]);
  await expect(o.grant('ann', runId)).rejects.toMatchObject({ code: 'not_grantable' });
});

test('a call whose permit went unused takes no second use', async () => {
  const o = await office('sqlite', { named: false });
  await o.grant('ann', (await o.send(100)).runId, { ...upTo(100), uses: 1 });
  const sent = { key: 'k', tool: 'refund', args: { usd: 60 } };
  await o.gate().report((await o.gate().begin(sent)).permit.token, { status: 'not_started' });
  expect([(await o.gate().call(sent)).status, (await o.send(60)).status]).toEqual(['done', 'pending']);
});

test.each([
  [{ to: 'https://a.example/*' }, [{}], [{ to: 'https://a.example/b' }, { usd: 61 }, { cc: 'x' }]],
  [{ path: 'docs/[a]/x.md' }, [{ path: 'docs/[a]/y/z.md' }], [{ path: 'docs/a/x.md' }, { path: 'docs/[a]/../x' }]],
  [{ path: 'README.md' }, [{}], [{ path: 'LICENSE' }]],
  [{ argv: ['npm', 'test', '--', 'a'] }, [{ argv: ['npm', 'test'] }], [{ argv: ['npm', 'publish'] }]],
  [{ argv: ['sh', '-c', 'ls'] }, [{}], [{ argv: ['sh', '-c', 'rm x'] }]],
])('the rule proposed for %j is narrow', async (args, covered, others) => {
  const o = await office('sqlite', { named: false });
  await o.grant('ann', (await o.send({ usd: 60, ...args })).runId);
  for (const change of covered) expect((await o.send({ usd: 60, ...args, ...change })).status).toBe('done');
  for (const change of others) expect((await o.send({ usd: 60, ...args, ...change })).status).toBe('pending');
});

test('no secret reaches the log through a rule, and terms are those of this approval', async () => {
  const o = await office('sqlite', { named: false });
  const { runId, approval } = await o.send({ usd: 60, card: '4242' }, { tools: [o.refund({ sensitive: ['card'] })] });
  for (const terms of [{}, { when: { card: '4242' } }])
    await expect(o.grant('ann', runId, terms)).rejects.toThrow('sensitive');
  await expect(o.grant('ann', runId, { when: { uds: { max: 1 } } })).rejects.toThrow('did you mean usd?');
  const grant = await agentrt.proposeGrant(o.store, { runId, approvalId: approval.id, for: '1h', ...upTo(60) });
  await expect(o.approve('ann', runId, { grant: { ...grant, owner: 'other' } })).rejects.toMatchObject({
    code: 'invalid_argument',
  });
});

describe.skipIf(!hasSsh)('G11: a standing grant', () => {
  test('covers no stricter rule than it was signed for, and ends with its signer', async () => {
    const o = await office('sqlite');
    await o.grant('cy', (await o.send(20)).runId, upTo(5000));
    expect([(await o.send(30)).status, (await o.send(100)).status]).toEqual(['done', 'pending']);
    await o.grant('ann', (await o.send(100)).runId, upTo(5000));
    expect([(await o.send(500)).status, (await o.send(501)).status]).toEqual(['done', 'pending']);
    o.listOnly({ ...o.people, ann: { ...o.people.ann, roles: [] } });
    expect((await o.send(500)).status).toBe('pending');
    expect((await listGrants(o.store)).map(({ status }) => status).sort()).toEqual(['active', 'unsigned']);
  });

  test('needs the whole quorum on the same terms', async () => {
    const o = await office('sqlite');
    const half = await o.send(800);
    expect(await o.grant('ann', half.runId, upTo(900))).toMatchObject({ missing: 1, grantId: null });
    expect(await o.approve('bob', half.runId)).toMatchObject({ status: 'approved', grantId: null });

    const whole = await o.send(800);
    await o.grant('ann', whole.runId, { ...upTo(900), uses: 2 });
    o.clock.advance(60_000);
    expect((await o.agentrt('pending')).stdout).toContain('to join in the standing grant that was proposed');
    await o.grant('bob', whole.runId);
    expect(await listGrants(o.store)).toMatchObject([{ ...upTo(900), uses: 2, granted_by: ['ann', 'bob'] }]);
    expect([(await o.send(900)).status, (await o.send(60)).status]).toEqual(['done', 'done']);
    expect(await o.agentrt('verify', '-state', '-approvers', o.file)).toMatchObject({ code: 0 });
  });

  onEachStore('signed again after a signer was removed', (kind) => {
    test('keeps the uses that it has had', async () => {
      const o = await office(kind);
      const { runId, again } = await o.send(800);
      await o.grant('ann', runId, { ...upTo(900), uses: 2 });
      await o.grant('bob', runId, { ...upTo(900), uses: 2 });
      expect((await o.send(900)).status).toBe('done');
      const before = `${o.file}.old`;
      copyFileSync(o.file, before);
      o.listOnly({ ann: o.people.ann, cy: { ...o.people.cy, roles: ['lead'] } });
      expect((await again()).status).toBe('pending');

      await o.grant('cy', runId, { ...upTo(900), uses: 2 });
      expect(await listGrants(o.store)).toMatchObject([{ granted_by: ['ann', 'cy'] }]);
      const statuses = [(await again()).status, (await o.send(900)).status, (await o.send(900)).status];
      expect(statuses).toEqual(['done', 'done', 'pending']);
      expect(await o.agentrt('verify', '-state', '-approvers', o.file, '-approvers', before)).toMatchObject({
        code: 0,
      });
    });
  });

  test('is refused where a rule forbids it', async () => {
    const o = await office('sqlite');
    const policy = agentrt.rulesPolicy({ ...RULES, review: [{ tool: 'refund', grantable: false }] });
    await expect(o.grant('ann', (await o.send(60, { policy })).runId)).rejects.toMatchObject({ code: 'not_grantable' });
  });
});
