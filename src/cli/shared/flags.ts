import { closest } from '../../core/index.ts';
import { UsageError } from './program.ts';

/** `switch` takes no value, `count` a whole number from 0, `list` a text each time that it is given. */
export type FlagKind = 'switch' | 'text' | 'count' | 'list';
export type FlagSpec = Readonly<Record<string, FlagKind>>;

interface FlagValues {
  switch: boolean;
  text: string;
  count: number;
  list: string[];
}
export type Flags<Spec extends FlagSpec> = { [Name in keyof Spec]?: FlagValues[Spec[Name]] };

export interface ParsedArguments<Spec extends FlagSpec> {
  readonly flags: Flags<Spec & { help: 'switch'; version: 'switch' }>;
  readonly words: string[];
}

// A word with white space in its name, such as "- is this right?", is text and not a flag.
const FLAG = /^--?([^\s=-][^\s=]*)(?:=(.*))?$/s;

function flagValue(flag: string, kind: FlagKind, given: string | undefined): boolean | string | number {
  if (kind === 'switch') {
    if (given === undefined || given === 'true' || given === 'false') return given !== 'false';
    throw new UsageError(`${flag} takes no value`);
  }
  if (given === undefined) throw new UsageError(`${flag} needs a value`);
  if (kind !== 'count') return given;
  if (!/^\d{1,15}$/.test(given)) throw new UsageError(`${flag} takes a whole number from 0, not "${given}"`);
  return Number(given);
}

/**
 * Splits arguments into flags and words. A flag takes one dash or two, and its value follows a space or `=`; this
 * is why neither commander nor `util.parseArgs` serves. `--` ends the flags, as does the first word with
 * `stopAtWord`. `help` (or `h`) and `version` are always known. Of a flag given twice the last counts, unless `once`.
 */
export function parseArguments<const Spec extends FlagSpec>(
  argv: readonly string[],
  spec: Spec,
  { stopAtWord = false, once = false } = {},
): ParsedArguments<Spec> {
  const kinds = new Map<string, FlagKind>([['help', 'switch'], ['version', 'switch'], ...Object.entries(spec)]);
  const flags: Record<string, unknown> = {};
  const words: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined && word !== '--'; word = rest.shift()) {
    const [, typed, inline] = FLAG.exec(word) ?? [];
    if (typed === undefined) {
      words.push(word);
      if (stopAtWord) break;
      continue;
    }
    const name = typed === 'h' ? 'help' : typed;
    const dashes = word.startsWith('--') ? '--' : '-';
    const kind = kinds.get(name);
    if (!kind) {
      const guess = closest(name, kinds.keys());
      throw new UsageError(`unknown flag ${dashes}${name}${guess ? ` (did you mean ${dashes}${guess}?)` : ''}`);
    }
    if (once && kind !== 'list' && name in flags) throw new UsageError(`${dashes}${name} is given twice; keep one`);
    // Else a variable that a script left empty would swallow the flag after it, as in `--out $DIR --strict`.
    if (kind !== 'switch' && inline === undefined && kinds.has(FLAG.exec(rest[0] ?? '')?.[1] ?? '')) {
      throw new UsageError(`${dashes}${name} needs a value; if that is ${rest[0]}, join the two with =`);
    }
    const value = flagValue(dashes + name, kind, kind === 'switch' ? inline : (inline ?? rest.shift()));
    flags[name] = kind === 'list' ? [...((flags[name] as string[] | undefined) ?? []), value] : value;
  }
  return { flags: flags as ParsedArguments<Spec>['flags'], words: [...words, ...rest] };
}

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const MAX_DURATION_MS = 24 * 24 * 3_600_000;

/** A flag's duration, given in seconds or with a unit, as in `90`, `0.5`, `500ms` or `5m`. */
export function millisecondsOf(flag: string, given: string): number {
  const [, count, unit = 's'] = /^(\d+\.?\d*|\.\d+)(ms|s|m|h)?$/.exec(given) ?? [];
  const ms = Math.ceil(Number(count) * (MS_PER_UNIT[unit] ?? NaN));
  if (ms <= MAX_DURATION_MS) return ms;
  throw new UsageError(`${flag} takes seconds, or a time such as 5m, up to 24 days; not "${given}"`);
}
