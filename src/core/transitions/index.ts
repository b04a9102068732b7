export {
  approvalHash,
  assertIntact,
  expireApproval,
  expiryOf,
  isIntact,
  reopenApproval,
  statusAt,
  termsOf,
} from './approvals.ts';
export { amendCall } from './amendment.ts';
export { replacedBy } from './caps.ts';
export { decideApproval, meansOf, needsAuthority, notPending } from './decide.ts';
export {
  backoffLeftMs,
  interruptStep,
  mayRepeatUnasked,
  reportAttempt,
  type Attempt,
  type AttemptReport,
} from './attempts.ts';
export { plan, storable, type Change, type Charge, type SharedChange, type Transition } from './draft.ts';
export {
  cancelRun,
  cancelUnlessInDoubt,
  finishRun,
  PAUSED,
  pruneRun,
  releaseRun,
  resumeRun,
  startRun,
  newRunState,
} from './runs.ts';
export {
  breachBy,
  reserveModelCall,
  settleModelCall,
  tokensLeft,
  type Breach,
  type CallUsage,
  type Reservation,
} from './spending.ts';
export { beginStep, endStep } from './steps.ts';
export { AMENDED, INTERRUPTED } from './terms.ts';
export { askAboutUnattended, LAPSE_CAUSE, unattendedApprovalId } from './unattended.ts';
export type { Judged, PolicyVerdict, Standing, Verdict } from './judged.ts';
export { applyVerdict, isSafeRetry } from './verdict.ts';
