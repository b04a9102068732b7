// Reads what a provider sent, in which any member may be missing or of another type.
import { isList, isObject, parseJson } from '../core/index.ts';

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const listOf = (value: unknown): readonly unknown[] => (isList(value) ? value : []);
export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export const countOf = (value: unknown): number | undefined =>
  typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined;

const MAX_DEPTH = 500;

/** A piece of a reply. Undefined if it is not JSON, or is nested too deeply to be joined and stored. */
export function parseChunk(text: string): unknown {
  const chunk = parseJson(text);
  let level = [chunk];
  for (let depth = 0; depth < MAX_DEPTH && level.length > 0; depth++)
    level = level.flatMap((value) => (isList(value) ? value : Object.values(fieldsOf(value))));
  return level.length === 0 ? chunk : undefined;
}
