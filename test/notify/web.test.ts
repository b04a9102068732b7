// `agentrt web -notify` as a process, with all three kinds of target at once.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasSsh, office, SLACK_IDS, slackOffice, sshEnv } from '../approvals/office.ts';
import { httpProxy } from '../support/http-proxy.ts';
import { hasNtfy, startNtfy } from '../support/ntfy-server.ts';
import { freePort } from '../support/postgres-server.mjs';
import { command, startCommand } from '../support/process.ts';
import { onEachStore } from '../support/stores.ts';
import { hasDesktop, startDesktop } from './desktop-session.ts';
import { linkTo } from './notifying.ts';
import { buttonsOf, startSlack } from './slack-stand-in.ts';

describe.skipIf(!hasSsh || !hasNtfy || !hasDesktop)('agentrt web -notify', () => {
  onEachStore('after SIGKILL', (kind) => {
    test('nothing is announced twice, what was missed is made up for, and old buttons and notices work', async () => {
      const [o, slack, ntfy, desktop] = [
        await slackOffice(kind),
        await startSlack(),
        await startNtfy(),
        await startDesktop(),
      ];
      const { AGENTRT_SLACK_BOT_TOKEN: token, ...rest } = slack.env;
      writeFileSync(join(o.folder, 'token'), `\ufeff${token}\r\n`);
      const env = { ...desktop.env, ...rest, AGENTRT_SLACK_BOT_TOKEN_FILE: 'token', AGENTRT_SLACK_KEY: o.slackKey };
      const port = await freePort();
      const origin = `http://localhost:${port}`;
      const targets = ['desktop', ntfy.url, 'slack:approvals'].flatMap((target) => ['-notify', target]);
      const args = ['-db', o.location, 'web', '-listen', String(port), '-approvers', o.file, ...targets];
      const recorded = (count: number) =>
        expect.poll(() => o.sql(`SELECT id FROM notices WHERE state = 'sent'`)).toHaveLength(3 * count);

      const first = startCommand('agentrt', args, { env, cwd: o.folder });
      const [kept, decided] = [await o.send(100), await o.send(101)];
      await recorded(2);
      const old = await slack.messageAbout(kept.runId);
      first.child.kill('SIGKILL');
      await first.done;

      await o.reject(decided.runId);
      const late = await o.send(102);
      const second = startCommand('agentrt', args, { env, cwd: o.folder });
      await slack.messageAbout(decided.runId, 'It was rejected by tester.');
      await expect.poll(() => o.sql(`SELECT id FROM notices WHERE id = '${decided.approval.id}'`)).toEqual([]);
      await recorded(2);
      expect((await ntfy.showing()).map(({ click }) => click)).toEqual(
        [kept, late].map((sent) => linkTo(sent, origin)),
      );
      await expect.poll(() => [desktop.count(), desktop.requests().length]).toEqual([2, 3]);
      expect([slack.posts, (await ntfy.events()).length]).toEqual([3, 4]);

      await o.reject(late.runId);
      await expect.poll(desktop.count).toBe(1);
      desktop.click();
      await expect.poll(desktop.opened).toBe(`${linkTo(kept, origin)}\n`);
      await slack.tap(SLACK_IDS.ann, old, buttonsOf(old)[0]);
      await expect.poll(ntfy.showing).toEqual([]);
      expect([(await kept.again()).status, o.paid()]).toEqual(['done', [100]]);

      second.child.kill('SIGTERM');
      expect(await second.done).toMatchObject({
        code: 0,
        stderr: `approval ${kept.approval.id}: approved by ann in Slack\n`,
      });
      expect(await o.agentrt('verify', '-state', '-approvers', o.file)).toMatchObject({ code: 0 });
    });
  });

  test("Slack's calls and its socket go through the proxy that the environment names", async () => {
    const [o, slack, proxy] = [await slackOffice('sqlite'), await startSlack(), await httpProxy()];
    const env = { ...sshEnv, ...slack.env, AGENTRT_SLACK_KEY: o.slackKey, HTTP_PROXY: proxy.url, NO_PROXY: '' };
    const args = ['-db', o.location, 'web', '-listen', '0', '-approvers', o.file, '-notify', 'slack:approvals'];
    startCommand('agentrt', args, { env, cwd: o.folder });
    const { runId } = await o.send(100);
    const message = await slack.messageAbout(runId);
    await slack.tap(SLACK_IDS.ann, message, buttonsOf(message)[0]);
    await slack.messageAbout(runId, 'It was approved by ann.');
    expect(proxy.seen).toEqual(
      expect.arrayContaining([expect.stringMatching(/^CONNECT/), expect.stringMatching(/postMessage$/)]),
    );
  });

  test('thirty waiting approvals make six pushes', async () => {
    const [o, ntfy] = [await office('sqlite', { named: false }), await startNtfy()];
    await Promise.all(Array.from({ length: 30 }, () => o.send(100)));
    startCommand('agentrt', ['-db', o.location, 'web', '-listen', '0', '-notify', ntfy.url], { cwd: o.folder });
    await expect.poll(async () => (await ntfy.events()).at(-1).title).toBe('30 approvals wait');
    expect(await ntfy.events()).toHaveLength(6);
  });
});

test('a wrong target is refused before the database is opened', async () => {
  expect(await command('agentrt', ['-db', 'none.db', 'web', '-notify', 'destkop'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('-notify takes desktop'),
  });
});
