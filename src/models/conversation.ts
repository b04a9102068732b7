// What every provider does with a request's messages, and with its reply.
import {
  sha256,
  type Json,
  type Model,
  type ModelRequest,
  type ModelResponse,
  type ModelToolCall,
} from '../core/index.ts';
import { callsIn, promptText } from './prompt.ts';
import { wireArgs, wireName } from './wire-tools.ts';

export type CallOptions = Parameters<Model['generate']>[1];

export interface WireCall {
  readonly id: string;
  readonly name: string;
  readonly args: object;
}

export type WireMessage =
  | { readonly role: 'system' | 'user'; readonly content: string }
  | { readonly role: 'assistant'; readonly content: string; readonly calls: WireCall[]; readonly turn?: Json }
  | { readonly role: 'tool'; readonly content: string; readonly id: string; readonly name: string };

/**
 * The messages as the model `name` can take them. It gets back only its own turns. The calls of any other turn get ids
 * of the one form that every provider accepts. Two user messages in a row are joined, as some chat templates demand.
 */
export function wireMessages({ messages }: ModelRequest, name: string): WireMessage[] {
  const wire: WireMessage[] = [];
  const callsById = new Map<string, WireCall>();
  for (const message of messages) {
    const last = wire.at(-1);
    if (message.role === 'assistant') {
      const turn = message.turn?.model === name ? message.turn.data : undefined;
      const calls = callsIn(message).map(({ id, tool, args }) => {
        const call = { id: turn ? id : sha256(id).slice(0, 9), name: wireName(tool), args: wireArgs(args) };
        callsById.set(id, call);
        return call;
      });
      wire.push({ role: 'assistant', content: message.content, calls, turn });
    } else if (message.role === 'tool') {
      const call = callsById.get(message.toolCallId);
      wire.push({ role: 'tool', content: message.content, id: call?.id ?? message.toolCallId, name: call?.name ?? '' });
    } else if (message.role === 'user' && last?.role === 'user') {
      wire[wire.length - 1] = { role: 'user', content: `${last.content}\n\n${message.content}` };
    } else wire.push({ role: message.role, content: message.content });
  }
  return wire;
}

/** Without these last words, small models answer at once with what they imagine a file to hold. */
const CALL_FIRST = 'First use a tool, unless the question needs none: {"tool": "<name>", "args": {…}}';
const ANSWER_NEXT = 'If a result above settles the question, reply with {"answer": "…"}. If not, use a tool.';

/** For a model whose chat template has no place for tools: they are described, and called, in the text. */
export function withToolsAsText(request: ModelRequest): ModelRequest {
  if (!request.tools?.length) return request;
  const closing = request.messages.some(({ role }) => role === 'assistant') ? ANSWER_NEXT : CALL_FIRST;
  return { ...request, messages: [{ role: 'user', content: promptText(request, closing) }], tools: [] };
}

/** Puts a response together. One with neither text nor a call has failed, but was paid for like any other. */
export function responseOf(
  name: string,
  parts: Pick<ModelResponse, 'text' | 'incomplete' | 'usage'> & { calls: ModelToolCall[]; turn: unknown },
): ModelResponse {
  const { text, calls, usage, turn } = parts;
  const isEmpty = calls.length === 0 && text.trim() === '';
  const incomplete = parts.incomplete ?? (isEmpty ? { reason: 'failed', message: 'the reply was empty' } : undefined);
  return {
    text,
    ...(calls.length > 0 && { toolCall: calls[0], toolCalls: calls }),
    // Through JSON text, which leaves out undefined members.
    ...(incomplete ? { incomplete } : { turn: { model: name, data: JSON.parse(JSON.stringify(turn)) as Json } }),
    usage,
  };
}
