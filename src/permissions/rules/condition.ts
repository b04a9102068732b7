// What a rule asks of a call's arguments. docs/rules.md states the language.
import { canonical, isList, isObject, toJson } from '../../core/index.ts';
import type { ArgumentTest, Bounds, Condition, Json, JsonObject, ShellCommand } from '../../core/index.ts';
import { globSet, type GlobSet } from '../glob.ts';
import { normalizeGlob } from '../glob-syntax.ts';
import { normalizePrefix, prefixCovers, prefixMayCover } from '../patterns.ts';
import { checked, keyed, numberOf, textOf, type Field } from '../source.ts';

export const isPatterns = (test: ArgumentTest): test is readonly string[] => isList(test);
export const isBounds = (test: ArgumentTest): test is Bounds => !isPatterns(test) && !('is' in test);

const HOW_TO_BOUND = 'to test a number, write { min: 50, max: 500 }, or { above: 500 } or { below: 50 }';

/** The nearest number above (1) or below (-1). An exclusive bound is kept as the inclusive one beside it. */
function next(number: number, direction: 1 | -1): number {
  if (number === 0) return direction * Number.MIN_VALUE;
  const bits = new BigInt64Array(Float64Array.of(number).buffer).map(
    (value) => value + BigInt(direction * Math.sign(number)),
  );
  return new Float64Array(bits.buffer)[0] ?? number;
}

function readPatterns(argument: string, field: Field): string[] {
  const items = field.items();
  if (items.length === 0) field.fail('needs a pattern; leave `when` out to cover every call');
  // ["npm", "test"] looks like one command, but would allow two programs, each with any arguments.
  if (argument === 'argv' && items.length > 1 && items.every((item) => !textOf(item).includes(' '))) {
    field.fail('write one command as one text, as in "npm test", and give each program a rule of its own');
  }
  return items.map((item) => {
    const typed = textOf(item);
    // As a glob it would match nothing, and so switch a restriction off.
    if (/^([<>≤≥]=?|[!=]=)\s*\W?\d/.test(typed)) item.fail(`"${typed}" would be read as text; ${HOW_TO_BOUND}`);
    return checked(item, () => (argument === 'argv' ? normalizePrefix(typed) : normalizeGlob(typed)));
  });
}

function jsonOf(field: Field): unknown {
  if (field.isList) return field.items().map(jsonOf);
  if (field.scalar !== undefined) return field.scalar;
  return Object.fromEntries(field.entries().map(([key, value]) => [key, jsonOf(value)]));
}

function readTest(argument: string, field: Field): ArgumentTest {
  if (field.isList || field.scalar !== undefined) return readPatterns(argument, field);
  const { min, max, above, below, is } = keyed(field, ['min', 'max', 'above', 'below', 'is']);
  const [low, high] = [min ?? above, max ?? below];
  if (is && (low ?? high)) field.fail('takes either `is` or bounds');
  if (is) {
    const value = jsonOf(is);
    return exactly(checked(is, () => toJson(value, 'it')));
  }
  if ((min && above) ?? (max && below)) field.fail('has two bounds on one side; keep one');
  if (!low && !high) field.fail('is empty; give it min, max, above, below or is');
  const bound = (end: Field): number => numberOf(end, { whole: false, least: -Infinity });
  const bounds = {
    ...(low && { min: above ? next(bound(low), 1) : bound(low) }),
    ...(high && { max: below ? next(bound(high), -1) : bound(high) }),
  };
  if ((bounds.min ?? -Infinity) > (bounds.max ?? Infinity)) field.fail('has a min above its max, so nothing meets it');
  return bounds;
}

/** The test that only this value passes. */
export const exactly = (value: Json): ArgumentTest =>
  typeof value === 'number' ? { min: value, max: value } : { is: value };

/** Reads the `when` of a rule. Its errors name the line. */
export function readCondition(when: Field | undefined): Condition {
  const entries = when?.entries() ?? [];
  if (when && entries.length === 0) when.fail('is empty; leave it out to cover every call');
  return Object.fromEntries(entries.map(([name, field]) => [name, readTest(name, field)]));
}

/** Each value that a dotted name stands for, with undefined for a missing one. A list on the way stands for its items. */
export function valuesAt(value: Json | undefined, name: string): (Json | undefined)[] {
  if (isList(value)) return value.length > 0 ? value.flatMap((item) => valuesAt(item, name)) : [undefined];
  if (!isObject(value)) return [undefined];
  const [, first = name, rest] = /^([^.]*)\.(.*)$/s.exec(name) ?? [];
  const found = [
    ...(Object.hasOwn(value, name) ? [value[name]] : []),
    ...(rest !== undefined && Object.hasOwn(value, first) ? valuesAt(value[first], rest) : []),
  ];
  return found.length > 0 ? found : [undefined];
}

/** `unknown` is for a value that is missing, or of a type or form that the test cannot judge. */
type Result = 'yes' | 'no' | 'unknown';

