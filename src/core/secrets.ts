import { readBody, unseal, type Bodies, type Patch, type Sealed } from './bodies.ts';
import { isList, isObject, parseJson, type Json, type JsonObject } from './json.ts';

export const MASK = '[sensitive]';
/** A shorter value would turn up in ordinary text by chance, and masking it there would give it away. */
const MIN_ECHO_LENGTH = 4;
const MAX_ECHOES = 1000;
/** A secret that is JSON text, up to this length, also has the values inside it masked. */
const MAX_PARSED_TEXT = 4096;

/** The sensitive fields of one call. */
export interface Secrets {
  /** The arguments with those fields masked. */
  readonly masked: JsonObject;
  readonly patches: readonly Patch[];
  /** The whole of the arguments is masked. */
  readonly hidesAll?: boolean;
  /** Masks echoes of the secrets in what a policy, agent or tool said. */
  readonly redactText: (text: string) => string;
  /** As `redactText`, and also masks each field that has a sensitive field's name. */
  readonly redact: (value: Json) => Json;
}

/** Whether the argument with this dotted name is one of the sensitive `fields`, lies in one, or holds one. */
export const touchesSensitive = (name: string, fields: readonly string[]): boolean =>
  fields.some((field) => `${field}.`.startsWith(`${name}.`) || name.startsWith(`${field}.`));

function leaves(value: Json): string[] {
  if (typeof value === 'number') return [String(value)];
  if (typeof value === 'string') {
    const inside = value.length <= MAX_PARSED_TEXT && value.startsWith('{') ? (parseJson(value) as Json) : null;
    return [value, ...leaves(inside)];
  }
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leaves) : [];
}

/** `fields` are dotted paths; a list on the way stands for each of its items. */
export function secretsOf(args: JsonObject, fields: readonly string[]): Secrets {
  if (fields.length === 0) return { masked: args, patches: [], redactText: (text) => text, redact: (value) => value };

  const patches: Patch[] = [];
  const mask = (value: Json, path: string[], name: string): Json => {
    const holdsSecret = name === '' || fields.some((field) => field.startsWith(`${name}.`));
    // Models often send an object as JSON text, with the sensitive field inside.
    if (fields.includes(name) || (holdsSecret && typeof value === 'string')) {
      patches.push([path, value]);
      return MASK;
    }
    if (!holdsSecret) return value;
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

/**
 * For a call that fits no schema. A secret may then stand anywhere in it, under any name, so all of it is kept out of
 * the log.
 */
export function secretsOfRefused(args: JsonObject, fields: readonly string[]): Secrets {
  const secrets = secretsOf(args, fields);
  return fields.length === 0 ? secrets : { ...secrets, masked: { '*': MASK }, patches: [[[], args]], hidesAll: true };
}

export const NO_SECRETS = secretsOf({}, []);

/** For a stored call. Without the tool's own list of `fields`, they are those that were masked when it was stored. */
export function secretsInStep(args: Sealed, bodies: Bodies, fields?: readonly string[]): Secrets {
  const patches = readBody(bodies, args.secret ?? '') as readonly Patch[] | undefined;
  // Once its secrets are erased, nothing can tell which text echoes one.
  if (!patches && args.secret) return { ...NO_SECRETS, redactText: () => MASK, redact: () => MASK };
  if (!patches) return secretsOf({}, fields ?? []);
  const wereMasked = patches.map(([path]) => path.filter((key) => !/^\d+$/.test(key)).join('.'));
  return secretsOf(unseal(args, bodies) as JsonObject, [...new Set([...(fields ?? []), ...wereMasked])]);
}
