export { AgentrtError, codeOf, messageOf, ModelError, UnknownOutcomeError } from './errors.ts';
export { canonical, hashOf, sha256 } from './hash.ts';
export { deepFreeze, isList, isObject, isText, parseJson, toJson, type Json, type JsonObject } from './json.ts';
export { expectedOfLimit, MAX_LIMIT } from './limits.ts';
export type {
  MeteredModel,
  Model,
  ModelMessage,
  ModelRequest,
  ModelResponse,
  ModelToolCall,
  ModelTurn,
  ModelUsage,
} from './model.ts';
export {
  amendmentNote,
  DEFAULT_LIMITS,
  isFinished,
  LIMIT_NAMES,
  RUN_STATUSES,
  type Agent,
  type AgentInput,
  type Decision,
  type Limits,
  type Policy,
  type Run,
  type RunInfo,
  type RunStatus,
  type Step,
  type Usage,
} from './run.ts';
export {
  clip,
  closest,
  counted,
  cutEnd,
  cutMiddle,
  didYouMean,
  headBytes,
  misspeltFrom,
  oneLine,
  sanitize,
  sanitizeLines,
  shellWord,
  withUnseenEscaped,
} from './text.ts';
export {
  EFFECTS,
  RISKS,
  type Effect,
  type PolicyDecision,
  type ShellCommand,
  type PolicyRequest,
  type Risk,
  type ToolContext,
  type ToolDefinition,
  type ToolPermissions,
} from './tool.ts';
export { bodyDigest, readBody, seal, unseal, unsealMasked, type Bodies, type Body, type Sealed } from './bodies.ts';
export {
  chainOnto,
  EMPTY_HEAD,
  eventHash,
  withPayload,
  type Head,
  type NewEvent,
  type Observer,
  type RunEvent,
  type StoredEvent,
} from './chain.ts';
export { argumentWords, pathList, targetOf } from './call-words.ts';
export { OVERRUN_WARNING, overrunCaps, type CapRoom } from './cap-room.ts';
export type { ArgumentSpec } from './argument-specs.ts';
export { MAX_TIMER_MS, systemClock, type Clock } from './clock.ts';
export {
  argsToRun,
  isGrantSigned,
  isOpen,
  mayHaveActed,
  succeededAfterAll,
  usageOf,
  waitsForDecision,
  type ApprovalRecord,
  type ApprovalStatus,
  type BudgetRecord,
  type CountedAmount,
  type GrantRecord,
  type PauseRecord,
  type PermitRecord,
  type RunRecord,
  type RunState,
  type StepRecord,
} from './records.ts';
export type { ActorMembers, DecisionMembers, EventPayloads, TypedEvent, UsageMembers } from './events.ts';
export {
  ANSWERS,
  decisionsIn,
  grantIdOf,
  signersOf,
  statementOf,
  votesFor,
  type ArgumentTest,
  type Bounds,
  type Condition,
  type DatabaseIdentity,
  type DecisionRecord,
  type GrantTerms,
  type OperatorAnswer,
  type PasskeyAssertion,
  type Signature,
  type Subject,
  type Verify,
} from './decisions.ts';
export {
  allOf,
  ANY_ONE,
  checkQuorum,
  describeQuorum,
  foldName,
  isAtLeast,
  mayHelp,
  missingFrom,
  type Quorum,
  type Signer,
} from './quorum.ts';
export { MASK, secretsInStep, secretsOf, secretsOfRefused, touchesSensitive, type Secrets } from './secrets.ts';
export * from './transitions/index.ts';
export { ABORTED, raceAbort, sleep } from './signals.ts';
