// `approve -set name=value`.
import {
  canonical,
  clip,
  closest,
  isList,
  isObject,
  parseJson,
  toJson,
  type Json,
  type JsonObject,
} from '../../core/index.ts';
import { UsageError } from '../shared/index.ts';

export type Setting = readonly [name: string, text: string];

export function parseSetting(typed: string): Setting {
  const [, name, text] = /^([^=]+)=(.*)$/s.exec(typed.toWellFormed()) ?? [];
  if (name === undefined || text === undefined) throw new UsageError('-set takes NAME=VALUE, as in -set usd=100');
  return [name.trim(), text];
}

const typeOf = (value: Json): string => (isList(value) ? 'list' : typeof value);

/** JSON, or else text. A value that fails the schema would end the call, so it must be of the type that it replaces. */
function valueOf([name, text]: Setting, old: Json | undefined): Json {
  const parsed = parseJson(text) as Json | undefined;
  const value = parsed === undefined ? text : parsed;
  if (old === undefined || old === null || value === null || typeOf(old) === typeOf(value)) return toJson(value, name);
  if (typeof old === 'string') return text;
  throw new UsageError(
    `${name} is a ${typeOf(old)}, so write its new value as one, in JSON like ${clip(canonical(old), 60)}`,
  );
}

/** `within` with one value replaced, and what stood there. Dots lead into objects and lists. */
function withValue(within: Json | undefined, [name, text]: Setting): { result: Json; was: Json | undefined; is: Json } {
  if (!isObject(within) && !isList(within))
    throw new UsageError(`-set cannot reach ${name}: what should hold it is no object`);
  const members = within as JsonObject;
  const [, first = name, rest] = Object.hasOwn(members, name) ? [] : (/^([^.]+)\.(.+)$/s.exec(name) ?? []);
  const old = Object.hasOwn(members, first) ? members[first] : undefined;
  // A slip would add an argument, and approve the call with the old value still in it.
  const meant = old === undefined && closest(first, Object.keys(members));
  if (meant || (old === undefined && isList(within))) {
    throw new UsageError(`this call has no argument ${first}${meant ? `; did you mean ${meant}?` : ''}`);
  }
  const inner = rest === undefined ? undefined : withValue(old, [rest, text]);
  const result = inner ? inner.result : valueOf([name, text], old);
  const whole = isList(within) ? within.with(Number(first), result) : { ...members, [first]: result };
  return { was: old, is: result, ...inner, result: whole };
}

/** The amended arguments, and a line for each change. Not sanitised. */
export function applySettings(args: Json, settings: readonly Setting[]): { args: Json; lines: string[] } {
  const lines: string[] = [];
  for (const setting of settings) {
    const { result, was, is } = withValue(args, setting);
    lines.push(
      `AMEND  ${setting[0]}: ${was === undefined ? '(not given)' : clip(canonical(was), 200)} becomes ${canonical(is)}`,
    );
    args = result;
  }
  return { args, lines };
}
