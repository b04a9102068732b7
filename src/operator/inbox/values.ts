// Finds the addresses, accounts, URLs and paths in a call, and tells whether another text holds one of them.
import { isList, isObject, type Json } from '../../core/index.ts';

export const MAX_VALUES = 200;
const MIN_CHARACTERS = 3;
const MAX_CHARACTERS = 2000;

export interface NotableValue {
  /** The top-level argument that it stands in. */
  readonly argument: string;
  readonly kind: 'address' | 'account' | 'url' | 'path' | 'id';
  readonly value: string;
}

type Kind = NotableValue['kind'];

/** By the last word of an argument's name, for a value that does not show what it is. */
const KIND_BY_NAME: readonly [Kind, RegExp][] = [
  ['path', /^(path|file|filename|dir|directory|folder|cwd)s?$/],
  ['url', /^(url|uri|link|host|domain|endpoint|repo|repository|remote)s?$/],
  ['address', /^(to|from|cc|bcc|recipient|address|addresse|email|phone|channel|destination)s?$/],
  ['account', /^(account|iban|wallet|payee|card)s?$/],
  ['id', /^(customer|user|order|invoice|id|number)s?$/],
];
const IBAN = /^[A-Z]{2}\d\d[A-Z\d]{11,30}$/;

function kindByLook(word: string): Kind | undefined {
  if (/^[a-z][a-z\d+.-]{0,20}:\/\/./i.test(word)) return 'url';
  if (/^[^@]+@[^@.]+\.[^@]+$/.test(word)) return 'address';
  return IBAN.test(word) ? 'account' : undefined;
}

function kindByName(name: string, value: string): Kind | undefined {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[_-]/);
  // An account_id is an account.
  const last = words.findLast((word) => word !== 'id' && word !== 'number') ?? 'id';
  const looksLikePath = /^[^\s-]\S*$/.test(value) && /\/|.\.[a-z]\w{0,5}$/i.test(value);
  if (looksLikePath && ['argv', 'from', 'to'].includes(last)) return 'path';
  return KIND_BY_NAME.find(([, names]) => names.test(last))?.[0] ?? (last === words.at(-1) ? undefined : 'id');
}

/** Each text or number in a value, with the name of the nearest member that holds it. */
function* leavesOf(value: Json, name: string): Generator<[name: string, text: string]> {
  if (typeof value === 'string' || typeof value === 'number') yield [name, String(value)];
  else if (isList(value)) for (const item of value) yield* leavesOf(item, name);
  else if (isObject(value)) for (const [key, item] of Object.entries(value)) yield* leavesOf(item, key);
}

function* valuesInText(text: string): Generator<[Kind, string]> {
  for (const [found] of text.matchAll(/[^\s<>()[\]{},;"'`]+/g)) {
    const word = found.length > MAX_CHARACTERS ? '' : found.replace(/^mailto:|[.:!?]{1,3}$/g, '');
    const kind = kindByLook(word);
    if (kind) yield [kind, word];
  }
}

/** Those that are a whole argument come first, so that a long text cannot crowd them out. It gives one more than are traced, if there are so many. */
export function notableValues(args: Json): NotableValue[] {
  const [whole, inText] = [new Map<string, NotableValue>(), new Map<string, NotableValue>()];
  const add = (to: typeof whole, found: NotableValue): unknown =>
    to.size <= MAX_VALUES && to.set(`${found.argument} ${found.value}`, found);
  for (const [argument, given] of Object.entries(isObject(args) ? args : {})) {
    for (const [name, text] of leavesOf(given, argument)) {
      const isShort = text.length >= MIN_CHARACTERS && text.length <= MAX_CHARACTERS && !text.includes('\n');
      const named = isShort && text !== '[sensitive]' ? kindByName(name, text) : undefined;
      let holdsAny = false;
      for (const [kind, value] of valuesInText(text)) {
        add(named || value === text ? whole : inText, { argument, kind, value });
        holdsAny = true;
      }
      if (named && !holdsAny) add(whole, { argument, kind: named, value: text });
    }
  }
  return [...new Map([...whole, ...inText]).values()].slice(0, MAX_VALUES + 1);
}

export const textsOf = (value: Json): string => Array.from(leavesOf(value, ''), ([, text]) => text).join('\n');

/** Matches the value, but not as a part of a longer one: ann@example.com is not in joann@example.com.au. */
export function patternFor({ kind, value }: NotableValue): RegExp {
  const ignoresCase = kind !== 'path' && kind !== 'url';
  const isIban = IBAN.test(value.replaceAll(' ', ''));
  const characters = [...(isIban ? value.replaceAll(' ', '') : value)].map((character) =>
    // Not the i flag, with which a look-alike such as the Kelvin sign would match a k.
    ignoresCase && /[a-z]/i.test(character)
      ? `[${character.toLowerCase()}${character.toUpperCase()}]`
      : character.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&'),
  );
  const letter = '[\\p{L}\\p{M}\\p{N}\\p{Cf}_]';
  return new RegExp(`(?<!${letter}[.+@-]?)${characters.join(isIban ? ' ?' : '')}(?![./?#=&+@-]?${letter})`, 'u');
}
