import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findOverlap } from './overlap.ts';
import { indexSets } from './similar.ts';
import { termsOf } from './terms.ts';

const entry = (id, name, description, artifact_type = 'capability_module') =>
  ({
    id,
    name,
    description,
    artifact_type,
    purpose: '',
    tags: [],
    activation_triggers: [],
    inputs: [],
    outputs: [],
  }) as never;

function everyPair(entries) {
  const shared = (a, b) => a.filter((term) => b.includes(term));
  const jaccard = (a, b) => shared(a, b).length / new Set([...a, ...b]).size || 0;
  const pairs = [];
  for (const a of entries) {
    for (const b of entries) {
      if (a.id >= b.id || a.artifact_type !== b.artifact_type || a.artifact_type === 'schema') continue;
      const [x, y] = [a, b].map(({ name, description }) => termsOf(`${name} ${description}`));
      const score = 0.75 * jaccard(x, y) + 0.25 * jaccard(termsOf(a.name), termsOf(b.name));
      const confidence = score === 0.625 ? 0.62 : Number(score.toFixed(2));
      if (confidence < 0.75 && (confidence < 0.3 || shared(x, y).length < 3)) continue;
      const overlap_type = confidence >= 0.75 ? 'duplicate' : 'capability_overlap';
      pairs.push({ entry_ids: [a.id, b.id], overlap_type, shared_terms: shared(x, y).sort(), confidence });
    }
  }
  return pairs.sort((p, q) => q.confidence - p.confidence || (String(p.entry_ids) < String(q.entry_ids) ? -1 : 1));
}

const collections = fc.integer({ min: 3, max: 70 }).chain((vocabulary) => {
  const words = (maxLength) =>
    fc.array(fc.nat(vocabulary), { maxLength, size: 'max' }).map((list) => list.map((n) => `word${n}`).join(' '));
  const type = fc.constantFrom('capability_module', 'capability_module', 'prompt_template', 'schema');
  return fc
    .array(fc.tuple(words(4), words(40), type), { maxLength: 30, size: 'max' })
    .map((rows) => rows.map((row, at) => entry(`e${((at * 7) % 31) + 10}`, ...row)));
});

test('overlap equals comparing every pair, and a limit keeps the closest', () => {
  let compared = 0;
  fc.assert(
    fc.property(collections, fc.integer({ min: 1, max: 10 }), (entries, limit) => {
      const expected = everyPair(entries);
      compared += expected.length;
      expect(findOverlap(entries).candidates).toMatchObject(expected);
      const limited = findOverlap(entries, limit);
      expect(limited.candidates).toMatchObject(expected.slice(0, limit));
      expect(limited.pairsLeftOut).toBe(Math.max(0, expected.length - limit));
      expect(new Set([...limited.warnings.keys()].map(({ id }) => id))).toEqual(
        new Set(expected.flatMap((pair) => pair.entry_ids)),
      );
    }),
    { numRuns: 300 },
  );
  expect(compared).toBeGreaterThan(1000);
});

test('a shared name finds a pair whose other words are far apart', () => {
  const filler = (mark) => Array.from({ length: 15 }, (_, n) => `${mark}${n}x`).join(' ');
  const entries = ['a', 'b'].map((id) => entry(id, 'deploy staging cluster', filler(id)));
  expect(findOverlap(entries).candidates).toMatchObject([{ entry_ids: ['a', 'b'], confidence: 0.32 }]);
});

test('sets that share only a common word are never offered for comparison', () => {
  const sets = Array.from({ length: 500 }, (_, n) => ['common', `a${n}`, `b${n}`, `c${n}`, `d${n}`]);
  const index = indexSets(sets, 0.3);
  const found = new Set<number>();
  sets.forEach((_, at) => index.collect(at, found));
  expect(found.size).toBe(0);
});

test('terms are stemmed words of any script', () => {
  expect(termsOf('Use THE notes: testing, tested tests; go sing classes')).toEqual(['note', 'test', 'sing', 'class']);
  expect(termsOf('Résumé re\u0301sume\u0301 Проверка हिन्दी')).toEqual(['résumé', 'проверка', 'हिन्दी']);
});
