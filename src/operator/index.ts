export { getApproval, isInDoubt, listPending, pendingApproval } from './approvals.ts';
export { checkAttribution, type Attribution } from './attribution.ts';
export {
  answerShown,
  approversFileOf,
  approveShown,
  cancel,
  rejectShown,
  resolveShown,
  statementFor,
  withdraw,
  type Decided,
  type ShownApproval,
  type ShownDecision,
} from './decisions.ts';
export { describeGrantRule, grantLines, listGrants, proposeGrant, revokeGrant, type GrantSummary } from './grants.ts';
export { isPaused, listPauses, pause, unpause, type PauseSummary } from './pause.ts';
export { checkSlackKey, hasApproved, holderOf, keyPath, reopenIfUnsigned } from './authority.ts';
export { suggestRules, type Suggestion } from './suggest.ts';
export { exportedEvents, exportLine, storedEvents } from './audit/export.ts';
export { verifySignatures, type SignatureReport, type SignedCall } from './audit/signatures.ts';
export { follow, type EventBatch, type FollowOptions } from './audit/follow.ts';
export { prune, type PruneOptions } from './audit/prune.ts';
export { recheck, type RecheckedVerdict, type RecheckReport } from './audit/recheck.ts';
export { verifyState, type StateProblem, type StateReport } from './audit/state.ts';
export { commandFor, formatApproval, formatTime } from './format.ts';
export { collectorAt, exportSpans } from './otlp/index.ts';
export { resolveId, resolveOwner } from './ids.ts';
export { MAX_STATS_DAYS, statsOf, type Stats } from './stats.ts';
export { metricsOf } from './metrics.ts';
export { keepSweeping } from './sweep.ts';
export { eventJson, eventText, jsonlObserver, textObserver, type TraceObserver } from './trace.ts';
export { verifyChain, type ChainReport } from './verify.ts';
export {
  countEvents,
  findRuns,
  getRun,
  listConversation,
  listRuns,
  MAX_FIELD_BYTES,
  PROMPT_TOOL,
  runEvents,
  showRun,
  summarizeApproval,
  type ApprovalSummary,
  type RunDetails,
  type RunSummary,
  type StepSummary,
} from './views.ts';
