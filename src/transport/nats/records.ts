// Streams as a table of records: one a subject, written by compare-and-set.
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

/** Replaces the record numbered `lastSeq`, or with 0 makes the first. Gives its number, or nothing if another is there. */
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

/** Removes a subject's record, if `isIt`. Its number is read afresh, as numbers start over when a stream is lost. */
export function remove(link: Link, subject: string, isIt?: (text: string) => boolean): Promise<void> {
  return link.call(async ({ manager: { streams } }) => {
    const found = await streams.getMessage(streamOf(subject), { last_by_subj: subject });
    if (!found || isIt?.(found.string()) === false) return;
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

/** Wakes whoever listens. A ring can be lost, so each listener also looks by itself. */
export const ring = (link: Link, subject: string): Promise<void> => link.call(({ nats }) => nats.publish(subject));

/** Gives the function that stops it. */
export function listen(link: Link, subject: string, onRing: (message: Msg) => void): Promise<() => void> {
  return link.call(({ nats }) => {
    const subscription = nats.subscribe(subject, { callback: (error, message) => void (error ?? onRing(message)) });
    return () => subscription.unsubscribe();
  });
}

/** Waits for the server to have heard all that was said, but not for one that is away. */
export async function flush(link: Link): Promise<void> {
  await link.call(({ nats }) => raceAbort(nats.flush(), { signal: AbortSignal.timeout(FLUSH_MS) }).catch(() => {}));
}
