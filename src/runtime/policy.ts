import {
  isObject,
  messageOf,
  storable,
  toJson,
  type Effect,
  type Policy,
  type PolicyDecision,
  type PolicyRequest,
  type RunInfo,
  type Verdict,
} from '../core/index.ts';

const DEFAULTS: Record<Effect, PolicyDecision> = {
  read_only: { outcome: 'allow', reason: 'default policy: reads are allowed' },
  local_mutation: { outcome: 'allow', reason: 'default policy: local changes are allowed' },
  remote_mutation: { outcome: 'require_approval', reason: 'default policy: remote changes need approval' },
  destructive: { outcome: 'deny', reason: 'default policy: destructive tools are denied' },
};

/** Allows reads and local changes, asks about remote changes and denies destructive tools. */
export function defaultPolicy(): (request: PolicyRequest) => PolicyDecision {
  return ({ tool }) => ({ ...DEFAULTS[tool.effect] });
}

const OUTCOMES: readonly unknown[] = ['allow', 'deny', 'abort', 'require_approval'];

/** Never throws: a policy that does, or that gives no decision, yields the verdict `error` (G1). */
export async function askPolicy(policy: Policy, request: PolicyRequest, run: RunInfo): Promise<Verdict> {
  try {
    const decision = await policy(Object.freeze(request), run);
    const { outcome, reason, kind, capability, presentation } = isObject(decision) ? decision : { outcome: undefined };
    if (!outcome || !OUTCOMES.includes(outcome)) {
      return {
        outcome: 'error',
        reason: `the policy gave no decision; its outcome must be one of ${OUTCOMES.join(', ')}`,
      };
    }
    return {
      outcome,
      reason: reason ? String(reason).toWellFormed() : null,
      kind: kind ? storable(String(kind), 200) : request.tool.effect,
      capability: toJson(capability ?? null, 'capability'),
      presentation: toJson(presentation ?? null, 'presentation'),
    };
  } catch (error) {
    return { outcome: 'error', reason: `the policy failed: ${messageOf(error)}` };
  }
}
