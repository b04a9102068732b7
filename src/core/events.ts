// Every event that the runtime writes. This is a public format, described in docs/formats.md: members may be added,
// and none may change its meaning. A member that is undefined is left out of the log.
import type { GrantTerms, OperatorAnswer, Signature } from './decisions.ts';
import type { Json } from './json.ts';
import type { Quorum } from './quorum.ts';
import type { RunRecord, StepRecord } from './records.ts';
import type { Decision, Limits, ObservationKind, RunStatus, Step } from './run.ts';
import type { Effect } from './tool.ts';

/** The digests of the bodies that hold the parts of a value which were moved out of the event. */
export interface MovedOut {
  readonly large?: string | undefined;
  readonly secret?: string | undefined;
}

export interface UsageMembers {
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd: number;
}

interface StepOutcome {
  readonly status: Step['status'];
  readonly observation: ObservationKind;
  /** The digest of the result or message. */
  readonly output: string;
}

export interface AttemptMembers {
  readonly attempt: number;
  /** The report came after the attempt had been taken for interrupted, or its run had ended. */
  readonly late?: true | undefined;
  /** The report is on record, but it did not settle the step. */
  readonly superseded?: true;
  /** The digest of text that the tool kept beside its result. */
  readonly attachment?: string | undefined;
}

/** Who did something, and how that is known. */
export interface ActorMembers {
  readonly by: string;
  /** True only if `by` was proved by a signature that fits the approvers file. */
  readonly verified?: boolean;
  /** The operating system's account that wrote the event. */
  readonly account?: string;
}

/** One person's decision. Logs that schema 1 wrote hold only `approval_id`, `hash`, `by` and `note`. */
export interface DecisionMembers extends ActorMembers {
  readonly approval_id: string;
  readonly hash: string;
  readonly answer?: OperatorAnswer;
  readonly note?: string | undefined;
  readonly means?: 'ssh' | 'passkey' | 'slack' | 'name';
  /** With the means `slack`, the id of the user who tapped. */
  readonly slack?: string | undefined;
  /** The very text that was signed. */
  readonly statement?: string | undefined;
  readonly signature?: Signature | undefined;
}

export interface EventPayloads {
  'run.started': {
    readonly kind: RunRecord['kind'];
    readonly owner: string;
    readonly goal: string;
    readonly key?: string;
    readonly scope?: string;
    readonly conversation?: string;
    readonly input?: string;
    readonly context?: Json;
    readonly limits: Limits;
    readonly parent_run_id?: string;
    readonly manifest_sha256?: string;
    readonly needs_approval?: true;
  };
  'run.resumed': { readonly takeover?: true; readonly manifest_sha256?: string };
  'run.released': Record<string, never>;
  'run.waiting': { readonly on_run_id: string };
  /** Its next change waits for the end of a pause. */
  'run.paused': Record<string, never>;
  'run.finished': Partial<ActorMembers> & {
    readonly status: RunStatus;
    readonly reason: string;
    readonly detail?: string;
  };
  'run.pruned': { readonly by: string };
  'step.decided': {
    readonly kind: Decision['kind'];
    readonly tool?: string;
    readonly args?: Json;
    readonly args_bodies?: MovedOut;
    readonly reason?: string;
    /** The digest of the agent's memo. */
    readonly memo?: string;
    readonly index: number;
  };
  'step.amended': { readonly args: Json; readonly args_bodies?: MovedOut | undefined; readonly by: string };
  'step.policy': {
    readonly outcome: NonNullable<StepRecord['policy']>;
    readonly reason?: string;
    readonly effect: Effect;
    readonly tool_hash: string;
  };
  'step.tool_started': {
    readonly tool: string;
    readonly attempt: number;
    readonly approval_id?: string;
    readonly grant_id?: string;
    /** The caps that it counts toward, in words. */
    readonly caps?: readonly string[];
  };
  'step.not_started': AttemptMembers;
  'step.interrupted': { readonly attempt: number; readonly cause: string; readonly retry_at?: string };
  /** Only logs that schema 1 wrote hold the status `unknown`. `index` is there when the report is superseded. */
  'step.tool_finished': (StepOutcome | { readonly status: 'unknown' }) & AttemptMembers & { readonly index?: number };
  /** The step ended, and not by its tool's report. */
  'step.ended': StepOutcome;
  'approval.requested': {
    readonly approval_id: string;
    readonly kind: string;
    readonly capability?: Json;
    readonly capability_bodies?: MovedOut;
    readonly presentation?: Json;
    readonly presentation_bodies?: MovedOut;
    readonly quorum?: Quorum;
    /** Both are there with a quorum, so that the hash can be worked out from the log. */
    readonly reason?: string | null;
    readonly tool_hash?: string | null;
    readonly hash: string;
    readonly expires_at?: string;
    /** A process that does not own the run found its call in doubt. */
    readonly unattended?: true;
  };
  /** A decision that leaves the quorum short. */
  'approval.signed': DecisionMembers & { readonly missing: number };
  'approval.decided': DecisionMembers & {
    readonly status: 'approved' | 'rejected' | 'resolved';
    readonly happened?: boolean;
    /** All who made up the quorum. */
    readonly signers?: readonly string[];
    /** Its owner found that an amended call needs only this quorum, which had signed already. */
    readonly quorum?: Quorum;
  };
  /** Its owner found too few valid signatures, so it is pending again, with those of `signers`. */
  'approval.reopened': { readonly approval_id: string; readonly signers: readonly string[] };
  'approval.voided': { readonly approval_id: string; readonly cause: string };
  'approval.expired': { readonly approval_id: string };
  'grant.created': { readonly grant_id: string; readonly approval_id: string; readonly terms: GrantTerms };
  'grant.used': { readonly grant_id: string };
  /** These three belong to no run. An absent `owner` stands for every owner. */
  'grant.revoked': ActorMembers & { readonly grant_id: string; readonly note?: string | undefined };
  'pause.started': ActorMembers & { readonly owner?: string | undefined; readonly note?: string | undefined };
  'pause.ended': ActorMembers & { readonly owner?: string | undefined; readonly note?: string | undefined };
  'model.reserved': { readonly call_id: string; readonly model: string } & UsageMembers;
  'model.settled': UsageMembers & {
    readonly call_id: string;
    /** Both are parts of `input_tokens`, and are left out when 0. */
    readonly cached_input_tokens?: number;
    readonly cache_write_tokens?: number;
    readonly error?: string;
  };
}

export type EventType = keyof EventPayloads;

/** An event's type with its payload, so that a `switch` on the one tells the other. */
export type TypedEvent = {
  [Type in EventType]: { readonly type: Type; readonly payload: EventPayloads[Type] };
}[EventType];
