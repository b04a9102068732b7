// One turn of the transcript, and what came of it, as messages.
import {
  amendmentNote,
  cutMiddle,
  isList,
  isObject,
  sha256,
  type Json,
  type ModelMessage,
  type Step,
} from '../core/index.ts';
import type { TakenTurn } from './transcript.ts';

const QUOTED_REPLY_BYTES = 2000;
export const LEAST_BYTES = 200;

/**
 * Wraps untrusted text in tags that are named after its hash, so that the text cannot contain its own closing tag (G9).
 */
export function fenced(text: string): string {
  const tag = `data-${sha256(text).slice(0, 16)}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

/** A result's `text` comes after the rest and unescaped, so that a model can copy from a file exactly. */
function asText(value: Json): string {
  if (!isObject(value) || typeof value['text'] !== 'string') return JSON.stringify(value);
  return `${JSON.stringify({ ...value, text: undefined })}\n${value['text']}`;
}

export function outcomeOf({ observation, result, message, amendedArgs }: Step): string {
  const outcome =
    observation === 'result' ? asText(result) : `${observation.replaceAll('_', ' ')}: ${message ?? 'no reason given'}`;
  return amendedArgs ? `${amendmentNote(amendedArgs)}\n${outcome}` : outcome;
}

function shortened(value: Json, maxBytes: number): Json {
  if (typeof value === 'string') return cutMiddle(value, maxBytes);
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map((item) => shortened(item, maxBytes));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shortened(item, maxBytes)]));
}

/** The most bytes that each text may keep, if all must fit in `room`. What the short ones leave goes to the long ones. */
export function fairShare(texts: readonly string[], room: number): number {
  const sizes = texts.map((text) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let left = room;
  for (const [at, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return Math.max(share, LEAST_BYTES);
    left -= size;
  }
  return Math.max(room, LEAST_BYTES);
}

/** Nine letters and digits, which is the one form that every provider takes. */
const madeUpId = ({ index }: Step): string => `c${String(index).padStart(8, '0')}`;

/** The results take at most `room` bytes together. Only the model that gave a turn gets it in its provider's form. */
export function turnMessages({ text, calls, native, steps }: TakenTurn, model: string, room: number): ModelMessage[] {
  const turn = native?.model === model ? native : undefined;
  const outcomes = steps.map(outcomeOf);
  const maxBytes = fairShare(outcomes, room);
  const content = cutMiddle(text.toWellFormed(), Math.min(maxBytes, QUOTED_REPLY_BYTES));

  if (calls.length === 0) {
    // A program that is a model counts one fenced block for each step, so its reply is quoted in the same block.
    const problem = outcomes.join('') + (turn || text === '' ? '' : `. The reply was: ${content}`);
    return [
      text.trim() === '' ? { role: 'assistant', content: '(no reply)' } : { role: 'assistant', content, turn },
      { role: 'user', content: `Your reply could not be used. Reply again.\n${fenced(problem)}` },
    ];
  }

  const results = outcomes.map((outcome) => fenced(cutMiddle(outcome, maxBytes)));
  const wereWritten = calls[0]?.id === undefined;
  if (turn && wereWritten) {
    // To its provider this turn has no calls, and a `tool` message after it would be refused.
    const all = results.map((result) => `Result:\n${result}`).join('\n\n');
    return [
      { role: 'assistant', content, turn },
      { role: 'user', content: all },
    ];
  }
  const toolCalls = steps.map((step, at) => ({
    id: (turn && calls[at]?.id) || madeUpId(step),
    tool: step.tool,
    args: shortened(step.args, maxBytes),
  }));
  return [
    { role: 'assistant', content: wereWritten ? '' : content, toolCall: toolCalls[0], toolCalls, turn },
    ...toolCalls.map(({ id }, at) => ({ role: 'tool', toolCallId: id, content: results[at] ?? '' }) as const),
  ];
}
