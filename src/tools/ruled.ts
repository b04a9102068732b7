// What an agent's `deny`, `review` and `auto` make of a call that its permissions allow.
import type { PolicyDecision } from '../core/index.ts';
import { judgeByRules, type RuledCall, type RuleSet } from '../permissions/rules/index.ts';

/**
 * `permitted` is the verdict of the permissions. Its `allow` leaves the call to the rules. Its `require_approval` means
 * that the call always waits, whatever `auto` or a standing grant says.
 */
export function withRules(rules: RuleSet, call: RuledCall, permitted: PolicyDecision): PolicyDecision {
  if (permitted.outcome === 'deny') return permitted;
  const { paths, commands } = permitted;
  const { rule, ...verdict } = judgeByRules(rules, { ...call, paths, commands });
  if (verdict.outcome === 'deny') return { outcome: 'deny', reason: rule };
  const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('; ');
  if (permitted.outcome === 'require_approval') {
    const reason = joined(permitted.reason, verdict.reviews && rule);
    return { ...permitted, ...verdict, outcome: 'require_approval', grantable: false, reason };
  }
  const isUncovered = verdict.outcome === 'require_approval' && rule === undefined;
  const reason = isUncovered
    ? `${permitted.reason ? `${permitted.reason} permits it, and ` : ''}no auto rule covers it`
    : joined(permitted.reason, rule);
  return { ...permitted, ...verdict, reason };
}
