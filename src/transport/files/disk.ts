import {
  closeSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../core/index.ts';

/** What `work` gives, or nothing if a path that it needs is not there. */
export function ifPresent<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export const namesIn = (folder: string): string[] => ifPresent(() => readdirSync(folder)) ?? [];

export const remove = (path: string): void => ifPresent(() => unlinkSync(path));

/** Empty for a file that is not there. */
export const readText = (path: string): string => new TextDecoder().decode(ifPresent(() => readFileSync(path)));

function synced(path: string, flags: string, text?: string): void {
  const file = openSync(path, flags);
  try {
    if (text !== undefined) writeFileSync(file, text);
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

export const appendSynced = (path: string, text: string): void => synced(path, 'a', text);

/**
 * Readers see the old content or the new, never a part. With `sync`, so does whoever looks after a power cut.
 * One path has one writer at a time, so the next attempt clears the draft that a crash left.
 */
export function replaceFile(path: string, text: string, { sync = true } = {}): void {
  const draft = join(dirname(path), `.${basename(path)}.tmp`);
  remove(draft);
  if (sync) synced(draft, 'wx', text);
  else writeFileSync(draft, text, { flag: 'wx' });
  renameSync(draft, path);
  if (sync) synced(dirname(path), 'r');
}
