// Finding what waits.
import { AgentrtError, notPending } from '../core/index.ts';
import { readApproval, type Approval } from '../runtime/index.ts';
import type { ApprovalFilter, Page, Store } from '../store/index.ts';
import { nameCandidates } from './ids.ts';

export interface ApprovalPage {
  readonly approvals: readonly Approval[];
  readonly total: number;
}

export async function approvalPage(store: Store, filter: ApprovalFilter, page: Page): Promise<ApprovalPage> {
  const records = await store.read.approvals(filter, page);
  const approvals: Approval[] = [];
  for (const record of records) approvals.push(await readApproval(store, record));
  const whole = page.offset === 0 && records.length < page.limit;
  return { approvals, total: whole ? records.length : await store.read.approvalCount(filter) };
}

export interface PendingOptions extends Partial<Page> {
  /** Only those of this run and its descendants. */
  readonly underRunId?: string;
}

/** The approvals that wait for a decision, oldest first. */
export function listPending(
  store: Store,
  { underRunId, limit = 100, offset = 0 }: PendingOptions = {},
): Promise<ApprovalPage> {
  return approvalPage(store, { underRunId, pendingAt: store.clock.now() }, { limit, offset });
}

/** One of a run's approvals, whatever its status. */
export async function getApproval(store: Store, runId: string, approvalId: string): Promise<Approval> {
  const [record] = await store.read.approvals({ id: approvalId, runId }, { limit: 1, offset: 0 });
  if (!record) throw new AgentrtError('approval_not_found', `run ${runId} has no approval ${approvalId}`);
  return readApproval(store, record);
}

/** The approval to decide: the named one, which must be pending, or else the run's only pending one. */
export async function pendingApproval(store: Store, runId: string, approvalId?: string): Promise<Approval> {
  if (approvalId !== undefined) {
    await store.load(runId);
    const approval = await getApproval(store, runId, approvalId);
    if (approval.status !== 'pending') throw notPending(approval.id, approval.status);
    return approval;
  }
  const { approvals, total } = await approvalPage(
    store,
    { runId, pendingAt: store.clock.now() },
    { limit: 20, offset: 0 },
  );
  const [only] = approvals;
  if (total > 1) {
    const candidates = nameCandidates(
      approvals.map(({ id }) => id),
      total,
    );
    throw new AgentrtError(
      'ambiguous_approval',
      `run ${runId} has ${total} pending approvals, so name one: ${candidates}`,
    );
  }
  if (only) return only;
  const { run, approval: latest } = await store.load(runId);
  if (latest?.status === 'pending') throw notPending(latest.id, 'expired');
  const state =
    latest && run.status === 'WAITING_FOR_APPROVAL'
      ? `its last one is ${latest.status}, and it waits to be resumed`
      : `it is ${run.status}${run.waitingOnRunId ? `; look at run ${run.waitingOnRunId}, which it waits on` : ''}`;
  throw new AgentrtError('no_pending_approval', `run ${runId} has no pending approval: ${state}`);
}
