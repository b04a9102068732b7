import type { Store } from '../../store/index.ts';
import { pendingPage } from '../approvals.ts';
import { listPauses, type PauseSummary } from '../pause.ts';

/** An owner that is running picks up a decision well within this. */
const PICK_UP_MS = 3000;
/** An older one is no news, and is left to the overview. */
const NEWS_MS = 3_600_000;

/** What every view of the inbox mentions. */
export interface Holdups {
  readonly waiting: number;
  readonly pauses: readonly PauseSummary[];
  /** How many calls were approved in the last hour, and have nothing running to carry them out. */
  readonly not_resumed: number;
}

export async function holdupsOf(store: Store): Promise<Holdups> {
  const now = Math.floor(store.clock.now());
  return {
    waiting: (await pendingPage(store, {}, { limit: 0, offset: 0 })).total,
    pauses: await listPauses(store),
    not_resumed: await store.stats.notResumed(now - NEWS_MS, now - PICK_UP_MS),
  };
}
