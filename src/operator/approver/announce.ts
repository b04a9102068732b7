// The approvals table is the queue: what still waits is announced again after a restart, so nothing else is kept.
import { setMaxListeners } from 'node:events';
import { sleep } from '../../core/index.ts';
import type { Store } from '../../store/index.ts';
import { getApproval } from '../approvals.ts';
import { formatApproval } from '../format.ts';
import { summarizeApproval, type ApprovalSummary } from '../views.ts';
import { followApprovals, retryDelayMs } from './changes.ts';

const MAX_RETRY_MS = 5 * 60_000;
const MAX_AT_ONCE = 4;

export interface Announcement {
  /** Bounded, with sensitive fields masked. */
  readonly approval: ApprovalSummary;
  /** The same, as the block that `agentrt pending` prints. */
  readonly text: string;
}

/** Shows an approval to someone. If it throws, it is called again later, for as long as the approval waits. */
export type Channel = (announcement: Announcement, options: { readonly signal: AbortSignal }) => void | Promise<void>;

export interface AnnounceOptions {
  readonly signal?: AbortSignal;
  /** Called after each failed attempt. It must not throw. */
  readonly onRetry?: (failure: { approvalId: string; error: unknown; delayMs: number }) => void;
}

export async function announce(store: Store, channel: Channel, options: AnnounceOptions = {}): Promise<void> {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(Infinity, signal);
  const due: { runId: string; approvalId: string; failures: number }[] = [];
  let senders = 0;

  async function send(item: (typeof due)[number]): Promise<void> {
    const { runId, approvalId } = item;
    try {
      const approval = await getApproval(store, runId, approvalId);
      if (approval.status !== 'pending') return;
      await channel({ approval: summarizeApproval(approval), text: formatApproval(approval) }, { signal });
    } catch (error) {
      if (signal.aborted) return;
      const delayMs = retryDelayMs(item.failures++, MAX_RETRY_MS);
      void sleep(store.clock, delayMs, signal).then(() => add(item));
      options.onRetry?.({ approvalId, error, delayMs });
    }
  }

  async function sendAll(): Promise<void> {
    senders++;
    for (let item = due.shift(); item && !signal.aborted; item = due.shift()) await send(item);
    senders--;
  }

  function add(item: (typeof due)[number]): void {
    due.push(item);
    if (senders < MAX_AT_ONCE) void sendAll();
  }

  let waiting = new Map<string, string>();
  try {
    await followApprovals(store, signal, {
      async onStart() {
        waiting = new Map(await store.read.pendingIds());
        for (const [approvalId, runId] of waiting) add({ runId, approvalId, failures: 0 });
      },
      onEvent({ type, payload, runId }) {
        const isNew = type === 'approval.requested' && !waiting.has(payload.approval_id);
        if (isNew || type === 'approval.reopened') add({ runId, approvalId: payload.approval_id, failures: 0 });
      },
    });
  } finally {
    ended.abort();
  }
}
