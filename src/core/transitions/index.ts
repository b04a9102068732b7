export {
  assertIntact,
  decideApproval,
  expireApproval,
  expiryOf,
  isIntact,
  notPending,
  statusAt,
  termsOf,
  type OperatorAnswer,
} from './approvals.ts';
export {
  backoffLeftMs,
  interruptStep,
  mayRepeatUnasked,
  reportAttempt,
  type Attempt,
  type AttemptReport,
} from './attempts.ts';
export { plan, storable, type Change, type Transition } from './draft.ts';
export {
  cancelRun,
  cancelUnlessInDoubt,
  finishRun,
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
export { INTERRUPTED } from './terms.ts';
export { askAboutUnattended, LAPSE_CAUSE, unattendedApprovalId } from './unattended.ts';
export { applyVerdict, type Judged, type Verdict } from './verdict.ts';
