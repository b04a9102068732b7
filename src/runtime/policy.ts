import {
  checkQuorum,
  isList,
  isObject,
  messageOf,
  misspeltFrom,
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

const MEMBERS = ['outcome', 'reason', 'kind', 'capability', 'presentation', 'quorum', 'grantable'];
/** What people write in the hope of a restriction that a decision cannot express. */
const UNSUPPORTED = ['approvers', 'minApprovals', 'requireApproval', 'needsApproval'];

/** Ignoring such a member would allow more than the policy meant to. Any other unknown one is ignored. */
function findFalseRestriction(decision: PolicyDecision): string | undefined {
  if (decision.outcome === 'allow' && decision.quorum)
    return 'allow asks nobody, so its quorum would restrict nothing; give it with require_approval';
  for (const [key, value] of Object.entries(decision)) {
    if (MEMBERS.includes(key) || value === undefined || value === null || value === false) continue;
    if (UNSUPPORTED.includes(key) || (!/^approv(ed|al)$/i.test(key) && misspeltFrom(key, UNSUPPORTED))) {
      return `a decision has no ${key}, so it would restrict nothing; to ask several people, give a quorum`;
    }
    const meant = misspeltFrom(key, ['capability', 'presentation', 'quorum', 'grantable']);
    if (meant) return `a decision has no ${key}; did you mean ${meant}?`;
  }
  return undefined;
}

const textsIn = (list: unknown): string[] | undefined =>
  isList(list) ? list.map((item) => String(item).toWellFormed()) : undefined;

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
    const slip = findFalseRestriction(decision);
    if (slip) return { outcome: 'error', reason: `the policy failed: ${slip}` };
    const { quorum, grantable, reviews, paths, commands, repeatsDoubt } = decision;
    return {
      outcome,
      reason: reason ? String(reason).toWellFormed() : null,
      kind: kind ? storable(String(kind), 200) : request.tool.effect,
      capability: toJson(capability ?? null, 'capability'),
      presentation: toJson(presentation ?? null, 'presentation'),
      quorum: quorum ? checkQuorum(quorum) : null,
      grantable: (grantable ?? true) === true,
      reviews: textsIn(reviews) ?? [],
      paths: textsIn(paths) ?? null,
      ...(isList(commands) && commands.every(isList) && { commands }),
      repeatsDoubt: repeatsDoubt === true,
    };
  } catch (error) {
    return { outcome: 'error', reason: `the policy failed: ${messageOf(error)}` };
  }
}
