export { rawArguments } from './admission.ts';
export { readApproval, type Approval } from './approval.ts';
export { attachmentOf, currentStepOf, WithAttachment } from './attachments.ts';
export { CallLog, type CallRecord } from './call-log.ts';
export { manualClock, scriptedAgent, scriptedModel, type ManualClock, type ScriptedModel } from './doubles.ts';
export { createDriver, runIdFor, type Driver, type DriverOptions, type StartOptions } from './driver.ts';
export { executeJob, reportOfError, waitForRun, type Execution } from './executor.ts';
export {
  CALL_MEMBERS,
  checkMembers,
  checkReport,
  noCode,
  createGate,
  gatePermitOf,
  type BeginCall,
  type BeginOutcome,
  type Gate,
  type GateCall,
  type GatePermit,
  type PeekOutcome,
  type PermitReport,
} from './gate.ts';
export { gateRunId, type KeyedCall } from './gate-call.ts';
export { isAliveHere } from './holder.ts';
export { lastOf } from './last-of.ts';
export { onAbort, stopped } from './lease.ts';
export { checkContext, checkKeys, invalid, refuseMisspelt, toolsByName } from './options.ts';
export type { GateOutcome } from './outcome.ts';
export { perform, performedAfter, type Performed } from './perform.ts';
export { noSuchPermit, Permits, type CallTarget, type GateOptions, type GateWait, type Issued } from './permits.ts';
export { askPolicy, defaultPolicy } from './policy.ts';
export { childrenOf, endedStepsOf, runRecordOf, stepOutputOf, stepRecordsOf } from './recorded.ts';
export { findUnknownField, foreignRegExp, fromJsonSchema, uncheckedSchema, type Schema } from './schema.ts';
export {
  declareTool,
  defineTool,
  toolWithSchema,
  type DeclareToolOptions,
  type Tool,
  type ToolOptions,
  type ToolTraits,
  type ToolCode,
} from './tool.ts';
export { inputOf, runStatusOf, waitUntilResumable } from './turns.ts';
export { findMisfitRules } from './rule-names.ts';
