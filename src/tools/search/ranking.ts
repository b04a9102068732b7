import { passagesOf, type Passage } from './passages.ts';
import { positionsOf, type Term } from './terms.ts';

export interface Hit {
  readonly path: string;
  readonly passage: Passage;
  /** How strongly it holds each term, from 0. */
  readonly strengths: readonly number[];
  /**
   * For each sentence, list item or table row, the terms that it or its heading holds. Undefined when that cannot
   * affect the rank.
   */
  readonly clauses: readonly (readonly number[])[] | undefined;
}

export interface Ranking {
  add(path: string, text: string): void;
  /**
   * The best hits, best first, each with the share of the query's words that it holds, rare ones counting more; and
   * the words that no text had.
   */
  finish(): { hits: (Hit & { coverage: number })[]; total: number; missing: string[] };
}

/**
 * How many hits are kept whenever the pool is trimmed. Far more than are shown, since a word's rarity is known only at
 * the end.
 */
const KEPT = 1000;
const TYPICAL_LENGTH = 500;
/** Added to the share of passages that hold a word, so that one rare word met by chance cannot decide alone. */
const RARITY_DAMPING = 0.03;
const CLAUSE_END = /[.!?]\s|\n(?=\s*[-*|\n])|$/g;
const PROSE = /\.(md|mdx|markdown|txt|rst|adoc)$/i;

/** How many of the ordered `positions` lie before `offset`. */
function countBefore(positions: readonly number[], offset: number): number {
  let [low, high] = [0, positions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((positions[middle] ?? 0) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countWithin = (positions: readonly number[], start: number, end: number): number =>
  positions.length && countBefore(positions, end) - countBefore(positions, start);

/** Where the clauses of a passage begin and end. */
function clausesOf(text: string, { start, end }: Passage): [number, number][] {
  const ends = [...text.slice(start, end).matchAll(CLAUSE_END)].map(({ index }) => start + index);
  return ends.map((until, at) => [ends[at - 1] ?? start, until]);
}

/**
 * BM25 over passages in one pass, with no index: it keeps counts and the best hits so far, and none of their text.
 * For a question, prose counts more, and so do words that stand in one clause.
 */
export function rankingFor(terms: readonly Term[], isQuestion: boolean): Ranking {
  const all = [...terms.keys()];
  /** The terms that are words of the query. The others only raise a passage's rank. */
  const words = all.filter((at) => terms[at]?.word !== undefined);
  const holding = terms.map(() => 0);
  let pool: Hit[] = [];
  let characters = 0;
  let total = 0;

  /** What each term is worth: the fewer passages hold it, the more. */
  const worths = (): number[] => {
    const passages = Math.max(total, characters / TYPICAL_LENGTH) + 1;
    const rarity = (held: number): number =>
      Math.log(1 + passages / (held === 0 ? 1 : held + passages * RARITY_DAMPING));
    return terms.map(({ weight }, at) => weight * rarity(holding[at] ?? 0));
  };
  const best = (): (Hit & { coverage: number })[] => {
    const worth = worths();
    const weigh = (some: readonly number[], strength: (at: number) => number): number =>
      some.reduce((sum, at) => sum + strength(at) * (worth[at] ?? 0), 0);
    const whole = weigh(words, () => 1) || 1;
    const share = (holds: (at: number) => boolean): number => weigh(words, (at) => Number(holds(at))) / whole;
    const scored = pool.map((hit) => {
      const coverage = share((at) => hit.strengths[at] !== 0);
      const closeness = Math.max(...(hit.clauses?.map((held) => share((at) => held.includes(at))) ?? [coverage]));
      const favour = isQuestion && PROSE.test(hit.path) ? 1.5 : 1;
      const strength = favour * weigh(all, (at) => hit.strengths[at] ?? 0);
      return { hit, coverage, score: strength * (0.5 + coverage) * (0.5 + closeness) };
    });
    return scored
      .sort((a, b) => b.score - a.score)
      .slice(0, KEPT)
      .map(({ hit, coverage }) => ({ ...hit, coverage }));
  };

  return {
    add(path, text) {
      characters += text.length;
      const found = terms.map((term) => positionsOf(term, text));
      if (found.every((positions) => positions.length === 0)) return;
      const inPath = terms.map((term) => positionsOf(term, path).length > 0);
      for (const passage of passagesOf(text, /\.(md|mdx|markdown)$/i.test(path))) {
        const { start, end, heading } = passage;
        const counts = found.map((positions) => countWithin(positions, start, end));
        if (counts.every((count) => count === 0)) continue;
        total++;
        const damping = 1.2 * (0.6 + (0.4 * Math.max(end - start, 200)) / TYPICAL_LENGTH);
        const inHeading = found.map((positions) => countWithin(positions, ...heading) > 0);
        const strengths = counts.map((count, at) => {
          if (count > 0) holding[at] = (holding[at] ?? 0) + 1;
          return count / (count + damping) + (inHeading[at] ? 0.6 : 0) + (inPath[at] ? 0.2 : 0);
        });
        const held = words.filter((at) => strengths[at] !== 0);
        const heldIn = ([from, to]: [number, number]): number[] =>
          held.filter((at) => inHeading[at] || countWithin(found[at] ?? [], from, to) > 0);
        const clauses = isQuestion && held.length > 1 ? clausesOf(text, passage).map(heldIn) : undefined;
        if (pool.push({ path, passage, strengths, clauses }) >= 4 * KEPT) pool = best();
      }
    },
    finish() {
      const missing = words.filter((at) => holding[at] === 0).flatMap((at) => terms[at]?.word ?? []);
      return { hits: best(), total, missing };
    },
  };
}
