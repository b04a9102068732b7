// Reads the values of `-notify`, and the variables that go with them.
import { checkSlackKey } from '../operator/index.ts';
import { invalid } from '../runtime/index.ts';
import { linuxChannel, macChannel } from './desktop.ts';
import type { Targets } from './keep-notifying.ts';
import type { Channel } from './notice.ts';
import { NTFY_TOKEN, ntfyChannel } from './ntfy.ts';
import type { SlackSettings } from './slack/index.ts';

const BOT_TOKEN = 'AGENTRT_SLACK_BOT_TOKEN';
const APP_TOKEN = 'AGENTRT_SLACK_APP_TOKEN';
const SLACK_KEY = 'AGENTRT_SLACK_KEY';
const SLACK_API_URL = 'AGENTRT_SLACK_API_URL';
const FORMS = "desktop, an ntfy topic's URL such as https://ntfy.sh/TOPIC, or slack:CHANNEL";

export interface TargetOptions {
  /** The path of the approvers file, if there is one. */
  readonly approvers?: string | undefined;
  /** The secret in a variable, or in the file that its `_FILE` names. */
  readonly secretIn: (variable: string) => string | undefined;
}

const distinct = (items: readonly string[]): string[] => [...new Set(items)];

/** An error never quotes it. */
function tokenIn({ secretIn }: TargetOptions, variable: string, start = ''): string | undefined {
  const token = secretIn(variable)?.trim();
  if (token === undefined || (/^[!-~]+$/.test(token) && token.startsWith(start))) return token;
  throw invalid(`${variable} must be one token${start && ` that begins with ${start}`}`);
}

function desktopChannel(): Channel {
  if (process.platform === 'win32') throw invalid('-notify desktop works on Linux and macOS; use an ntfy topic');
  return process.platform === 'darwin' ? macChannel() : linuxChannel();
}

function topicUrl(text: string): string {
  const url = URL.parse(text.replace(/\/+$/, ''));
  if (!url) throw invalid('-notify was given a URL that cannot be read');
  if (url.host === 'hooks.slack.com') throw invalid("-notify takes slack:CHANNEL, and not a Slack webhook's URL");
  if (url.username || url.password || url.search || url.hash)
    throw invalid(`an ntfy URL ends in its topic, and holds no password; put an access token in ${NTFY_TOKEN}`);
  if (!/\/[\w-]{1,64}$/.test(url.pathname))
    throw invalid(`an ntfy URL ends in its topic, of up to 64 letters, digits, - and _, as in ${url.origin}/TOPIC`);
  return url.origin + url.pathname;
}

function ntfyChannels(texts: readonly string[], options: TargetOptions): Channel[] {
  const urls = distinct(texts.map(topicUrl)).map((text) => new URL(text));
  const token = urls.length > 0 ? tokenIn(options, NTFY_TOKEN) : undefined;
  if (token && distinct(urls.map(({ origin }) => origin)).length > 1)
    throw invalid(`${NTFY_TOKEN} would be sent to several servers; use topics on one`);
  return urls.map((url) => ntfyChannel(url, token));
}

/** A channel's id as it is, or its name in lower case behind a `#`. */
function channelName(text: string): string {
  const name = text.slice('slack:'.length).trim();
  if (/^[CGDUW][A-Z\d]{8,}$/.test(name)) return name;
  if (/^#?[\p{L}\p{N}_.-]{1,80}$/u.test(name)) return `#${name.replace(/^#/, '').toLowerCase()}`;
  throw invalid("slack: takes one channel's name or id, as in slack:approvals");
}

async function slackSettings(options: TargetOptions): Promise<SlackSettings> {
  const { approvers } = options;
  const [botToken, appToken] = [tokenIn(options, BOT_TOKEN, 'xoxb-'), tokenIn(options, APP_TOKEN, 'xapp-')];
  const [key, apiUrl] = [SLACK_KEY, SLACK_API_URL].map((variable) => process.env[variable] || undefined);
  if (botToken === undefined) throw invalid(`to notify Slack, set ${BOT_TOKEN}; docs/notifications.md has the steps`);
  if (apiUrl && !/^https?:$/.test(URL.parse(apiUrl)?.protocol ?? '')) throw invalid(`${SLACK_API_URL} must be a URL`);
  if (!appToken && !key) return { botToken, apiUrl, buttons: undefined };
  if (!appToken || !key) throw invalid(`for Slack's buttons, set both ${APP_TOKEN} and ${SLACK_KEY}`);
  if (!approvers) throw invalid("Slack's buttons are for people in an approvers file; name it with -approvers");
  await checkSlackKey(key, approvers);
  return { botToken, apiUrl, buttons: { appToken, key, approvers } };
}

/** Checks all that can be checked without a network or a database. One text may hold several, with commas between. */
export async function parseTargets(given: readonly string[], options: TargetOptions): Promise<Targets> {
  const texts = given.flatMap((text) => text.split(',')).map((text) => text.trim());
  const kinds = [/^desktop$/i, /^https?:\/\//i, /^slack:/i];
  const [desktop = [], ntfy = [], slack = []] = kinds.map((kind) => texts.filter((text) => kind.test(text)));
  // The value is not quoted, since it may be a topic, which is a secret.
  if (desktop.length + ntfy.length + slack.length < texts.length) throw invalid(`-notify takes ${FORMS}`);

  const channels = [...(desktop.length > 0 ? [desktopChannel()] : []), ...ntfyChannels(ntfy, options)];
  if (slack.length === 0) return { channels };
  const [names, settings] = [distinct(slack.map(channelName)), await slackSettings(options)];
  const inSlack = (await import('./slack/index.ts')).slackTargets(names, settings);
  return { channels: [...channels, ...inSlack.channels], listen: inSlack.listen };
}
