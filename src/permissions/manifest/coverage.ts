// Whether some rules cover all the calls that a condition is about. A "yes" is always right; a "no" can be too careful.
import { canonical, type ArgumentTest, type Condition } from '../../core/index.ts';
import { comparePrefixes, type Comparison } from '../containment.ts';
import { isBounds, isPatterns } from '../rules/condition.ts';

/** A condition is cut into no more pieces than this. */
const MAX_PIECES = 10_000;

export const testOf = (when: Condition, name: string): ArgumentTest | undefined =>
  Object.hasOwn(when, name) ? when[name] : undefined;

function contains(name: string, outer: ArgumentTest, inner: ArgumentTest | undefined, globs: Comparison): boolean {
  if (inner === undefined) return false;
  if (isPatterns(outer) && isPatterns(inner))
    return (name === 'argv' ? comparePrefixes : globs)(inner, outer).length === 0;
  if (!isBounds(outer) || !isBounds(inner)) return canonical(outer) === canonical(inner);
  return (outer.min ?? -Infinity) <= (inner.min ?? -Infinity) && (inner.max ?? Infinity) <= (outer.max ?? Infinity);
}

/** Whether one rule's condition is met by every call that meets `inner`. */
export const coversAlone = (outer: Condition, inner: Condition, globs: Comparison): boolean =>
  Object.entries(outer).every(([name, test]) => contains(name, test, testOf(inner, name), globs));

/** Each bound that the conditions set on an argument, and a number on either side of it. No others behave differently. */
export function numbersFor(name: string, conditions: readonly Condition[]): number[] {
  const tests = conditions.flatMap((when) => [testOf(when, name) ?? []]).filter(isBounds);
  const bounds = [...new Set(tests.flatMap(({ min, max }) => [min ?? [], max ?? []].flat()))].sort((a, b) => a - b);
  const between = bounds.slice(1).map((bound, at) => (bound + (bounds[at] ?? bound)) / 2);
  const rounded = [...bounds, ...between].map((number) => Number(number.toPrecision(12)));
  const all = [...new Set([...bounds, ...bounds.flatMap((bound) => [bound + 1, bound - 1]), ...rounded, ...between])];
  // Those that read well come first, since one of them becomes the witness.
  return [
    ...all.filter((number) => String(number).length < 12),
    ...all.filter((number) => String(number).length >= 12),
  ];
}

/** Every way to pick one choice for each name. */
export function* combinations<Choice>(
  choices: readonly (readonly [name: string, readonly Choice[]])[],
): Generator<Record<string, Choice>> {
  const [first, ...rest] = choices;
  if (!first) yield {};
  else for (const others of combinations(rest)) for (const choice of first[1]) yield { [first[0]]: choice, ...others };
}

/**
 * `when` in pieces, each of which lies wholly inside or outside each of the `rules`' bounds. A rule that restricts needs
 * only one value of a list to match, so it can be cut anywhere. One that allows needs all, so only where there is no list.
 */
export function piecesOf(when: Condition, rules: readonly Condition[], restricts: boolean): Condition[] {
  const choices = Object.entries(when).map(([name, test]): [string, ArgumentTest[]] => {
    if (isPatterns(test)) return [name, restricts ? test.map((pattern) => [pattern]) : [test]];
    if (!isBounds(test) || (name.includes('.') && !restricts)) return [name, [test]];
    const { min = -Infinity, max = Infinity } = test;
    const inside = numbersFor(name, [when, ...rules]).filter((number) => min <= number && number <= max);
    return [name, inside.length > 0 ? inside.map((number) => ({ min: number, max: number })) : [test]];
  });
  const count = choices.reduce((product, [, tests]) => product * tests.length, 1);
  return count > MAX_PIECES ? [when] : [...combinations(choices)];
}
