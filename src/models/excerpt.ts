// Search cuts files into passages by size. This moves a quote's ends to those of paragraphs, list items and tables.

const MAX_QUOTE_LENGTH = 700;
const MAX_ROWS = 6;
const STEM_LENGTH = 5;
const COMMON =
  /^(the|and|for|how|what|why|when|where|which|who|does|can|are|was|with|that|this|from|have|you|happens?)$/;

/** Lines of a file, numbered from `start` up to and including `end`. */
export interface Excerpt {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const isHeading = (text: string): boolean => /^#{1,6} /.test(text);
const isFence = (text: string): boolean => /^\s*(```|~~~)/.test(text);
const isTable = (text: string): boolean => /^\|.*\n[-:| ]+\n/.test(text);
const isItem = (text: string): boolean => /^([-*+]|\d+\.) /.test(text);

/** Headings, paragraphs, list items, tables and code fences. */
function blocksOf({ start, text }: Excerpt): Excerpt[] {
  const blocks: { start: number; end: number; text: string }[] = [];
  let [isOpen, inFence] = [false, false];
  for (const [at, line] of text.split(/\r?\n/).entries()) {
    const last = blocks.at(-1);
    const begins = !inFence && (isHeading(line) || isFence(line) || isItem(line));
    if (!inFence && line.trim() === '') isOpen = false;
    else if (last && isOpen && !begins) Object.assign(last, { end: start + at, text: `${last.text}\n${line}` });
    else isOpen = blocks.push({ start: start + at, end: start + at, text: line }) > 0;
    if (isFence(line)) isOpen = inFence = !inFence;
    else if (!inFence && isHeading(line)) isOpen = false;
  }
  return blocks;
}

const stemsOf = (text: string): string[] =>
  (text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [])
    .filter((word) => !COMMON.test(word))
    .map((word) => word.replace(/(?<=...)(ing|ed|es|e|s)$/, '').slice(0, STEM_LENGTH));

/** Scores each text by the words that it shares with `question`. A word that few of the texts have counts more. */
function scoresOf(texts: readonly string[], question: string): number[] {
  const asked = new Set(stemsOf(question));
  const held = texts.map((text) => new Set(stemsOf(text).filter((stem) => asked.has(stem))));
  const rarity = (stem: string): number => 1 + 1 / held.filter((stems) => stems.has(stem)).length;
  return held.map((stems) => [...stems].reduce((sum, stem) => sum + rarity(stem), 0));
}

/** The head of a long table, and its best rows. */
function rowsOf(table: Excerpt, question: string): Excerpt {
  const [head = '', rule = '', ...rows] = table.text.split('\n');
  const scores = scoresOf(
    rows.map((row) => `${head} ${row}`),
    question,
  );
  const most = Math.max(...scores);
  const best = rows.filter((_, at) => scores[at] === most).slice(0, MAX_ROWS);
  return { ...table, start: table.start + 2 + scores.indexOf(most), text: [head, rule, ...best].join('\n') };
}

/**
 * The whole blocks of the Markdown `file` that best answer `question`, among those that `passage` touches: the one
 * with most of its words, and as much as fits of what belongs with it.
 */
export function excerptOf(file: Excerpt, passage: Excerpt, question: string): Excerpt {
  const blocks = blocksOf(file);
  const touches = ({ start, end }: Excerpt): boolean => end >= passage.start && start <= passage.end;
  const scores = scoresOf(
    blocks.map(({ text }) => text),
    question,
  );
  const [chosen] = blocks
    .filter(touches)
    .sort((a, b) => (scores[blocks.indexOf(b)] ?? 0) - (scores[blocks.indexOf(a)] ?? 0));
  if (!chosen) return passage;
  if (isTable(chosen.text) && chosen.text.length > MAX_QUOTE_LENGTH) return rowsOf(chosen, question);
  if (chosen.text.length > 2 * MAX_QUOTE_LENGTH) return passage;

  const best = blocks.indexOf(chosen);
  let [first, last, length] = [best, best, chosen.text.length];
  const textAt = (at: number): string => blocks[at]?.text ?? '';
  const leadsOn = (at: number): boolean => isHeading(textAt(at)) || textAt(at).endsWith(':');
  if (leadsOn(best - 1) || (best > 0 && isFence(chosen.text))) length += textAt(--first).length;
  for (let next = textAt(last + 1); next !== ''; next = textAt(last + 1)) {
    const isNeeded = leadsOn(last) && next.length <= 2 * MAX_QUOTE_LENGTH;
    const isAsRelevant = 2 * (scores[last + 1] ?? 0) > (scores[best] ?? 0);
    // An item stands alone. A paragraph comes with its list or example, and a heading with the start of its section.
    const belongs = isAsRelevant || isHeading(chosen.text) || (!isItem(chosen.text) && (isItem(next) || isFence(next)));
    if (!isNeeded && (!belongs || isHeading(next) || length + next.length > MAX_QUOTE_LENGTH)) break;
    length += textAt(++last).length;
  }
  while (last > best && leadsOn(last)) last--;
  const [start = chosen.start, end = chosen.end] = [blocks[first]?.start, blocks[last]?.end];
  return {
    start,
    end,
    text: file.text
      .split(/\r?\n/)
      .slice(start - file.start, end - file.start + 1)
      .join('\n'),
  };
}
