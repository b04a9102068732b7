// The rows of the state tables. Times are milliseconds since 1970; a "digest" names a body.
import type { ArgumentSpec } from './argument-specs.ts';
import type { Sealed } from './bodies.ts';
import { signersOf, votesFor, type DecisionRecord, type GrantTerms, type Verify } from './decisions.ts';
import type { Json } from './json.ts';
import { ANY_ONE, missingFrom, type Quorum } from './quorum.ts';
import type { Decision, Limits, ObservationKind, RunStatus, Step, Usage } from './run.ts';
import type { Effect, PolicyDecision, ShellCommand } from './tool.ts';

export interface RunRecord extends Usage {
  readonly id: string;
  /** Counts commits; every change to the run or its parts compares and sets it. 0 until the run is stored. */
  readonly version: number;
  readonly kind: 'driver' | 'gate';
  /** The name of the driver or gate that began it. */
  readonly owner: string;
  readonly parentRunId: string | null;
  readonly rootRunId: string;
  /** The same for the calls that one gate was sent under one scope. */
  readonly conversation: string | null;
  /** Only the start of a long goal. */
  readonly goal: string;
  /** Digest of the whole goal when `goal` is cut; for a gate's run, of the fingerprint of its call. */
  readonly input: string | null;
  readonly context: Json;
  readonly limits: Limits;
  readonly manifestSha256: string | null;
  /** The caller of a gate asked for an approval even where the policy allows the call. */
  readonly needsApproval: boolean;
  readonly createdAt: number;
  readonly status: RunStatus;
  readonly reason: string | null;
  readonly detail: string | null;
  readonly steps: number;
  /** The part of `inputTokens` that was read from a provider's cache. */
  readonly cachedInputTokens: number;
  readonly activeMs: number;
  readonly pendingApprovalId: string | null;
  readonly waitingOnRunId: string | null;
  readonly finishedAt: number | null;
  readonly leaseHolder: string | null;
}

/** ARCHITECTURE.md says what each means, and what becomes of it when a process dies. */
export type OpenStepStatus = 'decided' | 'awaiting_approval' | 'executing' | 'interrupted' | 'awaiting_run';
export type StepStatus = OpenStepStatus | Step['status'] | 'cancelled';

/** The right to make one attempt. */
export interface PermitRecord {
  /** SHA-256 of its token, which is stored nowhere. */
  readonly hash: string;
  readonly attempt: number;
  /** How long each renewal lasts. */
  readonly ttlMs: number;
  /** Whether another attempt may follow unasked if this one's outcome is unknown. */
  readonly repeatable: boolean;
  /** What its holder said for certain, if anything. */
  readonly reported: 'done' | 'failed' | 'not_started' | null;
}

/** What a call would add to one cap's total. */
export interface CapCharge {
  /** The cap, in words. */
  readonly cap: string;
  readonly series: string;
  /** Both in millionths. */
  readonly amount: number;
  readonly max: number;
  readonly perMs: number;
}

/** An amount that one attempt added to a cap's total. */
export interface CountedAmount {
  /** Names the total: a hash of the tool, what is summed, and for whom. */
  readonly series: string;
  /** In millionths. */
  readonly amount: number;
  readonly at: number;
  readonly permitHash: string;
  /** It took the place of an earlier attempt's amount, so its own failure does not release it. */
  readonly standsForEarlier: boolean;
  readonly isReleased: boolean;
}

/**
 * What people who decide on a step must know of its verdict, since they have neither its tool nor its policy. It only
 * guides them: the process that runs the call works all of it out again.
 */
export interface StepReview {
  /** Null where there is no approvers file. */
  readonly quorum: Quorum | null;
  readonly approversFile: string | null;
  readonly sensitive: readonly string[];
  /** The names of the tool's arguments, if its schema allows no others. */
  readonly argumentNames: readonly string[] | null;
  /** What the tool's schema says of each argument. Kept only for a call that waits. */
  readonly argumentSpecs?: readonly ArgumentSpec[];
  /** What the call would add to each cap. */
  readonly charges?: readonly CapCharge[];
  readonly grantable: boolean;
  readonly reviews: readonly string[];
  readonly paths: readonly string[] | null;
  readonly commands?: readonly ShellCommand[];
  readonly repeatsDoubt: boolean;
}

