import type { JsonObject, PolicyDecision } from '../../core/index.ts';
import { chargesOf } from './caps.ts';
import { subjectsOf } from './condition.ts';
import type { Cap } from './read.ts';

export interface Explanation extends PolicyDecision {
  /** The caps that the call would count toward, in words. */
  readonly caps?: readonly string[];
}

/** A policy's verdict, with all that the gate would add to it and that needs no database. */
export function explained(
  decision: PolicyDecision,
  args: JsonObject,
  caps: readonly Cap[],
  hasApprovers: boolean,
): Explanation {
  const { outcome, reason, kind, capability, presentation, quorum, grantable } = decision;
  if (outcome === 'deny') return { outcome, reason };
  if (quorum && !hasApprovers)
    return { outcome: 'deny', reason: `${reason}; there is no approvers file, so the run fails` };
  const charges = chargesOf(caps, subjectsOf(args, decision));
  if (typeof charges === 'string') return { outcome: 'deny', reason: charges };
  const counted = charges.length > 0 && { caps: [...new Set(charges.map(({ cap }) => cap))] };
  return { outcome, reason, kind, capability, presentation, quorum, grantable, ...counted };
}
