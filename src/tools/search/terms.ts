/** Something to look for. `weight` is its share of the query, before rarity counts. */
export interface Term {
  readonly pattern: RegExp;
  readonly weight: number;
  /** It matches only where a word begins, or a part of one such as the `Driver` of `createDriver`. */
  readonly atWordStart: boolean;
  /** A short word matches only whole, or with a plain ending. */
  readonly isShort: boolean;
  /** It raises the rank of a passage, but is not something that the query asks for in itself. */
  readonly isBonus: boolean;
}

const MAX_WORDS = 32;
const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be been before being but by can could did do does doing for from get
  had has have he her here his how i if in into is it its just me might my of on or our please s she should so some t
  tell than that the their them then there these they this those to us was we were what when where whether which while
  who whom whose why will with would you your explain describe happen happens`.split(/\s+/),
);
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const ENDING = /(?<=\p{L}{3})(?:ations?|ions?|ments?|ing|ies|ied|ed|es|ly|y|e|(?<![su])s)$|(?<=\p{L}{5})als?$/u;
const SHORT_WORD_GOES_ON = /^(?!(?:e?[sd]|e|y|ie[sd]|.?(?:ing|ed|ers?)|ments?|ions?)(?!\p{Ll}))\p{Ll}/u;

const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** The start that a word shares with its other English forms: `approv` for approve, approved and approval. */
function stem(word: string): string {
  const base = word.replace(ENDING, '');
  return /(ing|ed)$/.test(word) ? base.replace(/(?<=..)([^aeiouls])\1$/, '$1') : base;
}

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
  const stems = [...new Set((telling.length > 0 ? telling : words).map(stem))].slice(0, MAX_WORDS);

  const terms = new Map<string, Term>();
  const add = (source: string, traits: Partial<Term>): void => {
    const plain = { pattern: new RegExp(source, 'gi'), weight: 1, atWordStart: false, isShort: false, isBonus: false };
    if (!terms.has(source)) terms.set(source, { ...plain, ...traits });
  };
  for (const word of stems) add(escape(word), { atWordStart: !UNSPACED.test(word), isShort: word.length < 4 });
  const exact = tokens.filter(
    (token) => wordsOf(token).length > 1 || token.toLowerCase() !== stem(token.toLowerCase()),
  );
  for (const token of exact.slice(0, MAX_WORDS)) {
    const isCompound = wordsOf(token).length > 1;
    if (!isCompound && STOP_WORDS.has(token.toLowerCase())) continue;
    add(escape(token.toLowerCase()), { weight: isCompound ? 2 : 0.2, isBonus: true, atWordStart: !isCompound });
  }
  const phrase = query
    .trim()
    .replace(/(?<=\p{L})[?.]$/u, '')
    .toLowerCase();
  if (phrase !== '' && phrase.length <= 200) {
    add(phrase.split(/\s+/).map(escape).join('\\s+'), { weight: 2, isBonus: stems.length > 0 });
  }
  return [...terms.values()];
}

function beginsWord(text: string, at: number): boolean {
  const around = text.slice(Math.max(0, at - 1), at + 2);
  return at === 0 || /^(?:[^\p{L}]|\p{Lo}|\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}|\p{L}\p{N})/u.test(around);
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
