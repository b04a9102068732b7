// The file operations that several parts share.
import { isUtf8 } from 'node:buffer';
import {
  accessSync,
  closeSync,
  constants,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { codeOf } from '../core/index.ts';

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

/**
 * A file of settings, with any byte order mark. Throws unless it is UTF-8: a misread letter would switch a rule off, and
 * be lost when the file is rewritten. In what `except` matches, a misread letter does no harm.
 */
export function readUtf8(path: string, { except }: { except?: RegExp } = {}): string {
  const bytes = readFileSync(path);
  const text = bytes.toString();
  const isMisread = !isUtf8(bytes) && (except ? text.replace(except, '') : text).includes('\ufffd');
  if (isMisread || bytes.includes(0)) throw new Error(`${basename(path)} is not UTF-8 text; save it as UTF-8`);
  return text;
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** True when `path` is `folder` or lies under it. Both are real paths. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Opens a file for as long as `work` runs, which must not be async. */
export function withFile<T>(path: string, flags: string | number, work: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags);
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Opens a file or folder, lets `work` write to it, and syncs it. */
export function synced(path: string, flags: string, work?: (descriptor: number) => void): void {
  withFile(path, flags, (descriptor) => {
    work?.(descriptor);
    fsyncSync(descriptor);
  });
}

export const appendSynced = (path: string, text: string): void => writeFileSync(path, text, { flag: 'a', flush: true });

/**
 * Readers see the old content or the new, never a part. With `sync`, so does whoever looks after a power cut.
 * One path has one writer at a time, so the next attempt clears the draft that a crash left.
 */
export function replaceFile(path: string, text: string, { sync = true, mode = 0o666 } = {}): void {
  const draft = join(dirname(path), `.${basename(path)}.tmp`);
  remove(draft);
  writeFileSync(draft, text, { flag: 'wx', flush: sync, mode });
  renameSync(draft, path);
  if (sync) synced(dirname(path), 'r');
}

/** Replaces a file that a person keeps. Its mode, line endings and byte order mark stay, and so does any link to it. */
export function rewriteFile(path: string, text: string): void {
  const before = readUtf8(path);
  const mark = before.startsWith('\ufeff') ? '\ufeff' : '';
  const lines = text.replace(/^\ufeff/, '').replace(/\r?\n/g, before.includes('\r\n') ? '\r\n' : '\n');
  replaceFile(realpathSync(path), mark + lines, { mode: statSync(path).mode });
}
