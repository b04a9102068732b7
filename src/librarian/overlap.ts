import { byCodeUnit, type Candidate, type Entry } from './format.ts';
import { indexSets } from './similar.ts';
import { termsOf } from './terms.ts';
import { COMPARED_TYPES } from './warnings.ts';

// A thousand copies of one file make half a million pairs, so the report lists only the closest.
const MAX_PAIRS = 100_000;
const MAX_LISTED_TERMS = 5_000_000;

const DUPLICATE_PERCENT = 75;
const OVERLAP_PERCENT = 30;
const OVERLAP_TERMS = 3;
// Confidence is a weighted mean of two similarities, so one of them is at least the lowest score that rounds to 0.30.
const SIMILARITY_FLOOR = 0.2949;

const RECOMMENDATION = 'Compare scope and contracts; consolidate or cross-reference only after human review.';

export const OVERLAP_WARNINGS = { duplicate: 'duplicate_candidate', capability_overlap: 'overlap_candidate' } as const;

export interface Overlap {
  readonly candidates: Candidate[];
  /** Pairs that were found but are not among `candidates`. Their entries still have their warnings. */
  readonly pairsLeftOut: number;
  readonly warnings: ReadonlyMap<Entry, readonly string[]>;
}

/** `a` and `b` are positions in the entries ordered by id, and `a` is the lower. */
interface Pair {
  readonly a: number;
  readonly b: number;
  readonly percent: number;
}

function describing({ name, description, purpose, tags, activation_triggers, inputs, outputs }: Entry): string {
  return [name, description, purpose, ...tags, ...activation_triggers, ...inputs, ...outputs].join(' ');
}

/** Rounds to a percentage as Python does: by the float's exact value, with an exact tie going to the even number. */
function percentOf(score: number): number {
  if (Math.abs(((score * 100) % 1) - 0.5) > 1e-6) return Math.round(score * 100);
  return score === 0.625 ? 62 : Math.round(Number(score.toFixed(2)) * 100);
}

const closestFirst = (x: Pair, y: Pair): number => y.percent - x.percent || x.a - y.a || x.b - y.b;

interface Compared {
  readonly entry: Entry;
  readonly position: number;
  readonly terms: string[];
}

/** Every pair that overlaps is scored, so thousands of near copies of one file take time in the square of their number. */
function findPairs(group: readonly Compared[], visit: (a: Compared, b: Compared, percent: number) => void): void {
  const [terms, names] = [group.map((item) => item.terms), group.map(({ entry }) => termsOf(entry.name))];
  const byTerms = indexSets(terms, SIMILARITY_FLOOR);
  const byName = indexSets(names, SIMILARITY_FLOOR);
  group.forEach((later, b) => {
    const found = new Set<number>();
    byTerms.collect(b, found);
    byName.collect(b, found);
    for (const a of found) {
      const shared = byTerms.shared(a, b);
      const score = 0.75 * byTerms.jaccard(a, b, shared) + 0.25 * byName.jaccard(a, b, byName.shared(a, b));
      const percent = percentOf(score);
      const isClose = percent >= DUPLICATE_PERCENT || (percent >= OVERLAP_PERCENT && shared >= OVERLAP_TERMS);
      if (isClose) visit(group[a] as Compared, later, percent);
    }
  });
}

function candidateOf(a: Compared, b: Compared, percent: number): Candidate {
  const others = new Set(b.terms);
  return {
    entry_ids: [a.entry.id, b.entry.id],
    overlap_type: percent >= DUPLICATE_PERCENT ? 'duplicate' : 'capability_overlap',
    shared_terms: a.terms.filter((term) => others.has(term)).sort(),
    confidence: percent / 100,
    needs_human_review: true,
    recommendation: RECOMMENDATION,
  };
}

/** The pairs that comparing every two entries of one type would give, closest first. */
export function findOverlap(entries: readonly Entry[], maxPairs = MAX_PAIRS): Overlap {
  const compared = entries
    .filter((entry) => COMPARED_TYPES.includes(entry.artifact_type))
    .sort((a, b) => byCodeUnit(a.id, b.id))
    .map((entry, position) => ({ entry, position, terms: termsOf(describing(entry)) }));
  const [duplicates, overlapping] = [new Set<Entry>(), new Set<Entry>()];
  let pairs: Pair[] = [];
  let furthest: Pair | undefined;
  let total = 0;
  for (const type of COMPARED_TYPES) {
    const group = compared.filter(({ entry }) => entry.artifact_type === type);
    findPairs(group, (a, b, percent) => {
      total++;
      (percent >= DUPLICATE_PERCENT ? duplicates : overlapping).add(a.entry).add(b.entry);
      const pair = { a: a.position, b: b.position, percent };
      if (furthest && closestFirst(pair, furthest) > 0) return;
      if (pairs.push(pair) < 2 * maxPairs) return;
      pairs = pairs.sort(closestFirst).slice(0, maxPairs);
      furthest = pairs.at(-1);
    });
  }

  const candidates: Candidate[] = [];
  let listedTerms = 0;
  for (const { a, b, percent } of pairs.sort(closestFirst).slice(0, maxPairs)) {
    const candidate = candidateOf(compared[a] as Compared, compared[b] as Compared, percent);
    if ((listedTerms += candidate.shared_terms.length) > MAX_LISTED_TERMS) break;
    candidates.push(candidate);
  }
  const warnings = new Map<Entry, string[]>([...duplicates].map((entry) => [entry, [OVERLAP_WARNINGS.duplicate]]));
  for (const entry of overlapping) {
    warnings.set(entry, [...(warnings.get(entry) ?? []), OVERLAP_WARNINGS.capability_overlap]);
  }
  return { candidates, pairsLeftOut: total - candidates.length, warnings };
}
