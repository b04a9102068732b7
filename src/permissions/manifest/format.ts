import {
  DEFAULT_LIMITS,
  hashOf,
  isList,
  isObject,
  sha256,
  LIMIT_NAMES,
  type Effect,
  type Limits,
  type Model,
  type Risk,
  type ToolDefinition,
} from '../../core/index.ts';
import type { RuleSet } from '../rules/read.ts';
import { yaml } from '../yaml.ts';
import { listedRules, sorted, type ListedApprovers, type ToolRules } from './rules.ts';

export const FORMAT = 'agentrt.permission-manifest';
export const VERSION = 1;

/** `none`: calls run unasked. `required`: they wait, unless `auto` covers them. `unspecified`: a program decides. */
export const APPROVAL_MODES = ['denied', 'required', 'none', 'unspecified'] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

interface Globs {
  readonly mode: 'none' | 'globs';
  readonly globs: readonly string[];
}

export interface ManifestTool {
  readonly name: string;
  readonly description: string;
  readonly effect: Effect;
  readonly risk: Risk;
  readonly idempotent: boolean;
  readonly definitionSha256: string;
  /** True when the gate holds the tool to `policy`; false when that is only what the tool says of itself. */
  readonly enforced: boolean;
  readonly declaresCapability: boolean;
  readonly policy?: {
    readonly risk: Risk;
    readonly filesystem: { readonly read: Globs; readonly write: Globs };
    readonly network: { readonly mode: 'denyAll' | 'hosts' | 'allowAll'; readonly hosts: readonly string[] };
    readonly environment: { readonly mode: 'denyAll' | 'vars'; readonly variables: readonly string[] };
    readonly exec: { readonly mode: 'deny' | 'allow'; readonly prefixes: readonly string[] };
  };
  readonly approval: { readonly mode: ApprovalMode } & Pick<ToolRules, 'auto'> & Partial<ToolRules>;
}

/** What an agent reaches beyond the sandbox and the project. An empty list is left out. */
export interface Outside {
  /** The user's modules, with the files that they import: the SHA-256 of each, by its path. */
  readonly modules?: Readonly<Record<string, string>>;
  /** MCP servers: the SHA-256 of each one's command line or URL, by its name. */
  readonly servers?: Readonly<Record<string, string>>;
  /** Prefixes of the commands that run outside the sandbox. */
  readonly unconfined?: readonly string[];
  /** Prefixes of the commands that may run under a coding CLI's own sandbox, in place of ours. */
  readonly hostSandbox?: readonly string[];
  /** Folders outside the project that commands may read. */
  readonly toolchains?: readonly string[];
  /** For a client of agentrt-gate: the SHA-256 of each token whose holder can act as it. */
  readonly tokens?: readonly string[];
}

export interface ManifestAgent {
  readonly name: string;
  readonly model: string | null;
  readonly price?: Model['price'];
  /** With the defaults filled in. */
  readonly limits: Limits;
  /** The agents that it may ask. */
  readonly delegation: readonly string[];
  readonly outside?: Outside;
  /** Left out where it has no approvers file. */
  readonly approvers?: ListedApprovers | undefined;
  readonly tools: readonly ManifestTool[];
}

export interface Manifest {
  readonly format: typeof FORMAT;
  readonly agentrtManifestVersion: typeof VERSION;
  /** SHA-256 of the RFC 8785 text of everything else. */
  readonly manifestSha256: string;
  readonly agents: readonly ManifestAgent[];
}

const RISK_OF_EFFECT: Record<Effect, Risk> = {
  read_only: 'low',
  local_mutation: 'medium',
  remote_mutation: 'high',
  destructive: 'critical',
};

// Compares by UTF-16 code unit, so that the order is the same in every locale.
const order = (a: string, b: string): number => (a < b ? -1 : +(a > b));
const byName = <Item extends { name: string }>(items: readonly Item[]): Item[] =>
  items.toSorted((a, b) => order(a.name, b.name));

