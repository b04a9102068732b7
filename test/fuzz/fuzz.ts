// Input for the parsers: any text, and valid input with a few slips in it. FUZZ=20 makes twenty times as many runs.
import fc from 'fast-check';
import { expect } from 'vitest';
import { AgentrtError } from '../../src/core/index.ts';
import { SourceError } from '../../src/librarian/scan.ts';

export const runs = (count: number) => ({ numRuns: count * Number(process.env.FUZZ ?? 1) });

/** JSON that is deeper than the stack. */
export const DEEP = '['.repeat(20_000) + ']'.repeat(20_000);

const INHERITED = ['__proto__', 'constructor', 'toString', 'length'];
const VALUES = ['null', 'true', '""', '[]', '{}', '-1', '0', '1e999', '.nan', '~', '2026-01-01', '9'.repeat(30)];
const YAML = ['&a ', '*a', '&a [*a]', '&a {a: *a}', '!!binary aGk=', '!!set {a}', '!!pairs [a: b]', '<<: ', '---\n'];
const MARKS = [...'\n\r\t \0"\'\\#:,-*?|{}[]()$`/.=é\ufeff\u00a0\u2028', '\ud800', '😀', '//', '/*', ': ', '\r\n'];
const scrap = fc.oneof(...[INHERITED, VALUES, YAML, MARKS].map((list) => fc.constantFrom(...list)));

const place = fc.noBias(fc.nat(100_000));
/** Each changes a list of words, spaces and marks at one place. */
const slip = fc.oneof(
  { weight: 8, arbitrary: scrap.map((text) => (parts: string[], at: number) => parts.toSpliced(at, 1, text)) },
  { weight: 4, arbitrary: scrap.map((text) => (parts: string[], at: number) => parts.toSpliced(at, 0, text)) },
  { weight: 4, arbitrary: fc.nat(12).map((count) => (parts: string[], at: number) => parts.toSpliced(at, count + 1)) },
  {
    weight: 4,
    arbitrary: place.map((from) => (parts: string[], at: number) => {
      const start = from % (parts.length + 1);
      return parts.toSpliced(at, 0, ...parts.slice(start, start + 1 + (from % 9)));
    }),
  },
  { weight: 2, arbitrary: fc.constant((parts: string[], at: number) => parts.slice(0, at)) },
);

/** Mostly one of `samples` with up to three slips, and sometimes any text at all. */
export function textLike(...samples: string[]): fc.Arbitrary<string> {
  const mutant = fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(slip, place), { maxLength: 3 }))
    .map(([sample, slips]) =>
      slips
        .reduce((parts, [change, at]) => change(parts, at % (parts.length + 1)), sample.match(/\w+|[^]/g) ?? [])
        .join(''),
    );
  return fc.oneof(
    { weight: 10, arbitrary: mutant },
    { weight: 1, arbitrary: fc.string({ unit: 'binary' }) },
    { weight: 1, arbitrary: fc.string({ unit: scrap }) },
  );
}

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  scrap,
  fc.constantFrom(null, [], {}, [null], [[]], undefined),
  fc.constantFrom(...INHERITED).map((key) => JSON.parse(`{"${key}": 1}`)),
);

const pathsIn = (value: unknown): string[][] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, child]) => [[key], ...pathsIn(child).map((path) => [key, ...path])])
    : [];

function replaced(value, [key, ...rest]: string[], other: unknown) {
  if (key === undefined) return other;
  const child = replaced(value?.[key], rest, other);
  return Array.isArray(value) && key in value ? value.with(Number(key), child) : { ...value, [key]: child };
}

/** One of `samples`, with up to two of its members gone or replaced by any other value. */
export const valueLike = (...samples: object[]): fc.Arbitrary<object> =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(place, oddValue), { maxLength: 2 }))
    .map(([sample, changes]) =>
      changes.reduce((value, [at, other]) => {
        const paths = pathsIn(value);
        return replaced(value, paths[at % paths.length], other);
      }, sample),
    );

/** JSON text that is wrong in its syntax or in its shape. */
export const jsonLike = (...samples: object[]): fc.Arbitrary<string> =>
  fc.oneof(
    textLike(...samples.map((sample) => JSON.stringify(sample, null, 2))),
    valueLike(...samples).map((value) => JSON.stringify(value)),
  );

/** Words of the engine's own errors, which a reader may have wrapped in one of ours. */
const ACCIDENT = /Cannot (read|convert|destructure|use)|is not (a function|iterable)|call stack|Invalid (time|array)/;

/** Passes only an error of ours. `plain` allows an `Error` with no code, for a reader whose caller adds one. */
export function expectOurs(error: unknown, plain = false): undefined {
  if (!(error instanceof AgentrtError || error instanceof SourceError || (plain && error?.constructor === Error)))
    throw error;
  expect(error.message).not.toMatch(ACCIDENT);
  return undefined;
}

/** What `read` gives, or undefined if it refuses in words of ours. */
export function readOrRefuse<Value>(read: () => Value, { plain = false } = {}): Value | undefined {
  try {
    return read();
  } catch (error) {
    return expectOurs(error, plain);
  }
}

/** Runs `check` on each input. It says whether the input was accepted, and a generator that never is tests nothing. */
export async function fuzz<Input>(
  input: fc.Arbitrary<Input>,
  count: number,
  check: (input: Input) => unknown,
): Promise<void> {
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(input, async (value) => void (accepted += (await check(value)) ? 1 : 0)),
    runs(count),
  );
  expect(accepted).toBeGreaterThan(0);
}
