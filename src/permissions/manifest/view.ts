import { EFFECTS, RISKS, type Effect, type Risk } from '../../core/index.ts';
import { extrasOf, FOREIGN_FORMAT, type AgentTerms } from './foreign.ts';
import { APPROVAL_MODES, FORMAT, VERSION, type ApprovalMode, type Outside } from './format.ts';
import { approversIn, rulesIn, type ListedApprovers, type ToolRules } from './rules.ts';
import { Shape } from './shape.ts';

export const SECTIONS = ['read', 'write', 'network', 'env', 'exec'] as const;
export type Section = (typeof SECTIONS)[number];

/** A tool of either format, as far as comparing needs it. */
export interface ToolView extends ToolRules {
  readonly name: string;
  readonly risk: Risk | 'unknown';
  readonly effect: Effect | undefined;
  readonly definition: unknown;
  readonly enforced: boolean;
  readonly idempotent: boolean;
  /** Undefined where nothing is specified. Any host is `*`, and any command is the empty prefix. */
  readonly allows: Readonly<Record<Section, readonly string[] | undefined>>;
  readonly approval: ApprovalMode;
}

export interface AgentView extends AgentTerms {
  readonly name: string;
  readonly price: ReadonlyMap<string, number>;
  readonly outside: Required<Outside>;
  readonly approvers: ListedApprovers | undefined;
  readonly tools: ReadonlyMap<string, ToolView>;
}

export interface ManifestView {
  readonly version: string;
  readonly agents: ReadonlyMap<string, AgentView>;
}

function sectionOf(section: Shape, listKey: string, modes: readonly string[]): readonly string[] | undefined {
  const mode = section.at('mode').oneOf(['unspecified', ...modes]) ?? 'unspecified';
  const list = section.at(listKey).texts();
  if (mode === 'allowAll') return ['*'];
  if (list.length > 0) return list;
  return mode === 'allow' ? [''] : mode === 'unspecified' ? undefined : [];
}

function toolOf(tool: Shape): ToolView {
  const policy = tool.at('policy');
  const approval = tool.at('approval');
  return {
    name: tool.at('name').text(),
    risk: tool.at('risk').oneOf([...RISKS, 'unknown']) ?? 'unknown',
    effect: tool.at('effect').oneOf(EFFECTS),
    definition: tool.at('definitionSha256').value,
    enforced: tool.at('enforced').value === true,
    idempotent: tool.at('idempotent').value === true,
    allows: {
      read: sectionOf(policy.at('filesystem').at('read'), 'globs', ['none', 'globs']),
      write: sectionOf(policy.at('filesystem').at('write'), 'globs', ['none', 'globs']),
      network: sectionOf(policy.at('network'), 'hosts', ['denyAll', 'hosts', 'allowAll'])?.map((host) =>
        host.toLowerCase(),
      ),
      env: sectionOf(policy.at('environment'), 'variables', ['denyAll', 'vars']),
      exec: sectionOf(policy.at('exec'), 'prefixes', ['deny', 'allow']),
    },
    approval: approval.at('mode').oneOf(APPROVAL_MODES) ?? 'unspecified',
    ...rulesIn(approval),
  };
}

function byName<Item extends { name: string }>(list: Shape, read: (item: Shape) => Item): Map<string, Item> {
  const found = new Map<string, Item>();
  for (const item of list.items().map(read)) {
    if (found.has(item.name)) list.fail(`holds "${item.name}" twice`);
    found.set(item.name, item);
  }
  return found;
}

const numbersOf = (object: Shape): Map<string, number> =>
  new Map(object.entries().flatMap(([key, value]) => (value.isAbsent ? [] : [[key, value.number()]])));

/** A cached token with no price of its own costs as much as any other. */
function pricesOf(price: Shape): Map<string, number> {
  const stated = numbersOf(price);
  const input = stated.get('input');
  return input === undefined ? stated : new Map([['cachedInput', input], ['cacheWrite', input], ...stated]);
}

/**
 * Who receives a model's prompts. For `cmd:` and `llm:` that could be anyone, so the whole setting counts as the
 * provider.
 */
function providerOf(model: string): string {
  const kind = model.replace(/:.*/s, '').trim().toLowerCase();
  return kind === 'cmd' || kind === 'llm' ? model : kind;
}

function outsideOf(outside: Shape): Required<Outside> {
  const hashes = (key: string): Record<string, string> =>
    Object.fromEntries(
      outside
        .at(key)
        .entries()
        .map(([name, hash]) => [name, hash.text()]),
    );
  return {
    modules: hashes('modules'),
    servers: hashes('servers'),
    unconfined: outside.at('unconfined').texts(),
    hostSandbox: outside.at('hostSandbox').texts(),
    toolchains: outside.at('toolchains').texts(),
    tokens: outside.at('tokens').texts(),
  };
}

function agentOf(agent: Shape): AgentView {
  const model = agent.at('model').isAbsent ? null : agent.at('model').text();
  return {
    name: agent.at('name').text(),
    model,
    provider: model === null ? null : providerOf(model),
    price: pricesOf(agent.at('price')),
    limits: numbersOf(agent.at('limits')),
    delegation: agent.at('delegation').texts(),
    outside: outsideOf(agent.at('outside')),
    approvers: approversIn(agent.at('approvers')),
    grants: [],
    guards: new Map(),
    tools: byName(agent.at('tools'), toolOf),
  };
}

/** Checks the shape of a manifest of either format, but not its hash. Throws `invalid_manifest`, naming `source`. */
export function viewOf(manifest: unknown, source: string): ManifestView {
  const root = new Shape(manifest, source);
  const format = root.at('format').value;
  const isOurs = format === FORMAT;
  if (!isOurs && format !== FOREIGN_FORMAT) root.at('format').fail(`must be ${FORMAT} or ${FOREIGN_FORMAT}`);
  const version = root.at(isOurs ? 'agentrtManifestVersion' : 'agentsKtManifestVersion');
  if (isOurs && version.value !== VERSION) version.fail(`must be ${VERSION}; a later one needs a later agentrt`);
  if (root.at('agents').isAbsent) root.at('agents').fail('is missing');
  const read = isOurs ? agentOf : (agent: Shape): AgentView => ({ ...agentOf(agent), ...extrasOf(agent, root) });
  return { version: `${String(format)} ${JSON.stringify(version.value)}`, agents: byName(root.at('agents'), read) };
}
