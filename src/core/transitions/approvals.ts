// How an approval is asked for and bound.
import { seal, unseal, type Bodies, type Sealed } from '../bodies.ts';
import type { DecisionRecord } from '../decisions.ts';
import { AgentrtError } from '../errors.ts';
import { canonical, hashOf } from '../hash.ts';
import type { Json } from '../json.ts';
import type { ApprovalRecord, ApprovalStatus, RunRecord, StepRecord } from '../records.ts';
import type { Draft } from './draft.ts';
import { finishRun } from './runs.ts';
import { movedOut } from './steps.ts';
import { INTERRUPTED, type BothTerms, type Terms } from './terms.ts';

/** Covers all that the approver sees and all that decides what runs (G2). Bodies count by their digests. */
export function approvalHash(
  run: Pick<RunRecord, 'id' | 'owner' | 'context'>,
  step: Pick<StepRecord, 'id' | 'tool' | 'args'>,
  approval: Pick<
    ApprovalRecord,
    'id' | 'toolHash' | 'kind' | 'reason' | 'capability' | 'presentation' | 'expiresAt' | 'quorum' | 'amended'
  >,
): string {
  const { id, toolHash, kind, reason, capability, presentation, expiresAt, quorum, amended } = approval;
  const call = [run.id, run.owner, run.context, step.id, step.tool, toolHash, step.args];
  // An approval with neither keeps the hash that earlier releases gave it.
  const added = quorum === null && amended === null ? [] : [quorum, amended];
  return hashOf([id, call, kind, reason, capability, presentation, expiresAt, ...added]);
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

interface ApprovalRequest extends BothTerms {
  readonly reason: string | null;
  /** Takes the place of random ids and of the time, for an approval whose hash is needed before it is stored. */
  readonly fixed?: {
    readonly id: string;
    readonly saltFor: (content: string) => string;
    readonly expiresAt: number | null;
  };
  /** A process that does not own the run found its call in doubt. */
  readonly unattended?: true;
}

function waitOn(draft: Draft, approvalId: string): void {
  draft.updateStep({ status: 'awaiting_approval', approvalId });
  draft.updateRun({ status: 'WAITING_FOR_APPROVAL', pendingApprovalId: approvalId, leaseHolder: null });
}

/** Parks the run, without a lease, until someone decides. */
export function requestApproval(draft: Draft, { exact, masked, reason, fixed, unattended }: ApprovalRequest): void {
  const { run, step, now } = draft;
  const { approvalTtlMs } = run.limits;
  const store = (content: string): string => draft.addBody(step.index, content, undefined, fixed?.saltFor(content));
  const sealed = (shown: Json, real: Json): Sealed =>
    seal(shown, store, canonical(shown) === canonical(real) ? [] : [[[], real]]);
  const expiresAt = approvalTtlMs === undefined || step.doubt !== null ? null : now + approvalTtlMs;
  const unhashed = {
    id: fixed?.id ?? draft.newId(),
    runId: run.id,
    stepIndex: step.index,
    toolHash: step.toolHash,
    kind: exact.kind,
    reason,
    capability: sealed(masked.capability, exact.capability),
    presentation: sealed(masked.presentation, exact.presentation),
    quorum: step.review?.quorum ?? null,
    amended: step.amended,
    requestedAt: now,
    expiresAt: fixed ? fixed.expiresAt : expiresAt,
    status: 'pending' as const,
    decidedAt: null,
    decidedBy: null,
    note: null,
    spentAt: null,
    decisions: [],
  };
  const approval = { ...unhashed, hash: approvalHash(run, step, unhashed) };
  draft.putApproval(approval);
  waitOn(draft, approval.id);
  const payload = {
    approval_id: approval.id,
    kind: approval.kind,
    capability: approval.capability.value ?? undefined,
    capability_bodies: movedOut(approval.capability),
    presentation: approval.presentation.value ?? undefined,
    presentation_bodies: movedOut(approval.presentation),
    ...(approval.quorum && { quorum: approval.quorum, reason, tool_hash: approval.toolHash }),
    hash: approval.hash,
    expires_at: approval.expiresAt === null ? undefined : new Date(approval.expiresAt).toISOString(),
    unattended,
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

/** Makes the approval pending again, with only the `valid` decisions, so that what did not count blocks nothing. */
export function reopenApproval(draft: Draft, approval: ApprovalRecord, valid: readonly DecisionRecord[]): void {
  draft.putApproval({ ...approval, status: 'pending', decidedAt: null, decidedBy: null, note: null, decisions: valid });
  waitOn(draft, approval.id);
  draft.emit('approval.reopened', { approval_id: approval.id, signers: valid.map(({ by }) => by) }, draft.step.id);
}
