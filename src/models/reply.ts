import { isList, isObject, parseJson } from '../core/index.ts';
import { objectsIn, parseLooseJson } from './embedded-json.ts';
import { splitThinking } from './thinking.ts';
import {
  callsIn,
  isBetweenCalls,
  looksLikeCall,
  namedCalls,
  startOfMarkup,
  type WrittenCall,
} from './written-calls.ts';

/** What an agent says in the end. A null `answer` means that it cannot answer. */
export interface Reply {
  readonly answer: string | null;
  readonly rationale: string;
  readonly refs: readonly string[];
}

export type ParsedReply =
  | { readonly kind: 'answer'; readonly reply: Reply }
  | { readonly kind: 'tool_calls'; readonly calls: readonly WrittenCall[] }
  /** `problem` is recorded, so it never quotes the reply. */
  | { readonly kind: 'malformed'; readonly problem: string };

/** How an object begins that was meant as a reply or a call, whether or not it is valid. */
const OUR_OPENING =
  /^\{\s*["']?(tool|tool_calls?|answer)\b|^\{\s*["']?name\b[^{}]{0,200}\b(arguments|parameters)["']?\s*:/;
const NOT_JSON = 'it is not valid JSON with either "tool" or "answer"';
const UNREADABLE_CALL = 'it holds a tool call that cannot be read; write it as {"tool": "<name>", "args": {…}}';

const malformed = (problem: string): ParsedReply => ({ kind: 'malformed', problem });

/** Whether an object begins a line or a list, or follows a code fence. In a sentence, the model only mentions it. */
const standsAlone = (text: string, start: number): boolean =>
  /(\n|```\w*)[ \t]*\[?\s*$/.test(start > 80 ? text.slice(start - 80, start) : `\n${text.slice(0, start)}`);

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

function readAnswer(object: Record<string, unknown>): ParsedReply {
  if (!('answer' in object)) return malformed('"tool" must be the name of a tool');
  const reply = toReply(object);
  // The dots are those of the example in the prompt, which small models copy.
  return /^(|…|\.\.\.)$/.test(reply.answer?.trim() ?? 'null')
    ? malformed('"answer" is empty')
    : { kind: 'answer', reply };
}

/**
 * Reads the first object that stands alone, ends the text or follows the markup of a call, and with a call those that
 * come right after it. If one of those is broken, none runs.
 */
function readObjects(text: string, tools: readonly string[], markupAt = Infinity): ParsedReply | undefined {
  const calls: WrittenCall[] = [];
  let lastEnd = 0;
  let isBroken = text.startsWith('{"');
  for (const [at, { start, end, value: strict }] of objectsIn(text).entries()) {
    const isNext = (calls.length > 0 || at === 0) && isBetweenCalls(text.slice(lastEnd, start));
    if (calls.length > 0 && !isNext) break;
    const isMeant = isNext || start > markupAt;
    const isAlone = isMeant || standsAlone(text, start);
    if (!isAlone && !/^\]?$/.test(text.slice(end, end + 2))) continue;
    const written = text.slice(start, end);
    const value = strict ?? parseLooseJson(written);
    const found = callsIn(value, tools, isMeant);
    const isOurs = isObject(value) && ('answer' in value || 'tool' in value);
    if (found) {
      for (const call of found) calls.push(call);
      lastEnd = end;
    } else if (calls.length > 0) {
      if (isOurs && 'answer' in value) break;
      return malformed(UNREADABLE_CALL);
    } else if (isOurs) return readAnswer(value);
    else isBroken ||= value === undefined && isAlone && OUR_OPENING.test(written);
  }
  if (calls.length > 0) return { kind: 'tool_calls', calls };
  return isBroken ? malformed(NOT_JSON) : undefined;
}

/** What the text of a model's reply asks for. `tools` are the names that it can call. */
export function parseReply(output: string, tools: readonly string[] = []): ParsedReply {
  const text = splitThinking(output).said;
  if (text === '') return malformed(output.trim() === '' ? 'it is empty' : 'it holds only thinking');
  const markupAt = startOfMarkup(text);
  const named = markupAt === undefined ? [] : namedCalls(text);
  if (named === 'broken') return malformed(UNREADABLE_CALL);
  if (named.length > 0) return { kind: 'tool_calls', calls: named };
  const read = readObjects(text, tools, markupAt);
  if (read) return read;
  if (markupAt !== undefined || looksLikeCall(text, tools)) return malformed(UNREADABLE_CALL);
  return isObject(parseJson(text)) ? malformed(NOT_JSON) : { kind: 'answer', reply: prose(text) };
}

/** What a model said in words beside its calls. */
export function remarkIn(output: string): string {
  const text = splitThinking(output).said;
  return text.slice(0, Math.min(startOfMarkup(text) ?? Infinity, objectsIn(text)[0]?.start ?? Infinity)).trim();
}

/** Reads any text as an answer: its reply object if it has one, and otherwise the text itself. */
export function answerIn(output: string): Reply {
  const text = output.trim();
  const whole = parseJson(text);
  const found = isObject(whole)
    ? [whole]
    : objectsIn(text).flatMap(({ start, end, value }) =>
        standsAlone(text, start) || end === text.length ? [value] : [],
      );
  const object = found.find((value) => isObject(value) && ('answer' in value || 'tool' in value));
  return isObject(object) && 'answer' in object ? toReply(object) : prose(text);
}
