export { getApproval, listPending, pendingApproval } from './approvals.ts';
export {
  approveShown,
  cancel,
  checkAttribution,
  rejectShown,
  resolveShown,
  withdraw,
  type ShownDecision,
  type Attribution,
} from './decisions.ts';
export { follow, type EventBatch, type FollowOptions } from './audit/follow.ts';
export { prune, type PruneOptions } from './audit/prune.ts';
export { recheck, type RecheckedVerdict, type RecheckReport } from './audit/recheck.ts';
export { verifyState, type StateProblem, type StateReport } from './audit/state.ts';
export { commandFor, formatApproval, formatTime } from './format.ts';
export { resolveId } from './ids.ts';
export { keepSweeping } from './sweep.ts';
export { eventJson, eventText, jsonlObserver, textObserver, type TraceObserver } from './trace.ts';
export { verifyChain, type ChainReport } from './verify.ts';
export {
  countEvents,
  getRun,
  listRuns,
  MAX_FIELD_BYTES,
  runEvents,
  showRun,
  summarizeApproval,
  type ApprovalSummary,
  type RunDetails,
  type RunSummary,
  type StepSummary,
} from './views.ts';
