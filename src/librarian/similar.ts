/** Sets of words, arranged to find the similar ones without comparing every pair. */
export interface SetIndex {
  /** Adds to `found` every earlier set that may reach the threshold with set `at`. Call it for 0, 1, 2… in turn. */
  readonly collect: (at: number, found: Set<number>) => void;
  readonly shared: (a: number, b: number) => number;
  readonly jaccard: (a: number, b: number, shared: number) => number;
}

/** Each set as ascending numbers, the rarest word having the lowest. */
function byRarity(sets: readonly (readonly string[])[]): Int32Array[] {
  const counts = new Map<string, number>();
  for (const set of sets) for (const word of set) counts.set(word, (counts.get(word) ?? 0) + 1);
  const ranks = new Map([...counts].sort((a, b) => a[1] - b[1]).map(([word], rank) => [word, rank]));
  return sets.map((set) => new Int32Array(set.map((word) => ranks.get(word) ?? 0)).sort());
}

function countShared(a: Int32Array, b: Int32Array): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const order = (a[i] ?? 0) - (b[j] ?? 0);
    if (order === 0) shared++;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return shared;
}

/**
 * Prefix filtering. Two sets with a Jaccard similarity of `threshold` share at least `threshold × size` words. So each
 * set's commonest words, one fewer than that number, can be left out of the index: a similar pair still shares an
 * indexed word. Those tails also bound how many more words a pair can share, which rules out most candidates.
 */
export function indexSets(words: readonly (readonly string[])[], threshold: number): SetIndex {
  const sets = byRarity(words);
  const sizes = new Int32Array(sets.map((set) => set.length));
  const tails = sizes.map((size) => Math.max(0, Math.ceil(threshold * size) - 1));
  const holders = new Map<number, number[]>();
  const meetings = new Int32Array(sets.length);
  const set = (at: number): Int32Array => sets[at] ?? new Int32Array();
  const jaccard = (a: number, b: number, shared: number): number =>
    shared === 0 ? 0 : shared / ((sizes[a] ?? 0) + (sizes[b] ?? 0) - shared);

  function collect(at: number, found: Set<number>): void {
    const tail = tails[at] ?? 0;
    const met: number[] = [];
    for (const word of set(at).subarray(0, set(at).length - tail)) {
      const earlier = holders.get(word) ?? [];
      for (const other of earlier) if ((meetings[other] = (meetings[other] ?? 0) + 1) === 1) met.push(other);
      if (earlier.push(at) === 1) holders.set(word, earlier);
    }
    for (const other of met) {
      const atMost = (meetings[other] ?? 0) + Math.max(tail, tails[other] ?? 0);
      if (jaccard(at, other, atMost) >= threshold) found.add(other);
      meetings[other] = 0;
    }
  }
  return { collect, jaccard, shared: (a, b) => countShared(set(a), set(b)) };
}
