export { AgentrtError, ModelError, UnknownOutcomeError } from '../core/index.ts';
export { defineTool, type Tool, type ToolOptions } from '../runtime/index.ts';
