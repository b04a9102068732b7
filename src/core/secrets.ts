import type { Patch } from './bodies.ts';
import { isList, isObject, type Json, type JsonObject } from './json.ts';

const MASK = '[sensitive]';
/** A shorter value would turn up in ordinary text by chance, and masking it there would give it away. */
const MIN_ECHO_LENGTH = 4;
const MAX_ECHOES = 1000;

/** The sensitive fields of one call. */
export interface Secrets {
  /** The arguments with those fields masked. */
  readonly masked: JsonObject;
  readonly patches: readonly Patch[];
  /** Masks echoes of the secrets in what a policy, agent or tool said. */
  readonly redactText: (text: string) => string;
  /** As `redactText`, and also masks each field that has a sensitive field's name. */
  readonly redact: (value: Json) => Json;
}

function leaves(value: Json): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leaves) : [];
}

/** `fields` are dotted paths; a list on the way stands for each of its items. */
export function secretsOf(args: JsonObject, fields: readonly string[]): Secrets {
  if (fields.length === 0) return { masked: args, patches: [], redactText: (text) => text, redact: (value) => value };

  const patches: Patch[] = [];
  const mask = (value: Json, path: string[], name: string): Json => {
    if (fields.includes(name)) {
      patches.push([path, value]);
      return MASK;
    }
    if (name !== '' && !fields.some((field) => field.startsWith(`${name}.`))) return value;
    if (isList(value)) return value.map((item, index) => mask(item, [...path, String(index)], name));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, mask(item, [...path, key], name ? `${name}.${key}` : key)]),
    );
  };
  const masked = mask(args, [], '') as JsonObject;

  const texts = patches.flatMap(([, value]) => leaves(value)).filter((text) => text.length >= MIN_ECHO_LENGTH);
  const echoes = [...new Set(texts.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]))];
  // Longest first, so that no part of a secret survives because another secret is inside it.
  echoes.sort((a, b) => b.length - a.length);
  const redactText = (text: string): string =>
    echoes.length > MAX_ECHOES ? MASK : echoes.reduce((rest, echo) => rest.replaceAll(echo, MASK), text);

  const names = new Set(fields.map((field) => field.slice(field.lastIndexOf('.') + 1)));
  const redact = (value: Json): Json => {
    if (typeof value === 'string') return redactText(value);
    if (typeof value === 'number') return echoes.includes(String(value)) ? MASK : value;
    if (isList(value)) return value.map(redact);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, names.has(key) ? MASK : redact(item)]));
  };
  return { masked, patches, redactText, redact };
}

export const NO_SECRETS = secretsOf({}, []);
