// How an attempt at a tool starts, and what each report from its permit's holder does to the step (G4).
import type { AttemptMembers } from '../events.ts';
import { isOpen, type ApprovalRecord, type GrantRecord, type PermitRecord, type StepRecord } from '../records.ts';
import type { Secrets } from '../secrets.ts';
import { countAttempt, countAfterAll, releaseAttempt } from './caps.ts';
import { storable, type Charge, type Draft } from './draft.ts';
import { releaseRun, voidApproval } from './runs.ts';
import { endStep, type Observation } from './steps.ts';

/** The pause before the second and the third attempt at an idempotent change. A read is tried again at once. */
const BACKOFF_MS = [1000, 4000];
const MAX_UNASKED_ATTEMPTS = BACKOFF_MS.length + 1;
/** A step keeps this many permits. An older one can no longer report. */
const MAX_PERMITS = 100;

export type NewPermit = Omit<PermitRecord, 'attempt' | 'reported'>;

/** Names the attempt that a report is about. */
export interface Attempt {
  readonly stepId: string;
  readonly stepIndex: number;
  readonly attempt: number;
  readonly permitHash: string;
  readonly secrets: Secrets;
}

export type AttemptReport =
  | (Observation & { readonly status: 'done' | 'failed' })
  | { readonly status: 'unknown'; readonly cause: string }
  | { readonly status: 'not_started' }
  /** A read that will be called again once another run has finished. */
  | { readonly status: 'waiting'; readonly childRunId: string };

/** Whether another attempt at a change may follow the latest with nobody asked. */
export function mayRepeatUnasked(step: StepRecord, isIdempotent = step.permits.at(-1)?.repeatable): boolean {
  return isIdempotent === true && step.attempts < MAX_UNASKED_ATTEMPTS;
}

/** How long the step has to wait before it is tried again. */
export function backoffLeftMs(step: StepRecord | undefined, now: number): number {
  const leftMs = step?.status === 'interrupted' ? (step.retryAt ?? now) - now : 0;
  // More than the longest pause means that the clock was set back.
  return leftMs > 0 && leftMs <= Math.max(...BACKOFF_MS) ? leftMs : 0;
}

/** What an attempt uses up. */
export interface Payment {
  readonly approval?: ApprovalRecord | undefined;
  readonly standingGrant?: GrantRecord | undefined;
  readonly charges: readonly Charge[];
  /** It cannot add an effect to that of the attempt before it. */
  readonly isSafeRetry: boolean;
}

/** A call uses a grant once, however often it has to be started. */
function useStandingGrant(draft: Draft, grant: GrantRecord): void {
  const uses = draft.step.grantId === grant.id ? 0 : 1;
  draft.shared.push({ kind: 'use_grant', grant, uses, at: draft.now });
  if (uses === 0) return;
  draft.updateStep({ grantId: grant.id });
  draft.emit('grant.used', { grant_id: grant.id }, draft.step.id);
}

/** The only transition that makes a step `executing`. It pays in the same commit (G3, G12). */
export function startAttempt(draft: Draft, permit: NewPermit, payment: Payment): void {
  const { approval, standingGrant, charges, isSafeRetry } = payment;
  const { id, tool, effect, attempts, permits } = draft.step;
  const attempt = attempts + 1;
  draft.needsNoPause = effect !== 'read_only';
  if (approval?.spentAt === null) draft.putApproval({ ...approval, spentAt: draft.now });
  if (standingGrant) useStandingGrant(draft, standingGrant);
  countAttempt(draft, permit.hash, charges, isSafeRetry);
  draft.updateStep({
    status: 'executing',
    attempts: attempt,
    retryAt: null,
    permits: [...permits.slice(1 - MAX_PERMITS), { ...permit, attempt, reported: null }],
  });
  const caps = charges.length > 0 ? [...new Set(charges.map(({ cap }) => cap))] : undefined;
  draft.emit('step.tool_started', { tool, attempt, approval_id: approval?.id, grant_id: standingGrant?.id, caps }, id);
}

/** Notes that nobody knows how the running attempt went. A change is then in doubt; a read leaves nothing behind. */
export function interruptStep(draft: Draft, cause: string, { backOff = false } = {}): void {
  const { step } = draft;
  const { attempts } = step;
  const isRead = step.effect === 'read_only';
  const stored = storable(cause, 500);
  const retryAt = backOff && !isRead && mayRepeatUnasked(step) ? draft.now + (BACKOFF_MS[attempts - 1] ?? 0) : null;
  draft.updateStep({ status: 'interrupted', doubt: isRead ? null : stored, retryAt });
  const retry = retryAt === null ? undefined : new Date(retryAt).toISOString();
  draft.emit('step.interrupted', { attempt: attempts, cause: stored, retry_at: retry }, step.id);
  if (isRead && attempts >= MAX_UNASKED_ATTEMPTS) {
    endStep(draft, { status: 'failed', kind: 'timeout', value: `${stored} (${attempts} attempts)` });
  }
}

