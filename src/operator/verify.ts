// Checks the hash chain (G6), a page at a time.
import { EMPTY_HEAD, eventHash, type Head } from '../core/index.ts';
import { refuseMisspelt } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';

const EVENTS_PER_READ = 1000;

export interface VerifyOptions {
  readonly from?: number;
  readonly to?: number;
  /** A head that was kept where the database's writers cannot reach. */
  readonly head?: Head;
}

export interface ChainBreak {
  readonly seq: number;
  readonly problem: string;
  readonly expected: string;
  readonly found: string;
}

export interface ChainReport {
  /** The last event stored when the check began. */
  readonly head: Head;
  readonly from: number;
  /** The last event that checked out. */
  readonly last: Head;
  readonly checked: number;
  /** False if there is a `break` or a `failure`. */
  readonly intact: boolean;
  readonly break?: ChainBreak;
  /** One sentence on why the check failed. */
  readonly failure?: string;
}

export async function verifyChain(store: Store, options: VerifyOptions = {}): Promise<ChainReport> {
  refuseMisspelt(options, ['from', 'head']);
  const head = await store.read.head();
  const from = Math.max(1, options.from ?? 1);
  const to = options.to ?? head.seq;
  const kept = options.head;
  let last = EMPTY_HEAD;
  let checked = 0;
  const failed = (failure: string): ChainReport => ({ head, from, last, checked, intact: false, failure });
  const broken = (at: ChainBreak): ChainReport => ({
    ...failed(`the event chain is broken at seq ${at.seq}`),
    break: at,
  });
  const rewritten = ({ seq, hash }: Head): ChainReport =>
    failed(`the event at seq ${seq} has hash ${hash}, not the kept head's ${kept?.hash}: the chain was rewritten`);
  const missing = (seq: number, next: number): ChainReport =>
    broken({ seq, problem: 'the event is missing', expected: `seq ${seq}`, found: `seq ${next}` });

  if (from > 1) {
    const [previous] = await store.read.events(from - 2, 1);
    // A check that goes on from a kept head may find nothing new.
    if (!previous || (from > head.seq && kept?.seq !== from - 1))
      return failed(`the chain ends at seq ${head.seq}, before seq ${from}`);
    if (previous.seq !== from - 1) return missing(from - 1, previous.seq);
    last = { seq: previous.seq, hash: previous.hash };
  }
  if (kept && kept.seq < last.seq) {
    return failed(`the kept head at seq ${kept.seq} lies before the check's start; check from seq ${kept.seq + 1}`);
  }
  if (kept && kept.seq > 0 && kept.seq === last.seq && kept.hash !== last.hash) return rewritten(last);
  // From the very start, so that a row slipped in before seq 1 is seen too.
  for (let after = from > 1 ? last.seq : Number.MIN_SAFE_INTEGER; last.seq < to; after = last.seq) {
    const events = await store.read.events(after, Math.min(EVENTS_PER_READ, to - last.seq));
    if (events.length === 0) break;
    for (const event of events) {
      const { seq, hash } = event;
      if (seq !== last.seq + 1) return missing(last.seq + 1, seq);
      const expected = eventHash(last.hash, seq, event);
      if (expected !== hash) {
        const problem = "the stored hash is not the one the event's fields and the previous event's hash give";
        return broken({ seq, problem, expected, found: hash });
      }
      if (seq === kept?.seq && hash !== kept.hash) return rewritten(event);
      last = { seq, hash };
      checked++;
    }
  }
  if (kept && kept.seq > last.seq) {
    return failed(
      `the check ends at seq ${last.seq} without reaching the kept head at seq ${kept.seq}: events were cut from the end`,
    );
  }
  if (last.seq < to) return failed(`the chain ends at seq ${last.seq}, so seq ${to} was not reached`);
  return { head, from, last, checked, intact: true };
}
