// Calls that a model wrote into its text: in our JSON, or in the markup that it was trained on and its server did not read.
import { isList, isObject } from '../core/index.ts';
import { markupIn, objectsIn, parseLooseJson } from './embedded-json.ts';

export interface WrittenCall {
  readonly tool: string;
  readonly args: unknown;
  readonly reason?: string;
}

const MARKUP = new RegExp(
  [
    '</?\\|?(?:\\w+:)?(?:tool[_-]?(?:calls?|use|code)|function_?calls?|python_tag|(?:start|end)_function_call)\\w*\\|?>',
    '\\[(?:TOOL_CALLS|(?:END_)?TOOL_REQUEST)\\]',
    '<function=|</function>|<invoke name=|</invoke>',
    '<｜tool▁call',
    '```tool_(?:call|code)',
    '\\bto=functions\\.',
  ].join('|'),
  'gi',
);
/** A call whose name stands outside its arguments, which follow as JSON or as elements. */
const NAMED = /<function=([\w/.-]+)>|<invoke name="([\w/.-]+)">|\[TOOL_CALLS\]\s*([\w/.-]+)\s*(?:\[ARGS\])?/g;
/** How a call in JSON begins. After a backtick it is only quoted. */
const JSON_CALL = /(?<!`)\{\s*"(?:tool"\s*:\s*"([\w/.-]+)"|name"\s*:\s*"([\w/.-]+)"\s*,\s*"(?:arguments|parameters)")/g;
const PARAMETER = /^\s*<parameter(?:=| name=")([\w.-]+)"?>\n?/;
/** All that may stand between two calls of one turn. After anything else the model is imagining their results. */
const BETWEEN_CALLS = /[\s,;[\]]|```\w*/g;
const ARGUMENT_KEYS = ['args', 'arguments', 'parameters', 'params', 'input', 'tool_input', 'action_input'];
const NAME_KEYS = ['name', 'tool_name', 'function', 'action'];

/** Where the markup of a call begins in `text`, if it has any. */
export const startOfMarkup = (text: string): number | undefined => markupIn(text, MARKUP)[0]?.index;

export const isBetweenCalls = (text: string): boolean => text.replace(MARKUP, '').replace(BETWEEN_CALLS, '') === '';

/**
 * The calls that a JSON object stands for, if it does. Outside our own form, an object that names no known tool may be
 * any data, and so is a call only if `isMeant` says that nothing else can be meant.
 */
export function callsIn(value: unknown, tools: readonly string[], isMeant: boolean): WrittenCall[] | undefined {
  if (!isObject(value)) return undefined;
  const wrapped = value['tool_calls'] ?? value['tool_call'] ?? value['function_call'] ?? value['function'];
  if (isList(wrapped) || isObject(wrapped)) {
    const calls = [wrapped]
      .flat()
      .map((item) => plainCall(isObject(item) && isObject(item['function']) ? item['function'] : item, tools, isMeant));
    return calls.length > 0 && calls.every((call) => call !== undefined) ? calls : undefined;
  }
  const call = plainCall(value, tools, isMeant);
  return call && [call];
}

function plainCall(value: unknown, tools: readonly string[], isMeant: boolean): WrittenCall | undefined {
  if (!isObject(value)) return undefined;
  const { tool, reason, ...rest } = value;
  const key = ARGUMENT_KEYS.find((name) => name in rest);
  const why = typeof reason === 'string' && { reason };
  if (typeof tool === 'string' && tool !== '') {
    // Small models put the arguments beside the name.
    const { answer: _answer, rationale: _rationale, refs: _refs, ...beside } = rest;
    return { tool, args: key ? (rest[key] ?? {}) : beside, ...why };
  }
  // With a description, it is a tool's definition that the model repeats.
  if ('answer' in value || 'description' in value) return undefined;
  const [only = '', ...others] = Object.keys(rest);
  if (others.length === 0 && tools.includes(only) && isObject(rest[only])) return { tool: only, args: rest[only] };
  const name = NAME_KEYS.map((nameKey) => rest[nameKey]).find((found) => typeof found === 'string');
  if (!name) return undefined;
  const isCall = key ? isMeant || tools.includes(name) : others.length === 0 && tools.includes(name);
  return isCall ? { tool: name, args: (key && rest[key]) ?? {}, ...why } : undefined;
}

/** Reads `<parameter=…>` elements up to the end of their call. Each value is text, until the tool's schema says more. */
function elementArguments(text: string): { args: unknown; length: number } | undefined {
  const entries: [string, string][] = [];
  for (let at = 0; ;) {
    const closing = /^\s*<\/(function|invoke)>/.exec(text.slice(at));
    if (closing) return { args: Object.fromEntries(entries), length: at + closing[0].length };
    const opening = PARAMETER.exec(text.slice(at));
    const end = text.indexOf('</parameter>', at);
    if (!opening || end < 0) return undefined;
    entries.push([opening[1] ?? '', text.slice(at + opening[0].length, end).replace(/\n$/, '')]);
    at = end + '</parameter>'.length;
  }
}

/** The calls whose names stand outside their arguments: none if there is no such call, and `broken` if one is not whole. */
export function namedCalls(text: string): WrittenCall[] | 'broken' {
  const objects = new Map(objectsIn(text).map((found) => [found.start, found]));
  const calls: WrittenCall[] = [];
  let end = 0;
  for (const match of markupIn(text, NAMED)) {
    if (match.index < end) continue;
    if (calls.length > 0 && !isBetweenCalls(text.slice(end, match.index))) break;
    const from = match.index + match[0].length;
    const rest = text.slice(from).trimStart();
    const object = objects.get(text.length - rest.length);
    const read = object
      ? { args: parseLooseJson(text.slice(object.start, object.end)), length: object.end - from }
      : rest.startsWith('{}')
        ? { args: {}, length: text.length - rest.length + 2 - from }
        : elementArguments(text.slice(from));
    if (read?.args === undefined) return 'broken';
    calls.push({ tool: match[1] ?? match[2] ?? match[3] ?? '', args: read.args });
    end = from + read.length;
  }
  return calls;
}

/**
 * Whether the text has a known tool's call that is not safe to run: JSON in the middle of a sentence, or the whole text
 * in a form such as `read_file(path="a")`.
 */
export function looksLikeCall(text: string, tools: readonly string[]): boolean {
  if ([...text.matchAll(JSON_CALL)].some(([, tool, name]) => tools.includes(tool ?? name ?? ''))) return true;
  const bare = text.replace(/^```\w*\s*|```$/g, '').trim();
  const name = /^\[?([\w/.-]+)\s*[({]|^<([\w/.-]+)[\s/>]/.exec(bare);
  return name !== null && tools.includes(name[1] ?? name[2] ?? '') && /[)\]}>];?$/.test(bare);
}
