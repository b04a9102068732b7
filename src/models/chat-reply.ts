// Reads a reply from a Chat Completions endpoint, streamed or not.
import {
  isList,
  isObject,
  messageOf,
  ModelError,
  parseJson,
  type ModelRequest,
  type ModelResponse,
  type ModelToolCall,
  type ModelUsage,
} from '../core/index.ts';
import { responseOf, type CallOptions } from './conversation.ts';
import { textOf, withDelta } from './deltas.ts';
import type { Endpoint } from './endpoint.ts';
import { BROKE_OFF, brokenOff, EndpointError, quoted } from './failure.ts';
import { countOf, fieldsOf, listOf, parseChunk, stringOf, type Fields } from './fields.ts';
import { eventsIn } from './http.ts';
import { callsOf, wireArgs, wireName } from './wire-tools.ts';

interface Completion {
  message: Fields;
  /** Whether the endpoint has said that nothing of the message is still to come. */
  hasEnded: boolean;
  usage?: Fields;
  finishReason?: string;
  error?: unknown;
}

const isBlank = (message: Fields): boolean => Object.entries(message).every(([key, value]) => key === 'role' || !value);

function addChunk(completion: Completion, chunk: Fields, { onText }: CallOptions): void {
  const { delta, message, finish_reason: finishReason, error } = fieldsOf(listOf(chunk['choices'])[0]);
  // Some gateways put an empty delta beside a whole message.
  const isWhole = isObject(message) && isBlank(fieldsOf(delta));
  completion.message = isWhole ? { ...completion.message, ...message } : withDelta(completion.message, fieldsOf(delta));
  const piece = textOf(fieldsOf(delta)['content']);
  if (piece) onText?.(piece);
  if (isObject(chunk['usage'])) completion.usage = chunk['usage'];
  if (finishReason) completion.finishReason = stringOf(finishReason);
  completion.error = error || chunk['error'];
  completion.hasEnded ||= Boolean(finishReason) || Boolean(completion.error) || (isObject(message) && !delta);
}

async function readCompletion(endpoint: Endpoint, response: Response, options: CallOptions): Promise<Completion> {
  const completion: Completion = { message: {}, hasEnded: false };
  let unknownText: string | undefined;
  let mayHaveLostPieces = false;
  try {
    for await (const data of eventsIn(response)) {
      if (data === '') continue;
      if (data === '[DONE]') return { ...completion, hasEnded: true };
      const chunk = parseChunk(data);
      // Skipping a piece that cannot be read would leave a hole in the reply.
      if (!isObject(chunk) && data.startsWith('{')) break;
      if (isObject(chunk)) addChunk(completion, chunk, options);
      if (completion.error) break;
      unknownText = isList(fieldsOf(chunk)['choices']) ? undefined : data;
      if (!isObject(chunk)) break;
    }
  } catch (error) {
    if (!(error instanceof ModelError && error.retryable)) throw error;
    // A stream that fails discards the pieces that had arrived and were not read yet.
    mayHaveLostPieces = /event-stream/.test(response.headers.get('content-type') ?? '');
  }
  if (completion.hasEnded) return completion;
  if (mayHaveLostPieces || !isBlank(completion.message)) return { ...completion, error: BROKE_OFF };
  throw unknownText ? new EndpointError(endpoint, { status: 200, body: unknownText }) : brokenOff(endpoint.url.host);
}

function incompleteOf({ key }: Endpoint, { message, finishReason, error }: Completion): ModelResponse['incomplete'] {
  const refusal = stringOf(message['refusal']);
  if (error) return { reason: 'failed', message: quoted(messageOf(error), [key]) };
  if (refusal) return { reason: 'refused', message: quoted(refusal, [key]) };
  if (finishReason === undefined) return undefined;
  if (/length|max_tokens/i.test(finishReason)) return { reason: 'cut_off' };
  if (/content_filter|safety|refusal|recitation|prohibited|sensitive/i.test(finishReason)) return { reason: 'refused' };
  const hasFailed = /error|abort|insufficient|malformed/i.test(finishReason);
  return hasFailed ? { reason: 'failed', message: `it ended with "${quoted(finishReason, [key])}"` } : undefined;
}

function usageOf(usage: Fields = {}): ModelUsage {
  const details = fieldsOf(usage['prompt_tokens_details']);
  const [input, output, total] = ['prompt_tokens', 'completion_tokens', 'total_tokens'].map((key) =>
    countOf(usage[key]),
  );
  return {
    inputTokens: input,
    cachedInputTokens: countOf(details['cached_tokens'] ?? usage['prompt_cache_hit_tokens']),
    cacheWriteTokens: countOf(details['cache_write_tokens']),
    // Some endpoints count reasoning in the total alone.
    outputTokens: input === undefined || total === undefined ? output : Math.max(output ?? 0, total - input),
    costUsd: countOf(usage['cost']),
  };
}

/** A call as it came, mended only where the endpoint itself would refuse to take it back. */
function returnable(given: Fields, { id, tool, args }: ModelToolCall): Fields {
  const text = stringOf(fieldsOf(given['function'])['arguments']);
  const call = { name: wireName(tool), arguments: isObject(parseJson(text)) ? text : JSON.stringify(wireArgs(args)) };
  return { ...given, index: undefined, id, type: 'function', function: call };
}

export async function readChatReply(
  { name, endpoint, request }: { name: string; endpoint: Endpoint; request: ModelRequest },
  response: Response,
  options: CallOptions,
): Promise<ModelResponse> {
  const completion = await readCompletion(endpoint, response, options);
  const { tool_calls: listed, function_call: single, content, ...rest } = completion.message;
  const given = (listOf(listed).length === 0 && single ? [{ function: single }] : listOf(listed)).map(fieldsOf);
  const text = textOf(content);
  const wasPaidFor = completion.usage || completion.error === BROKE_OFF || text !== '' || given.length > 0;
  if (completion.error && !wasPaidFor)
    throw new EndpointError(endpoint, { status: 200, body: JSON.stringify({ error: completion.error }) });

  const calls = callsOf(
    given.map((call) => ({ id: call['id'], ...fieldsOf(call['function']) })),
    request,
  );
  // Strict endpoints refuse the empty members that they send themselves.
  const kept = Object.entries(rest).filter(([, value]) => value !== null && !(isList(value) && value.length === 0));
  const turn = {
    ...Object.fromEntries(kept),
    role: 'assistant',
    content: content ?? null,
    tool_calls: calls.length > 0 ? calls.map((call, index) => returnable(given[index] ?? {}, call)) : undefined,
  };
  const incomplete = incompleteOf(endpoint, completion);
  return responseOf(name, { text, calls, turn, incomplete, usage: usageOf(completion.usage) });
}
