import { AgentrtError, isObject, type PolicyDecision, type PolicyRequest } from '../../core/index.ts';
import { decideByRules } from './judge.ts';
import { rulesFrom, type RulesOptions } from './options.ts';
import type { RuleSet } from './read.ts';

/** A registered symbol, since a command and the module that it loads each have their own copy of this file. */
const RULES = Symbol.for('agentrt.rules');

/**
 * A policy from rules: `deny` first, then `review`, then `auto`. With no match, a read runs and a change waits. Throws
 * `invalid_argument` at once for a rule that is malformed.
 */
export function rulesPolicy(options: RulesOptions = {}): (request: PolicyRequest) => PolicyDecision {
  if (isObject(options) && 'caps' in options) {
    throw new AgentrtError(
      'invalid_argument',
      'caps need the database, so give them to createGate or createDriver, beside the policy',
    );
  }
  const rules = rulesFrom(options);
  const policy = ({ tool: { name: tool, effect }, args }: PolicyRequest): PolicyDecision =>
    decideByRules(rules, { tool, effect, args });
  return Object.assign(policy, { [RULES]: rules });
}

/** The rules of a policy that `rulesPolicy` made. */
export const rulesBehind = (policy: unknown): RuleSet | undefined =>
  typeof policy === 'function' ? (policy as { [RULES]?: RuleSet })[RULES] : undefined;
