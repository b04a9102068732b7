const STOP_WORDS = new Set('and are for from into that the this use when with'.split(' '));
// A word's stem: its shortest prefix of four or more characters that leaves one of these endings, so `es` is removed
// before `s`.
const STEM = /^(.{4,}?)(?:ing|ed|es|s)$/;

/** The runs of letters and digits, of any script, in lower case. */
export function wordsOf(text: string): string[] {
  // Most text is ASCII, which needs none of the far slower Unicode tables.
  if (!/[\x80-\uffff]/.test(text)) return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  // Normalising a run of combining marks takes time in the square of its length.
  return words.map((word) => (word.length > 1000 ? word : word.normalize()));
}

/** The distinct words by which texts are compared. */
export function termsOf(text: string): string[] {
  const terms = new Set<string>();
  for (const word of wordsOf(text)) {
    if (word.length >= 3 && !STOP_WORDS.has(word)) terms.add(STEM.exec(word)?.[1] ?? word);
  }
  return [...terms];
}
