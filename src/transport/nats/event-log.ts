import { ABORTED, raceAbort } from '../../core/index.ts';
import type { Transport } from '../contract.ts';
import { objectIn, type Message } from '../message.ts';
import { ignoreOutage } from '../unavailable.ts';
import { pause } from '../wait.ts';
import type { Link } from './link.ts';
import { unpack } from './parts.ts';
import { LOG_STREAM } from './subjects.ts';

const MESSAGES_PER_READ = 32;
const FOLLOW_MS = 200;

interface Page {
  readonly texts: string[];
  readonly lastSeq: number;
  readonly isLast: boolean;
}

function pageAfter(link: Link, afterSeq: number): Promise<Page> {
  return link.call(async ({ manager: { streams } }) => {
    const { first_seq, last_seq } = (await streams.info(LOG_STREAM)).state;
    // If the server lost the stream, its sequence numbers began again, so read from the start.
    const firstSeq = Math.max(1, first_seq, last_seq < afterSeq ? 0 : afterSeq + 1);
    const lastSeq = Math.min(last_seq, firstSeq + MESSAGES_PER_READ - 1);
    const stored = await Promise.all(
      Array.from({ length: lastSeq - firstSeq + 1 }, (_, n) => streams.getMessage(LOG_STREAM, { seq: firstSeq + n })),
    );
    return { texts: stored.map((one) => one?.string() ?? ''), lastSeq, isLast: lastSeq === last_seq };
  });
}

async function* messagesOn(link: Link, { texts }: Page): AsyncGenerator<Message> {
  for (const text of texts) {
    const found = objectIn(await unpack(link, text));
    if (found?.['type'] === 'question' || found?.['type'] === 'answer') yield found as unknown as Message;
  }
}

export async function* readLog(
  link: Link,
  { follow, onCaughtUp }: Parameters<Transport['messages']>[0] = {},
): AsyncGenerator<Message> {
  let page: Page | undefined;
  do yield* messagesOn(link, (page = await pageAfter(link, page?.lastSeq ?? 0)));
  while (!page.isLast);
  onCaughtUp?.();
  while (follow && !follow.aborted) {
    if (page.isLast) await pause(FOLLOW_MS, follow);
    const reading: Promise<Page | undefined> = pageAfter(link, page.lastSeq).catch(ignoreOutage);
    const next = await raceAbort(reading, { signal: follow });
    if (next && next !== ABORTED) yield* messagesOn(link, (page = next));
  }
}
