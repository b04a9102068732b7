import { eitherSpelling, FRAMING_WORDS, isQuestion, stem, STOP_WORDS } from './english.ts';

/** Something to look for. `weight` is its share of the query, before rarity counts. */
export interface Term {
  readonly pattern: RegExp;
  readonly weight: number;
  /** It matches only where a word begins, or a part of one such as the `Driver` of `createDriver`. */
  readonly atWordStart: boolean;
  /** A short word matches only whole, or with a plain ending. */
  readonly isShort: boolean;
  /** The word of the query that it is. A term with none raises the rank of a passage, but is not asked for in itself. */
  readonly word?: string;
}

const MAX_WORDS = 32;
const FRAMING_WEIGHT = 0.25;
const PAIR_WEIGHT = 0.4;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const SHORT_WORD_GOES_ON = /^(?!(?:e?[sd]|e|y|ie[sd]|.?(?:ing|ed|ers?)|ments?|ions?)(?!\p{Ll}))\p{Ll}/u;

const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** The words of a token. Scripts without spaces give overlapping pairs of characters. */
function wordsOf(token: string): string[] {
  return (token.match(/\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{M}\p{N}]+|[\p{Lo}\p{Lm}\p{M}]+/gu) ?? []).flatMap(
    (word) => {
      const characters = [...word.toLowerCase()];
      if (!UNSPACED.test(word) || characters.length < 2) return [characters.join('')];
      return characters.slice(1).map((character, at) => `${characters[at]}${character}`);
    },
  );
}

/** What to look for, given a question in words, an identifier or a piece of code. */
export function termsOf(query: string): Term[] {
  const tokens = query.match(/[\p{L}\p{M}\p{N}_$]+(?:[./-][\p{L}\p{M}\p{N}_$]+)*/gu) ?? [];
  const words = [...new Set(tokens.flatMap(wordsOf))];
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  const asks = isQuestion(query);
  const subject = asks ? telling.filter((word) => !FRAMING_WORDS.has(word)) : telling;
  const asked = [subject, telling, asks ? [] : words].find((some) => some.length > 0) ?? [];

  const terms = new Map<string, Term>();
  const add = (source: string, traits: Partial<Term>): void => {
    const plain = { pattern: new RegExp(source, 'gi'), weight: 1, atWordStart: false, isShort: false };
    if (!terms.has(source)) terms.set(source, { ...plain, ...traits });
  };
  for (const [stemmed, word] of [...new Map(asked.map((word) => [stem(word), word]))].slice(0, MAX_WORDS)) {
    add(eitherSpelling(escape(stemmed)), { word, atWordStart: !UNSPACED.test(word), isShort: stemmed.length < 4 });
  }
  for (const word of telling.slice(0, MAX_WORDS).filter((one) => !asked.includes(one))) {
    add(stem(word), { weight: FRAMING_WEIGHT, atWordStart: true, isShort: true });
  }
  // Two words side by side in a question are often the name of one thing.
  const sequence = asks ? tokens.flatMap(wordsOf).slice(0, MAX_WORDS) : [];
  for (const [at, word] of sequence.entries()) {
    const next = sequence[at + 1] ?? '';
    if (telling.includes(word) && telling.includes(next))
      add(`${stem(word)}\\w*\\s+${stem(next)}`, { weight: PAIR_WEIGHT, atWordStart: true });
  }
  const exact = tokens.filter(
    (token) => wordsOf(token).length > 1 || token.toLowerCase() !== stem(token.toLowerCase()),
  );
  for (const token of exact.slice(0, MAX_WORDS)) {
    const isCompound = wordsOf(token).length > 1;
    if (!isCompound && !asked.includes(token.toLowerCase())) continue;
    add(escape(token.toLowerCase()), { weight: isCompound ? 2 : 0.2, atWordStart: !isCompound });
  }
  const phrase = query
    .trim()
    .replace(/(?<=\p{L})[?.]$/u, '')
    .toLowerCase();
  if (phrase !== '' && phrase.length <= 200) {
    add(phrase.split(/\s+/).map(escape).join('\\s+'), { weight: 2, ...(words.length === 0 && { word: phrase }) });
  }
  return [...terms.values()];
}

function beginsWord(text: string, at: number): boolean {
  const around = text.slice(Math.max(0, at - 1), at + 2);
  return at === 0 || /^(?:[^\p{L}]|\p{Lo}|\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}|\p{L}\p{N})/u.test(around);
}

/** The first word of `text` that a term matches. */
export function firstMatch(term: Term, text: string): string | undefined {
  const [at] = positionsOf(term, text);
  if (at === undefined) return undefined;
  return term.atWordStart ? /^[\p{L}\p{M}\p{N}]{1,60}/u.exec(text.slice(at))?.[0] : term.word;
}

/** Where a term occurs in `text`, in order. */
export function positionsOf({ pattern, atWordStart, isShort }: Term, text: string): number[] {
  const positions: number[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const end = pattern.lastIndex;
    if (atWordStart && !beginsWord(text, match.index)) continue;
    if (isShort && SHORT_WORD_GOES_ON.test(text.slice(end, end + 7))) continue;
    positions.push(match.index);
  }
  return positions;
}
