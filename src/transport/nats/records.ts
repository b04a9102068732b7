// Uses streams as a key-value table: each subject holds one record, which is written by compare-and-set.
import type { Msg } from '@nats-io/transport-node';
import { codeOf, raceAbort } from '../../core/index.ts';
import type { Link } from './link.ts';
import { lastNameIn, streamOf } from './subjects.ts';

const WRONG_SEQUENCE = ['10071', '10164'];
const ALREADY_DELETED = ['10037', '10043', '10057'];
/** Headers count towards the server's `max_payload`. */
const HEADER_BYTES = 256;
const FLUSH_MS = 1000;

export interface Stored {
  readonly seq: number;
  readonly bytes: Uint8Array;
  readonly text: string;
  readonly time: Date;
}

export function get(link: Link, subject: string): Promise<Stored | undefined> {
  return link.call(async ({ manager }) => {
    const found = await manager.streams.getMessage(streamOf(subject), { last_by_subj: subject });
    return found ? { seq: found.seq, bytes: found.data, text: found.string(), time: found.time } : undefined;
  });
}

/**
 * Writes a record if the subject's current one has the sequence number `lastSeq`, where 0 means that it has none. Gives
 * the new number, or undefined if another record is there.
 */
export function put(
  link: Link,
  subject: string,
  content: string | Uint8Array,
  lastSeq = 0,
): Promise<number | undefined> {
  return link.call(async ({ manager }) => {
    try {
      return (await manager.jetstream().publish(subject, content, { expect: { lastSubjectSequence: lastSeq } })).seq;
    } catch (error) {
      if (WRONG_SEQUENCE.includes(codeOf(error) ?? '')) return undefined;
      throw error;
    }
  });
}

/**
 * Removes a subject's record, unless `matches` rejects its text. The sequence number is read just before, because
 * numbers begin again when a stream is lost.
 */
export function remove(link: Link, subject: string, matches?: (text: string) => boolean): Promise<void> {
  return link.call(async ({ manager: { streams } }) => {
    const found = await streams.getMessage(streamOf(subject), { last_by_subj: subject });
    if (!found || matches?.(found.string()) === false) return;
    await streams.deleteMessage(streamOf(subject), found.seq, false).catch((error: unknown) => {
      if (!ALREADY_DELETED.includes(codeOf(error) ?? '')) throw error;
    });
  });
}

/** The names that have a record directly under `subject`, sorted. */
export function namesUnder(link: Link, subject: string): Promise<string[]> {
  return link.call(async ({ manager }) => {
    const { state } = await manager.streams.info(streamOf(subject), { subjects_filter: `${subject}.*` });
    return Object.keys(state.subjects ?? {})
      .map(lastNameIn)
      .sort();
  });
}

export const maxRecordBytes = (link: Link): Promise<number> =>
  link.call(({ nats }) => (nats.info?.max_payload ?? Infinity) - HEADER_BYTES);

/** Wakes whoever listens. The message can be lost, so each listener also polls. */
export const wakeListeners = (link: Link, subject: string): Promise<void> =>
  link.call(({ nats }) => nats.publish(subject));

/** Subscribes to `subject`. Gives the function that unsubscribes. */
export function listen(link: Link, subject: string, onMessage: (message: Msg) => void): Promise<() => void> {
  return link.call(({ nats }) => {
    const subscription = nats.subscribe(subject, { callback: (error, message) => void (error ?? onMessage(message)) });
    return () => subscription.unsubscribe();
  });
}

/** Waits until the server has received all that was published, or for a second if it is unreachable. */
export async function flush(link: Link): Promise<void> {
  await link.call(({ nats }) => raceAbort(nats.flush(), { signal: AbortSignal.timeout(FLUSH_MS) }).catch(() => {}));
}
