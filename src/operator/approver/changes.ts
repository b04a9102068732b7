// What the webhook and the notices share: hearing of approvals as they change, and how long to wait after a failure.
import type { Store } from '../../store/index.ts';
import { typed, type LoggedEvent } from '../audit/fold.ts';
import { follow } from '../audit/follow.ts';
import { keepSweeping } from '../sweep.ts';

const FIRST_RETRY_MS = 1000;

/** Doubles with each of the earlier `failures`. */
export const retryDelayMs = (failures: number, maxMs: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** failures, maxMs);

export interface ChangeListener {
  /** The time to read what waits already. An approval that is requested meanwhile is seen twice, rather than never. */
  onStart(): void | Promise<void>;
  onEvent(event: LoggedEvent): void;
}

/** Tells of each new event about an approval, until `signal` aborts. It also sweeps, so that expiry and doubt have events. */
export async function followApprovals(store: Store, signal: AbortSignal, listener: ChangeListener): Promise<void> {
  const ended = new AbortController();
  const sweeping = keepSweeping(store, ended.signal);
  try {
    const after = await store.read.head();
    await listener.onStart();
    for await (const { events } of follow(store, { after, signal })) {
      for (const event of events) if (event.type.startsWith('approval.')) listener.onEvent(typed(event));
    }
  } finally {
    ended.abort();
    await sweeping;
  }
}
