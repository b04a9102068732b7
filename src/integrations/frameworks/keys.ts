// What the gate remembers a framework's call by. A model's id is not enough: some number their calls afresh at each step.
import { AgentrtError, sha256, toJson } from '../../core/index.ts';
import type { KeyedCall } from '../../runtime/index.ts';

export interface FrameworkCall {
  readonly tool: string;
  readonly id: string | undefined;
  readonly conversation: string | undefined;
  /** How many calls with this id the history has a result for. They are earlier calls, not this one. */
  readonly earlier?: number;
  /** The nested agents that the call was made in, outermost first, where the framework tells. */
  readonly agents?: readonly string[];
  readonly args: unknown;
  readonly context: unknown;
  readonly signal?: AbortSignal | undefined;
  /** The tool's own `needsApproval`. It can add an approval, and never waive one. */
  readonly needsApproval?: (() => unknown) | undefined;
}

export type ScopedCall = KeyedCall & { readonly scope: string };

const MAX_READABLE_KEY = 200;

/** The call as release 0.1 sent it: by its id alone. */
export function keyedById({ tool, id: key, conversation: scope, ...call }: FrameworkCall): ScopedCall {
  if (!key || !scope) {
    const missing = key ? 'the conversation that it belongs to' : 'the id of its tool call';
    throw new AgentrtError('invalid_argument', `a call to ${tool} needs ${missing}, which the gate remembers it by`);
  }
  if (typeof scope !== 'string') {
    throw new AgentrtError('invalid_argument', `conversation must be text, not a ${typeof scope}; try String(id)`);
  }
  const args = toJson(call.args ?? {}, 'args', { useToJson: true });
  return { key, scope, tool, args, context: call.context, needsApproval: call.needsApproval };
}

/** As in `default/pay/1/call_0`. This is a stored format: a call whose key changes is a new call, and runs again. */
export function keyOf(gate: string, { agents = [], tool, earlier = 0, id }: FrameworkCall): string {
  const who = [gate, ...agents].map(encodeURIComponent).join('|');
  const key = `${who}/${encodeURIComponent(tool)}/${earlier + 1}/${id}`;
  return key.length > MAX_READABLE_KEY ? sha256(key) : key;
}
