// Where a tool's rules, or an agent's approvers, make a call easier than the baseline's did.
import {
  ANY_ONE,
  canonical,
  isAtLeast,
  type ArgumentTest,
  type Condition,
  type Json,
  type JsonObject,
} from '../../core/index.ts';
import { comparePrefixes, type Comparison } from '../containment.ts';
import { prefixWords } from '../patterns.ts';
import { describeCap } from '../rules/caps.ts';
import { describeCondition, isBounds, isPatterns } from '../rules/condition.ts';
import { describeReview, judgeByRules, type RuleVerdict } from '../rules/judge.ts';
import { combinations, coversAlone, numbersFor, piecesOf, testOf } from './coverage.ts';
import type { Difference } from './finding.ts';
import type { ListedApprovers, ListedCap, ListedReview } from './rules.ts';
import type { ToolView } from './view.ts';

const MAX_EXAMPLES = 500;

const conditionsOf = ({ auto, deny, review }: ToolView): Condition[] => [
  ...auto,
  ...deny,
  ...review.map(({ when }) => when),
];

function verdictOf({ name: tool, approval, auto, deny, review }: ToolView, args: JsonObject): RuleVerdict {
  const rule = (when: Condition): { tool: string; when: Condition; line: number } => ({ tool, when, line: 0 });
  const rules = {
    auto: auto.map(rule),
    deny: deny.map(rule),
    review: review.map((each) => ({ ...each, ...rule(each.when) })),
    caps: [],
  };
  return judgeByRules(rules, { tool, args, effect: approval === 'required' ? 'remote_mutation' : 'read_only' });
}

function isEasier(now: RuleVerdict, before: RuleVerdict): boolean {
  if (now.outcome === 'deny' || before.outcome === 'allow') return false;
  if (now.outcome !== before.outcome) return true;
  const isNowGrantable = (before.grantable === false && now.grantable !== false) || (before.reviews && !now.reviews);
  return Boolean(isNowGrantable) || !isAtLeast([now.quorum ?? ANY_ONE], before.quorum ?? ANY_ONE);
}

/** Values that pass `test`, those first that no other of the `conditions` is about. */
function examplesOf(name: string, test: ArgumentTest, conditions: readonly Condition[], globs: Comparison): Json[] {
  if (isBounds(test)) return [test.max ?? test.min ?? 0];
  if (!isPatterns(test)) return [test.is];
  const others = conditions.map((when) => testOf(when, name) ?? []).filter(isPatterns);
  const compare = name === 'argv' ? comparePrefixes : globs;
  const found = [...others, []].flatMap((other) => compare(test, other).flatMap(({ witness }) => witness ?? []));
  return [...new Set(found)].map((text) => (name === 'argv' ? prefixWords(text) : text));
}

/** The arguments of a call in one of the `pieces` that the gate's own judge finds easier now. */
function findWitness(
  pieces: readonly Condition[],
  now: ToolView,
  before: ToolView,
  globs: Comparison,
): string | undefined {
  const conditions = [...conditionsOf(before), ...conditionsOf(now)];
  const names = [...new Set(conditions.flatMap((when) => Object.keys(when)))];
  let tries = 0;
  for (const piece of pieces) {
    const choices = names.map((name): [string, (Json | undefined)[]] => {
      const test = testOf(piece, name);
      return [
        name,
        test ? examplesOf(name, test, conditions, globs) : [undefined, ...numbersFor(name, conditions), 'x', ['x']],
      ];
    });
    for (const example of combinations(choices)) {
      if (++tries > MAX_EXAMPLES) return undefined;
      const args = JSON.parse(JSON.stringify(example)) as JsonObject;
      if (isEasier(verdictOf(now, args), verdictOf(before, args))) return canonical(args);
    }
  }
  return undefined;
}

function relaxed(at: string, when: Condition, message: string, witness: string | undefined): Difference {
  const example = witness === undefined || witness === '{}' ? '' : `, such as ${witness}`;
  return {
    code: 'tool.approval.relaxed',
    at,
    pattern: describeCondition(when),
    message: message + example,
    ...(witness && { witness }),
  };
}