/** Where a reported attempt stands among its step's attempts. */
interface Standing {
  /** The step is `executing` under this permit. */
  readonly isRunning: boolean;
  /** The step has no outcome yet, even if it was cancelled, so a report can give it one. */
  readonly needsOutcome: boolean;
  /** It is the latest, and no earlier attempt left doubt, so its word is the last. */
  readonly isOnlyAttempt: boolean;
  readonly members: AttemptMembers;
}

function standingOf(step: StepRecord, made: Attempt, permit: PermitRecord | undefined): Standing {
  const isLast = permit !== undefined && permit === step.permits.at(-1);
  const isRunning = isLast && step.status === 'executing';
  // Attempts that were withdrawn since do not count, and gave their numbers back.
  const lastUsed = step.permits.findLast(({ reported }) => reported !== 'not_started');
  const isLatest = isLast || (permit === lastUsed && permit?.attempt === step.attempts);
  return {
    isRunning,
    needsOutcome: permit !== undefined && step.observation === null,
    isOnlyAttempt: isLatest && (step.attempts === 1 || step.doubt === null),
    members: { attempt: made.attempt, late: isRunning ? undefined : true },
  };
}

function reportOutcome(draft: Draft, made: Attempt, standing: Standing, observed: Observation): void {
  const { secrets, stepIndex: index } = made;
  const { status, kind, value } = observed;
  if (standing.needsOutcome && (status === 'done' || standing.isOnlyAttempt)) {
    voidApproval(draft, 'late_outcome');
    return endStep(draft, observed, { secrets, attempt: standing.members });
  }
  const output = draft.addBody(index, JSON.stringify(kind === 'result' ? value : secrets.redact(value)));
  const payload = { status, observation: kind, output, ...standing.members, superseded: true, index } as const;
  draft.emit('step.tool_finished', payload, made.stepId);
  if (!standing.isRunning) return;
  const cause = `attempt ${made.attempt} failed, but an earlier one may have taken effect: ${value as string}`;
  interruptStep(draft, secrets.redactText(cause), { backOff: true });
}

/** An attempt that never started does not count, and leaves the step as it was before. */
function withdrawAttempt(
  draft: Draft,
  made: Attempt,
  { isRunning, needsOutcome, isOnlyAttempt, members }: Standing,
): void {
  const { status, attempts, doubt } = draft.step;
  if (!isRunning && !(needsOutcome && isOnlyAttempt)) {
    return draft.emit('step.not_started', { ...members, superseded: true }, made.stepId);
  }
  voidApproval(draft, 'late_outcome');
  const earlierDoubt = isOnlyAttempt ? null : doubt;
  const before = earlierDoubt === null ? 'decided' : 'interrupted';
  draft.updateStep({ status: isOpen(status) ? before : status, attempts: attempts - 1, doubt: earlierDoubt });
  draft.emit('step.not_started', members, made.stepId);
}

/** Waiting is no attempt: the tool is called again, to collect what the other run gave. */
function waitForChild(draft: Draft, childRunId: string): void {
  const { id, attempts, permits } = draft.step;
  draft.updateStep({ status: 'awaiting_run', attempts: attempts - 1, permits: permits.slice(0, -1) });
  draft.updateRun({ status: 'WAITING_FOR_RUN', waitingOnRunId: childRunId, leaseHolder: null });
  draft.emit('run.waiting', { on_run_id: childRunId }, id);
}

/**
 * Records what the holder of a permit says. It needs no lease, since a report is a fact and not an intent. A permit's
 * first certain report stands, except that a success is always recorded once.
 */
export function reportAttempt(draft: Draft, made: Attempt, report: AttemptReport): void {
  const { permits } = draft.step;
  const permit = permits.find(({ hash }) => hash === made.permitHash);
  const earlier = permit?.reported ?? null;
  if (earlier === 'done' || (earlier !== null && report.status !== 'done')) return;
  const standing = standingOf(draft.step, made, permit);

  if (report.status === 'waiting') {
    if (standing.isRunning) waitForChild(draft, report.childRunId);
  } else if (report.status === 'unknown') {
    if (standing.isRunning) interruptStep(draft, made.secrets.redactText(report.cause), { backOff: true });
  } else {
    const reported = report.status;
    if (permit) draft.updateStep({ permits: permits.map((each) => (each === permit ? { ...each, reported } : each)) });
    if (reported === 'done') countAfterAll(draft, made.permitHash);
    else releaseAttempt(draft, made.permitHash);
    if (report.status === 'not_started') withdrawAttempt(draft, made, standing);
    else reportOutcome(draft, made, standing, report);
  }
  // A gate holds the lease only for the length of one attempt.
  const { kind, leaseHolder } = draft.run;
  if (kind === 'gate' && leaseHolder !== null && draft.step.status !== 'executing') releaseRun(draft);
}
