import type { Effect, JsonObject, PolicyDecision, Risk, ToolContext, ToolPermissions } from '../core/index.ts';
import type { Declaration, PermissionName, Permissions, Rules } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import type { Store } from '../store/index.ts';

export interface ToolboxOptions extends Project {
  readonly declaration: Declaration;
  /** Where the calling run is kept. */
  readonly store?: Store;
  /** More that no tool may write: absolute paths, each with what it is. */
  readonly guarded?: readonly (readonly [path: string, what: string])[];
  /** Carries out the `ask` tool. What it returns is the tool's result, untouched. */
  readonly ask?: (args: { agent: string; question: string }, context: ToolContext) => unknown;
  /** Called as each call starts, with the time after which the tool ends it, if it has such a time-out. */
  readonly onExecute?: (timeoutMs: number | undefined) => void;
}

/** What a built-in tool knows of the agent that calls it. */
export interface Scope extends ToolboxOptions {
  readonly rules: Rules;
}

/** A row of the tool table. Nothing that goes into its definition may depend on the agent, machine or folder. */
export interface Builtin<Args = JsonObject> {
  readonly name: string;
  readonly description: string;
  readonly input: JsonObject;
  readonly effect: Effect;
  readonly risk: Risk;
  /** For every call. A tool whose caller chooses the time-out takes the argument `timeout_seconds` instead. */
  readonly timeoutMs?: number;
  /** The permissions that restrict it. The manifest shows these as its authority. */
  readonly uses: readonly PermissionName[];
  /** Its authority, where that is not simply the permissions that it uses. */
  authority?(permissions: Permissions): ToolPermissions;
  /** Its verdict has the real `paths` that the call touches, which rules test as `path`. */
  readonly hasPaths?: boolean;
  /** Its verdict is the last word, since it applies the agent's rules itself. */
  readonly appliesRules?: boolean;
  /**
   * The verdict of the permissions, which `withRules` completes. It changes nothing, and is the same for the same files.
   * A `Denial` or a system error denies the call.
   */
  judge(args: Args, scope: Scope): PolicyDecision | Promise<PolicyDecision>;
  execute(args: Args, scope: Scope, context: ToolContext): unknown;
}

/** The schema of an object with just these properties. */
export function objectSchema(required: JsonObject, optional: JsonObject = {}): JsonObject {
  return {
    type: 'object',
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}

export const PATH_SCHEMA = { type: 'string', minLength: 1, maxLength: 4096, description: 'From the project root' };

/** The most text that one call returns. */
export const MAX_OUTPUT_BYTES = 32 * 1024;
