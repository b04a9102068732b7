export {
  assertIntact,
  decideApproval,
  expireApproval,
  INTERRUPTED,
  isIntact,
  notPending,
  statusAt,
  type Answer,
} from './approvals.ts';
export { plan, storable, type Change, type Transition } from './draft.ts';
export { interruptStep, rule, type Judged, type Verdict } from './gate.ts';
export { cancelRun, finishRun, pruneRun, releaseRun, resumeRun, startRun, newRunState } from './runs.ts';
export {
  addUsage,
  breachBy,
  reserveModelCall,
  settleModelCall,
  tokensLeft,
  type Breach,
  type Reservation,
} from './spending.ts';
export { beginStep, endStep, finishAttempt, type Attempt, type Observation, type ToolOutcome } from './steps.ts';
