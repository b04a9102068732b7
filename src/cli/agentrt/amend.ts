// `approve -set name=value`.
import { canonical, clip, closest, isList, isObject, parseJson, type Json, type JsonObject } from '../../core/index.ts';
import { UsageError } from '../shared/index.ts';

export type Setting = readonly [name: string, value: Json];

/** The value is JSON, or else text. */
export function parseSetting(typed: string): Setting {
  const [, name, text] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  if (name === undefined || text === undefined) throw new UsageError('-set takes NAME=VALUE, as in -set usd=100');
  const value = parseJson(text) as Json | undefined;
  return [name.trim(), value === undefined ? text : value];
}

/** `within` with one value replaced, and what stood there. Dots lead into objects and lists. */
function withValue(within: Json | undefined, [name, value]: Setting): { result: Json; was: Json | undefined } {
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
  const { result, was } = rest === undefined ? { result: value, was: old } : withValue(old, [rest, value]);
  return { result: isList(within) ? within.with(Number(first), result) : { ...members, [first]: result }, was };
}

/** The amended arguments, and a line for each change. Not sanitised. */
export function applySettings(args: Json, settings: readonly Setting[]): { args: Json; lines: string[] } {
  const lines: string[] = [];
  for (const setting of settings) {
    const { result, was } = withValue(args, setting);
    lines.push(
      `AMEND  ${setting[0]}: ${was === undefined ? '(not given)' : clip(canonical(was), 200)} becomes ${canonical(setting[1])}`,
    );
    args = result;
  }
  return { args, lines };
}
