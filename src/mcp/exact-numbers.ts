// JavaScript rounds a number such as a 64-bit id, and the SDK reads and writes messages with JSON.parse and
// JSON.stringify. So inside this process such a number is a marked string, which becomes its digits again on the way out.
import { randomUUID } from 'node:crypto';
import { isObject, parseJson } from '../core/index.ts';

/** It never leaves the process, so no server can write a string that would be taken for a number. */
const MARK = `number-${randomUUID()}:`;
/** Its quotes are escaped where the SDK has copied structured content into a text. */
const MARKED = new RegExp(String.raw`\\?"${MARK}([\d.eE+-]+)\\?"`, 'g');
const LONG_NUMBER = /[\d.]{16}/;
/** A number takes any colon after it, so that it cannot become a key by being put in quotes. */
const TOKEN = /\\.|"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?:\s*:)?/g;

function marked(json: string): string {
  if (!LONG_NUMBER.test(json)) return json;
  let isInString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    const isRounded = !isInString && !token.endsWith(':') && LONG_NUMBER.test(token) && String(Number(token)) !== token;
    return isRounded ? `"${MARK}${token}"` : token;
  });
}

/** A message from a server, marked if it answers a call. The SDK reads the numbers of any other, and pins hash them. */
export function withExactNumbers(message: string): string {
  const parsed = LONG_NUMBER.test(message) ? parseJson(message) : undefined;
  if (!isObject(parsed)) return message;
  const { result } = parsed;
  const answersCall = isObject(result) ? 'content' in result || 'structuredContent' in result : 'error' in parsed;
  return answersCall ? marked(message) : message;
}

/** JSON text, with the digits of each marked number in its place. */
export const unmarked = (json: string): string => (json.includes(MARK) ? json.replace(MARKED, '$1') : json);

export const parseExactly = (json: string): unknown => JSON.parse(marked(json));

export const stringifyExactly = (value: unknown): string => unmarked(JSON.stringify(value));
