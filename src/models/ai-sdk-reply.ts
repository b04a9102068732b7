// Reads what an AI SDK language model gives back.
import type {
  LanguageModelV3Content,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider';
import { isObject, messageOf, type ModelRequest, type ModelResponse, type ModelUsage } from '../core/index.ts';
import { responseOf, type CallOptions } from './conversation.ts';
import { BROKE_OFF, brokenOff, modelErrorIn, quoted } from './failure.ts';
import { countOf, fieldsOf, stringOf } from './fields.ts';
import { callsOf, wireArgs, wireName } from './wire-tools.ts';

type Block = LanguageModelV3Text | LanguageModelV3Reasoning;

/** The stop reason and the usage have one form in version 2 of the interface, and another after it. */
interface SdkReply {
  content: LanguageModelV3Content[];
  finishReason?: unknown;
  usage?: unknown;
  error?: unknown;
}

function stopOf({ finishReason }: SdkReply): { unified: string; raw: string } {
  const { unified = finishReason, raw } = fieldsOf(finishReason);
  return { unified: stringOf(unified), raw: stringOf(raw) };
}

function usageOf({ usage }: SdkReply): ModelUsage {
  const { inputTokens: input, outputTokens: output, cachedInputTokens } = fieldsOf(usage);
  const { total, cacheRead, cacheWrite } = isObject(input) ? input : fieldsOf({ total: input });
  return {
    inputTokens: countOf(total),
    cachedInputTokens: countOf(cacheRead ?? cachedInputTokens),
    cacheWriteTokens: countOf(cacheWrite),
    outputTokens: countOf(isObject(output) ? output['total'] : output),
  };
}

/** A block's signature can come with any of its pieces. */
function addMetadata(block: Block, more: SharedV3ProviderMetadata = {}): void {
  for (const [provider, fields] of Object.entries(more)) {
    const merged = { ...block.providerMetadata?.[provider], ...fields };
    block.providerMetadata = { ...block.providerMetadata, [provider]: merged };
  }
}

/** `blocks` holds the text and reasoning so far, by their ids. */
function addPart(reply: SdkReply, blocks: Map<string, Block>, part: LanguageModelV3StreamPart): void {
  if (part.type === 'tool-call') reply.content.push(part);
  else if (part.type === 'error') reply.error ??= part.error;
  else if (part.type === 'finish') Object.assign(reply, { finishReason: part.finishReason, usage: part.usage });
  else if (/^(text|reasoning)-/.test(part.type) && 'id' in part) {
    const type = part.type.startsWith('text') ? 'text' : 'reasoning';
    const key = `${type} ${part.id}`;
    const begun = part.type.endsWith('-start') ? undefined : blocks.get(key);
    const block: Block = begun ?? { type, text: '' };
    if (!begun) reply.content.push(block);
    blocks.set(key, block);
    if ('delta' in part) block.text += part.delta;
    if ('providerMetadata' in part) addMetadata(block, part.providerMetadata);
  }
}

/** Throws if the stream fails before anything that is paid for. After that, the failure is the reply's `error`. */
export async function readStream(
  name: string,
  stream: ReadableStream<LanguageModelV3StreamPart>,
  { signal, onText }: CallOptions,
): Promise<SdkReply> {
  const reply: SdkReply = { content: [] };
  const blocks = new Map<string, Block>();
  let hasBegun = false;
  try {
    for await (const part of stream) {
      addPart(reply, blocks, part);
      hasBegun ||= reply.content.length > 0 || part.type === 'tool-input-start';
      if (part.type === 'text-delta' && part.delta) onText?.(part.delta);
    }
  } catch (error) {
    if (!hasBegun || signal.aborted || modelErrorIn(error)?.retryable === false) throw error;
    reply.error ??= BROKE_OFF;
  }
  const { unified, raw } = stopOf(reply);
  const hasEnded = raw !== '' || !['', 'other', 'unknown'].includes(unified);
  if (reply.error === undefined && hasEnded) return reply;
  if (hasBegun || usageOf(reply).inputTokens) return { ...reply, error: reply.error ?? BROKE_OFF };
  throw (reply.error as Error | undefined) ?? brokenOff(name);
}

function incompleteOf(reply: SdkReply, key: string | undefined): ModelResponse['incomplete'] {
  const { unified, raw } = stopOf(reply);
  if (reply.error !== undefined) return { reason: 'failed', message: quoted(messageOf(reply.error), [key]) };
  if (unified === 'length' || raw === 'max_output_tokens' || raw === 'pause_turn') return { reason: 'cut_off' };
  if (unified === 'content-filter') return { reason: 'refused' };
  if (unified === 'stop' || unified === 'tool-calls') return undefined;
  return { reason: 'failed', message: `it ended with "${quoted(raw || unified, [key])}"` };
}

/** The turn is the reply's content, in the form in which the SDK takes an assistant's message. */
export function sdkResponse(
  { name, request, key }: { name: string; request: ModelRequest; key?: string | undefined },
  reply: SdkReply,
): ModelResponse {
  // A call that the provider has run itself must not run here again.
  const given = reply.content.filter((part) => part.type === 'tool-call').filter((part) => !part.providerExecuted);
  const calls = callsOf(
    given.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, arguments: input })),
    request,
  );
  const turn = reply.content.flatMap((part): object[] => {
    const { type, providerMetadata: providerOptions } = part;
    if (type === 'text' || type === 'reasoning')
      return part.text || providerOptions ? [{ type, text: part.text, providerOptions }] : [];
    const call = type === 'tool-call' ? calls[given.indexOf(part)] : undefined;
    if (!call) return [];
    return [{ type, toolCallId: call.id, toolName: wireName(call.tool), input: wireArgs(call.args), providerOptions }];
  });
  const text = reply.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return responseOf(name, { text, calls, turn, incomplete: incompleteOf(reply, key), usage: usageOf(reply) });
}
