// A tool's rules and an agent's approvers, as a manifest holds them.
import { canonical, checkQuorum, messageOf, type ArgumentTest, type Condition, type Json } from '../../core/index.ts';
import { readApprovers } from '../approvers/file.ts';
import { isPatterns } from '../rules/condition.ts';
import type { Cap, ReviewRule, RuleSet } from '../rules/read.ts';
import type { Shape } from './shape.ts';

export type ListedReview = Omit<ReviewRule, 'tool' | 'line'>;
export type ListedCap = Omit<Cap, 'tool' | 'line'>;

export interface ToolRules {
  readonly auto: readonly Condition[];
  readonly deny: readonly Condition[];
  readonly review: readonly ListedReview[];
  readonly caps: readonly ListedCap[];
}

/** By name. `keys` has the fingerprint of each key, and any other way to be known as that person. */
export type ListedApprovers = Readonly<
  Record<string, { readonly roles: readonly string[]; readonly keys: readonly string[] }>
>;

export const sorted = (items: readonly string[] = []): string[] => [...new Set(items)].sort();

/** Without repeats, and with the items and all their keys in one order. */
const ordered = <Item>(items: readonly Item[]): Item[] =>
  sorted(items.map(canonical)).map((text) => JSON.parse(text) as Item);

const withSortedPatterns = (when: Condition): Condition =>
  Object.fromEntries(Object.entries(when).map(([name, test]) => [name, isPatterns(test) ? sorted(test) : test]));

/** An empty list other than `auto` is left out, so that a tool with no such rules keeps the hash that it had. */
export function listedRules({ auto, deny, review, caps }: RuleSet): Pick<ToolRules, 'auto'> & Partial<ToolRules> {
  const conditions = (rules: RuleSet['deny']): Condition[] =>
    ordered(rules.map(({ when }) => withSortedPatterns(when)));
  const whole = <Item extends ListedReview>(rules: readonly Item[]): Item[] =>
    ordered(rules.map((rule) => ({ ...rule, when: withSortedPatterns(rule.when), tool: undefined, line: undefined })));
  return {
    auto: conditions(auto),
    ...(deny.length > 0 && { deny: conditions(deny) }),
    ...(review.length > 0 && { review: whole(review) }),
    ...(caps.length > 0 && { caps: whole(caps) }),
  };
}

/** Reads the approvers `file`, if there is one. */
export function listedApprovers(file: string | undefined): ListedApprovers | undefined {
  if (file === undefined) return undefined;
  const approvers = readApprovers(file);
  const slackKeys = approvers.slackKeys.map(({ fingerprint }) => `${fingerprint} for Slack`);
  const entries = [...approvers.values()].map(({ name, roles, ssh, passkeys, slack }) => {
    const keys = [
      ...ssh.map(({ fingerprint }) => fingerprint),
      ...passkeys.map(({ fingerprint, origin }) => `${fingerprint} at ${origin}`),
      ...(slack === undefined ? [] : [`slack:${slack}`, ...slackKeys]),
    ];
    return [name, { roles: sorted(roles), keys: sorted(keys) }] as const;
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function testIn(test: Shape): ArgumentTest {
  if (Array.isArray(test.value)) return test.texts();
  const members = Object.fromEntries(test.entries());
  if (members['is']) return { is: members['is'].value as Json };
  return {
    ...(members['min'] && { min: members['min'].number() }),
    ...(members['max'] && { max: members['max'].number() }),
  };
}

const conditionIn = (when: Shape): Condition =>
  Object.fromEntries(when.entries().map(([name, test]) => [name, testIn(test)]));

function reviewIn(rule: Shape): ListedReview {
  const quorum = rule.at('quorum');
  const rest = {
    when: conditionIn(rule.at('when')),
    ...(rule.at('grantable').value === false && { grantable: false as const }),
  };
  try {
    return quorum.isAbsent ? rest : { ...rest, quorum: checkQuorum(quorum.value) };
  } catch (error) {
    return quorum.fail(`is wrong: ${messageOf(error)}`);
  }
}

function capIn(cap: Shape): ListedCap {
  const [sum, by] = [cap.at('sum'), cap.at('by')].map((name) => (name.isAbsent ? undefined : name.text()));
  return { when: conditionIn(cap.at('when')), sum, by, max: cap.at('max').number(), perMs: cap.at('perMs').number() };
}

export function rulesIn(approval: Shape): ToolRules {
  return {
    auto: approval.at('auto').items().map(conditionIn),
    deny: approval.at('deny').items().map(conditionIn),
    review: approval.at('review').items().map(reviewIn),
    caps: approval.at('caps').items().map(capIn),
  };
}

export function approversIn(approvers: Shape): ListedApprovers | undefined {
  if (approvers.isAbsent) return undefined;
  return Object.fromEntries(
    approvers
      .entries()
      .map(([name, person]) => [name, { roles: person.at('roles').texts(), keys: person.at('keys').texts() }]),
  );
}
