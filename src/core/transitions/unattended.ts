// A call in doubt that no process looks after. Anyone may put it before a person, without its tools or its policy.
//
// A command that only reads shows that approval before it is stored, and a later command stores and decides it. Both
// must arrive at the same id and hash, so nothing here is random.
import { unseal, unsealMasked, type Bodies, type Sealed } from '../bodies.ts';
import { hashOf } from '../hash.ts';
import type { ApprovalRecord, StepRecord } from '../records.ts';
import { requestApproval, termsOf } from './approvals.ts';
import { interruptStep } from './attempts.ts';
import type { Draft } from './draft.ts';
import { ANY_ALLOW, basisIn, INTERRUPTED, rerunTerms, type Terms } from './terms.ts';

export const LAPSE_CAUSE = 'the process that ran it stopped or lost its lease';

export const idFrom = (...parts: unknown[]): string => hashOf(parts).slice(0, 32);

/** Salts that are not random. What the new bodies hide was hidden in `earlier`, whose salts keep it as hard to guess. */
export function saltsFrom(
  id: string,
  earlier: readonly (Sealed | null | undefined)[],
  bodies: Bodies,
): (content: string) => string {
  const salts = earlier
    .flatMap((sealed) => [sealed?.large, sealed?.secret])
    .map((digest) => bodies.get(digest ?? '')?.salt ?? null);
  return (content) => idFrom(id, salts, content);
}

export function unattendedApprovalId({ id, attempts, approvalId }: StepRecord): string {
  return idFrom('unattended', id, attempts, approvalId);
}

/** The approval that the step's latest attempt ran on, if it needed one. */
function grantOf({ step, approval }: Draft): ApprovalRecord | undefined {
  const wasNeeded = step.policy === 'require_approval' || approval?.kind === INTERRUPTED;
  return wasNeeded && approval?.spentAt !== null ? approval : undefined;
}

/** Parks the run on the question of what became of its call. `bodies` are those of its step. */
export function askAboutUnattended(draft: Draft, bodies: Bodies): void {
  draft.needsExpiredLease = draft.run.leaseHolder !== null;
  if (draft.step.status === 'executing') interruptStep(draft, LAPSE_CAUSE);

  const { step } = draft;
  const grant = grantOf(draft);
  const terms = (open: typeof unseal): Terms =>
    rerunTerms(step, grant ? basisIn(termsOf(grant, bodies, open)) : ANY_ALLOW);
  const id = unattendedApprovalId(step);
  requestApproval(draft, {
    exact: terms(unseal),
    masked: terms(unsealMasked),
    reason: grant?.reason ?? null,
    fixed: { id, saltFor: saltsFrom(id, [grant?.capability, grant?.presentation], bodies), expiresAt: null },
    unattended: true,
  });
}
