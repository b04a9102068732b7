import { isList, isObject, parseJson } from '../core/index.ts';

/** What an agent says in the end. A null `answer` means that it cannot answer. */
export interface Reply {
  readonly answer: string | null;
  readonly rationale: string;
  readonly refs: readonly string[];
}

export type ParsedReply =
  | { readonly kind: 'answer'; readonly reply: Reply }
  | { readonly kind: 'tool_call'; readonly tool: string; readonly args: unknown; readonly reason?: string }
  | { readonly kind: 'malformed'; readonly problem: string };

const OPENING = /\{\s*["']?\w+["']?\s*:/g;
const OUR_OPENING = /^\{\s*["']?(tool|answer)\b/;
const MAX_CANDIDATES = 20;

/** Where the object that opens at `start` ends, going by braces outside strings. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (inString && character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

const isOurs = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && ('answer' in value || 'tool' in value);

/**
 * Finds the JSON object of a reply: the whole text, or else the first object that begins a line, follows a code fence
 * or ends the text. An object in the middle of a sentence is ignored, as the model is only mentioning it. Gives
 * `broken` if the object does not parse.
 */
function findObject(text: string): Record<string, unknown> | 'broken' | undefined {
  const whole = parseJson(text);
  if (isObject(whole)) return isOurs(whole) ? whole : 'broken';
  let isBroken = text.startsWith('{"');
  let [end, tried] = [0, 0];
  for (const { index } of text.matchAll(OPENING)) {
    if (index < end) continue;
    if (++tried > MAX_CANDIDATES) break;
    end = endOfObject(text, index);
    const standsAlone = index === 0 || /(\n|```\w*)[ \t]*$/.test(text.slice(Math.max(0, index - 80), index));
    if (!standsAlone && end < text.length) continue;
    const value = parseJson(text.slice(index, end));
    if (isOurs(value)) return value;
    isBroken ||= standsAlone && OUR_OPENING.test(text.slice(index, end));
  }
  return isBroken ? 'broken' : undefined;
}

function asText(value: unknown): string {
  try {
    return (typeof value === 'string' ? value : (JSON.stringify(value) ?? '')).toWellFormed();
  } catch {
    return ''; // JSON can be read to a depth at which it cannot be written.
  }
}

function toReply({ answer, rationale, refs }: Record<string, unknown>): Reply {
  const listed = (value: unknown): string[] => (isList(value) ? value : [value ?? '']).map(asText).filter(Boolean);
  return {
    answer: answer === null ? null : asText(answer),
    rationale: listed(rationale).join('\n'),
    refs: listed(refs),
  };
}

const prose = (text: string): Reply => ({ answer: text.trim().toWellFormed(), rationale: '', refs: [] });

/** What a model's reply asks for. */
export function parseReply(output: string): ParsedReply {
  // Reasoning models may think aloud first, trying out replies as they go.
  const text = output.replace(/^\s*<think>[^]*?<\/think>/, '').trim();
  const malformed = (problem: string): ParsedReply => ({ kind: 'malformed', problem });
  if (text === '') return malformed('it is empty');
  const found = findObject(text);
  if (found === undefined) return { kind: 'answer', reply: prose(text) };
  if (found === 'broken') return malformed('it is not valid JSON with either "tool" or "answer"');

  const { tool, args, reason } = found;
  if (typeof tool === 'string' && tool !== '') {
    return { kind: 'tool_call', tool, args: args ?? {}, ...(typeof reason === 'string' && { reason }) };
  }
  if (!('answer' in found)) return malformed('"tool" must be the name of a tool');
  const reply = toReply(found);
  return reply.answer?.trim() === '' ? malformed('"answer" is empty') : { kind: 'answer', reply };
}

/** Reads any text as an answer: its reply object if it has one, and otherwise the text itself. */
export function answerIn(text: string): Reply {
  const found = findObject(text.trim());
  return isObject(found) && 'answer' in found ? toReply(found) : prose(text);
}
