// The calls to Slack's Web API. The SDK's own retries are off, since the caller makes them.
import {
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type Logger,
  type WebClientOptions,
} from '@slack/web-api';
import { httpFetch } from '../../http/index.ts';
import { TIMEOUT_MS } from '../notice.ts';
import { escaped, type Message } from './message.ts';

/** A message that a person has deleted, or that may no longer be changed, needs nothing more from us. */
const GONE = ['message_not_found', 'cant_update_message', 'cant_delete_message', 'edit_window_closed'];
const WAYS_OUT: Readonly<Record<string, string>> = {
  channel_not_found: "check the channel's name, and invite the app to it",
  not_in_channel: 'invite the app to the channel',
  invalid_auth: 'check the token',
  missing_scope: 'make the app from the manifest in docs/notifications.md',
};

const ignore = (): void => {};
/** Failures reach us as errors, and the SDK's log would write to our stdout. */
export const SILENT: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

export const clientOptions = (apiUrl: string | undefined): WebClientOptions => ({
  slackApiUrl: apiUrl,
  fetch: httpFetch,
  timeout: TIMEOUT_MS,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
});

/** Throws an SDK's error again, in words that say what to do. */
export function explain(cause: unknown): never {
  if (cause instanceof WebAPIRateLimitedError) {
    throw Object.assign(new Error('it asks for fewer requests', { cause }), { retryAfterMs: cause.retryAfter * 1000 });
  }
  if (!(cause instanceof WebAPIPlatformError)) throw cause;
  const { error } = cause.data;
  const wayOut = Object.hasOwn(WAYS_OUT, error) ? `; ${WAYS_OUT[error]}` : '';
  throw new Error(`it answered ${error.slice(0, 100)}${wayOut}`, { cause });
}

function unlessGone(error: unknown): void {
  if (!(error instanceof WebAPIPlatformError && GONE.includes(error.data.error))) explain(error);
}

/** Where a message is: the id of its channel, and its timestamp. */
export interface Place {
  readonly channel: string;
  readonly ts: string;
}

export class SlackApi {
  readonly #chat: WebClient['chat'];

  constructor(botToken: string, apiUrl: string | undefined) {
    this.#chat = new WebClient(botToken, { ...clientOptions(apiUrl), logger: SILENT }).chat;
  }

  /** Nothing is unfurled, since a preview would fetch an address that a model chose. */
  async post(channel: string, message: Message): Promise<Place> {
    const options = { unfurl_links: false, unfurl_media: false, mrkdwn: false, parse: 'none' } as const;
    const posted = await this.#chat.postMessage({ channel, ...message, ...options }).catch(explain);
    return { channel: String(posted.channel), ts: String(posted.ts) };
  }

  async update(place: Place, message: Message): Promise<void> {
    await this.#chat.update({ ...place, ...message, parse: 'none' }).catch(unlessGone);
  }

  async delete(place: Place): Promise<void> {
    await this.#chat.delete(place).catch(unlessGone);
  }

  /** Only `user` sees it. */
  async tell(channel: string, user: string, said: string): Promise<void> {
    const text = escaped(said);
    const blocks = [{ type: 'section', text: { type: 'plain_text', text, emoji: false } }];
    await this.#chat.postEphemeral({ channel, user, text, blocks, parse: 'none' }).catch(explain);
  }
}
