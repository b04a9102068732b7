// An AI SDK language model as a `Model`. It is called directly, so the SDK runs no tool and retries nothing.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { LanguageModel } from 'ai';
import { AgentrtError, isList, messageOf, ModelError, type Model, type ModelRequest } from '../core/index.ts';
import { readStream, sdkResponse } from './ai-sdk-reply.ts';
import { wireMessages, type WireMessage } from './conversation.ts';
import { modelFailure, quoted, type Failure } from './failure.ts';
import { countOf, fieldsOf, stringOf } from './fields.ts';
import { wireTools } from './wire-tools.ts';

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

function sdkMessage(message: WireMessage): LanguageModelV3Message {
  const { role, content: text } = message;
  if (role === 'tool') {
    const output = { type: 'text', value: text } as const;
    return { role, content: [{ type: 'tool-result', toolCallId: message.id, toolName: message.name, output }] };
  }
  if (role === 'system') return { role, content: text };
  if (role !== 'assistant') return { role, content: [{ type: 'text', text }] };
  // The stored turn is what `sdkResponse` made.
  if (isList(message.turn)) return { role, content: message.turn as unknown as AssistantContent };
  const calls = message.calls.map(
    ({ id, name, args }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input: args }) as const,
  );
  return { role, content: [...(text ? [{ type: 'text', text } as const] : []), ...calls] };
}

/** The results of one turn's calls are one message. Gemini refuses them apart. */
function sdkPrompt(name: string, request: ModelRequest): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = [];
  for (const message of wireMessages(request, name).map(sdkMessage)) {
    const last = prompt.at(-1);
    if (message.role === 'tool' && last?.role === 'tool') last.content.push(...message.content);
    else prompt.push(message);
  }
  return prompt;
}

/** A request's `options` are the SDK's call settings, such as `temperature` and `providerOptions`. */
export function sdkCall(name: string, request: ModelRequest, signal: AbortSignal): LanguageModelV3CallOptions {
  const tools = wireTools(request).map(
    // OpenAI's strict mode, its default, would make every optional argument a required one.
    ({ parameters, ...tool }) => ({ type: 'function', ...tool, inputSchema: parameters, strict: false }) as const,
  );
  return {
    prompt: sdkPrompt(name, request),
    ...(tools.length > 0 && { tools }),
    maxOutputTokens: request.maxOutputTokens,
    ...request.options,
    abortSignal: signal,
  };
}

/**
 * Anthropic caches only when asked, and checks a call's JSON only if it need not stream it. OpenAI keeps nothing if asked,
 * and then sends its reasoning along, encrypted.
 */
export function withProviderDefaults(call: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
  const { anthropic, openai, ...others } = call.providerOptions ?? {};
  const providerOptions: SharedV3ProviderOptions = {
    ...others,
    anthropic: { cacheControl: { type: 'ephemeral' }, toolStreaming: false, ...anthropic },
    openai: { store: false, ...openai },
  };
  return { ...call, providerOptions };
}

/** What the SDK threw, or a provider sent as an error, as the answer of an endpoint. */
export function failureIn(error: unknown): Failure {
  const { statusCode, responseBody, responseHeaders, code, type } = fieldsOf(error);
  return {
    status: countOf(statusCode) ?? 200,
    body: stringOf(responseBody) || JSON.stringify({ error: { message: messageOf(error), code, type } }),
    headers: new Headers(fieldsOf(responseHeaders) as Record<string, string>),
  };
}

/** Whether the SDK says that the connection failed. */
function isNetworkError(error: unknown): boolean {
  const { isRetryable, statusCode = 200 } = fieldsOf(error);
  return isRetryable === true && statusCode === 200;
}

export interface AiSdkModelOptions {
  /** `<provider>:<model id>` unless given. A stored turn goes back only to a model of the same name. */
  readonly name?: string;
  readonly price?: Model['price'];
  /** How many tokens a prompt and its reply can hold together. */
  readonly contextTokens?: number;
}

/** Turns a language model of the AI SDK, such as `mistral('mistral-large-latest')`, into a `Model`. */
export function fromLanguageModel(model: Exclude<LanguageModel, string>, settings: AiSdkModelOptions = {}): Model {
  if (typeof model?.doStream !== 'function')
    throw new AgentrtError(
      'invalid_argument',
      "fromLanguageModel takes a language model, as from mistral('…'), not a provider or a name",
    );
  const { name = `${model.provider}:${model.modelId}`, price, contextTokens } = settings;
  return {
    name,
    price,
    contextTokens: async () => contextTokens,
    async generate(request, options) {
      const { signal } = options;
      try {
        // The versions of the interface agree on all that is sent here. `readStream` knows where their replies differ.
        const { stream } = await (model as LanguageModelV3).doStream(
          withProviderDefaults(sdkCall(name, request, signal)),
        );
        return sdkResponse({ name, request }, await readStream(name, stream, options));
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof ModelError) throw error;
        if (!isNetworkError(error)) throw modelFailure(name, failureIn(error));
        throw new ModelError(`cannot reach ${name} (${quoted(messageOf(error), [])})`, { retryable: true });
      }
    },
  };
}
