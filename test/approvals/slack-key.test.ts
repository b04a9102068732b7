// G11: the key with which a server signs for people who answer in Slack.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as agentrt from '../../src/api/index.ts';
import { pendingApproval } from '../../src/api/view.ts';
import { statementOf } from '../../src/core/index.ts';
import { storedEvents, verifySignatures } from '../../src/operator/index.ts';
import { hasSsh, publicLine, SLACK_IDS, slackOffice, sshSign } from './office.ts';

const refused = (message: string) => ({ code: 'not_authorized', message: expect.stringContaining(message) });
const needing = (...quorums: object[]) => ({
  policy: agentrt.rulesPolicy({ review: quorums.map((quorum) => ({ tool: 'refund', quorum })) }),
});
const tap = (o, by: string, runId: string, more = {}) =>
  o.approve(by, runId, { key: o.slackKey, slack: SLACK_IDS[by], ...more });

describe.skipIf(!hasSsh)("Slack's key", () => {
  test('signs for a person, and the log and its check say so', async () => {
    const o = await slackOffice('sqlite');
    const { runId, again } = await o.send(800);
    await tap(o, 'ann', runId);
    await o.approve('bob', runId);
    expect([(await again()).status, o.paid()]).toEqual(['done', [800]]);

    const [{ payload }] = await o.events(runId, 'approval.signed');
    expect(payload).toMatchObject({ by: 'ann', means: 'slack', slack: SLACK_IDS.ann, verified: true });
    expect(JSON.parse(payload.statement).slack).toBe(SLACK_IDS.ann);
    const { code, stdout } = await o.agentrt('verify', '-state', '-approvers', o.file);
    expect([code, stdout]).toEqual([0, expect.stringContaining('approved by ann (in Slack), bob\n')]);

    async function* relabelled() {
      for await (const event of storedEvents(o.store, Infinity))
        yield { ...event, payloadJson: event.payloadJson.replace('"means":"slack"', '"means":"ssh"') };
    }
    const { problems } = await verifySignatures(relabelled(), { approvers: o.file });
    expect(problems[0].problem).toBe("ann's decision was not made by the means that the log gives");

    o.listOnly(o.people);
    expect(await o.agentrt('verify', '-approvers', o.file)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('does not let that key sign this for ann in Slack'),
    });
  });

  /** Each gives what differs from Ann's tap. */
  const MISUSES = {
    'for a person with no Slack id': () => ({ by: 'cy' }),
    "under another's Slack id": () => ({ slack: SLACK_IDS.bob }),
    "as if it were the person's own": () => ({ slack: undefined }),
    "replaced by the person's own": (o) => ({ key: o.keys.ann }),
    'for a standing grant': async (o, runId) => {
      const { id: approvalId } = await pendingApproval(o.store, runId);
      return { grant: await agentrt.proposeGrant(o.store, { runId, approvalId, for: '1h' }) };
    },
    'where a rule asks for an own key': () => ({}),
  };

  test.each(Object.keys(MISUSES))('is refused %s, also when written straight into the database', async (name) => {
    const o = await slackOffice('sqlite');
    const { runId, approval, again } = await o.send(100, needing({ own_key: name.includes('a rule') }));
    const { key, ...misuse } = { key: o.slackKey, by: 'ann', slack: SLACK_IDS.ann, ...(await MISUSES[name](o, runId)) };
    await expect(o.approve(misuse.by, runId, { key, ...misuse })).rejects.toMatchObject(refused(misuse.by));

    const record = { answer: 'approve', note: null, grant: null, ...misuse };
    const signature = sshSign(key, statementOf(await o.store.signingIdentity(), approval, record));
    await o.sql(`UPDATE approvals SET status = 'approved', decided_by = 'ann', decided_at = requested_at,
                 decisions_json = '${JSON.stringify([{ ...record, signature }])}'`);
    expect([(await again()).status, o.paid()]).toEqual(['pending', []]);
  });

  test('stops counting once it is taken out of the file', async () => {
    const o = await slackOffice('sqlite');
    const { runId, again } = await o.send(100);
    expect(await tap(o, 'ann', runId)).toMatchObject({ status: 'approved' });
    o.listOnly(o.people);
    expect([(await again()).status, o.paid()]).toEqual(['pending', []]);
  });

  test('makes up a whole quorum, unless a rule asks for an own key among them', async () => {
    const o = await slackOffice('sqlite');
    const [whole, mixed] = [await o.send(800), await o.send(900, needing({ count: 2 }, { own_key: true }))];
    for (const { runId } of [whole, mixed]) for (const by of ['ann', 'bob']) await tap(o, by, runId);
    expect([(await whole.again()).status, (await mixed.again()).status]).toEqual(['done', 'pending']);
    await o.approve('bob', mixed.runId);
    expect([(await mixed.again()).status, o.paid()]).toEqual(['done', [800, 900]]);
  });

  test('a rule that comes to ask for an own key voids a tap, and is met by no earlier grant', async () => {
    const o = await slackOffice('sqlite');
    const [lax, strict] = [needing({}), needing({ own_key: true })];
    const tapped = await o.send(100, lax);
    await tap(o, 'ann', tapped.runId);
    const { status, approval } = await tapped.again(strict);
    expect([status, approval.quorum]).toEqual(['pending', { count: 1, own_key: true }]);
    expect(approval.id).not.toBe(tapped.approval.id);

    await o.grant('ann', (await o.send(100, lax)).runId);
    expect([(await o.send(100, lax)).status, (await o.send(100, strict)).status]).toEqual(['done', 'pending']);
  });

  test("is added by a command, as are Slack ids, and is never a person's too", async () => {
    const o = await slackOffice('sqlite');
    const file = join(o.folder, 'new.yaml');
    writeFileSync(file, '# reviewed\nversion: 1\n');
    const approvers = (...args: string[]) => o.agentrt('approvers', ...args, '-approvers', file);
    await approvers('add', 'ann', '--ssh', `${o.keys.ann}.pub`);
    await approvers('add', 'dee', '--slack', 'u0dee1');
    await approvers('slack', '--ssh', `${o.slackKey}.pub`);
    const { stdout } = await approvers('slack', '--ssh', `${o.slackKey}.pub`);
    expect(stdout).toMatch(/dee +- +slack:U0DEE1\nsigns for those who answer in Slack: SHA256:\S+\n$/);

    const text = readFileSync(file, 'utf8');
    expect(text).toMatch(/^# reviewed\n/);
    expect(text).toContain(`slack:\n  ssh:\n    - ${publicLine(o.slackKey)}\n`);
    for (const [args, problem] of [
      [['slack', '--ssh', `${o.keys.ann}.pub`], "is ann's own key"],
      [['add', 'dee', '--ssh', `${o.slackKey}.pub`], "is dee's own key"],
      [['add', 'ann', '--slack', 'U0DEE1'], 'each key belongs to one person'],
      [['add', 'ann', '--slack', 'ursula'], 'Copy member ID'],
    ])
      expect((await approvers(...args)).stderr).toContain(problem);
    expect(readFileSync(file, 'utf8')).toBe(text);
  });
});
