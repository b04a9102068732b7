// Checks what callers hand to a driver or a gate. A mistyped limit must not silently mean "no limit".
import { resolve } from 'node:path';
import {
  AgentrtError,
  didYouMean,
  expectedOfLimit,
  isList,
  LIMIT_NAMES,
  MAX_LIMIT,
  messageOf,
  misspeltFrom,
  toJson,
  type Json,
  type Limits,
  type Observer,
  type Policy,
} from '../core/index.ts';
import { readApprovers } from '../permissions/approvers/index.ts';
import { capsFrom, NO_RULES, rulesBehind, type Cap, type CapOptions } from '../permissions/rules/index.ts';
import type { Store } from '../store/index.ts';
import { problemInRules } from './rule-names.ts';
import type { Tool } from './tool.ts';

const MAX_CONTEXT_BYTES = 16 * 1024;
const MAX_NAME_LENGTH = 1000;

export interface RuntimeOptions {
  readonly store: Store;
  readonly tools: readonly Tool[];
  readonly policy: Policy;
  /** Only a driver or gate of this name can carry on the runs that this one begins. `default` if left out. */
  readonly name?: string;
  readonly observer?: Observer;
  /** How long after its last sign of life a run can be taken over. 30 seconds by default. */
  readonly leaseTtlMs?: number;
  /** Takes over at once from a process on this machine that no longer exists. */
  readonly takeOverDead?: boolean;
  /** The hash of the permission manifest in force, recorded with each run. */
  readonly manifestSha256?: string;
  /** The path of an approvers file. With it, only the signatures of the people in it let a call run. */
  readonly approvers?: string | undefined;
  /** Limits on how much the calls of a tool may add up to, in all processes that share the database. */
  readonly caps?: readonly CapOptions[];
  /** @internal Caps that were read from a file, by the names of their tools here. */
  readonly declaredCaps?: ReadonlyMap<string, readonly Cap[]>;
}

export const RUNTIME_OPTIONS =
  'store tools policy name observer leaseTtlMs takeOverDead manifestSha256 limits approvers caps declaredCaps'.split(
    ' ',
  );

/** What a driver and a gate have in common, checked. */
export interface Runtime {
  readonly kind: 'driver' | 'gate';
  readonly store: Store;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly policy: Policy;
  readonly name: string;
  readonly observer: Observer | undefined;
  readonly leaseTtlMs: number;
  readonly takeOverDead: boolean;
  readonly manifestSha256: string | null;
  /** Absolute. */
  readonly approversFile: string | null;
  /** By the name of their tool. */
  readonly caps: ReadonlyMap<string, readonly Cap[]>;
}

export const invalid = (message: string): AgentrtError => new AgentrtError('invalid_argument', message);

export function checkKeys(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) throw invalid(`${unknown} is not an option; ${didYouMean(unknown, known)}`);
}

/** For options that have always ignored unknown members: refuses only one that is plainly a slip for a known one. */
export function refuseMisspelt(options: object, known: readonly string[]): void {
  for (const key of Object.keys(options)) {
    const meant = misspeltFrom(key, known);
    if (meant) throw invalid(`${key} is not an option; did you mean ${meant}?`);
  }
}

export function checkName(label: string, name: unknown): string {
  if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME_LENGTH && !/[\0\p{Cs}]/u.test(name))
    return name;
  throw invalid(`${label} must be text of 1 to ${MAX_NAME_LENGTH} characters`);
}

export function checkLimits(limits: Limits = {}, known: readonly string[] = LIMIT_NAMES): Limits {
  checkKeys(limits, known);
  const given = Object.entries(limits).filter(([, value]) => value !== undefined) as [keyof Limits, number][];
  for (const [name, value] of given) {
    const expected = expectedOfLimit(name, value);
    if (expected) throw invalid(`${name} must be ${expected}, not ${String(value)}`);
  }
  return Object.freeze(Object.fromEntries(given.map(([name, value]) => [name, Math.min(value, MAX_LIMIT)])));
}

export function checkContext(context: unknown): Json {
  let checked: Json;
  try {
    checked = toJson(context ?? null, 'context');
  } catch (error) {
    throw invalid(messageOf(error));
  }
  if (Buffer.byteLength(JSON.stringify(checked)) > MAX_CONTEXT_BYTES)
    throw invalid('context is over the limit of 16 KiB');
  return checked;
}

function checkApprovers(path: string | undefined): string | null {
  if (path === undefined) return null;
  if (typeof path !== 'string' || path === '') throw invalid('approvers must be the path of an approvers file');
  readApprovers(resolve(path));
  return resolve(path);
}

function checkRules({ tools, policy, caps: given, declaredCaps }: RuntimeOptions): Runtime['caps'] {
  const caps = capsFrom(given);
  const definitions = tools.map(({ definition }) => definition);
  const problem = problemInRules({ ...(rulesBehind(policy) ?? NO_RULES), caps }, definitions);
  if (problem) throw invalid(problem);
  return declaredCaps ?? new Map(tools.map(({ name }) => [name, caps.filter(({ tool }) => tool === name)]));
}

export function toolsByName(list: readonly Tool[]): Map<string, Tool> {
  if (!isList(list) || !list.every((tool) => typeof tool?.parse === 'function')) {
    throw invalid('tools must be a list of what defineTool or declareTool returns');
  }
  const tools = new Map<string, Tool>();
  for (const tool of list) {
    if (tools.has(tool.name)) throw invalid(`two tools are named ${tool.name}`);
    tools.set(tool.name, tool);
  }
  return tools;
}

export function runtimeFrom(kind: Runtime['kind'], options: RuntimeOptions): Runtime {
  const { store, policy, name = 'default', observer, leaseTtlMs = 30_000, takeOverDead = false } = options;
  if (typeof store?.close !== 'function')
    throw invalid('store must be what openStore resolved to; is an await missing?');
  if (typeof policy !== 'function') throw invalid('policy must be a function, such as defaultPolicy()');
  if (!Number.isSafeInteger(leaseTtlMs) || leaseTtlMs < 1) throw invalid('leaseTtlMs must be a whole number above 0');
  const tools = toolsByName(options.tools);
  const manifestSha256 = options.manifestSha256 ?? null;
  return {
    kind,
    store,
    tools,
    policy,
    name: checkName('name', name),
    observer,
    leaseTtlMs,
    takeOverDead,
    manifestSha256,
    approversFile: checkApprovers(options.approvers),
    caps: checkRules(options),
  };
}
