import { passagesOf, type Passage } from './passages.ts';
import { positionsOf, type Term } from './terms.ts';

export interface Hit {
  readonly path: string;
  readonly passage: Passage;
  /** How strongly it holds each term, from 0. */
  readonly strengths: readonly number[];
}

export interface Ranking {
  add(path: string, text: string): void;
  /** The best hits, best first, each with the share of the query's words that it holds, rare ones counting more. */
  finish(): { hits: (Hit & { coverage: number })[]; total: number };
}

/** How many hits stay when the pool is cut. Far more than are shown, since rarity is known only at the end. */
const KEPT = 1000;
const TYPICAL_LENGTH = 500;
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

/** BM25 over passages in one pass, with no index: it keeps counts and the best hits so far, and none of their text. */
export function rankingFor(terms: readonly Term[], prefersProse: boolean): Ranking {
  const holding = terms.map(() => 0);
  let pool: Hit[] = [];
  let characters = 0;
  let total = 0;

  const rarities = (): number[] => {
    const passages = Math.max(total, characters / TYPICAL_LENGTH) + 1;
    return terms.map(({ weight }, at) => weight * Math.log(1 + passages / Math.max(1, holding[at] ?? 0)));
  };
  const asked = (rarity: readonly number[], strengths?: readonly number[]): number =>
    rarity.reduce((sum, value, at) => (terms[at]?.isBonus || strengths?.[at] === 0 ? sum : sum + value), 0);
  const best = (): (Hit & { coverage: number })[] => {
    const rarity = rarities();
    const scored = pool.map((hit) => {
      const coverage = asked(rarity, hit.strengths) / asked(rarity);
      const sum = hit.strengths.reduce((score, strength, at) => score + strength * (rarity[at] ?? 0), 0);
      return { ...hit, coverage, score: sum * (0.5 + coverage) * (prefersProse && PROSE.test(hit.path) ? 1.5 : 1) };
    });
    return scored.sort((a, b) => b.score - a.score).slice(0, KEPT);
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
        const strengths = counts.map((count, at) => {
          if (count > 0) holding[at] = (holding[at] ?? 0) + 1;
          const inHeading = countWithin(found[at] ?? [], ...heading) > 0;
          return count / (count + damping) + (inHeading ? 0.2 : 0) + (inPath[at] ? 0.1 : 0);
        });
        if (pool.push({ path, passage, strengths }) >= 4 * KEPT) pool = best();
      }
    },
    finish: () => ({ hits: best(), total }),
  };
}
