// All that waits, kept in memory and up to date. After the first reading, it reads only the runs that the log says have changed.
import { setImmediate, setTimeout } from 'node:timers/promises';
import { readApproval } from '../../runtime/index.ts';
import type { CallFilter, Store } from '../../store/index.ts';
import { pendingPage } from '../approvals.ts';
import { listPauses, type PauseSummary } from '../pause.ts';
import { itemOf, type InboxItem } from './list.ts';

const ROWS_PER_READ = 250;
const POLL_MS = 200;
/** A call falls into doubt, and an approval expires, with no event. */
const RECHECK_MS = 1000;
const EVERYTHING = { limit: Number.MAX_SAFE_INTEGER, offset: 0 };

export interface LiveInbox {
  /** The calls in doubt, and then the others, each oldest first. */
  readonly items: readonly InboxItem[];
  /** Later ones are still to come. */
  readonly isLoading: boolean;
  readonly pauses: readonly PauseSummary[];
}

/** The runs whose approvals have changed since the event `after`, and the last event looked at. */
async function changesAfter(store: Store, after: number): Promise<{ runIds: Set<string>; seq: number }> {
  const events = await store.read.events(after, 4 * ROWS_PER_READ);
  const runIds = new Set(events.filter(({ type }) => type.startsWith('approval.')).map(({ runId }) => runId));
  return { runIds, seq: events.at(-1)?.seq ?? after };
}

/** Yields soon with the first of them, and then whenever they may have changed, until `signal` aborts. */
export async function* followInbox(
  store: Store,
  { inDoubt, ...filter }: CallFilter & { readonly inDoubt?: boolean | undefined },
  signal: AbortSignal,
): AsyncGenerator<LiveInbox> {
  /** By run, since a run has one pending approval at most. */
  const others = new Map<string, InboxItem>();
  let doubts: InboxItem[] = [];
  let checkedAt = 0;

  async function readOthers(among: { runId: string } | { numbered: [number, number] }): Promise<InboxItem[]> {
    if (inDoubt) return [];
    const pending = { ...filter, ...among, inDoubt: false, pendingAt: store.clock.now() };
    const items: InboxItem[] = [];
    for (const record of await store.read.approvals(pending, EVERYTHING))
      items.push(itemOf(await readApproval(store, record)));
    return items;
  }

  async function readDoubts(): Promise<void> {
    checkedAt = performance.now();
    if (inDoubt !== false)
      doubts = (await pendingPage(store, { ...filter, inDoubt: true }, EVERYTHING)).approvals.map(itemOf);
  }

  async function snapshot(isLoading: boolean): Promise<LiveInbox> {
    const now = new Date(store.clock.now()).toISOString();
    const waiting = [...doubts, ...others.values()].filter(
      ({ expires_at: expires }) => expires === null || expires > now,
    );
    const items = [...waiting.filter((item) => item.in_doubt), ...waiting.filter((item) => !item.in_doubt)];
    return { items, isLoading, pauses: await listPauses(store) };
  }

  // Read first, so that whatever changes while the rest is read is read again afterwards.
  let { seq } = await store.read.head();
  const last = await store.read.lastApprovalSeq();
  await readDoubts();
  for (let after = 0; after < last && !signal.aborted; after += ROWS_PER_READ) {
    const items = await readOthers({ numbered: [after, after + ROWS_PER_READ] });
    for (const item of items) others.set(item.run_id, item);
    if (items.length > 0 && after + ROWS_PER_READ < last) yield await snapshot(true);
    await setImmediate();
  }
  yield await snapshot(false);

  while (!signal.aborted) {
    const changes = await changesAfter(store, seq);
    for (const runId of changes.runIds) {
      const [item] = await readOthers({ runId });
      // A signature keeps its approval's place in the order, and a new approval goes to the end.
      if (others.get(runId)?.id !== item?.id) others.delete(runId);
      if (item) others.set(runId, item);
    }
    if (changes.runIds.size > 0 || performance.now() - checkedAt >= RECHECK_MS) {
      await readDoubts();
      yield await snapshot(false);
    }
    const isBehind = changes.seq - seq === 4 * ROWS_PER_READ;
    seq = changes.seq;
    await setTimeout(isBehind ? 0 : POLL_MS, undefined, { signal }).catch(() => {});
  }
}
