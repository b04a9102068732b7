import fc from 'fast-check';
import picomatch from 'picomatch';
import { describe, expect, test } from 'vitest';
import { anyGlob, SMALL_PATHS } from '../../test/support/globs.ts';
import { compareGlobs, compareHosts, comparePrefixes } from './containment.ts';
import { globSet } from './glob.ts';
import { escapeGlob } from './glob-syntax.ts';
import { commandLine, normalizePrefix, prefixWords } from './patterns.ts';

const matches = (glob: string, path: string) => globSet([glob]).match(path) !== undefined;

describe('the dialect', () => {
  test.each([
    [
      'docs/**',
      ['docs/a', 'docs/.b/c', 'docs/a\nb'],
      ['docs', 'docs/', 'docsa/b', 'Docs/a', 'docs/../a', 'docs/./a', 'docs//a'],
    ],
    ['**/*.md', ['a.md', '.md', 'a/b/c.md'], ['a.mdx', '/a.md']],
    ['a/**/b', ['a/b', 'a/x/y/b'], ['a/xb']],
    ['{a,b/{c,d}}/?', ['a/x', 'b/d/😀'], ['b/x', 'a/xy']],
    ['[!a-c]\\*', ['d*'], ['b*', 'dd', '/*']],
    ['**', ['.en', 'a.env', '.git/x'], ['.env', 'a/.ENV.local', '.envs/x', '', '..']],
    ['**/.env*', ['.env', 'a/.env.local'], ['.envs/.env']],
    ['caf\u00e9', ['cafe\u0301'], []],
  ])('%s', (glob, matched, unmatched) => {
    expect([...matched, ...unmatched].filter((path) => matches(glob, path))).toEqual(matched);
  });

  test('agrees with picomatch on whether each name fits', () => {
    const name = fc.string({
      unit: fc.constantFrom('a', 'b', '*', '?', '[ab]', '[^a]', '{a,bb}'),
      minLength: 1,
      maxLength: 4,
    });
    const glob = fc.array(
      name.filter((text) => !text.includes('**')),
      { minLength: 1, maxLength: 2 },
    );
    const paths = SMALL_PATHS.filter((path) => !path.includes('.'));
    fc.assert(
      fc.property(glob, fc.constantFrom('/', '/**/'), (names, between) => {
        const [ours, theirs] = [globSet([names.join(between)]), picomatch(names.join(between), { dot: true })];
        expect(paths.filter((path) => ours.match(path))).toEqual(paths.filter((path) => theirs(path)));
      }),
    );
  });

  test('an escaped name matches itself, and a quoted argv reads back', () => {
    const name = fc.string({ minLength: 1 }).filter((text) => !/\/|^\.\.?$/.test(text));
    fc.assert(
      fc.property(name, (text) => matches(escapeGlob(text), text)),
      { numRuns: 500 },
    );
    fc.assert(
      fc.property(fc.array(fc.string()), (words) => {
        expect(prefixWords(normalizePrefix(commandLine(['x', ...words])))).toEqual(['x', ...words]);
      }),
    );
  });
});

describe('containment', () => {
  test.each([
    ['docs/api/**', ['docs/**']],
    ['docs/**', ['docs/*', 'docs/*/**']],
    ['{src,lib}/*.{ts,js}', ['src/**', 'lib/*.ts', '**/*.js']],
    ['*', ['[a-m]*', '[!a-m]*']],
    // Too many states to search together.
    ['docs/**/*.md', [...[...'abcdefghijklmnop'].map((letter) => `**/*${letter}*.txt`), 'docs/**']],
  ])('%s lies within %j', (glob, baseline) => {
    expect(compareGlobs([glob], baseline)).toEqual([]);
  });

  test.each([
    ['docs/**', ['docs/*'], 'docs/x/x'],
    ['.env', ['**'], '.env'],
    ['/a/**', ['/a/b/**'], '/a/x'],
  ])('%s exceeds %j by %s', (pattern, baseline, witness) => {
    expect(compareGlobs([pattern], baseline)).toEqual([{ pattern, witness }]);
  });

  test('agrees with the matcher: no finding means no new path, and every witness is real', () => {
    let passed = 0;
    fc.assert(
      fc.property(anyGlob, fc.array(anyGlob, { maxLength: 5 }), (glob, baseline) => {
        const [now, before] = [globSet([glob]), globSet(baseline)];
        const isNew = (path: string) => now.match(path) !== undefined && before.match(path) === undefined;
        const [excess] = compareGlobs([glob], baseline);
        if (!excess) passed++;
        return excess ? isNew(excess.witness) : !SMALL_PATHS.some(isNew);
      }),
      { numRuns: 1500 },
    );
    expect(passed).toBeGreaterThan(150);
  });

  test('what takes too long to decide, or is in another dialect, counts as wider', () => {
    const hard = `*a${'?'.repeat(24)}`;
    expect(compareGlobs([`${hard}?`], [`${hard}b`, `${hard}[!b]`])).toEqual([{ pattern: `${hard}?` }]);
    expect(compareGlobs(['/a/**.txt', '/b/**.txt'], ['/a/**.txt'])).toEqual([{ pattern: '/b/**.txt' }]);
  });

  test('hosts and prefixes go by meaning too', () => {
    expect(compareHosts(['a.d.test', '*.e.d.test', 'b.d.test:80'], ['*.d.test'])).toEqual([]);
    expect(compareHosts(['*.d.test', 'p.test'], ['x.d.test', 'p.test:443']).map(({ witness }) => witness)).toEqual([
      'x1.d.test:444',
      'p.test:444',
    ]);
    expect(
      comparePrefixes(['git status -s', 'npm', 'git statusx'], ['git status', 'npm test']).map(
        ({ witness }) => witness,
      ),
    ).toEqual(['npm', 'git statusx']);
  });
});
