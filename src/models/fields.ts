// Reads what a provider sent, in which any member may be missing or of another type.
import { isList, isObject } from '../core/index.ts';

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const listOf = (value: unknown): readonly unknown[] => (isList(value) ? value : []);
export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export const countOf = (value: unknown): number | undefined =>
  typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined;
