import {
  AgentrtError,
  clip,
  didYouMean,
  expectedOfLimit,
  isList,
  isObject,
  messageOf,
  toJson,
  type Json,
  type Limits,
} from '../core/index.ts';
import { remembered } from './remembered.ts';
import { yaml } from './yaml.ts';

/** A scalar, a list or a map. The value of a key has the key's line. */
interface Parsed {
  readonly line: number;
  /** Text, a number, a boolean or null; undefined for a list or a map. */
  readonly scalar?: unknown;
  /** A number or boolean as it was typed: `1.10`, and not `1.1`. */
  readonly typed?: string | undefined;
  readonly items?: readonly Parsed[];
  readonly entries?: readonly (readonly [key: string, value: Parsed])[];
}

/** A value in a YAML or JSON file, which knows its line. Each reader throws an error that names that line. */
export interface Field extends Pick<Parsed, 'line' | 'scalar' | 'typed'> {
  readonly isList: boolean;
  fail(problem: string): never;
  /** A map's entries. An empty value has none. */
  entries(): [key: string, value: Field][];
  /** A list's items. An empty value has none, and any other value counts as a list of one. */
  items(): Field[];
}

const MAX_VALUES = 100_000;
const MAX_DEPTH = 200;
const TOO_DEEP = 'this is nested too deeply, or holds an alias of itself';
const QUOTE_HINT = 'a value that begins with * must be in quotes, as in "**"';

type FailAt = (line: number, problem: string) => never;

/** Any YAML. Lists and maps are read only when asked for, since aliases can make them endless. */
function parseYaml(text: string, failAt: FailAt): Parsed {
  const { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } = yaml();
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const typed = text.split('\n')[line - 1] ?? '';
    if (typed.includes('\u00a0')) failAt(line, 'this line holds a no-break space; type a plain one in its place');
    if (typed.startsWith('```')) failAt(line, 'this line is a Markdown fence; remove it, and the one at the end');
    if (error.code === 'RESOURCE_EXHAUSTION') failAt(line, TOO_DEEP);
    if (/alias/i.test(error.message)) failAt(line, QUOTE_HINT);
    if (error.code === 'DUPLICATE_KEY') failAt(line, 'this key is given twice; keep one');
    if (error.code === 'BLOCK_AS_IMPLICIT_KEY' && /: .*: /.test(typed)) {
      failAt(line, 'a value that holds ": " must be in quotes');
    }
    failAt(line, `${error.message}; correct the YAML, or quote the value`);
  }

  let values = 0;
  const valueOf = (given: unknown, place: unknown = given): Parsed => {
    const { line } = lineCounter.linePos((isNode(place) && place.range?.[0]) || 0);
    if (++values > MAX_VALUES) failAt(line, `there are over ${MAX_VALUES} values; use fewer aliases`);
    const node = isAlias(given) ? (given.resolve(document) ?? failAt(line, QUOTE_HINT)) : given;
    if (isScalar(node)) return { line, scalar: node.value, typed: node.source };
    if (isSeq(node)) {
      return {
        line,
        get items() {
          return node.items.map((item) => valueOf(item));
        },
      };
    }
    if (!isMap(node)) return { line, scalar: null };
    const nameOf = (key: unknown): string =>
      isScalar(key) ? String(key.value) : failAt(line, 'a key must be text; put globs in quotes');
    return {
      line,
      get entries() {
        return node.items.map(({ key, value }) => [nameOf(key), valueOf(value, key)] as const);
      },
    };
  };
  return valueOf(document.contents);
}

function rootField(root: Parsed, failAt: FailAt): Field {
  const fieldOf = (value: Parsed, label: string, depth: number): Field => {
    const { line, scalar, typed } = value;
    if (depth > MAX_DEPTH) failAt(line, TOO_DEEP);
    const field: Field = {
      line,
      scalar,
      typed,
      isList: 'items' in value,
      fail: (problem) => failAt(line, label ? `${label}: ${problem}` : problem),
      entries() {
        if (scalar === null) return [];
        const entries = value.entries ?? field.fail('expected lines of the form "key: value"');
        return entries.map(([key, child]) => [
          key,
          fieldOf(child, label ? `${label}.${clip(key, 40)}` : clip(key, 40), depth + 1),
        ]);
      },
      items: () => value.items?.map((item) => fieldOf(item, label, depth + 1)) ?? (scalar === null ? [] : [field]),
    };
    return field;
  };
  return fieldOf(root, '', 0);
}

