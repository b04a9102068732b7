import { RISKS, type Condition } from '../../core/index.ts';
import { compareHosts, compareNames, comparePrefixes, type Comparison, type Excess } from '../containment.ts';
import { isPatterns } from '../rules/condition.ts';
import { autoDifference, restrictionDifferences } from './compare-rules.ts';
import { testOf } from './coverage.ts';
import type { Difference, FindingCode } from './finding.ts';
import { SECTIONS, type Section, type ToolView } from './view.ts';

const WORDING: Record<Section, { code: FindingCode; at: string; verb: string }> = {
  read: { code: 'tool.filesystem.read.widened', at: 'policy.filesystem.read', verb: 'read' },
  write: { code: 'tool.filesystem.write.widened', at: 'policy.filesystem.write', verb: 'write' },
  network: { code: 'tool.network.widened', at: 'policy.network', verb: 'reach' },
  env: { code: 'tool.environment.widened', at: 'policy.environment', verb: 'see' },
  exec: { code: 'tool.exec.widened', at: 'policy.exec', verb: 'run' },
};

const UNDECIDED = 'which could not be shown to lie within the baseline';
const OPENNESS = { denied: 0, required: 1, none: 2, unspecified: 2 };

const rankOf = ({ risk }: ToolView): number => RISKS.findIndex((known) => known === risk);

function describe({ pattern, witness }: Excess): string {
  if (witness === undefined) return `"${pattern}", ${UNDECIDED}`;
  if (pattern === '') return 'any command';
  return witness === pattern ? `"${pattern}"` : `"${pattern}", such as ${witness}`;
}

/** What a tool may do, in words; empty if that is nothing. */
export function authorityOf(tool: ToolView): string {
  if (tool.approval === 'denied') return '';
  const granted = SECTIONS.flatMap((section) => {
    const patterns = tool.allows[section] ?? [];
    return patterns.length > 0 ? [`${WORDING[section].verb} ${patterns.join(', ') || 'any command'}`] : [];
  });
  if (granted.length > 0) return `may ${granted.join(' and ')}`;
  if (SECTIONS.some((section) => !tool.allows[section])) return 'does not say what it touches';
  if (tool.enforced) return '';
  if (tool.effect && tool.effect !== 'read_only') return `has the effect ${tool.effect}`;
  return rankOf(tool) >= RISKS.indexOf('high') ? `has ${tool.risk} risk` : '';
}

function* sectionDifferences(now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const dropped = SECTIONS.filter((section) => before.allows[section] && !now.allows[section]);
  if (dropped.length > 0) {
    yield { code: 'tool.policy.dropped', at: 'policy', message: `no longer specifies: ${dropped.join(', ')}` };
  } else if (before.enforced && !now.enforced) {
    yield { code: 'tool.policy.dropped', at: 'enforced', message: 'is no longer held to its policy by the gate' };
  }
  const comparisons = { read: globs, write: globs, network: compareHosts, env: compareNames, exec: comparePrefixes };
  for (const section of SECTIONS) {
    const { code, at, verb } = WORDING[section];
    const patterns = now.allows[section];
    if (!patterns?.length) continue;
    for (const excess of comparisons[section](patterns, before.allows[section] ?? [])) {
      yield { code, at, message: `may now ${verb} ${describe(excess)}`, ...excess };
    }
  }
}

/** The patterns of a condition that tests `name` and nothing else. */
function onlyPatterns(when: Condition, name: string): readonly string[] | undefined {
  const test = testOf(when, name);
  return test && isPatterns(test) && Object.keys(when).length === 1 ? test : undefined;
}

/**
 * The paths or commands that an `auto` rule of a built-in tool adds. Each is judged by itself, so the baseline's rules
 * count together, and one outside the tool's permission is denied whatever `auto` says.
 */
function addedByBuiltin(when: Condition, now: ToolView, before: ToolView, globs: Comparison): Excess[] {
  const [name, permitted = []] = now.allows.exec?.length ? ['argv', now.allows.exec] : ['path', now.allows.write];
  const test = testOf(when, name);
  const earlier = before.auto.flatMap((rule) => onlyPatterns(rule, name) ?? []);
  return (name === 'argv' ? comparePrefixes : globs)(test && isPatterns(test) ? test : permitted, earlier, permitted);
}

function* autoDifferences(when: Condition, now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const difference = autoDifference(when, now, before, globs);
  if (!difference) return;
  const [name = '', another] = Object.keys(when);
  const patterns = onlyPatterns(when, name);
  const compare = name === 'argv' ? comparePrefixes : globs;
  const earlier = before.auto.flatMap((rule) => onlyPatterns(rule, name) ?? []);
  const added = now.enforced ? addedByBuiltin(when, now, before, globs) : compare(patterns ?? [], earlier);
  if (now.enforced && added.length === 0) return;
  // With no other rule in play, the pattern at fault says more than a whole call does.
  const isPlain =
    another === undefined && (patterns !== undefined || name === '') && now.deny.length + now.review.length === 0;
  if (!isPlain || added.length === 0) yield difference;
  for (const one of isPlain ? added : []) {
    yield {
      code: 'tool.approval.relaxed',
      at: 'approval',
      message: `now needs no approval for ${describe(one)}`,
      ...one,
    };
  }
}

function* approvalDifferences(now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const relaxed = { code: 'tool.approval.relaxed', at: 'approval' } as const;
  if (now.idempotent && !before.idempotent && now.effect !== 'read_only') {
    yield { ...relaxed, at: 'idempotent', message: 'is now retried unasked after an interruption' };
  }
  if (OPENNESS[now.approval] > OPENNESS[before.approval]) {
    yield { ...relaxed, message: `had the approval mode ${before.approval}, and now has ${now.approval}` };
  } else if (now.approval === 'required' && before.approval === 'required') {
    for (const when of now.auto) yield* autoDifferences(when, now, before, globs);
  }
  if (now.approval !== 'denied' && before.approval !== 'denied') yield* restrictionDifferences(now, before, globs);
}

/** How a tool differs from its baseline, apart from narrowing. `globs` is `compareGlobs`, or a memoised form of it. */
export function* toolDifferences(now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const risks = `had ${before.risk} risk, and now has ${now.risk}`;
  if (rankOf(now) > Math.max(0, rankOf(before))) yield { code: 'tool.risk.increased', at: 'risk', message: risks };
  if (rankOf(now) < rankOf(before)) {
    const hasNarrowed = [...sectionDifferences(before, now, globs)].some(({ witness }) => witness !== undefined);
    if (!hasNarrowed) yield { code: 'tool.risk.lowered', at: 'risk', message: `${risks}, with no less authority` };
  }
  if (now.effect && before.effect && now.effect !== before.effect) {
    yield {
      code: 'tool.effect.changed',
      at: 'effect',
      message: `had the effect ${before.effect}, and now has ${now.effect}`,
    };
  }
  yield* sectionDifferences(now, before, globs);
  yield* approvalDifferences(now, before, globs);
  if (now.definition !== before.definition) {
    yield {
      code: 'tool.definition.changed',
      at: 'definitionSha256',
      message: 'has another description, schema or setting',
    };
  }
}
