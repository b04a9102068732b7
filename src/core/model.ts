import type { ModelError } from './errors.ts';
import type { Json, JsonObject } from './json.ts';
import type { ToolDefinition } from './tool.ts';

export interface ModelToolCall {
  readonly id: string;
  readonly tool: string;
  /** As the model gave them; the gate checks them. */
  readonly args: unknown;
}

/** An assistant's turn in its provider's own form, with its ids, reasoning and signatures. */
export interface ModelTurn {
  /** The `name` of the model that gave it. Any other model ignores it. */
  readonly model: string;
  readonly data: Json;
}

export type ModelMessage =
  | { readonly role: 'system' | 'user'; readonly content: string }
  | {
      readonly role: 'assistant';
      readonly content: string;
      /** The first of `toolCalls`. */
      readonly toolCall?: ModelToolCall;
      /** Every call of the turn. Each is answered by a `tool` message, in this order. */
      readonly toolCalls?: readonly ModelToolCall[];
      /** The model that gave this sends it back unchanged, in place of `content` and the calls. */
      readonly turn?: ModelTurn;
    }
  | { readonly role: 'tool'; readonly content: string; readonly toolCallId: string };

export interface ModelRequest {
  readonly messages: readonly ModelMessage[];
  readonly tools?: readonly Pick<ToolDefinition, 'name' | 'description' | 'inputSchema'>[];
  readonly maxOutputTokens?: number;
  /** Passed to the model untouched. */
  readonly options?: JsonObject;
}

export interface ModelUsage {
  /** All of the prompt, cached or not. */
  readonly inputTokens?: number;
  /** The part of `inputTokens` that was read from the provider's cache. */
  readonly cachedInputTokens?: number;
  /** The part of `inputTokens` that was written to it, where that has a price of its own. */
  readonly cacheWriteTokens?: number;
  /** Reasoning included. */
  readonly outputTokens?: number;
  readonly costUsd?: number;
}

export interface ModelResponse {
  /** Without any reasoning that the provider kept apart. */
  readonly text: string;
  /** The first of `toolCalls`. A model that makes one call at a time may give only this. */
  readonly toolCall?: ModelToolCall;
  readonly toolCalls?: readonly ModelToolCall[];
  readonly turn?: ModelTurn;
  /** Why the reply is not whole, if it is not. Its text is then no answer and its calls do not run, but it is paid for. */
  readonly incomplete?: { readonly reason: 'cut_off' | 'refused' | 'failed'; readonly message?: string };
  /** What is missing here is estimated from the text, and from `Model.price`. */
  readonly usage?: ModelUsage;
}

export interface Model {
  readonly name: string;
  /** US dollars for a million tokens. With it, a cost limit is checked against a call's worst case before dispatch. */
  readonly price?: {
    readonly input: number;
    readonly output: number;
    /** As `input` if left out, as is `cacheWrite`. */
    readonly cachedInput?: number;
    readonly cacheWrite?: number;
  };
  /** How many tokens a prompt and its reply can hold together, if that is known. It never rejects. */
  contextTokens?(options: { signal: AbortSignal }): Promise<number | undefined>;
  /**
   * Throws `ModelError` when there is no reply. A model that streams gives `onText` each piece of `text` as it comes;
   * the pieces are for display only.
   */
  generate(
    request: ModelRequest,
    options: { signal: AbortSignal; onText?: (piece: string) => void },
  ): Promise<ModelResponse>;
}

/** The model as an agent gets it: each call is checked against the limits, reserved on disk and retried. */
export interface MeteredModel {
  readonly name: string;
  contextTokens?(): Promise<number | undefined>;
  /**
   * Gives only a whole reply, and throws `ModelError` for an `incomplete` one. `onRetry` is called before the wait for
   * another attempt, whose text starts afresh.
   */
  generate(
    request: ModelRequest,
    options?: { onText?: (piece: string) => void; onRetry?: (error: ModelError, delayMs: number) => void },
  ): Promise<ModelResponse>;
}
