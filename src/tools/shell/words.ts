// What a word of a shell line stands for, as far as its text says.
import type { CommandArgument, Word, WordPart } from 'unbash';

/** A word's value, or null if that depends on variables, files or output. It may then also be no word, or many. */
export type Value = string | null;

/** Gives the value of a part that is not plain text, if the caller knows it. */
export type Expand = (part: WordPart) => Value;

const joined = (values: readonly Value[]): Value => (values.includes(null) ? null : values.join(''));

function valueOfPart(part: WordPart, expand?: Expand): Value {
  if (part.type === 'Literal' || part.type === 'SingleQuoted') return part.value;
  // Escapes by number depend on the locale, and can end the word early.
  if (part.type === 'AnsiCQuoted') return /\\[^nt'"\\]/.test(part.text) ? null : part.value;
  if (part.type !== 'DoubleQuoted') return null;
  return joined(part.parts.map((inner) => valueOfPart(inner) ?? expand?.(inner) ?? null));
}

/** `expand` is asked about what stands within double quotes. */
export function valueOf(word: CommandArgument, expand?: Expand): Value {
  if (/^~|^\w+\+?=([^'"]*:)?~/.test(word.text)) return null;
  if (word.type === 'Word')
    return word.parts ? joined(word.parts.map((part) => valueOfPart(part, expand))) : word.value;
  if (word.index || word.value.type === 'ArrayValue') return null;
  return joined([word.name, word.append ? '+=' : '=', valueOf(word.value)]);
}

/** Whether a word stays exactly one word, whatever its value. */
export const isOneWord = (word: CommandArgument): boolean =>
  valueOf(word) !== null ||
  (word.type === 'Word' &&
    !word.text.includes('@') &&
    (word.parts ?? []).every(({ type }) => type === 'DoubleQuoted' || type === 'Literal'));

export const isNumber = (word: Word | undefined): boolean => word === undefined || /^\s*-?\d*$/.test(word.text);

/** Bash runs, or evaluates as arithmetic, what these variables are set to. */
export const holdsCode = (name: string): boolean =>
  /^(BASH_\w+|BASHPID|PS[0-4]|PROMPT_COMMAND|S?RANDOM|OPTIND|SECONDS|HISTCMD|LINENO|MAILCHECK)\b/.test(name);
