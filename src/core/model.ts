import type { JsonObject } from './json.ts';
import type { ToolDefinition } from './tool.ts';

export interface ModelToolCall {
  readonly id: string;
  readonly tool: string;
  /** As the model gave them; the gate checks them. */
  readonly args: unknown;
}

export type ModelMessage =
  | { readonly role: 'system' | 'user'; readonly content: string }
  | { readonly role: 'assistant'; readonly content: string; readonly toolCall?: ModelToolCall }
  | { readonly role: 'tool'; readonly content: string; readonly toolCallId: string };

export interface ModelRequest {
  readonly messages: readonly ModelMessage[];
  readonly tools?: readonly Pick<ToolDefinition, 'name' | 'description' | 'inputSchema'>[];
  readonly maxOutputTokens?: number;
  /** Passed to the model untouched. */
  readonly options?: JsonObject;
}

export interface ModelUsage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly costUsd?: number;
}

export interface ModelResponse {
  readonly text: string;
  readonly toolCall?: ModelToolCall;
  /** What is missing here is estimated from the text, and from `Model.price`. */
  readonly usage?: ModelUsage;
}

export interface Model {
  readonly name: string;
  /** US dollars for a million tokens. With it, a cost limit is checked against a call's worst case before dispatch. */
  readonly price?: { readonly input: number; readonly output: number };
  /** Throws `ModelError` when there is no reply. */
  generate(request: ModelRequest, options: { signal: AbortSignal }): Promise<ModelResponse>;
}

/** The model as an agent gets it: each call is checked against the limits, reserved on disk and retried. */
export interface MeteredModel {
  readonly name: string;
  generate(request: ModelRequest): Promise<ModelResponse>;
}
