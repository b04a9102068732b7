// A call in a few words, for a line that people read. Give these masked arguments, and sanitise what they return.
import { isList, isObject, isText } from './json.ts';
import { clip, shellWord } from './text.ts';

const MAX_TARGET_CHARACTERS = 100;
const MAX_VALUE_CHARACTERS = 60;
const MAX_CALL_CHARACTERS = 160;
const MAX_DEPTH = 3;
const MAX_ITEMS = 3;
const TARGET_KEYS = ['path', 'argv', 'url', 'query', 'pattern', 'agent'];

/** Quoted as a shell would need them, which also shows where a model's words end. */
const quoted = (words: readonly unknown[], separator: string): string =>
  clip(words.filter(isText).map(shellWord).join(separator), MAX_TARGET_CHARACTERS);

export const pathList = (paths: readonly unknown[]): string => quoted([...new Set(paths)], ', ');

/** What a call of a built-in tool acts on. */
export function targetOf(args: unknown): string {
  if (!isObject(args)) return '';
  const { from, to, edits } = args;
  if (isText(from) && isText(to)) return quoted([from, to], ' -> ');
  if (isList(edits)) return pathList(edits.map((edit) => isObject(edit) && edit['path']));
  const named = TARGET_KEYS.map((key) => args[key]).find((value) => value !== undefined);
  return quoted([named ?? Object.values(args).find(isText)].flat(), ' ');
}

/** Undefined for a value that a line has no room for. */
function briefly(value: unknown): string | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  const texts = isList(value) ? value : [value];
  if (texts.length === 0 || !texts.every(isText) || texts.some((text) => text.includes('\n'))) return undefined;
  return texts.map((text) => shellWord(clip(text, MAX_VALUE_CHARACTERS))).join(',');
}

/** Each member that a line has room for, by its own name, also from within an object or a short list of them. */
function wordsIn(value: unknown, depth: number): string[] {
  if (depth > MAX_DEPTH) return [];
  if (isList(value)) return value.slice(0, MAX_ITEMS).flatMap((item) => wordsIn(item, depth + 1));
  return Object.entries(isObject(value) ? value : {}).flatMap(([name, member]) => {
    const text = briefly(member);
    return text === undefined ? wordsIn(member, depth + 1) : `${shellWord(name)}=${text}`;
  });
}

/** The arguments of any tool, as in `order=A-2 usd=800`. Sentences come last, so that they hide no amount. */
export function argumentWords(args: unknown): string {
  if (!isObject(args)) return '';
  if (args['argv'] !== undefined || args['edits'] !== undefined) return targetOf(args);
  const words = wordsIn(args, 0);
  const isLong = (word: string): number => Number(word.length > MAX_VALUE_CHARACTERS / 2 && word.includes(' '));
  return clip(words.sort((a, b) => isLong(a) - isLong(b)).join(' '), MAX_CALL_CHARACTERS);
}
