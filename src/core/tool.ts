import type { Json, JsonObject } from './json.ts';
import type { Quorum } from './quorum.ts';

export const EFFECTS = ['read_only', 'local_mutation', 'remote_mutation', 'destructive'] as const;
export type Effect = (typeof EFFECTS)[number];

export const RISKS = ['low', 'medium', 'high', 'critical'] as const;
export type Risk = (typeof RISKS)[number];

/** What a tool says that it touches. It goes into the manifest; the runtime cannot confine a tool's own code. */
export interface ToolPermissions {
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  readonly network?: readonly string[];
  readonly env?: readonly string[];
  readonly exec?: readonly string[];
}

/** All of a tool but its code. Agents and policies see this, and approvals are bound to its `hash`. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly effect: Effect;
  readonly idempotent: boolean;
  readonly sensitive: readonly string[];
  readonly timeoutMs?: number;
  readonly risk?: Risk;
  readonly permissions?: ToolPermissions;
  /** Anything else that should void approvals when it changes, such as a version of the tool's code. */
  readonly revision?: string;
  readonly hash: string;
}

export interface ToolContext {
  /**
   * Aborts on time-out, cancellation or a lost lease. Its `reason` has the code `tool_timeout`, `limit_active_time`,
   * `run_cancelled`, `lease_lost` or `stopped`, or is the error of a commit that failed.
   */
  readonly signal: AbortSignal;
  /** The same for every attempt at one step. */
  readonly idempotencyKey: string;
  readonly runId: string;
  /** What the caller said of who asks, and for whom. */
  readonly context: Json;
  /** The `capability` of the verdict that let this call through. */
  readonly capability: Json;
}

export interface PolicyRequest {
  readonly tool: ToolDefinition;
  readonly args: JsonObject;
  readonly context: Json;
}

/** A command of a shell line. A last word of null stands for all that cannot be known from the text. */
export type ShellCommand = readonly (string | null)[];

export interface PolicyDecision {
  /** `deny` fails this step and the agent carries on; `abort` ends the run. */
  readonly outcome: 'allow' | 'deny' | 'abort' | 'require_approval';
  /** The rule behind the verdict. It is recorded, and the agent is told it on a denial. */
  readonly reason?: string;
  readonly kind?: string;
  /** What is granted, as JSON. An approval is void once the policy gives another. */
  readonly capability?: unknown;
  /** What the approver should read, as JSON. An approval is void once the policy gives another. */
  readonly presentation?: unknown;
  /** Who must sign, with `require_approval`. It needs the `approvers` option, with which the default is any one of them. */
  readonly quorum?: Partial<Quorum>;
  /** False keeps every standing grant away from this call. */
  readonly grantable?: boolean;
  /** @internal The `review` rules that the call comes under, in words. */
  readonly reviews?: readonly string[];
  /** @internal The real paths that the call touches. Rules test each in place of its `path` argument. */
  readonly paths?: readonly string[];
  /** @internal The commands of the call's shell line. Rules test each as `argv`. */
  readonly commands?: readonly ShellCommand[];
  /** @internal The same call is in doubt in another run, so a person must look at this one by itself. */
  readonly repeatsDoubt?: boolean;
}
