// How an approval is asked for, bound and decided.
import { seal } from '../bodies.ts';
import { AgentrtError } from '../errors.ts';
import { hashOf } from '../hash.ts';
import type { Json } from '../json.ts';
import type { ApprovalRecord, ApprovalStatus, RunRecord, StepRecord } from '../records.ts';
import { storable, type Draft } from './draft.ts';
import { finishRun } from './runs.ts';
import { endStep, withDoubtWarning, sealedMembers } from './steps.ts';

export const INTERRUPTED = 'interrupted_side_effect';

/** What the approver is asked to agree to, besides the call itself. */
export interface Terms {
  readonly kind: string;
  readonly capability: Json;
  readonly presentation: Json;
}

/** Covers all that the approver sees and all that decides what runs (G2). Bodies count by their digests. */
function approvalHash(run: RunRecord, step: StepRecord, approval: Omit<ApprovalRecord, 'hash'>): string {
  const { id, toolHash, kind, reason, capability, presentation, expiresAt } = approval;
  const call = [run.id, run.owner, run.context, step.id, step.tool, toolHash, step.args];
  return hashOf([id, call, kind, reason, capability, presentation, expiresAt]);
}

export function isIntact(run: RunRecord, step: StepRecord, approval: ApprovalRecord): boolean {
  return approvalHash(run, step, approval) === approval.hash;
}

export function assertIntact(run: RunRecord, step: StepRecord, approval: ApprovalRecord): void {
  if (isIntact(run, step, approval)) return;
  const message = `approval ${approval.id} does not match its hash, so the database was altered; cancel run ${run.id}`;
  throw new AgentrtError('approval_altered', message);
}

/** Its status at `now`: expiry takes effect before anyone has recorded it. */
export function statusAt({ status, expiresAt }: ApprovalRecord, now: number): ApprovalStatus {
  return status === 'pending' && expiresAt !== null && expiresAt <= now ? 'expired' : status;
}

/** Parks the run, without a lease, until someone decides. */
export function requestApproval(draft: Draft, terms: Terms, reason: string | null): void {
  const { run, step, now } = draft;
  const store = (content: string): string => draft.addBody(step.index, content);
  const unhashed = {
    id: draft.newId(),
    runId: run.id,
    stepIndex: step.index,
    toolHash: step.toolHash,
    kind: terms.kind,
    reason,
    capability: seal(terms.capability, store),
    presentation: seal(terms.presentation, store),
    requestedAt: now,
    expiresAt: run.limits.approvalTtlMs === undefined ? null : now + run.limits.approvalTtlMs,
    status: 'pending' as const,
    decidedAt: null,
    decidedBy: null,
    note: null,
    spentAt: null,
  };
  const approval = { ...unhashed, hash: approvalHash(run, step, unhashed) };
  draft.putApproval(approval);
  draft.updateStep({ status: 'awaiting_approval', approvalId: approval.id });
  draft.updateRun({ status: 'WAITING_FOR_APPROVAL', pendingApprovalId: approval.id, leaseHolder: null });
  const payload = {
    approval_id: approval.id,
    kind: approval.kind,
    ...sealedMembers('capability', approval.capability),
    ...sealedMembers('presentation', approval.presentation),
    hash: approval.hash,
    expires_at: approval.expiresAt === null ? undefined : new Date(approval.expiresAt).toISOString(),
  };
  draft.emit('approval.requested', payload, step.id);
}

/** Ends the run if its pending approval has run out. */
export function expireApproval(draft: Draft): void {
  const { approval } = draft;
  if (approval?.status !== 'pending' || statusAt(approval, draft.now) !== 'expired') return;
  draft.putApproval({ ...approval, status: 'expired' });
  draft.emit('approval.expired', { approval_id: approval.id }, draft.step.id);
  finishRun(draft, { status: 'CANCELLED', reason: 'approval_expired', detail: 'nobody decided in time' });
}

export type Answer = 'approve' | 'reject' | 'reject_and_continue' | 'happened' | 'did_not_happen';

export interface OperatorDecision {
  readonly answer: Answer;
  readonly approvalId: string;
  /** The hash of the approval as it was shown. */
  readonly hash: string;
  readonly by: string;
  readonly note?: string | undefined;
}

export function notPending(id: string, status: ApprovalStatus): AgentrtError {
  const code = status === 'expired' ? 'approval_expired' : 'approval_not_pending';
  return new AgentrtError(code, `approval ${id} is not pending: it is already ${status}`);
}

function approvalToDecide(draft: Draft, { approvalId, hash }: OperatorDecision): ApprovalRecord {
  const { approval } = draft;
  if (approval?.id === approvalId && approval.status !== 'pending') throw notPending(approvalId, approval.status);
  if (approval?.id !== approvalId || approval.hash !== hash || draft.run.status !== 'WAITING_FOR_APPROVAL') {
    const wayOut = 'run the command again and read it before deciding';
    throw new AgentrtError('approval_changed', `approval ${approvalId} changed after it was shown; ${wayOut}`);
  }
  assertIntact(draft.run, draft.step, approval);
  return approval;
}

/** Records a person's answer, or the approval's expiry if that came first. Nothing runs. */
export function decideApproval(draft: Draft, decision: OperatorDecision): void {
  const { answer, by, note } = decision;
  const approval = approvalToDecide(draft, decision);
  if (statusAt(approval, draft.now) === 'expired') return expireApproval(draft);

  const resolves = answer === 'happened' || answer === 'did_not_happen';
  if (resolves && draft.step.doubt === null) {
    const message = `approval ${approval.id} is not about an interrupted side effect; approve or reject it`;
    throw new AgentrtError('not_interrupted', message);
  }
  const status = answer === 'approve' ? 'approved' : resolves ? 'resolved' : 'rejected';
  const storedNote = note ? storable(note) : null;
  draft.putApproval({ ...approval, status, decidedAt: draft.now, decidedBy: by, note: storedNote });
  draft.updateRun({ pendingApprovalId: null });
  const happened = resolves ? answer === 'happened' : undefined;
  const payload = {
    approval_id: approval.id,
    status,
    by,
    note: storedNote ?? undefined,
    happened,
    hash: approval.hash,
  };
  draft.emit('approval.decided', payload, draft.step.id);

  if (resolves) {
    const value = `an operator found that the interrupted call ${happened ? 'happened' : 'did not happen'}${note ? `: ${note}` : ''}`;
    endStep(draft, { status: happened ? 'done' : 'failed', kind: 'resolved', value });
  } else if (status === 'rejected') {
    const ending = { status: 'CANCELLED', reason: 'approval_rejected', detail: note, by } as const;
    const value = note || 'an operator rejected this call';
    const observed = withDoubtWarning(draft.step, { status: 'rejected', kind: 'rejected', value });
    endStep(draft, observed, answer === 'reject' ? { ending } : {});
  }
}
