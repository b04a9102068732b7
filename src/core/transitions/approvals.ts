// How an approval is asked for, bound and decided.
import { seal, unseal, type Bodies, type Sealed } from '../bodies.ts';
import { AgentrtError } from '../errors.ts';
import { canonical, hashOf } from '../hash.ts';
import type { Json } from '../json.ts';
import type { ApprovalRecord, ApprovalStatus, RunRecord, StepRecord } from '../records.ts';
import { storable, type Draft } from './draft.ts';
import { finishRun } from './runs.ts';
import { endStep, movedOut } from './steps.ts';
import { INTERRUPTED, type Terms } from './terms.ts';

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

/** A question about doubt never expires, even where an earlier release stored a time for it. */
export function expiryOf({ kind, expiresAt }: ApprovalRecord): number | null {
  return kind === INTERRUPTED ? null : expiresAt;
}

/** Its status at `now`: expiry takes effect before anyone has recorded it. */
export function statusAt(approval: ApprovalRecord, now: number): ApprovalStatus {
  return approval.status === 'pending' && (expiryOf(approval) ?? Infinity) <= now ? 'expired' : approval.status;
}

/** A stored approval's terms. They are unmasked, unless `open` says otherwise. */
export function termsOf({ kind, capability, presentation }: ApprovalRecord, bodies: Bodies, open = unseal): Terms {
  return { kind, capability: open(capability, bodies), presentation: open(presentation, bodies) };
}

interface ApprovalRequest {
  /** What a later verdict is compared with. */
  readonly exact: Terms;
  /** The same with sensitive fields masked, which is what people and the log get. */
  readonly masked: Terms;
  readonly reason: string | null;
  /** Takes the place of random ids. */
  readonly unattended?: { readonly id: string; readonly saltFor: (content: string) => string };
}

/** Parks the run, without a lease, until someone decides. */
export function requestApproval(draft: Draft, { exact, masked, reason, unattended }: ApprovalRequest): void {
  const { run, step, now } = draft;
  const { approvalTtlMs } = run.limits;
  const store = (content: string): string =>
    draft.addBody(step.index, content, undefined, unattended?.saltFor(content));
  const sealed = (shown: Json, real: Json): Sealed =>
    seal(shown, store, canonical(shown) === canonical(real) ? [] : [[[], real]]);
  const unhashed = {
    id: unattended?.id ?? draft.newId(),
    runId: run.id,
    stepIndex: step.index,
    toolHash: step.toolHash,
    kind: exact.kind,
    reason,
    capability: sealed(masked.capability, exact.capability),
    presentation: sealed(masked.presentation, exact.presentation),
    requestedAt: now,
    expiresAt: approvalTtlMs === undefined || step.doubt !== null ? null : now + approvalTtlMs,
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
    capability: approval.capability.value ?? undefined,
    capability_bodies: movedOut(approval.capability),
    presentation: approval.presentation.value ?? undefined,
    presentation_bodies: movedOut(approval.presentation),
    hash: approval.hash,
    expires_at: approval.expiresAt === null ? undefined : new Date(approval.expiresAt).toISOString(),
    unattended: unattended && (true as const),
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

export type OperatorAnswer = 'approve' | 'reject' | 'reject_and_continue' | 'happened' | 'did_not_happen';

export interface OperatorDecision {
  readonly answer: OperatorAnswer;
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
  } as const;
  draft.emit('approval.decided', payload, draft.step.id);

  if (resolves) {
    const value = `an operator found that the interrupted call ${happened ? 'happened' : 'did not happen'}${note ? `: ${note}` : ''}`;
    endStep(draft, { status: happened ? 'done' : 'failed', kind: 'resolved', value });
  } else if (status === 'rejected') {
    const ending = { status: 'CANCELLED', reason: 'approval_rejected', detail: note, by } as const;
    const warning = draft.step.doubt === null ? '' : ' (an earlier attempt may have taken effect)';
    const value = `${note || 'an operator rejected this call'}${warning}`;
    endStep(draft, { status: 'rejected', kind: 'rejected', value }, answer === 'reject' ? { ending } : {});
  }
}
