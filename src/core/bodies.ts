// A body is a value kept outside the events, which hold its salted digest: the chain covers it, yet it can be erased.
import { AgentrtError } from './errors.ts';
import { sha256 } from './hash.ts';
import { deepFreeze, isList, isObject, type Json } from './json.ts';

export interface Body {
  readonly runId: string;
  /** -1 for a body of the run itself. */
  readonly stepIndex: number;
  readonly digest: string;
  readonly salt: string;
  /** JSON text. */
  readonly content: string;
  /** The frozen value, where this process made the body from it and so need not check or parse it. */
  readonly value?: Json | undefined;
}

export type Bodies = ReadonlyMap<string, Body>;

/** Puts `value` back at `path`. */
export type Patch = readonly [path: readonly string[], value: Json];

/** A value with placeholders where parts were moved out. `large` and `secret` are digests of lists of patches. */
export interface Sealed {
  readonly value: Json;
  readonly large?: string;
  readonly secret?: string;
}

export const MAX_INLINE_FIELD_BYTES = 1024;
const MAX_INLINE_BYTES = 4096;

export function bodyDigest(salt: string, content: string): string {
  return sha256(salt + content);
}

/** The value of a body; undefined once erased. Throws `body_altered` if it no longer matches its digest. */
export function readBody(bodies: Bodies, digest: string): Json | undefined {
  const body = bodies.get(digest);
  if (!body || body.value !== undefined) return body?.value;
  if (bodyDigest(body.salt, body.content) !== digest) {
    throw new AgentrtError(
      'body_altered',
      `stored data of run ${body.runId} does not match its digest; cancel the run`,
    );
  }
  return deepFreeze(JSON.parse(body.content) as Json);
}

const sizeOf = (value: Json): number => Buffer.byteLength(JSON.stringify(value));
const placeholder = (bytes: number): string => `[${bytes} bytes, stored separately]`;

/** Moves large fields, or all of a value that stays large without them, into a body that `store` keeps. */
export function seal(value: Json, store: (content: string) => string, secrets: readonly Patch[] = []): Sealed {
  const secret = secrets.length > 0 && { secret: store(JSON.stringify(secrets)) };
  const bytes = sizeOf(value);
  if (bytes <= MAX_INLINE_FIELD_BYTES) return { value, ...secret };

  const patches: Patch[] = [];
  const kept = Object.entries(isObject(value) ? value : {}).map(([key, field]): [string, Json] => {
    const fieldBytes = sizeOf(field);
    if (fieldBytes <= MAX_INLINE_FIELD_BYTES) return [key, field];
    patches.push([[key], field]);
    return [key, placeholder(fieldBytes)];
  });
  const inline = Object.fromEntries(kept);
  if (!isObject(value) || sizeOf(inline) > MAX_INLINE_BYTES) {
    return { value: placeholder(bytes), large: store(JSON.stringify([[[], value]])), ...secret };
  }
  return { value: inline, ...(patches.length > 0 && { large: store(JSON.stringify(patches)) }), ...secret };
}

function patched(value: Json, patches: readonly Patch[], depth = 0): Json {
  const byKey = new Map<string, Patch[]>();
  for (const patch of patches) {
    const key = patch[0][depth];
    if (key === undefined) return patch[1];
    if (!byKey.get(key)?.push(patch)) byKey.set(key, [patch]);
  }
  const child = (key: string, item: Json): Json => {
    const below = byKey.get(key);
    return below ? patched(item, below, depth + 1) : item;
  };
  if (isList(value)) return value.map((item, index) => child(String(index), item));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(key, item)]));
}

function restore(value: Json, digest: string | undefined, bodies: Bodies): Json {
  if (digest === undefined) return value;
  const patches = readBody(bodies, digest);
  if (patches === undefined) throw new AgentrtError('body_erased', 'part of the stored call was erased or lost');
  return patched(value, patches as unknown as Patch[]);
}

/** The whole value with its sensitive fields still masked: the form to show or send. */
export function unsealMasked(sealed: Sealed, bodies: Bodies): Json {
  return deepFreeze(restore(sealed.value, sealed.large, bodies));
}

/** The value that was sealed. */
export function unseal(sealed: Sealed, bodies: Bodies): Json {
  return deepFreeze(restore(unsealMasked(sealed, bodies), sealed.secret, bodies));
}
