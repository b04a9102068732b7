// What differs from one coding CLI to the next, while it runs.
import { clip, type JsonObject } from '../../../core/index.ts';
import { Denial } from '../../../permissions/index.ts';
import type { HostedCall } from '../../../tools/hosted/index.ts';

export type HostName = 'claude' | 'codex' | 'gemini';

/** `permission` is the host about to show its own prompt. `turn_end` is also the end of a subagent or a session. */
export type Moment = 'prompt' | 'before' | 'permission' | 'after' | 'turn_end';

/** A call in the host's own terms. */
export interface ToolUse {
  readonly name: string;
  readonly input: JsonObject;
  /** The whole event. */
  readonly event: JsonObject;
  /** The host's folder, from the project root. */
  readonly cwd: string;
  /** A path as the host was given it, from the project root. */
  path(spelled: string): string;
}

export type Answer =
  | { readonly decision: 'deny'; readonly reason: string }
  /** With `input`, the tool gets that in place of what the model gave. */
  | { readonly decision: 'allow'; readonly input?: JsonObject }
  /** The call is none of our business. */
  | { readonly decision: 'pass' };

export interface Host {
  readonly name: HostName;
  readonly title: string;
  /** By the host's names for its events. */
  readonly moments: Readonly<Record<string, Moment>>;
  /** Tools that touch only the conversation. */
  readonly inert: readonly string[];
  /** Its shell stays in the folder that a line entered. */
  readonly keepsFolder?: true;
  /** It does not tell the hook in which folder a command starts. */
  readonly hidesFolder?: true;
  /** Undefined for a tool that we do not know. Throws a `Denial` for input that makes no sense. */
  translate(use: ToolUse): HostedCall | undefined;
  /** What to print before a tool. */
  reply(answer: Answer): object | undefined;
  /** From the event after a tool. */
  outcome(event: JsonObject): { output: unknown } | { error: unknown; wasInterrupted?: boolean };
}

export function textIn({ name, input }: ToolUse, key: string, otherwise?: string): string {
  const value = input[key] ?? otherwise;
  if (typeof value !== 'string') throw new Denial(`${clip(name, 80)} needs ${key}, as text`);
  return value;
}

/** A call that replaces text. Without old text it creates the file. */
export function replacing(use: ToolUse, allKey: string): HostedCall {
  const [path, old, text] = [use.path(textIn(use, 'file_path')), textIn(use, 'old_string'), textIn(use, 'new_string')];
  if (old === '') return { tool: 'write_file', args: { path, content: text } };
  return {
    tool: 'edit_file',
    args: { edits: [{ path, old, new: text, ...(use.input[allKey] ? { all: true } : {}) }] },
  };
}

export const writing = (use: ToolUse): HostedCall => ({
  tool: 'write_file',
  args: { path: use.path(textIn(use, 'file_path')), content: textIn(use, 'content') },
});

export const reading = (use: ToolUse, key = 'file_path'): HostedCall => ({
  tool: 'read_file',
  args: { path: use.path(textIn(use, key)) },
});

/** A call that lists or searches a folder. */
export function looking(
  use: ToolUse,
  tool: string,
  keys: { path: string; glob?: string; pattern?: string },
): HostedCall {
  const { path, ...others } = keys;
  const given = Object.entries(others).filter(([, key]) => use.input[key] !== undefined);
  const more = Object.fromEntries(given.map(([ours, key]) => [ours, textIn(use, key)]));
  return { tool, args: { path: use.path(textIn(use, path, '.')), ...more } };
}

/** A tool named `mcp__SERVER__TOOL`. */
export function prefixedMcpCall({ name, input }: ToolUse): HostedCall | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server === undefined ? undefined : { tool: `${server}/${tool}`, args: input };
}

/** The reply that Claude Code and Codex share. */
export const preToolUse = (members: object): object => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', ...members },
});

export const denial = (reason: string): object =>
  preToolUse({ permissionDecision: 'deny', permissionDecisionReason: reason });