const compiled = new WeakMap<readonly string[], GlobSet>();
const EVERYTHING = ['**', '/**'];

function matches(patterns: readonly string[], text: string): boolean {
  const globs = compiled.get(patterns) ?? globSet(patterns);
  compiled.set(patterns, globs);
  return globs.match(text) !== undefined;
}

const typeOf = (value: Json | undefined): string => (value === null ? 'null' : isList(value) ? 'list' : typeof value);

function resultsOf(name: string, test: ArgumentTest, value: Json | undefined): Result[] {
  const result = (canJudge: boolean, passes: () => boolean): Result[] => [
    canJudge ? (passes() ? 'yes' : 'no') : 'unknown',
  ];
  if (isBounds(test)) {
    const { min = -Infinity, max = Infinity } = test;
    return result(typeof value === 'number', () => min <= Number(value) && Number(value) <= max);
  }
  if (!isPatterns(test))
    return result(typeOf(value) === typeOf(test.is), () => canonical(value) === canonical(test.is));
  if (name === 'argv') {
    if (isList(value) && test.some((prefix) => prefixCovers(prefix, value))) return ['yes'];
    const isWord = (word: Json): boolean => typeof word === 'string' || word === null;
    const canJudge = isList(value) && value.every(isWord) && !test.some((prefix) => prefixMayCover(prefix, value));
    return result(canJudge, () => false);
  }
  return (isList(value) && value.length > 0 ? value : [value]).map((item) => {
    if (item === undefined || typeof item === 'object') return 'unknown';
    if (matches(test, String(item))) return 'yes';
    // No wildcard matches a text such as `a/../b`, though it may name the same thing as one that does.
    return matches(EVERYTHING, String(item)) ? 'no' : 'unknown';
  });
}

const resultsIn = (args: JsonObject, name: string, test: ArgumentTest): Result[] =>
  valuesAt(args, name).flatMap((value) => resultsOf(name, test, value));

/** For a rule that allows: every value certainly passes its test. */
export function certainlyMeets(when: Condition, args: JsonObject): boolean {
  return Object.entries(when).every(([name, test]) => resultsIn(args, name, test).every((result) => result === 'yes'));
}

/** For a rule that restricts: each test has a value that passes it, or cannot be judged. */
export function mayMeet(when: Condition, args: JsonObject): boolean {
  return Object.entries(when).every(([name, test]) => resultsIn(args, name, test).some((result) => result !== 'no'));
}

/** The arguments that `mayMeet` had to take the worst of. */
export function unjudgedIn(when: Condition, args: JsonObject): string[] {
  return Object.entries(when).flatMap(([name, test]) => (resultsIn(args, name, test).includes('yes') ? [] : name));
}

/** What a policy found behind a call's arguments: the real paths that it touches, or the commands of its shell line. */
export interface Found {
  readonly paths?: readonly string[] | null | undefined;
  readonly commands?: readonly ShellCommand[] | undefined;
}

/** What rules test of a call: its arguments, once with each path or command that was found. */
export function subjectsOf(args: JsonObject, { paths, commands }: Found): JsonObject[] {
  if (commands?.length) return commands.map((argv) => ({ ...args, argv }));
  return paths?.length ? paths.map((path) => ({ ...args, path })) : [args];
}

function describeTest(test: ArgumentTest): string {
  if (isPatterns(test)) return `"${test.join('" or "')}"`;
  if (!isBounds(test)) return `exactly ${JSON.stringify(test.is)}`;
  const { min, max } = test;
  if (min === max) return String(min);
  const end = (bound: number, inclusive: string, exclusive: string, direction: 1 | -1): string => {
    const beside = next(bound, direction) + 0;
    return String(beside).length < String(bound).length ? `${exclusive} ${beside}` : `${inclusive} ${bound}`;
  };
  const ends = [
    min === undefined ? [] : end(min, 'at least', 'above', -1),
    max === undefined ? [] : end(max, 'at most', 'below', 1),
  ];
  return ends.flat().join(' and ');
}

/** Why a test can say nothing of an argument of this JSON Schema type, if that is so. */
export function mismatchOf(name: string, test: ArgumentTest, type: Json | undefined): string | undefined {
  const isNumber = type === 'number' || type === 'integer';
  if (isBounds(test))
    return typeof type === 'string' && !isNumber ? `${name} is not a number, but of type ${type}` : undefined;
  const text =
    isNumber &&
    isPatterns(test) &&
    test.find((pattern) => !/^-?(?:[\d.*?{},]|\[[^\]]+\])+$/.test(pattern) || pattern.includes('..'));
  return text ? `${name} is a number, which "${text}" never matches; ${HOW_TO_BOUND}` : undefined;
}

export function describeCondition(when: Condition): string {
  const parts = Object.entries(when).map(([name, test]) => `${name} is ${describeTest(test)}`);
  return parts.length > 0 ? `when ${parts.join(' and ')}` : 'always';
}
