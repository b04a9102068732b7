import { compareGlobs, compareNames, type Comparison, type Excess } from '../containment.ts';
import { outsideDifferences } from './compare-outside.ts';
import { approverDifferences } from './compare-rules.ts';
import { authorityOf, toolDifferences } from './compare-tool.ts';
import { FINDING_CODES, type Difference, type Finding } from './finding.ts';
import type { Manifest } from './format.ts';
import type { ForeignManifest } from './parse.ts';
import { viewOf, type AgentView, type ManifestView } from './view.ts';

export interface Verification {
  /** True when nothing widened: every finding, if there is any, is `info`. */
  readonly ok: boolean;
  readonly findings: readonly Finding[];
}

/** Memoises the comparison of globs. An agent's tools share its globs, so most comparisons come up several times. */
function memoized(compare: Comparison): Comparison {
  const known = new Map<string, Excess[]>();
  return (...lists) => {
    const key = JSON.stringify(lists);
    const excess = known.get(key) ?? compare(...lists);
    known.set(key, excess);
    return excess;
  };
}

function* newAgentDifferences(agent: AgentView, knownProviders: ReadonlySet<string | null>): Generator<Difference> {
  const tools = [...agent.tools.values()].filter(authorityOf).map(({ name }) => name);
  const authority = [
    ...(tools.length > 0 ? [`use ${tools.join(', ')}`] : []),
    ...(agent.delegation.length > 0 ? [`ask ${agent.delegation.join(', ')}`] : []),
    ...(knownProviders.has(agent.provider) ? [] : [`use the model ${agent.model}`]),
    ...[...outsideDifferences(agent.outside)].map(({ message }) => message.replace('may now ', '')),
    ...agent.grants,
  ];
  if (authority.length > 0) yield { code: 'agent.added', message: `is new, and may ${authority.join(' and ')}` };
}

function* agentDifferences(now: AgentView, before: AgentView): Generator<Difference> {
  // Having no model is never wider: such an agent cannot start, and a model given at run time is checked then.
  if (now.provider !== null && now.provider !== (before.provider ?? 'builtin')) {
    const message = `had ${before.model === null ? 'no model' : `the model "${before.model}"`}, and now has "${now.model}"`;
    yield { code: 'agent.model.changed', at: 'model', message };
  }
  // In a foreign manifest some limits and guards belong to one tool. Losing them together with that tool widens
  // nothing.
  const wentWithTool = (key: string): boolean =>
    [...before.tools.keys()].some((tool) => !now.tools.has(tool) && key.startsWith(`${tool}.`));
  for (const [pattern, was] of before.limits) {
    const is = now.limits.get(pattern);
    const place = { at: `limits.${pattern}`, pattern };
    if (is === undefined && !wentWithTool(pattern)) {
      yield { code: 'agent.limit.removed', message: `no longer has ${pattern}, which was ${was}`, ...place };
    } else if (is !== undefined && is > was) {
      yield { code: 'agent.limit.raised', message: `had ${pattern} ${was}, and now has ${is}`, ...place };
    }
  }
  const isCheaper = [...before.price].some(([kind, was]) => (now.price.get(kind) ?? 0) < was);
  if (isCheaper && before.limits.has('maxCostUsd')) {
    yield { code: 'agent.limit.raised', at: 'price', message: 'counts a lower price against maxCostUsd' };
  }
  for (const excess of compareNames(now.delegation, before.delegation)) {
    const message = `may now ask ${excess.pattern === '*' ? 'any agent' : excess.pattern}`;
    yield { code: 'agent.delegation.widened', at: 'delegation', message, ...excess };
  }
  yield* outsideDifferences(now.outside, before.outside);
  for (const { pattern } of compareNames(now.grants, before.grants)) {
    yield { code: 'agent.capability.added', message: `may now ${pattern}` };
  }
  for (const [guard, was] of before.guards) {
    if ((now.guards.get(guard) ?? 0) >= was || wentWithTool(guard)) continue;
    yield { code: 'agent.guard.removed', at: guard, message: `has less of the guard ${guard}` };
  }
}

function findingOf({ code, at, message, ...rest }: Difference, agent: string, tool?: string): Finding {
  const owner = tool === undefined ? agent : `${agent}.${tool}`;
  return {
    code,
    severity: FINDING_CODES[code][0],
    path: `${tool === undefined ? 'agents' : 'tools'}.${owner}${at ? `.${at}` : ''}`,
    message: `${owner} ${message}`,
    agent,
    ...(tool !== undefined && { tool }),
    ...rest,
  };
}

interface Baseline extends ManifestView {
  readonly providers: ReadonlySet<string | null>;
}

function* findingsOf(current: ManifestView, baseline: Baseline): Generator<Finding> {
  if (current.version !== baseline.version) {
    const message = `the baseline is ${baseline.version}, and the current manifest ${current.version}`;
    yield { code: 'manifest.version.changed', severity: 'info', path: 'format', message };
  }
  const globs = memoized(compareGlobs);
  // A team shares one approvers file, and each change to it is told once.
  const told = new Set<string>();
  for (const [name, agent] of current.agents) {
    const before = baseline.agents.get(name);
    for (const difference of before
      ? agentDifferences(agent, before)
      : newAgentDifferences(agent, baseline.providers)) {
      yield findingOf(difference, name);
    }
    if (!before) continue;
    for (const difference of approverDifferences(agent.approvers, before.approvers)) {
      if (!told.has(difference.message)) yield findingOf(difference, name);
      told.add(difference.message);
    }
    for (const tool of agent.tools.values()) {
      const earlier = before.tools.get(tool.name);
      const authority = earlier ? '' : authorityOf(tool);
      if (authority) yield findingOf({ code: 'tool.added', message: `is new, and ${authority}` }, name, tool.name);
      for (const difference of earlier ? toolDifferences(tool, earlier, globs) : []) {
        yield findingOf(difference, name, tool.name);
      }
    }
  }
}

export type Verifier = (current: Manifest | ForeignManifest) => Verification;

/** As `verifyManifest`, for checking many manifests against one baseline, which it goes through only once. */
export function verifierAgainst(baseline: Manifest | ForeignManifest): Verifier {
  const view = viewOf(baseline, 'the baseline');
  const providers = new Set([null, 'builtin', ...[...view.agents.values()].map(({ provider }) => provider)]);
  return (current) => {
    const findings = [...findingsOf(viewOf(current, 'the current manifest'), { ...view, providers })];
    return { ok: findings.every(({ severity }) => severity === 'info'), findings };
  };
}

/** Finds every way in which `current` allows more than `baseline`. */
export function verifyManifest(
  current: Manifest | ForeignManifest,
  baseline: Manifest | ForeignManifest,
): Verification {
  return verifierAgainst(baseline)(current);
}
