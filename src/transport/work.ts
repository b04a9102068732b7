// What a server says of its work on a question, for a person at a terminal. It is for display only.
import { isList, isObject, isText } from '../core/index.ts';

/** A call that has ended, or a reply that could not be used. Sensitive values are masked. */
export interface ShownCall {
  /** The step's id. */
  readonly id: string;
  readonly agent: string;
  readonly tool: string;
  readonly target: string;
  /** The verdict, and how the call went, in words. */
  readonly verdict: string;
  /** What the model said of it, unless that is what it said of the call before. */
  readonly reason?: string;
}

/** All that a question's run did, with the runs of the agents that it asked. */
export interface WorkDone {
  /** The latest ones. */
  readonly calls: readonly ShownCall[];
  /** The first few of `files_changed`, by name. */
  readonly files: readonly string[];
  readonly files_changed: number;
  /** Changes by tools that do not say which files they touched, such as commands. */
  readonly other_changes: number;
  readonly input_tokens: number;
  readonly cached_input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd: number;
}

/** The well-formed calls in what another process wrote. */
export function readCalls(value: unknown): ShownCall[] {
  const isCall = (call: unknown): call is ShownCall =>
    isObject(call) &&
    ['id', 'agent', 'tool', 'target', 'verdict'].every((key) => isText(call[key])) &&
    isText(call['reason'] ?? '');
  return isList(value) ? value.filter(isCall) : [];
}

export function readWork(value: unknown): WorkDone | undefined {
  if (!isObject(value)) return undefined;
  const count = (key: keyof WorkDone): number => (typeof value[key] === 'number' ? value[key] : 0);
  return {
    calls: readCalls(value['calls']),
    files: isList(value['files']) ? value['files'].filter(isText) : [],
    files_changed: count('files_changed'),
    other_changes: count('other_changes'),
    input_tokens: count('input_tokens'),
    cached_input_tokens: count('cached_input_tokens'),
    output_tokens: count('output_tokens'),
    cost_usd: count('cost_usd'),
  };
}
