import { describe, expect, test } from 'vitest';
import { hasSsh, slackOffice } from '../approvals/office.ts';
import { targetsOf } from './notifying.ts';

const BOT = { AGENTRT_SLACK_BOT_TOKEN: 'xoxb-hidden' };
const APP = { ...BOT, AGENTRT_SLACK_APP_TOKEN: 'xapp-hidden' };

test('a target is the same however it is typed, and counts once', async () => {
  const keysOf = async (...texts: string[]) => (await targetsOf(texts, BOT)).channels.map(({ key }) => key);
  const clean = await keysOf('desktop', 'https://ntfy.example/a/Topic', 'slack:ops');
  expect(clean).toHaveLength(3);
  expect(await keysOf('Slack: #Ops, HTTPS://NTFY.example:443/a/Topic/', ' Desktop', 'desktop', 'slack:ops')).toEqual(
    clean,
  );
});

test.each([
  ['', {}, '-notify takes desktop'],
  ['ntfy.example/hidden', {}, 'such as https://ntfy.sh/TOPIC'],
  ['https://ntfy.example', {}, 'ends in its topic'],
  ['https://me:hidden@ntfy.example/a', {}, 'put an access token in AGENTRT_NTFY_TOKEN'],
  ['https://ntfy.example/a?auth=hidden', {}, 'put an access token in AGENTRT_NTFY_TOKEN'],
  ['https://a.example/hidden,https://b.example/hidden', { AGENTRT_NTFY_TOKEN: 'tk_hidden' }, 'several servers'],
  ['https://ntfy.example/a', { AGENTRT_NTFY_TOKEN: 'Bearer hidden' }, 'must be one token'],
  ['https://hooks.slack.com/services/hidden', {}, "not a Slack webhook's URL"],
  ['slack:', BOT, "one channel's name or id"],
  ['slack:ops', {}, 'set AGENTRT_SLACK_BOT_TOKEN'],
  ['slack:ops', { AGENTRT_SLACK_BOT_TOKEN: 'xapp-hidden' }, 'begins with xoxb-'],
  ['slack:ops', APP, 'set both AGENTRT_SLACK_APP_TOKEN and AGENTRT_SLACK_KEY'],
  ['slack:ops', { ...APP, AGENTRT_SLACK_KEY: 'key' }, 'name it with -approvers'],
])('%j with %j is refused, and no secret is quoted', async (text, env, problem) => {
  const error = await targetsOf([text], env).catch((error) => error);
  expect(error).toMatchObject({ code: 'invalid_argument', message: expect.stringContaining(problem) });
  expect(error.message).not.toContain('hidden');
});

describe.skipIf(!hasSsh)("Slack's key", () => {
  test("is refused at the start if it is a person's own, or cannot sign", async () => {
    const o = await slackOffice('sqlite');
    const withKey = (key: string) => targetsOf(['slack:ops'], { ...APP, AGENTRT_SLACK_KEY: key }, o.file);
    await expect(withKey(o.keys.ann)).rejects.toThrow('agentrt approvers slack --ssh');
    await expect(withKey(`${o.slackKey}.lost`)).rejects.toThrow('there is no such file');
  });
});
