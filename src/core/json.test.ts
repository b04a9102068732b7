import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toJson } from './json.ts';

test('whatever it accepts survives JSON text unchanged', () => {
  fc.assert(
    fc.property(
      fc.anything({ withBigInt: true, withDate: true, withMap: true, withSparseArray: true, withTypedArray: true }),
      (value) => {
        let copy;
        try {
          copy = toJson(value, 'args');
        } catch (error) {
          expect(error.code).toBe('invalid_json');
          return;
        }
        expect(JSON.parse(JSON.stringify(copy))).toEqual(copy);
        expect(JSON.stringify(copy)).toBe(JSON.stringify(value));
      },
    ),
    { numRuns: 500 },
  );
});

test('a refusal names the place', () => {
  expect(() => toJson({ a: [1, { b: Infinity }] }, 'args')).toThrow('args.a.1.b is Infinity');
  expect(() => toJson({ when: new Date(0) }, 'args')).toThrow('args.when is a Date');
  expect(toJson({ when: new Date(0) }, 'result', { useToJson: true })).toEqual({ when: '1970-01-01T00:00:00.000Z' });
});

test('depth and size are bounded, also when references are shared', () => {
  const nest = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, 0);
  expect(() =>
    toJson(
      nest(100, (inner) => [inner]),
      'args',
    ),
  ).not.toThrow();
  expect(() =>
    toJson(
      nest(100_000, (inner) => [inner]),
      'args',
    ),
  ).toThrow('deeper than 100');
  expect(() =>
    toJson(
      nest(60, (inner) => ['x'.repeat(1000), inner, inner]),
      'args',
    ),
  ).toThrow('16 MiB');
});

test('each property is read once, and __proto__ is just a key', () => {
  let reads = 0;
  const copy = toJson(
    {
      get amount() {
        return ++reads;
      },
      ['__proto__']: { admin: true },
    },
    'args',
  );
  expect([copy.amount, copy.amount, copy.admin, Object.keys(copy)]).toEqual([1, 1, undefined, ['amount', '__proto__']]);
});
