// An approver changes a call's arguments. The result is a new approval of the same step, which is signed like any other.
//
// Its statement is signed before it is stored, so nothing here is random.
import { seal, unsealMasked, type Bodies } from '../bodies.ts';
import type { Secrets } from '../secrets.ts';
import { requestApproval, termsOf } from './approvals.ts';
import { approvalToDecide } from './decide.ts';
import type { Draft } from './draft.ts';
import { voidApproval } from './runs.ts';
import { movedOut } from './steps.ts';
import { amendedTerms } from './terms.ts';
import { idFrom, saltsFrom } from './unattended.ts';

interface Amendment {
  /** The approval that was shown, and its hash. */
  readonly approvalId: string;
  readonly hash: string;
  readonly by: string;
  /** The new arguments. */
  readonly secrets: Secrets;
  /** Those of the step. */
  readonly bodies: Bodies;
}

/** Replaces the pending approval with one for the amended call, and leaves the step for its owner to judge again. */
export function amendCall(draft: Draft, { approvalId, hash, by, secrets, bodies }: Amendment): void {
  const shown = approvalToDecide(draft, approvalId, hash);
  const { step } = draft;
  const id = idFrom('amended', approvalId, secrets.masked);
  const saltFor = saltsFrom(id, [step.args, step.amended, shown.capability, shown.presentation], bodies);
  const store = (content: string): string => draft.addBody(step.index, content, undefined, saltFor(content));
  const amended = seal(secrets.masked, store, secrets.patches);
  voidApproval(draft, 'amended');
  draft.updateStep({ amended });
  draft.emit('step.amended', { args: amended.value, args_bodies: movedOut(amended), by }, step.id);
  requestApproval(draft, {
    exact: amendedTerms(termsOf(shown, bodies)),
    masked: amendedTerms(termsOf(shown, bodies, unsealMasked)),
    reason: shown.reason,
    fixed: { id, saltFor, expiresAt: shown.expiresAt },
  });
  draft.updateStep({ status: 'decided' });
}
