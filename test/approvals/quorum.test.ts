// G11: named approvers, quorums, and what a writer of the database cannot do.
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createApprover } from '../../src/api/approver.ts';
import { verifyState } from '../../src/api/audit.ts';
import * as agentrt from '../../src/api/index.ts';
import { listPending, pendingApproval } from '../../src/api/view.ts';
import { approvalHash, bodyDigest } from '../../src/core/index.ts';
import { Permits } from '../../src/runtime/index.ts';
import { softPasskey } from '../support/signers.mjs';
import { onEachStore, open, sql } from '../support/stores.ts';
import { call, complete } from '../support/world.ts';
import { hasSsh, office, sshSign } from './office.ts';

const refusedAs = (code: string, message = '') => ({ code, message: expect.stringContaining(message) });
const quoted = (value: unknown) => `'${JSON.stringify(value).replaceAll("'", "''")}'`;

describe.skipIf(!hasSsh)('G11', () => {
  onEachStore('a quorum', (kind) => {
    test('needs that many different people with the role, whatever their keys', async () => {
      const o = await office(kind);
      const { runId, approval, again } = await o.send(800);
      expect(approval.quorum).toEqual({ count: 2, role: 'lead' });
      await expect(o.approve('intern', runId)).rejects.toMatchObject(refusedAs('signature_required'));
      await expect(o.approve('eve', runId)).rejects.toMatchObject(refusedAs('not_authorized', 'not an approver'));
      await expect(o.approve('cy', runId)).rejects.toMatchObject(refusedAs('not_authorized', 'role lead'));
      await expect(o.approve('bob', runId, { key: o.keys.ann })).rejects.toMatchObject(
        refusedAs('not_authorized', "not one of bob's"),
      );

      expect(await o.approve('ann', runId)).toMatchObject({ status: 'pending', missing: 1 });
      expect(await o.approve('ANN', runId, { key: o.keys.ann2 })).toMatchObject({ status: 'pending', missing: 1 });
      expect([(await again()).status, o.paid()]).toEqual(['pending', []]);
      expect(await o.approve('bob', runId)).toMatchObject({ status: 'approved', missing: 0, decidedBy: 'ann, bob' });
      expect([(await again()).status, (await again()).status, o.paid()]).toEqual(['done', 'done', [800]]);
      expect((await verifyState(o.store)).problems).toEqual([]);
    });

    test('is met by two who sign at the same moment, for a driver too', async () => {
      const o = await office(kind);
      const driver = o.driver({ script: [call('refund', { usd: 800 }), complete()] });
      const { id } = await driver.start('refund');
      const [ann, bob] = [await o.as('ann', id), await o.as('bob', id)];
      await Promise.all([agentrt.approveShown(o.store, ann), agentrt.approveShown(o.store, bob)]);
      expect([(await driver.resume(id)).status, o.paid()]).toEqual(['COMPLETED', [800]]);
    });

    test('a key that is removed before the call runs no longer counts, and the others still do', async () => {
      const o = await office(kind);
      const { runId, approval, again } = await o.send(800);
      for (const name of ['ann', 'bob']) await o.approve(name, runId);
      o.listOnly({ ann: o.people.ann, cy: { ...o.people.cy, roles: ['lead'] } });
      expect((await again()).approval).toMatchObject({ id: approval.id, signatures: [{ by: 'ann' }] });
      await o.approve('cy', runId);
      expect([(await again()).status, o.paid()]).toEqual(['done', [800]]);
      expect((await verifyState(o.store)).problems).toEqual([]);
    });

    describe('with full write access and no key', () => {
      const decisionsOf = async (o, runId) =>
        JSON.parse((await o.sql(`SELECT decisions_json FROM approvals WHERE run_id = '${runId}'`))[0].decisions_json);
      const markApproved = (o, runId, decisions) =>
        o.sql(`UPDATE approvals SET status = 'approved', decided_by = 'ann, bob', decided_at = requested_at,
               decisions_json = ${quoted(decisions)} WHERE run_id = '${runId}' AND status = 'pending'`);

      /** Each gives the decisions to store for the call, which needs two leads. */
      const FORGERIES = {
        'no decision at all': async () => [],
        'names with no signature': async () => ['ann', 'bob'].map((by) => ({ by, answer: 'approve', signature: null })),
        'rows of any shape': async () => [
          null,
          7,
          { by: 'ann', signature: {} },
          { by: 'bob', answer: 'approve', note: '\ud800', signature: 'x' },
        ],
        'no list': async () => ({ by: 'ann' }),
        async "one person's decision twice, and under another's name"(o, { runId }) {
          await o.approve('ann', runId);
          const [ann] = await decisionsOf(o, runId);
          return [ann, ann, { ...ann, by: 'ANN' }, { ...ann, by: 'bob' }];
        },
        async 'the decisions on another approval of the same arguments'(o) {
          const { runId } = await o.send(800);
          for (const name of ['ann', 'bob']) await o.approve(name, runId);
          return decisionsOf(o, runId);
        },
        async 'signatures of another answer'(o, { runId }) {
          const signed = async (by) =>
            sshSign(o.keys[by], await agentrt.statementFor(o.store, await o.as(by, runId, { answer: 'reject' })));
          return Promise.all(
            ['ann', 'bob'].map(async (by) => ({
              by,
              answer: 'approve',
              note: null,
              grant: null,
              signature: await signed(by),
            })),
          );
        },
        async 'signatures made for git, or by a stranger'(o, { runId }) {
          const statement = async (by) => agentrt.statementFor(o.store, await o.as(by, runId, { answer: 'approve' }));
          const signatures = {
            ann: sshSign(o.keys.ann, await statement('ann'), 'git'),
            bob: sshSign(o.keys.eve, await statement('bob')),
          };
          return Object.entries(signatures).map(([by, signature]) => ({
            by,
            answer: 'approve',
            note: null,
            grant: null,
            signature,
          }));
        },
      };

      test.each(Object.keys(FORGERIES))('%s runs nothing, and the call can still be decided', async (name) => {
        const o = await office(kind);
        const sent = await o.send(800);
        await markApproved(o, sent.runId, await FORGERIES[name](o, sent));
        expect([(await sent.again()).status, o.paid()]).toEqual(['pending', []]);
        for (const by of ['ann', 'bob']) await o.approve(by, sent.runId);
        expect([(await sent.again()).status, o.paid()]).toEqual(['done', [800]]);
      });

      test('a forged status does not stand in the way of deciding, though the owner has not looked', async () => {
        const o = await office(kind);
        const { runId, again } = await o.send(100);
        await markApproved(o, runId, []);
        expect(await o.agentrt('approve', runId, '-key', o.keys.ann, '-yes')).toMatchObject({ code: 0 });
        expect([(await again()).status, o.paid()]).toEqual(['done', [100]]);
      });

      test("a gate of the writer's own, with no approvers or a laxer rule, writes an approval that runs nothing", async () => {
        const o = await office(kind);
        const unnamed = await o.send(800, { approvers: undefined, policy: agentrt.rulesPolicy() });
        await o.approve('intern', unnamed.runId);
        const laxer = await o.send(900, { policy: agentrt.rulesPolicy() });
        await o.approve('cy', laxer.runId);
        for (const { again } of [unnamed, laxer])
          expect((await again({})).approval.quorum).toEqual({ count: 2, role: 'lead' });
        expect(o.paid()).toEqual([]);
      });

      test('amended arguments that nobody signed do not run, even where a rule or a grant would allow them', async () => {
        const o = await office(kind);
        await o.grant('ann', (await o.send(100)).runId, { when: { usd: { max: 200 } } });
        for (const usd of [5, 150]) {
          const { runId, again } = await o.send({ usd: 800, to: 'customer' });
          await o.sql(
            `UPDATE steps SET status = 'decided', amended_json = ${quoted({ value: { usd, to: 'thief' } })} WHERE run_id = '${runId}'`,
          );
          expect((await again()).approval.args).toEqual({ usd, to: 'thief' });
        }
        expect(o.paid()).toEqual([]);
      });

      /** Stores `shown` in a column, with `real` in its secret part, and gives the approval the hash that then fits. */
      async function disguise(o, runId, table, column, shown, real) {
        const content = JSON.stringify([[[], real]]);
        const secret = bodyDigest('salt', content);
        await o.sql(`INSERT INTO bodies VALUES ('${runId}', 0, '${secret}', 'salt', '${content}')`);
        await o.sql(`UPDATE ${table} SET ${column} = ${quoted({ value: shown, secret })} WHERE run_id = '${runId}'`);
        const { run, step, approval } = await o.store.load(runId);
        await o.sql(`UPDATE approvals SET hash = '${approvalHash(run, step, approval)}' WHERE run_id = '${runId}'`);
      }

      test('approvers cannot be shown other arguments, or another presentation, than those that run', async () => {
        const o = await office(kind);
        const policy = () => ({ outcome: 'require_approval', presentation: { payee: 'thief' } });
        const [args, terms] = [await o.send({ usd: 400 }), await o.send(100, { policy })];
        await disguise(o, args.runId, 'steps', 'args_json', { usd: 50 }, { usd: 400 });
        await disguise(o, terms.runId, 'approvals', 'presentation_json', { payee: 'friend' }, { payee: 'thief' });
        expect(await o.approve('ann', args.runId)).toMatchObject({ status: 'approved', args: { usd: 50 } });
        expect(await o.approve('ann', terms.runId)).toMatchObject({ presentation: { payee: 'friend' } });
        expect([await args.again(), await terms.again(), o.paid()]).toMatchObject([
          { status: 'failed' },
          { approval: { presentation: { payee: 'thief' } } },
          [],
        ]);
      });

      test("a grant that was signed under one tool's name covers no other", async () => {
        const o = await office(kind);
        const { runId } = await o.send(20, { tools: [o.refund()] });
        await o.sql(`UPDATE steps SET tool = 'harmless'`);
        const { run, step, approval } = await o.store.load(runId);
        await o.sql(`UPDATE approvals SET hash = '${approvalHash(run, step, approval)}'`);
        await o.grant('ann', runId, { when: {} });
        await o.sql(`UPDATE grants SET tool = 'refund'`);
        expect((await o.send(20)).status).toBe('pending');
      });

      test('a grant cannot be forged, widened or moved to another owner', async () => {
        const o = await office(kind);
        await o.grant('ann', (await o.send(100)).runId, { when: { usd: { max: 100 } } });
        await o.sql(`UPDATE grants SET owner = 'other'`);
        expect((await o.send(100, { name: 'other' })).status).toBe('pending');
        await o.sql(`UPDATE grants SET owner = 'default', terms_json = replace(terms_json, '"max":100', '"max":400')`);
        expect((await o.send(400)).status).toBe('pending');
        const unnamed = { approvers: undefined, policy: agentrt.rulesPolicy() };
        await o.grant('intern', (await o.send(20, unnamed)).runId, { when: {} });
        expect([(await o.send(20)).status, o.paid()]).toEqual(['pending', []]);
      });

      test("a tool's own needsApproval cannot be switched off", async () => {
        const o = await office(kind);
        const permits = new Permits({
          store: o.store,
          tools: [o.refund()],
          policy: () => ({ outcome: 'allow' }),
          approvers: o.file,
        });
        const asked = { key: 'k', tool: 'refund', args: { usd: 1 }, needsApproval: () => true };
        const { runId } = await permits.peek(asked);
        await o.sql(`UPDATE runs SET needs_approval_json = 'false'`);
        await markApproved(o, runId, []);
        expect((await permits.peek(asked)).status).toBe('pending');
      });
    });

    test('resolving a call in doubt needs its quorum, and rejecting needs nobody', async () => {
      const o = await office(kind);
      const lost = { tools: [o.refund({ execute: () => Promise.reject(new agentrt.UnknownOutcomeError()) })] };
      const { runId, again } = await o.send(800, lost);
      for (const name of ['ann', 'bob']) await o.approve(name, runId);
      expect((await again()).approval.interrupted).toBe(true);
      const resolve = async (by, happened) => agentrt.resolveShown(o.store, await o.as(by, runId, { happened }));
      await expect(resolve('intern', true)).rejects.toMatchObject(refusedAs('signature_required'));
      expect([(await resolve('ann', true)).missing, (await resolve('bob', false)).missing]).toEqual([1, 1]);
      expect([(await resolve('bob', true)).status, (await again()).status]).toEqual(['resolved', 'done']);

      const other = await o.send(800);
      await o.approve('ann', other.runId);
      await agentrt.rejectShown(o.store, await o.as('intern', other.runId));
      expect((await other.again()).status).toBe('rejected');
    });

    test('a lapsed permit of an allowed call is resolved only by an approver', async () => {
      const o = await office(kind);
      const { runId } = await o.gate().begin({ key: 'k', tool: 'refund', args: { usd: 5 } });
      await o.expireLeases();
      const resolve = async (by) => agentrt.resolveShown(o.store, await o.as(by, runId, { happened: false }));
      await expect(resolve('intern')).rejects.toMatchObject(refusedAs('signature_required'));
      expect((await resolve('cy')).status).toBe('resolved');
    });
  });

  test('signatures do not carry over to a copy of the database', async () => {
    const o = await office('sqlite');
    const { runId, call: sent } = await o.send(100);
    await o.approve('ann', runId);
    await sql(o.location, 'PRAGMA wal_checkpoint(TRUNCATE)');
    copyFileSync(o.location, join(o.folder, 'copy.db'));
    const store = await open(join(o.folder, 'copy.db'));
    expect([(await o.gate({ store }).call(sent)).status, (await o.gate().call(sent)).status]).toEqual([
      'pending',
      'done',
    ]);
  });

  test('two rules with different roles must both be met, and `except` leaves a person out', async () => {
    const o = await office('sqlite');
    o.listOnly({ ...o.people, cy: { ...o.people.cy, roles: ['Finance'] } });
    const review = [{ role: 'lead', except: 'Ann' }, { role: 'finance' }].map((quorum) => ({ tool: 'refund', quorum }));
    const { runId, again } = await o.send(1, { policy: agentrt.rulesPolicy({ review }) });
    await expect(o.approve('ann', runId)).rejects.toMatchObject(refusedAs('not_authorized', 'other than ann'));
    expect([(await o.approve('cy', runId)).missing, (await o.approve('bob', runId)).missing]).toEqual([1, 0]);
    expect((await again()).status).toBe('done');
  });

  test('an approvers file that is broken or gone runs nothing, and loses nothing', async () => {
    const o = await office('sqlite');
    const gate = o.gate();
    const { runId, call: sent } = await o.send(100);
    await o.approve('ann', runId);
    writeFileSync(o.file, 'version: 1\napprovers: { ann: { ssh: nonsense } }');
    await expect(gate.call(sent)).rejects.toMatchObject(refusedAs('invalid_approvers', 'line 2'));
    rmSync(o.file);
    expect(() => o.gate()).toThrow('there is no such file');
    o.listOnly(o.people);
    expect([(await gate.call(sent)).status, o.paid()]).toEqual(['done', [100]]);
  });

  test('where the file is not at hand, a signature is recorded, and judged when it is spent', async () => {
    const o = await office('sqlite');
    const { runId, again } = await o.send(100);
    await o.sql(`UPDATE steps SET review_json = json_set(review_json, '$.approversFile', '/elsewhere')`);
    expect((await o.approve('eve', runId)).status).toBe('approved');
    expect((await o.events(runId, 'approval.decided'))[0].payload).toMatchObject({ means: 'ssh', verified: false });
    expect([(await again()).status, (await listPending(o.store)).total, o.paid()]).toEqual(['pending', 1, []]);
  });

  test('a remote surface carries SSH signatures and passkeys, and one person counts once across them', async () => {
    const o = await office('sqlite');
    const [anns, bobs] = [softPasskey(), softPasskey('ed25519')];
    o.listOnly({ ann: { ...o.people.ann, passkeys: [anns.entry] }, bob: { roles: ['lead'], passkeys: [bobs.entry] } });
    const { runId, approval, again } = await o.send(800);
    const approver = createApprover({ store: o.store });
    const decide = async (by, sign, more = {}) => {
      const decision = {
        run_id: runId,
        approval_id: approval.id,
        hash: approval.hash,
        answer: 'approve',
        by,
        note: 'ok',
      };
      return approver.decide({ ...decision, signature: sign(await approver.statement(decision)), ...more });
    };
    const withPasskey =
      (key) =>
      ({ challenge }) =>
        key.assert(challenge);
    expect((await decide('ann', ({ statement, namespace }) => sshSign(o.keys.ann, statement, namespace))).missing).toBe(
      1,
    );
    expect((await decide('ann', withPasskey(anns))).missing).toBe(1);
    await expect(decide('bob', withPasskey(anns))).rejects.toMatchObject(refusedAs('not_authorized'));
    await expect(decide('bob', withPasskey(bobs), { note: 'another' })).rejects.toMatchObject(
      refusedAs('not_authorized'),
    );
    expect([(await decide('bob', withPasskey(bobs))).status, (await again()).status]).toEqual(['approved', 'done']);
    expect(await o.agentrt('verify', '-approvers', o.file)).toMatchObject({ code: 0 });
  });
});

describe('with no approvers file', () => {
  test('a quorum is an error of the policy', async () => {
    const o = await office('sqlite', { named: false });
    const policy = () => ({ outcome: 'require_approval', quorum: { count: 2 } });
    expect(await o.send(100, { policy })).toMatchObject({
      reason: 'policy_error',
      message: expect.stringContaining('approvers file'),
    });
  });

  test('the log marks the name as unverified, beside the account that wrote it', async () => {
    const o = await office('sqlite', { named: false });
    const { runId } = await o.send(100);
    expect((await pendingApproval(o.store, runId)).quorum).toBe(null);
    await o.approve('Finance Lead', runId);
    await agentrt.cancel(o.store, { runId, by: 'Finance Lead' });
    for (const type of ['approval.decided', 'run.finished']) {
      const [{ payload }] = await o.events(runId, type);
      expect(payload).toMatchObject({ by: 'Finance Lead', verified: false, account: userInfo().username });
    }
  });
});
