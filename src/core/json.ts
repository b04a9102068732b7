import { AgentrtError } from './errors.ts';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

const MAX_JSON_BYTES = 16 * 1024 * 1024;
const MAX_JSON_DEPTH = 100;

/** True for an object that is neither null nor an array. */
export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `Array.isArray`, without its `any`. */
export function isList(value: Json | undefined): value is readonly Json[];
export function isList(value: unknown): value is readonly unknown[];
export function isList(value: unknown): boolean {
  return Array.isArray(value);
}

export const isText = (value: unknown): value is string => typeof value === 'string';

/**
 * A deep, frozen copy of `value`, each property read once. Throws `invalid_json`, naming the place under `label`, for
 * what JSON would change or lose. Undefined properties are left out. With `useToJson`, an object that knows its JSON
 * form, such as a Date, gives that form.
 */
export function toJson(value: unknown, label: string, { useToJson = false } = {}): Json {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];
  let bytes = 0;

  const refuse = (problem: string): never => {
    const place = [label, ...path.slice(0, 8).map((key) => String(key).slice(0, 40))].join('.');
    throw new AgentrtError('invalid_json', `${place.toWellFormed()} ${problem}`);
  };
  // Counted while copying, so that a small graph of shared references cannot unfold without bound.
  const spend = (count: number): void => {
    bytes += count;
    if (bytes > MAX_JSON_BYTES) throw new AgentrtError('invalid_json', `${label} is over the limit of 16 MiB`);
  };
  const copyText = (text: string): string => {
    spend(Buffer.byteLength(text) + 2);
    return text.isWellFormed() ? text : refuse('holds a lone surrogate, which is not Unicode text');
  };
  const copyChild = (key: string | number, child: unknown): Json => {
    path.push(key);
    const copied = copy(child);
    path.pop();
    return copied;
  };
  const copyObject = (object: object): Json => {
    if (isList(object)) return Array.from(object, (item, index) => copyChild(index, item));
    if (useToJson && 'toJSON' in object && typeof object.toJSON === 'function') {
      return copy((object.toJSON as () => unknown)());
    }
    const type = Object.prototype.toString.call(object).slice(8, -1);
    if (type !== 'Object') refuse(`is a ${type}, which JSON cannot hold`);
    const entries = Object.entries(object).filter(([, child]) => child !== undefined);
    return Object.fromEntries(entries.map(([key, child]) => [copyText(key), copyChild(key, child)]));
  };
  const copy = (item: unknown): Json => {
    if (typeof item === 'string') return copyText(item);
    spend(4);
    if (item === null || typeof item === 'boolean') return item;
    if (typeof item === 'number') {
      if (!Number.isFinite(item)) refuse(`is ${item}, which JSON cannot hold`);
      if (Math.abs(item) > Number.MAX_SAFE_INTEGER) refuse('is an integer past 2^53; pass it as a string');
      return item === 0 ? 0 : item;
    }
    if (typeof item !== 'object') return refuse(`is of type ${typeof item}, which JSON cannot hold`);
    if (ancestors.includes(item)) refuse('refers to itself');
    if (ancestors.length >= MAX_JSON_DEPTH) refuse(`is nested deeper than ${MAX_JSON_DEPTH} levels`);
    ancestors.push(item);
    const copied = Object.freeze(copyObject(item));
    ancestors.pop();
    return copied;
  };
  return copy(value);
}

/** Freezes `value` and all that it holds, in place. */
export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) {
    for (const child of Object.values(Object.freeze(value))) deepFreeze(child);
  }
  return value;
}

/** The value that `text` is as JSON, or nothing if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
