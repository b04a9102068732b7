// Every event that the runtime writes. This is a public format, described in docs/audit-log.md: members may be added,
// and none may change its meaning. A member that is undefined is left out of the log.
import type { Json } from './json.ts';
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

export interface EventPayloads {
  'run.started': {
    readonly kind: RunRecord['kind'];
    readonly owner: string;
    readonly goal: string;
    readonly key?: string;
    readonly scope?: string;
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
  'run.finished': {
    readonly status: RunStatus;
    readonly reason: string;
    readonly detail?: string;
    readonly by?: string;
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
  'step.policy': {
    readonly outcome: NonNullable<StepRecord['policy']>;
    readonly reason?: string;
    readonly effect: Effect;
    readonly tool_hash: string;
  };
  'step.tool_started': { readonly tool: string; readonly attempt: number; readonly approval_id?: string };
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
    readonly hash: string;
    readonly expires_at?: string;
    /** A process that does not own the run found its call in doubt. */
    readonly unattended?: true;
  };
  'approval.decided': {
    readonly approval_id: string;
    readonly status: 'approved' | 'rejected' | 'resolved';
    readonly by: string;
    readonly note?: string;
    readonly happened?: boolean;
    readonly hash: string;
  };
  'approval.voided': { readonly approval_id: string; readonly cause: string };
  'approval.expired': { readonly approval_id: string };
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