/** A tool's entry in a manifest. The patterns in its `permissions` must be normalised already, and `rules` be its own. */
export function manifestTool(
  { name, description, effect, risk = RISK_OF_EFFECT[effect], idempotent, hash, permissions }: ToolDefinition,
  { enforced, mode, rules }: { enforced: boolean; mode: ApprovalMode; rules: RuleSet },
): ManifestTool {
  const { read, write, network = [], env = [], exec = [] } = permissions ?? {};
  const globs = (list: readonly string[] = []): Globs => ({
    mode: list.length > 0 ? 'globs' : 'none',
    globs: sorted(list),
  });
  const policy: ManifestTool['policy'] = {
    risk,
    filesystem: { read: globs(read), write: globs(write) },
    network: network.includes('*')
      ? { mode: 'allowAll', hosts: [] }
      : { mode: network.length > 0 ? 'hosts' : 'denyAll', hosts: sorted(network) },
    environment: { mode: env.length > 0 ? 'vars' : 'denyAll', variables: sorted(env) },
    exec: { mode: exec.length > 0 ? 'allow' : 'deny', prefixes: sorted(exec) },
  };
  return {
    name,
    description,
    effect,
    risk,
    idempotent,
    definitionSha256: hash,
    enforced,
    declaresCapability: [read, write, network, env, exec].some((list) => list?.length),
    ...(permissions && { policy }),
    approval: { mode, ...listedRules({ ...rules, auto: mode === 'required' ? rules.auto : [] }) },
  };
}

/**
 * The same hash as `hashOf`, several times faster. A manifest has few distinct keys, and JSON.stringify writes members
 * in the order of a key list that it is given.
 */
export function contentHash(content: object): string {
  const keys = new Set<string>();
  const pending: unknown[] = [content];
  for (const value of pending) {
    if (isObject(value)) for (const key of Object.keys(value)) keys.add(key);
    else if (!isList(value)) continue;
    for (const child of Object.values(value)) if (typeof child === 'object') pending.push(child);
  }
  // JSON.stringify would find a listed `__proto__` on every object, so that case takes the slow way.
  return keys.has('__proto__') ? hashOf(content) : sha256(JSON.stringify(content, [...keys].sort()));
}

/** Undefined if it is empty, so that an agent with none of this keeps the hash that earlier releases gave it. */
function sortedOutside(outside: Outside = {}): Outside | undefined {
  const { modules = {}, servers = {}, unconfined, hostSandbox, toolchains, tokens } = outside;
  const byKey = (hashes: Readonly<Record<string, string>>): object =>
    Object.fromEntries(Object.entries(hashes).sort(([a], [b]) => order(a, b)));
  const members = Object.entries({
    modules: byKey(modules),
    servers: byKey(servers),
    unconfined: sorted(unconfined),
    hostSandbox: sorted(hostSandbox),
    toolchains: sorted(toolchains),
    tokens: sorted(tokens),
  }).filter(([, value]) => Object.keys(value).length > 0);
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}

function statedPrices({ input, output, cachedInput, cacheWrite }: NonNullable<Model['price']>): Model['price'] {
  return {
    input,
    output,
    ...(cachedInput !== undefined && { cachedInput }),
    ...(cacheWrite !== undefined && { cacheWrite }),
  };
}

/** Orders and hashes the agents, so that equal authority gives equal bytes. */
export function sealManifest(agents: readonly ManifestAgent[]): Manifest {
  const ordered = byName(agents).map(({ name, model, price, limits, delegation, approvers, tools, ...rest }) => {
    const outside = sortedOutside(rest.outside);
    const defaults: Limits = DEFAULT_LIMITS;
    const set = LIMIT_NAMES.map((key) => [key, limits[key] ?? defaults[key]]).filter(
      ([, value]) => value !== undefined,
    );
    return {
      name,
      model,
      ...(price && { price: statedPrices(price) }),
      limits: Object.fromEntries(set) as Limits,
      delegation: sorted(delegation),
      ...(outside && { outside }),
      ...(approvers && { approvers }),
      tools: byName(tools),
    };
  });
  const head = { format: FORMAT, agentrtManifestVersion: VERSION } as const;
  let hash: string | undefined;
  // The hash is computed on first use, because verifying does not need it. `head` is not spread here: Node 20 would
  // then move the getter to the end, and so change the order of the file's keys.
  return {
    format: FORMAT,
    agentrtManifestVersion: VERSION,
    get manifestSha256() {
      return (hash ??= contentHash({ ...head, agents: ordered }));
    },
    agents: ordered,
  };
}

/** The bytes of a manifest's file. */
export function renderManifest(manifest: object, format: 'json' | 'yaml' = 'json'): string {
  if (format === 'json') return `${JSON.stringify(manifest, null, 2)}\n`;
  return yaml().stringify(manifest, { aliasDuplicateObjects: false, lineWidth: 0 });
}
