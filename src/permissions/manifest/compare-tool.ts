import { RISKS } from '../../core/index.ts';
import type { Condition } from '../auto.ts';
import { compareHosts, compareNames, comparePrefixes, type Comparison, type Excess } from '../containment.ts';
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

/** The calls that an auto rule lets through and the baseline's rules did not, or undefined if there are none. */
function uncoveredBy(
  baseline: readonly Condition[],
  when: Condition,
  tool: ToolView,
  globs: Comparison,
): Excess[] | undefined {
  const compare = (name: string): Comparison => (name === 'argv' ? comparePrefixes : globs);
  if (tool.enforced) {
    // A built-in tool has one argument to test, and a call outside its permission is denied whatever `auto` says.
    const [name, permitted = []] = tool.allows.exec?.length ? ['argv', tool.allows.exec] : ['path', tool.allows.write];
    if (baseline.some((rule) => Object.keys(rule).length === 0)) return undefined;
    const excess = compare(name)(
      when[name] ?? permitted,
      baseline.flatMap((rule) => rule[name] ?? []),
      permitted,
    );
    return excess.length > 0 ? excess : undefined;
  }
  const covers = (rule: Condition, except?: string): boolean =>
    Object.entries(rule).every(([name, patterns]) => {
      const wanted = Object.hasOwn(when, name) ? when[name] : undefined;
      return name === except || (wanted && compare(name)(wanted, patterns).length === 0);
    });
  if (baseline.some((rule) => covers(rule))) return undefined;
  // No single baseline rule covers it. It is reported even if several do together, because one call could then pass a
  // list that mixes values from different rules.
  const [only, ...others] = Object.entries(when);
  if (!only || others.length > 0) return [];
  const [name, patterns] = only;
  return compare(name)(
    patterns,
    baseline.filter((rule) => covers(rule, name)).flatMap((rule) => rule[name] ?? []),
  );
}

function* approvalDifferences(now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const relaxed = { code: 'tool.approval.relaxed', at: 'approval' } as const;
  if (now.idempotent && !before.idempotent && now.effect !== 'read_only') {
    yield { ...relaxed, at: 'idempotent', message: 'is now retried unasked after an interruption' };
  }
  if (OPENNESS[now.approval] > OPENNESS[before.approval]) {
    yield { ...relaxed, message: `had the approval mode ${before.approval}, and now has ${now.approval}` };
  } else if (now.approval === 'required' && before.approval === 'required') {
    for (const when of now.auto) {
      const excess = uncoveredBy(before.auto, when, now, globs);
      if (excess?.length === 0) yield { ...relaxed, message: `now needs no approval when ${JSON.stringify(when)}` };
      for (const one of excess ?? [])
        yield { ...relaxed, message: `now needs no approval for ${describe(one)}`, ...one };
    }
  }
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
