// What a file tool keeps with its step, so that the change can be undone. It is erased with the run's other bodies.
import { gunzipSync, gzipSync } from 'node:zlib';
import { sha256 } from '../../core/index.ts';
import type { Plan } from './plan.ts';

const VERSION = 1;
export const MAX_KEPT_MIB = 4;

export interface ChangedFile {
  readonly path: string;
  /** Null if there was no file. */
  readonly before: { readonly base64: string; readonly mode: number } | null;
  /** The SHA-256 of what the change left. Null if it left no file. */
  readonly after: string | null;
}

export interface ChangeRecord {
  readonly version: number;
  readonly files: readonly ChangedFile[];
  /** The folders that the change made. */
  readonly folders: readonly string[];
}

/** Undefined if the files were too large to keep. */
export function encodeChange({ touched }: Plan, folders: readonly string[]): string | undefined {
  if (touched.reduce((sum, { before }) => sum + (before?.length ?? 0), 0) > MAX_KEPT_MIB * 2 ** 20) return undefined;
  const files = touched.map(({ file, before, after }) => ({
    path: file.path,
    before: before && file.stats ? { base64: before.toString('base64'), mode: file.stats.mode & 0o777 } : null,
    after: after ? sha256(after) : null,
  }));
  return gzipSync(JSON.stringify({ version: VERSION, files, folders } satisfies ChangeRecord)).toString('base64');
}

/** Undefined for a record that a later release wrote. */
export function decodeChange(text: string): ChangeRecord | undefined {
  const record = JSON.parse(gunzipSync(Buffer.from(text, 'base64')).toString()) as ChangeRecord;
  return record.version === VERSION ? record : undefined;
}
