export { readApproval, type Approval } from './approval.ts';
export { createDriver, runIdFor, type Driver, type DriverOptions, type StartOptions } from './driver.ts';
export { waitForRun } from './executor.ts';
export { createGate, createProbe, type Gate, type GateCall, type GateOptions, type GateOutcome } from './gate.ts';
export { askPolicy, defaultPolicy } from './policy.ts';
export { defineTool, type Tool, type ToolOptions } from './tool.ts';
export { findUnknownField, fromJsonSchema, type Schema } from './schema.ts';
export { inputOf, keyedRunId, waitUntilResumable } from './turns.ts';
export { manualClock, scriptedAgent, scriptedModel, type ManualClock, type ScriptedModel } from './doubles.ts';
