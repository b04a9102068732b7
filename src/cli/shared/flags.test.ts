import fc from 'fast-check';
import { expect, test } from 'vitest';
import { millisecondsOf, parseArguments } from './flags.ts';
import { UsageError } from './program.ts';

const SPEC = { strict: 'switch', out: 'text', limit: 'count', include: 'list' } as const;
const pieces = (...some: string[]) => fc.string({ unit: fc.constantFrom(...some), maxLength: 4 });
const anyWord = pieces('-', '--', '=', ' ', '\n', 'out', 'strict', 'limit', 'h', '7', 'é', '__proto__', 'toString');

test('flags and words come back as they were meant, in any spelling and order', () => {
  const meant = fc.oneof(
    fc.tuple(fc.constant('strict'), fc.boolean()),
    fc.tuple(fc.constantFrom('out', 'include'), anyWord),
    fc.tuple(fc.constant('limit'), fc.nat()),
    fc.tuple(
      fc.constant('word'),
      anyWord.filter((word) => !word.startsWith('-')),
    ),
  );
  const typed = fc.array(fc.tuple(meant, fc.constantFrom('-', '--'), fc.boolean()));
  fc.assert(
    fc.property(typed, fc.array(anyWord), (items, last) => {
      const [argv, words, flags] = [[], [], {}];
      for (const [[name, value], dashes, joined] of items) {
        if (name === 'word') argv.push(value);
        else if (value === true && !joined) argv.push(dashes + name);
        else if (joined || name === 'strict' || `${value}`.startsWith('-')) argv.push(`${dashes}${name}=${value}`);
        else argv.push(dashes + name, `${value}`);
        if (name === 'word') words.push(value);
        else flags[name] = name === 'include' ? [...(flags[name] ?? []), value] : value;
      }
      expect(parseArguments([...argv, '--', ...last], SPEC)).toEqual({ flags, words: [...words, ...last] });
    }),
    { numRuns: 1000 },
  );
});

test('any arguments give known flags of the right kinds, or a usage error', () => {
  const kinds = { strict: 'boolean', help: 'boolean', out: 'string', limit: 'number' };
  let parsed = 0;
  fc.assert(
    fc.property(fc.array(anyWord, { maxLength: 4 }), (argv) => {
      let flags;
      try {
        ({ flags } = parseArguments(argv, SPEC));
      } catch (error) {
        return void expect(error).toBeInstanceOf(UsageError);
      }
      for (const [name, value] of Object.entries(flags)) expect(typeof value).toBe(kinds[name]);
      parsed += Object.keys(flags).length;
    }),
    { numRuns: 5000 },
  );
  expect(parsed).toBeGreaterThan(10);
});

test('a flag whose value is missing does not swallow the next flag', () => {
  expect(() => parseArguments(['--out', '--strict'], SPEC)).toThrow('--out needs a value');
  expect(parseArguments(['--out=--strict', '--include', '-x'], SPEC).flags).toEqual({
    out: '--strict',
    include: ['-x'],
  });
});

test('a duration is a whole number of milliseconds that a timer can hold, or a usage error', () => {
  fc.assert(
    fc.property(pieces('0', '5', '99999', '.', '-', 'e', 's', 'm', 'h', ' '), (given) => {
      let ms;
      try {
        ms = millisecondsOf('--timeout', given);
      } catch (error) {
        return void expect(error).toBeInstanceOf(UsageError);
      }
      expect(Number.isInteger(ms) && ms >= 0 && ms < 2 ** 31).toBe(true);
    }),
    { numRuns: 1000 },
  );
});