/** The difference, if an `auto` rule lets through a call that the baseline's did not and no restriction catches. */
export function autoDifference(
  when: Condition,
  now: ToolView,
  before: ToolView,
  globs: Comparison,
): Difference | undefined {
  const covering = [...before.auto, ...now.deny, ...now.review.map((rule) => rule.when)];
  const isCovered = (piece: Condition): boolean => covering.some((rule) => coversAlone(rule, piece, globs));
  const open = isCovered(when) ? [] : piecesOf(when, covering, false).filter((piece) => !isCovered(piece));
  if (open.length === 0) return undefined;
  return relaxed(
    'approval',
    when,
    `now needs no approval ${Object.keys(when).length > 0 ? describeCondition(when) : 'for any call'}`,
    findWitness(open, now, before, globs),
  );
}

function isHeld(piece: Condition, was: ListedReview | undefined, now: ToolView, globs: Comparison): boolean {
  if (now.deny.some((when) => coversAlone(when, piece, globs))) return true;
  const reviews = was ? now.review.filter(({ when }) => coversAlone(when, piece, globs)) : [];
  const keepsGrantsOut = was?.grantable !== false || reviews.some(({ grantable }) => grantable === false);
  const quorums = reviews.flatMap(({ quorum }) => quorum ?? []);
  return reviews.length > 0 && keepsGrantsOut && isAtLeast(quorums, was?.quorum ?? ANY_ONE);
}

/** A shorter window is as strict if its limit is lower in step. */
const isAsStrict = (now: ListedCap, before: ListedCap): boolean =>
  Math.ceil(before.perMs / now.perMs) * now.max <= before.max;

function* capDifferences(now: ToolView, before: ToolView): Generator<Difference> {
  // A cap that counts anything else has another total, which starts from nothing.
  const counted = ({ sum, by, when }: ListedCap): string => canonical({ sum, by, when });
  const words = (cap: ListedCap): string => `"${describeCap({ ...cap, tool: now.name })}"`;
  for (const cap of now.deny.some((when) => Object.keys(when).length === 0) ? [] : before.caps) {
    const alike = now.caps.filter((other) => counted(other) === counted(cap));
    if (alike.some((other) => isAsStrict(other, cap))) continue;
    const [raised] = alike;
    const at = 'approval.caps';
    if (raised)
      yield { code: 'tool.cap.raised', at, message: `had the cap ${words(cap)}, and now has ${words(raised)}` };
    else yield { code: 'tool.cap.removed', at, message: `no longer has the cap ${words(cap)}` };
  }
}

/** Each `deny`, `review` or cap of the baseline that no longer holds in full. */
export function* restrictionDifferences(now: ToolView, before: ToolView, globs: Comparison): Generator<Difference> {
  const restrictions = [...now.deny, ...now.review.map(({ when }) => when)];
  const earlier = [
    ...before.deny.map((when) => ({ when, review: undefined })),
    ...before.review.map((review) => ({ when: review.when, review })),
  ];
  for (const { when, review } of earlier) {
    if (isHeld(when, review, now, globs)) continue;
    const open = piecesOf(when, restrictions, true).filter((piece) => !isHeld(piece, review, now, globs));
    if (open.length === 0) continue;
    const message = review
      ? `asks less of some calls than "${describeReview({ ...review, tool: now.name })}" did`
      : `no longer denies every call${Object.keys(when).length > 0 ? ` ${describeCondition(when)}` : ''}`;
    yield relaxed(review ? 'approval.review' : 'approval.deny', when, message, findWitness(open, now, before, globs));
  }
  yield* capDifferences(now, before);
}

export function* approverDifferences(
  now: ListedApprovers | undefined,
  before: ListedApprovers | undefined,
): Generator<Difference> {
  const widened = (pattern: string, message: string, witness?: string): Difference => ({
    ...{ code: 'agent.approvers.widened', at: 'approvers', pattern, message },
    ...(witness && { witness }),
  });
  if (before && !now) yield widened('', 'has no approvers file, so whoever can write the database can approve');
  for (const [name, { roles, keys }] of Object.entries(now ?? {})) {
    const was = before && Object.hasOwn(before, name) ? before[name] : undefined;
    if (!was) yield widened(name, `has the new approver ${name}`, name);
    for (const role of roles)
      if (was && !was.roles.includes(role)) yield widened(name, `has ${name} in the new role ${role}`, role);
    for (const key of keys)
      if (was && !was.keys.includes(key)) yield widened(name, `has a new key for ${name}: ${key}`, key);
  }
}
