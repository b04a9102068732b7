// Whoever can write the database can approve, so the file itself is checked before SQLite sees it.
import { chmodSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AgentrtError, codeOf, shellWord } from '../core/index.ts';
import type { Access } from './backend.ts';

/** The main file, the write-ahead log, and the log's index. */
export const filesOf = (path: string): string[] => [path, `${path}-wal`, `${path}-shm`];

function create(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // SQLite gives the -wal and -shm files the mode of this one.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

export const damaged = (path: string, cause?: unknown): AgentrtError =>
  new AgentrtError('store_corrupt', `${path} is damaged; restore it from a backup`, { cause });

const sizeOf = (file: string): number | undefined => lstatSync(file, { throwIfNoEntry: false })?.size;

export function prepareFile(path: string, access: Access): void {
  // An empty file beside a log with commits in it was truncated. SQLite would delete the log and start afresh, and
  // every keyed call would run again. A new database gets its first page before its log, so the log is looked at first.
  if (sizeOf(`${path}-wal`) && sizeOf(path) === 0) throw damaged(path);
  if (access === 'create') create(path);
  for (const file of filesOf(path)) {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) {
      if (file === path) throw new AgentrtError('store_not_found', `there is no database at ${path}; check the path`);
    } else if (stats.isSymbolicLink()) {
      throw new AgentrtError('store_unsafe', `${file} is a symbolic link; name the database file itself`);
    } else if (!stats.isFile()) {
      throw new AgentrtError('store_unsafe', `${file} is not a regular file; name the database file`);
    } else if (stats.mode & 0o022) {
      const wayOut = `if you trust what it holds, run chmod 600 ${shellWord(file)}`;
      throw new AgentrtError('store_unsafe', `other users can write ${file}, and so could approve; ${wayOut}`);
    }
  }
}

/** Makes the files private to their owner. Call it only once they are known to be a runs database. */
export function makeOwnerOnly(path: string): void {
  for (const file of filesOf(path)) {
    if ((lstatSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) chmodSync(file, 0o600);
  }
}
