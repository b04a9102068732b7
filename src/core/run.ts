import type { Json, JsonObject } from './json.ts';
import type { MeteredModel } from './model.ts';
import { cutMiddle } from './text.ts';
import type { PolicyDecision, PolicyRequest, ToolDefinition } from './tool.ts';

export const RUN_STATUSES = [
  'RUNNING',
  'WAITING_FOR_APPROVAL',
  'WAITING_FOR_RUN',
  'COMPLETED',
  'FAILED',
  'CANCELLED',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export function isFinished(status: RunStatus): boolean {
  return status === 'COMPLETED' || status === 'FAILED' || status === 'CANCELLED';
}

/** A limit that is left out takes its value from `DEFAULT_LIMITS`, or else does not apply. */
export interface Limits {
  readonly maxSteps?: number;
  /** Steps in a row that fail or are refused. */
  readonly maxFailures?: number;
  /** Times that one call gives one result with no change in between. */
  readonly maxRepeats?: number;
  readonly maxModelCalls?: number;
  readonly maxTokens?: number;
  readonly maxCostUsd?: number;
  /** Time spent working; waiting does not count. */
  readonly maxActiveMs?: number;
  /** How long an approval can wait for a decision. */
  readonly approvalTtlMs?: number;
  /** How long an approved call can wait to be carried out. */
  readonly grantTtlMs?: number;
}

export const DEFAULT_LIMITS = { maxSteps: 100, maxFailures: 5, maxRepeats: 3 } as const;

export const LIMIT_NAMES = [
  'maxSteps',
  'maxFailures',
  'maxRepeats',
  'maxModelCalls',
  'maxTokens',
  'maxCostUsd',
  'maxActiveMs',
  'approvalTtlMs',
  'grantTtlMs',
] as const satisfies readonly (keyof Limits)[];

export interface Usage {
  readonly modelCalls: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly costUsd: number;
}

/** What a policy and an agent are told of the run that they serve. */
export interface RunInfo {
  readonly id: string;
  readonly goal: string;
  readonly context: Json;
  readonly parentRunId: string | null;
  /** How many steps it has begun. */
  readonly steps: number;
  readonly limits: Limits;
  readonly usage: Usage;
}

export interface Run extends RunInfo {
  readonly status: RunStatus;
  /**
   * Why it finished. Until then null, or `paused` while it waits for `agentrt unpause`.
   * - `COMPLETED`: `goal_completed`.
   * - `FAILED`: `agent_failed`, `agent_error`, `invalid_decision`, `model_unavailable`, `policy_aborted`,
   *   `policy_error`, `repeated_failures`, `loop_detected` or a `limit_…`. At a gate: `policy_denied`,
   *   `did_not_happen` or its step's observation.
   * - `CANCELLED`: `approval_rejected`, `approval_expired`, `operator_cancelled`, `parent_cancelled`, `stuck` (by a
   *   runner) or `abandoned` (by a prune).
   */
  readonly reason: string | null;
  /** The reason in words. */
  readonly detail: string | null;
  readonly result: Json;
  readonly pendingApprovalId: string | null;
  /** The child that a run in `WAITING_FOR_RUN` waits on. */
  readonly waitingOnRunId: string | null;
}

export type Decision = (
  | { readonly kind: 'tool_call'; readonly tool: string; readonly args?: unknown; readonly reason?: string }
  | { readonly kind: 'complete'; readonly result?: unknown }
  | { readonly kind: 'fail'; readonly message: string }
  /** Records a failed step, such as a malformed model reply, and asks the agent again. */
  | { readonly kind: 'retry'; readonly message: string }
) & {
  /**
   * JSON that the agent wants back on this step, such as its model's turn. It is stored in the step's first commit, as
   * an erasable body, and no event or view shows it. If it has a number `turnSteps`, so many steps from this one were
   * decided at once, and their failures in a row count as one toward `maxFailures`.
   */
  readonly memo?: unknown;
};

export type ObservationKind =
  | 'result'
  /** The tool ran, but its result is not JSON or is too large. */
  | 'unrecordable_result'
  | 'tool_error'
  | 'timeout'
  | 'unknown_tool'
  | 'invalid_arguments'
  | 'invalid_reply'
  | 'agent_failed'
  | 'denied'
  | 'rejected'
  /** An operator said whether an interrupted side effect happened. */
  | 'resolved';

/** An earlier step, as an agent sees it. */
export interface Step {
  readonly index: number;
  /** Empty for a `retry`. */
  readonly tool: string;
  /** As the agent gave them. */
  readonly args: JsonObject;
  /** Present if an approver changed the arguments. The rest of the step is then about a call with these. */
  readonly amendedArgs?: JsonObject;
  readonly reason: string | null;
  readonly status: 'done' | 'failed' | 'denied' | 'rejected';
  readonly observation: ObservationKind;
  /** What the tool returned, when `observation` is `result`; else null. */
  readonly result: Json;
  /** Otherwise what happened: the error, the policy's reason or the operator's note. */
  readonly message: string | null;
  /** The decision's `memo`, if it had one. */
  readonly memo?: Json;
}

export interface AgentInput {
  readonly run: RunInfo;
  readonly steps: readonly Step[];
  readonly tools: readonly ToolDefinition[];
  readonly model: MeteredModel;
  /** Aborts on cancellation, a lost lease or the end of the active time. */
  readonly signal: AbortSignal;
}

export interface Agent {
  /** May be asked again for the same step after a crash, so it has no effects of its own. A throw fails the run. */
  decide(input: AgentInput): Decision | Promise<Decision>;
}

/** Asked before every execution, also after an approval. A throw, or no decision, runs nothing and fails the run. */
export type Policy = (request: PolicyRequest, run: RunInfo) => PolicyDecision | Promise<PolicyDecision>;

/** How an agent is told that its call was amended. */
export const amendmentNote = (args: JsonObject): string =>
  `An approver changed this call's arguments to ${cutMiddle(JSON.stringify(args), 4000)}. The outcome is of that call, and not of yours.`;
