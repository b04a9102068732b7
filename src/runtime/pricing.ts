// What a model call counts as, in tokens and dollars: at worst before it is made, and in fact afterwards.
import {
  isList,
  type CallUsage,
  type Model,
  type ModelMessage,
  type ModelRequest,
  type ModelResponse,
  type ModelToolCall,
  type Usage,
} from '../core/index.ts';

const BYTES_PER_TOKEN = 4;
const FREE: NonNullable<Model['price']> = { input: 0, output: 0 };

export const NO_REPLY: CallUsage = {
  modelCalls: 1,
  inputTokens: 0,
  cachedInputTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  costUsd: 0,
};

const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** A number from a model or an agent, if it is a valid count or cost. */
export const reported = (value: number | undefined): number | undefined =>
  typeof value === 'number' && value >= 0 && value < 1e12 ? value : undefined;

export const callsOf = ({ toolCall, toolCalls }: ModelResponse): readonly ModelToolCall[] =>
  toolCalls?.length ? toolCalls : toolCall ? [toolCall] : [];

/** An assistant's message can hold its calls three times over. A model is sent one form, so the longest counts. */
function longestForm(message: ModelMessage): unknown {
  if (message?.role !== 'assistant') return message;
  const { turn, toolCall, toolCalls, ...rest } = message;
  const plain = toolCalls ? { ...rest, toolCalls } : { ...rest, toolCall };
  return turn && JSON.stringify(turn).length > JSON.stringify(plain).length ? turn : plain;
}

export function promptTokens(request: ModelRequest): number {
  const { messages, tools } = request;
  const prompt = isList(messages) ? request.messages.map(longestForm) : request;
  return tokensIn(JSON.stringify(prompt) + (JSON.stringify(tools) ?? ''));
}

/** A call in which every token of the prompt has the highest price that it can have. */
export function worstCase({ price }: Model, inputTokens: number, outputTokens: number): Usage {
  const { input, output, cachedInput = input, cacheWrite = input } = price ?? FREE;
  const costUsd = (inputTokens * Math.max(input, cachedInput, cacheWrite) + outputTokens * output) / 1e6;
  return { modelCalls: 1, inputTokens, outputTokens: Math.ceil(outputTokens), costUsd };
}

/** What the model reported, and estimates for the rest. */
export function usedBy({ price }: Model, reserved: Usage, response: ModelResponse): CallUsage {
  const { text, usage = {} } = response;
  const count = (value: number | undefined, otherwise = 0): number => Math.ceil(reported(value) ?? otherwise);
  const inputTokens = count(usage.inputTokens, reserved.inputTokens);
  const cachedInputTokens = Math.min(count(usage.cachedInputTokens), inputTokens);
  const cacheWriteTokens = Math.min(count(usage.cacheWriteTokens), inputTokens - cachedInputTokens);
  const written = (): string => callsOf(response).reduce((all, call) => all + JSON.stringify(call), `${text}`);
  const outputTokens = Math.ceil(reported(usage.outputTokens) ?? tokensIn(written()));
  const { input, output, cachedInput = input, cacheWrite = input } = price ?? FREE;
  const promptCost =
    (inputTokens - cachedInputTokens - cacheWriteTokens) * input +
    cachedInputTokens * cachedInput +
    cacheWriteTokens * cacheWrite;
  const costUsd = reported(usage.costUsd) ?? (promptCost + outputTokens * output) / 1e6;
  return { modelCalls: 1, inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, costUsd };
}
