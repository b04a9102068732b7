// Finds JSON objects in the middle of other text.
import { parseJson } from '../core/index.ts';

const OPENING = /\{\s*["']?[\w/.-]+["']?\s*:/g;
/** A parse that fails is slow, so the search ends after this many. */
const MAX_BROKEN = 100;

export interface Embedded {
  readonly start: number;
  readonly end: number;
  /** Undefined if it only looks like JSON. */
  readonly value: unknown;
}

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

/** The outermost objects in `text`, and whatever opens as one does, in order. */
export function objectsIn(text: string): Embedded[] {
  const found: Embedded[] = [];
  let [end, broken] = [0, 0];
  for (const { index: start } of text.matchAll(OPENING)) {
    if (start < end) continue;
    end = endOfObject(text, start);
    const value = parseJson(text.slice(start, end));
    found.push({ start, end, value });
    if (value === undefined && ++broken > MAX_BROKEN) break;
  }
  return found;
}

/** As `parseJson`, but a line break or a tab may stand unescaped in a string, as small models write them. */
export function parseLooseJson(text: string): unknown {
  const strict = parseJson(text);
  if (strict !== undefined) return strict;
  let inString = false;
  const mended = text.replace(/\\.|["\n\r\t]/g, (found) => {
    if (found === '"') inString = !inString;
    return inString && found.trim() === '' ? JSON.stringify(found).slice(1, -1) : found;
  });
  return parseJson(mended);
}

/** The matches of `tags` that act as markup: those that are neither inside a JSON object nor quoted with a backtick. */
export function markupIn(text: string, tags: RegExp): RegExpExecArray[] {
  const matches = [...text.matchAll(tags)];
  const objects = matches.length > 0 ? objectsIn(text).filter(({ value }) => value !== undefined) : [];
  let next = 0;
  return matches.filter(({ index, 0: tag }) => {
    while ((objects[next]?.end ?? Infinity) <= index) next++;
    const isQuoted =
      text[index - 1] === '`' &&
      text[index - 2] !== '`' &&
      /^[^\n`]*`(?!`)/.test(text.slice(index + tag.length, index + 200));
    return !isQuoted && index < (objects[next]?.start ?? Infinity);
  });
}