/** Reads YAML, and so JSON too. Errors have the given `code`, and begin with `file` and the line. */
export function readSource(text: string, file: string, code: string): Field {
  const failAt: FailAt = (line, problem) => {
    throw new AgentrtError(code, `${file} line ${line}: ${problem}`);
  };
  return rootField(
    text === '' ? { line: 1, scalar: null } : remembered(`yaml ${text}`, () => parseYaml(text, failAt)),
    failAt,
  );
}

function parsedFrom(value: Json): Parsed {
  if (isList(value)) return { line: 1, items: value.map(parsedFrom) };
  if (!isObject(value)) return { line: 1, scalar: value };
  return { line: 1, entries: Object.entries(value).map(([key, child]) => [key, parsedFrom(child)]) };
}

/** A program's value, to be read as a file's would be. Errors have the code `invalid_argument`. */
export function fieldFrom(value: unknown): Field {
  const failAt: FailAt = (_, problem) => {
    throw new AgentrtError('invalid_argument', problem);
  };
  try {
    return rootField(parsedFrom(toJson(value, 'options')), failAt);
  } catch (error) {
    return failAt(1, messageOf(error));
  }
}

/** Keys and choices are compared without regard to letter case, `-`, `_` or spaces. */
export const foldKey = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, '');

/** A map's values by their known keys, in any letter case and with or without `_`. Another key is an error by default. */
export function keyed<Key extends string>(
  field: Field | undefined,
  known: readonly Key[],
  onUnknown = (key: string, value: Field): void =>
    value.fail(/^\d+$/.test(key) ? 'write numbers without commas' : `unknown key; ${didYouMean(key, known)}`),
): Partial<Record<Key, Field>> {
  const found: Partial<Record<Key, Field>> = {};
  for (const [typed, value] of field?.entries() ?? []) {
    const key = known.find((name) => foldKey(name) === foldKey(typed));
    if (key === undefined) onUnknown(typed, value);
    else if (found[key]) value.fail('is given twice; keep one');
    else found[key] = value;
  }
  return found;
}

export function textOf(field: Field): string {
  const { scalar } = field;
  if (typeof scalar === 'string') return scalar.trim();
  if (typeof scalar === 'number' || typeof scalar === 'boolean') return field.typed ?? String(scalar);
  return field.fail('expected text; put the value in quotes');
}

/** A list of names, which may be written as one text with commas. */
export const namesOf = (field: Field | undefined): string[] =>
  (field?.items() ?? []).flatMap((item) => textOf(item).split(/\s*,\s*/)).filter(Boolean);

/** A field's value, with a number that is in quotes or has underscores read as that number. */
const numericValueOf = ({ scalar }: Field): unknown =>
  typeof scalar === 'string' && /^-?\d[\d_]*(\.\d+)?$/.test(scalar) ? +scalar.replaceAll('_', '') : scalar;

export function limitOf(name: keyof Limits, field: Field): number {
  const value = numericValueOf(field);
  const expected = expectedOfLimit(name, value);
  return expected ? field.fail(`expected ${expected}, in digits alone`) : (value as number);
}

export function numberOf(field: Field, { whole = true, least = 1 } = {}): number {
  const value = numericValueOf(field);
  const fits = typeof value === 'number' && value >= least && value <= Number.MAX_SAFE_INTEGER;
  if (fits && (!whole || Number.isInteger(value))) return value;
  const from = least === -Infinity ? '' : ` from ${least}`;
  return field.fail(`expected a ${whole ? 'whole ' : ''}number${from}, in digits alone`);
}

/** Calls `read`, and reports any error that it throws at the field's line. */
export function checked<Value>(field: Field, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    return field.fail(messageOf(error));
  }
}
