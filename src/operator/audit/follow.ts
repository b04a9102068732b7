// Streams the chain, checking each link on the way, so that a head which it yields vouches for all before it.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  AgentrtError,
  EMPTY_HEAD,
  eventHash,
  isObject,
  messageOf,
  parseJson,
  withPayload,
  type Head,
  type RunEvent,
} from '../../core/index.ts';
import { readText, replaceFile } from '../../disk/index.ts';
import type { Store } from '../../store/index.ts';

const EVENTS_PER_BATCH = 1000;
const POLL_MS = 100;
const CURSOR_VERSION = 1;

export interface EventBatch {
  readonly events: readonly RunEvent[];
  /** The last of them. Keep it where the database's writers cannot reach. */
  readonly head: Head;
}

export interface FollowOptions {
  /** Begins after this head, which must still be on the chain. */
  readonly after?: Head;
  /** Keeps the place, and overrides `after` once it exists. A batch counts as done when the next is asked for. */
  readonly cursorFile?: string;
  /** Whether to wait for new events, until `signal` aborts. True by default. */
  readonly live?: boolean;
  readonly signal?: AbortSignal;
}

function readCursor(path: string): Head | undefined {
  let text: string;
  try {
    text = readText(path);
  } catch (error) {
    throw new AgentrtError('invalid_cursor', `cannot read the cursor ${path}: ${messageOf(error)}`);
  }
  if (text.trim() === '') return undefined;
  const saved = parseJson(text.trim());
  const { version, seq, hash } = isObject(saved) ? saved : {};
  if (version === CURSOR_VERSION && Number.isSafeInteger(seq) && typeof hash === 'string')
    return { seq: Number(seq), hash };
  throw new AgentrtError('invalid_cursor', `${path} is not a cursor of this agentrt; name another file`);
}

function writeCursor(path: string, head: Head): void {
  try {
    replaceFile(path, `${JSON.stringify({ version: CURSOR_VERSION, ...head })}\n`);
  } catch (error) {
    throw new AgentrtError('invalid_cursor', `cannot write the cursor ${path}: ${messageOf(error)}`);
  }
}

/** The events after `head`. Throws `chain_broken` unless `head` is still on the chain and they all follow from it. */
async function batchAfter(store: Store, head: Head, limit: number): Promise<EventBatch> {
  const overlap = head.seq > 0 ? 1 : 0;
  const events = await store.read.events(head.seq - overlap, limit + overlap);
  if (overlap && events.shift()?.hash !== head.hash) {
    const cause = 'it was cut or rewritten, or this is another database';
    throw new AgentrtError('chain_broken', `the chain no longer holds the event followed at seq ${head.seq}: ${cause}`);
  }
  for (const event of events) {
    const seq = head.seq + 1;
    if (event.seq !== seq || event.hash !== eventHash(head.hash, seq, event)) {
      throw new AgentrtError('chain_broken', `the event chain is broken at seq ${seq}; run agentrt verify`);
    }
    head = { seq, hash: event.hash };
  }
  return { events: events.map(withPayload), head };
}

/** Every event in order, in batches, each at least once across restarts. */
export async function* follow(store: Store, options: FollowOptions = {}): AsyncGenerator<EventBatch> {
  const { cursorFile, live = true, signal } = options;
  let head = (cursorFile === undefined ? undefined : readCursor(cursorFile)) ?? options.after ?? EMPTY_HEAD;
  const endSeq = live ? Infinity : (await store.read.head()).seq;
  // Written at once, so that a path which will not do is known before anything is handed over.
  if (cursorFile !== undefined) writeCursor(cursorFile, head);
  do {
    const batch = await batchAfter(store, head, EVENTS_PER_BATCH);
    if (batch.events.length > 0) {
      yield batch;
      head = batch.head;
      if (cursorFile !== undefined) writeCursor(cursorFile, head);
    } else if (live) await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    else return;
  } while (head.seq < endSeq && !signal?.aborted);
}
