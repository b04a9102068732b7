// The verdict of `deny`, `review` and `auto` on a call that the permissions allow.
import {
  allOf,
  describeQuorum,
  type Effect,
  type JsonObject,
  type PolicyDecision,
  type Quorum,
} from '../../core/index.ts';
import { certainlyMeets, describeCondition, mayMeet, subjectsOf, unjudgedIn, type Found } from './condition.ts';
import type { ReviewRule, Rule, RuleSet } from './read.ts';

export const describeRule = ({ tool, when }: Pick<Rule, 'tool' | 'when'>): string =>
  `${tool} ${describeCondition(when)}`;

export function describeReview(rule: Omit<ReviewRule, 'line'>): string {
  return `review: ${describeRule(rule)}${rule.quorum ? `, by ${describeQuorum(rule.quorum)}` : ''}`;
}

export interface RuledCall extends Found {
  readonly tool: string;
  readonly effect: Effect;
  readonly args: JsonObject;
}

export type RuleVerdict = Pick<PolicyDecision, 'outcome' | 'grantable' | 'reviews'> & {
  readonly quorum?: Quorum;
  /** The rules behind it, in words; undefined if none matched. */
  readonly rule: string | undefined;
};

/** The rules that the call comes under, each with a note if that is only because an argument cannot be judged. */
function restricting<Item extends Rule>(
  rules: readonly Item[],
  tool: string,
  subjects: readonly JsonObject[],
): [Item, string][] {
  return rules.flatMap((rule): [Item, string][] => {
    const caught = rule.tool === tool && subjects.find((subject) => mayMeet(rule.when, subject));
    if (!caught) return [];
    const unjudged = unjudgedIn(rule.when, caught);
    return [
      [rule, unjudged.length > 0 ? ` (${unjudged.join(', ')}: missing, or not in a form that the rule can test)` : ''],
    ];
  });
}

/** With no match, a read runs and a change waits. */
export function judgeByRules({ deny, review, auto }: RuleSet, call: RuledCall): RuleVerdict {
  const { tool, effect, args, paths } = call;
  const subjects = subjectsOf(args, call);
  const [denial] = restricting(deny, tool, subjects);
  if (denial) return { outcome: 'deny', rule: `deny: ${describeRule(denial[0])}${denial[1]}` };

  const reviews = restricting(review, tool, subjects);
  if (reviews.length > 0) {
    const quorums = reviews.flatMap(([rule]) => rule.quorum ?? []);
    return {
      outcome: 'require_approval',
      rule: reviews.map(([rule, note]) => describeReview(rule) + note).join('; '),
      reviews: reviews.map(([rule]) => describeReview(rule)),
      ...(quorums.length > 0 && { quorum: allOf(quorums) }),
      ...(reviews.some(([rule]) => rule.grantable === false) && { grantable: false }),
    };
  }
  if (effect === 'read_only') return { outcome: 'allow', rule: undefined };

  const covering = subjects.map((subject) =>
    auto.find((rule) => rule.tool === tool && certainlyMeets(rule.when, subject)),
  );
  if (paths?.length === 0 || !covering.every((rule) => rule !== undefined))
    return { outcome: 'require_approval', rule: undefined };
  return { outcome: 'allow', rule: [...new Set(covering.map((rule) => `auto: ${describeRule(rule)}`))].join('; ') };
}

/** The verdict as a policy gives it, where no permission comes before the rules. */
export function decideByRules(rules: RuleSet, call: RuledCall): PolicyDecision {
  const { rule, ...verdict } = judgeByRules(rules, call);
  const byDefault = verdict.outcome === 'allow' ? 'reads run' : 'it is a change, and no auto rule covers it';
  return { ...verdict, reason: rule ?? byDefault };
}
