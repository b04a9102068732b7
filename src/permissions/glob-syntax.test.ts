import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareGlobs } from './containment.ts';
import { globSet } from './glob.ts';
import { escapeGlob, literalsOf, normalizeGlob } from './glob-syntax.ts';

const pieces = (maxLength: number, ...some: string[]) =>
  fc.string({ unit: fc.constantFrom(...some), minLength: 1, maxLength });
const CHARACTERS = [...'ab*?[]{},!^-\\(@+ \né😀', 'e\u0301', '.', '.env'];

test('any text is refused as a glob, or has one spelling and a witness that it really matches', () => {
  let witnesses = 0;
  fc.assert(
    fc.property(pieces(7, ...CHARACTERS, '/', '/', '**', './', '{a,b}', '[a-c]'), (typed) => {
      let glob;
      try {
        glob = normalizeGlob(typed);
      } catch (error) {
        return void expect(error).toMatchObject({ code: 'invalid_glob' });
      }
      expect(normalizeGlob(glob)).toBe(glob);
      for (const { witness } of compareGlobs([glob], ['a'])) {
        expect(globSet([glob]).match(witness)).toBe(glob);
        witnesses++;
      }
    }),
    { numRuns: 3000 },
  );
  expect(witnesses).toBeGreaterThan(500);
});

test('an escaped path matches itself, and no other path', () => {
  const name = pieces(4, ...CHARACTERS).filter((text) => text !== '.' && text !== '..');
  const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join('/').normalize());
  fc.assert(
    fc.property(path, path, (one, other) => {
      const glob = escapeGlob(one);
      expect(literalsOf(glob)).toEqual([{ path: one, isFolder: false }]);
      expect(globSet([glob]).match(one)).toBe(glob);
      expect(globSet([glob]).match(other)).toBe(one === other ? glob : undefined);
    }),
    { numRuns: 2000 },
  );
});

test('a glob matches what a regular expression built from the same parts does', () => {
  const PARTS = {
    a: 'a',
    '\\*': '\\*',
    '?': '[^/]',
    'b*': 'b[^/]*',
    '[!a]': '[^a/]',
    '[a-b]': '[ab]',
    '{a,b{a,}}': '(a|ba?)',
  };
  const name = fc.oneof(
    fc.constant('**'),
    fc.array(fc.constantFrom(...Object.keys(PARTS)), { minLength: 1, maxLength: 2 }),
  );
  const path = fc.array(pieces(2, 'a', 'b', '*'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  fc.assert(
    fc.property(fc.array(name, { minLength: 1, maxLength: 3 }), fc.array(path, { minLength: 10 }), (names, paths) => {
      const sources = names.map((parts, at) =>
        parts === '**'
          ? `([^/]+/)${at === names.length - 1 ? '+' : '*'}`
          : `${parts.map((part) => PARTS[part]).join('')}/`,
      );
      const expression = new RegExp(`^${sources.join('')}$`);
      const globs = globSet([names.map((parts) => [parts].flat().join('')).join('/')]);
      expect(paths.filter((one) => globs.match(one))).toEqual(paths.filter((one) => expression.test(`${one}/`)));
    }),
    { numRuns: 1000 },
  );
});