export interface StepRecord {
  readonly runId: string;
  readonly index: number;
  /** Also the tool's idempotency key. */
  readonly id: string;
  readonly decision: Decision['kind'];
  readonly tool: string;
  readonly toolHash: string | null;
  readonly effect: Effect | null;
  /** As the agent or caller gave them. */
  readonly args: Sealed;
  /** What an approver changed them to. These then run in their place. */
  readonly amended: Sealed | null;
  readonly reason: string | null;
  /** Digest of the agent's memo. */
  readonly memo: string | null;
  readonly status: StepStatus;
  readonly policy: PolicyDecision['outcome'] | 'error' | null;
  readonly attempts: number;
  /** Oldest first. Only the last can be live; the others are kept so that they can still report. */
  readonly permits: readonly PermitRecord[];
  /** Why a side effect may have happened, for as long as nobody knows whether it did. */
  readonly doubt: string | null;
  /** When an `interrupted` step may be tried again unasked, if it has to wait for that. */
  readonly retryAt: number | null;
  /** Its latest approval. */
  readonly approvalId: string | null;
  /** Null for a call that nobody has to decide on, or sign for. */
  readonly review: StepReview | null;
  /** The standing grant that last paid for it. */
  readonly grantId: string | null;
  readonly counted: readonly CountedAmount[];
  readonly observation: ObservationKind | null;
  /** Digest of the result, or of the message when the observation is of another kind. */
  readonly output: string | null;
  /** The start of the output, masked. It is erased with the bodies. */
  readonly summary: string | null;
}

/**
 * `resolved`: a person said whether a call in doubt happened. `voided`: it no longer fits the call's verdict, was
 * amended, or is not needed. An approved one whose signatures fall short is `pending` again.
 */
export type ApprovalStatus = 'pending' | 'approved' | 'rejected' | 'resolved' | 'expired' | 'voided';

export interface ApprovalRecord {
  readonly id: string;
  readonly runId: string;
  readonly stepIndex: number;
  readonly toolHash: string | null;
  readonly kind: string;
  readonly reason: string | null;
  readonly capability: Sealed;
  readonly presentation: Sealed;
  /** Who must sign. Null where there is no approvers file. */
  readonly quorum: Quorum | null;
  /** The step's amended arguments, when this was asked for. */
  readonly amended: Sealed | null;
  readonly hash: string;
  readonly requestedAt: number;
  readonly expiresAt: number | null;
  readonly status: ApprovalStatus;
  readonly decidedAt: number | null;
  readonly decidedBy: string | null;
  readonly note: string | null;
  readonly spentAt: number | null;
  /** The latest answer of each person, where there is a quorum. */
  readonly decisions: readonly DecisionRecord[];
}

/** A standing grant: later calls that fit its terms need no approval. */
export interface GrantRecord {
  readonly id: string;
  /** These three repeat its terms, so that it can be looked up. */
  readonly owner: string;
  readonly tool: string;
  readonly expiresAt: number;
  readonly terms: GrantTerms;
  /** The approval that it was made with. */
  readonly runId: string;
  readonly approvalId: string;
  readonly approvalHash: string;
  readonly decisions: readonly DecisionRecord[];
  readonly createdAt: number;
  readonly used: number;
  readonly lastUsedAt: number | null;
  readonly revokedAt: number | null;
  readonly revokedBy: string | null;
}

/** While it exists, no change of `owner` starts. The empty name stands for every owner. */
export interface PauseRecord {
  readonly owner: string;
  readonly pausedAt: number;
  readonly pausedBy: string;
  readonly note: string | null;
}

/** What a root run and all its descendants have spent together. Only a root with a model limit has one. */
export interface BudgetRecord extends Usage {
  readonly rootRunId: string;
  readonly version: number;
  readonly limits: Limits;
}

/** All that a transition reads: a run, its latest step, that step's approval and the family's budget. */
export interface RunState {
  readonly run: RunRecord;
  readonly step?: StepRecord | undefined;
  readonly approval?: ApprovalRecord | undefined;
  readonly budget?: BudgetRecord | undefined;
}

export function isOpen(status: StepStatus): status is OpenStepStatus {
  return ['decided', 'awaiting_approval', 'executing', 'interrupted', 'awaiting_run'].includes(status);
}

/** Whether a side effect may be under way, or may have happened with nobody knowing. */
export function mayHaveActed({ status, effect, doubt }: StepRecord): boolean {
  return doubt !== null || (status === 'executing' && effect !== 'read_only');
}

/** Whether an attempt reported success after a person, or its own report of failure, had ended the step. */
export function succeededAfterAll({ status, permits }: StepRecord): boolean {
  return status !== 'done' && permits.some(({ reported }) => reported === 'done');
}

export function usageOf({ modelCalls, inputTokens, outputTokens, costUsd }: Usage): Usage {
  return { modelCalls, inputTokens, outputTokens, costUsd };
}

/** The arguments that run. */
export const argsToRun = ({ args, amended }: StepRecord): Sealed => amended ?? args;

/** Whether its owner must wait for people. An amendment goes to the owner at once, who alone can judge the new call. */
export function waitsForDecision({ step, approval }: RunState): boolean {
  return approval?.status === 'pending' && step?.status !== 'decided';
}

/** Whether the signatures on a grant's terms still meet the quorum that it was made under (G11). */
export function isGrantSigned(
  { terms, runId, approvalId, approvalHash, decisions }: GrantRecord,
  verify: Verify,
): boolean {
  const signers = signersOf(
    { id: approvalId, runId, hash: approvalHash },
    votesFor(decisions, 'approve', terms),
    verify,
  );
  return signers.length > 0 && missingFrom(terms.quorum ?? ANY_ONE, signers) === 0;
}
