// Finding what waits.
import { AgentrtError, notPending, PAUSED } from '../core/index.ts';
import { readApproval, type Approval } from '../runtime/index.ts';
import type { CallFilter, LoadedRun, Page, Store } from '../store/index.ts';
import { nameCandidates } from './ids.ts';
import { unattendedApproval, unattendedRuns } from './unattended.ts';

/** Whether it asks about a call that may already have taken effect, or about a repeat of one. */
export const isInDoubt = ({ interrupted, repeatsDoubt }: Approval): boolean => interrupted || repeatsDoubt;

export interface ApprovalPage {
  readonly approvals: readonly Approval[];
  readonly total: number;
}

/** Which calls to look at. With no member, all of them. */
interface Among extends CallFilter {
  readonly inDoubt?: boolean | undefined;
  readonly runId?: string;
  readonly underRunId?: string;
}

async function isUnder(store: Store, runId: string | null, ancestorId: string): Promise<boolean> {
  if (runId === null || runId === ancestorId) return runId !== null;
  return isUnder(store, (await store.load(runId)).run.parentRunId, ancestorId);
}

async function unattendedAmong(
  store: Store,
  { runId, underRunId, owner, tool, text = '', inDoubt }: Among,
): Promise<LoadedRun[]> {
  const found: LoadedRun[] = [];
  for (const state of inDoubt === false ? [] : await unattendedRuns(store)) {
    const { id } = state.run;
    if ((owner ?? state.run.owner) !== state.run.owner || (tool ?? state.step?.tool) !== state.step?.tool) continue;
    const words = [id, state.run.owner, state.run.goal, state.step?.tool, JSON.stringify(state.step?.args)]
      .join(' ')
      .toLowerCase();
    if (
      !text
        .toLowerCase()
        .split(/\s+/)
        .every((word) => words.includes(word))
    )
      continue;
    if ((runId ?? id) === id && (underRunId === undefined || (await isUnder(store, id, underRunId)))) found.push(state);
  }
  return found;
}

/** A page of the approvals that wait: the stored ones, and after them those of unattended calls. */
export async function pendingPage(store: Store, among: Among, page: Page): Promise<ApprovalPage> {
  // Read first, so that one which is stored between the two reads is seen twice, rather than never.
  const unattended = await unattendedAmong(store, among);
  const filter = { ...among, pendingAt: store.clock.now() };
  const records = await store.read.approvals(filter, page);
  const isWhole = page.offset === 0 && records.length < page.limit;
  const storedTotal = isWhole ? records.length : await store.read.approvalCount(filter);
  const listed = new Set(records.map(({ run }) => run.id));
  const unstored = unattended.filter(({ run }) => !listed.has(run.id));

  const approvals: Approval[] = [];
  for (const record of records) approvals.push(await readApproval(store, record));
  const start = Math.max(0, page.offset - storedTotal);
  for (const state of unstored.slice(start, start + page.limit - records.length)) {
    const approval = await unattendedApproval(store, state);
    if (approval) approvals.push(approval);
  }
  return { approvals, total: storedTotal + unstored.length };
}

export interface PendingOptions extends Partial<Page>, CallFilter {
  /** Only the calls that are in doubt, or only those that are not. */
  readonly inDoubt?: boolean | undefined;
  /** Only those of this run and its descendants. */
  readonly underRunId?: string;
}

/** The approvals that wait for a decision, oldest first. */
export function listPending(
  store: Store,
  { underRunId, owner, tool, since, text, inDoubt, limit = 100, offset = 0 }: PendingOptions = {},
): Promise<ApprovalPage> {
  return pendingPage(store, { underRunId, owner, tool, since, text, inDoubt }, { limit, offset });
}

/** One of a run's approvals, whatever its status. */
export async function getApproval(store: Store, runId: string, approvalId: string): Promise<Approval> {
  const [record] = await store.read.approvals({ id: approvalId, runId }, { limit: 1, offset: 0 });
  if (record) return readApproval(store, record);
  const state = await store.read.run(runId);
  const unattended = state && (await unattendedApproval(store, state));
  if (unattended?.id === approvalId) return unattended;
  throw new AgentrtError('approval_not_found', `run ${runId} has no approval ${approvalId}`);
}

/** The approval to decide: the named one, which must be pending, or else the run's only pending one. */
export async function pendingApproval(store: Store, runId: string, approvalId?: string): Promise<Approval> {
  if (approvalId !== undefined) {
    await store.load(runId);
    const approval = await getApproval(store, runId, approvalId);
    if (approval.status !== 'pending') throw notPending(approval.id, approval.status);
    return approval;
  }
  const { approvals, total } = await pendingPage(store, { runId }, { limit: 20, offset: 0 });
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
    run.reason === PAUSED
      ? 'it waits for agentrt unpause'
      : latest && run.status === 'WAITING_FOR_APPROVAL'
        ? `its last one is ${latest.status}, and it waits to be resumed`
        : `it is ${run.status}${run.waitingOnRunId ? `; look at run ${run.waitingOnRunId}, which it waits on` : ''}`;
  throw new AgentrtError('no_pending_approval', `run ${runId} has no pending approval: ${state}`);
}
