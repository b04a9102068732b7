// A lock is a folder that holds one file, named after its holder. It is taken by renaming a prepared folder into place,
// which succeeds only if the path is free or an empty folder. A dead holder's file is removed by name, so when several
// processes find it dead, the slower ones cannot remove the file of the one that took the lock.
// The file holds its own inode number, by which a copy of a lock, as in a copied project, is told from the lock.
import { fstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { ifPresent, livingPid, namesIn, ownName, remove, withFile } from '../../disk/index.ts';

const isOccupied = (error: unknown): boolean => codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST';

function removeHolder(folder: string, holder: string): void {
  remove(join(folder, holder));
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!isOccupied(error) && codeOf(error) !== 'ENOENT') throw error;
  }
}

/** The locks that this process holds. One that names it and is not here was moved while it was held. */
const held = new Set<string>();

const inodeOf = (descriptor: number): string => String(fstatSync(descriptor, { bigint: true }).ino);

/** Release 0.1 left the file empty. */
const isCopy = (file: string): boolean | undefined =>
  ifPresent(() => withFile(file, 'r', (open) => !['', inodeOf(open)].includes(readFileSync(open, 'utf8'))));

function pidHolding(path: string, holder: string): number | undefined {
  const pid = livingPid(holder);
  if (pid === undefined) return undefined;
  if (pid === process.pid) return held.has(resolve(path)) ? pid : undefined;
  return isCopy(join(path, holder)) ? undefined : pid;
}

/** The id of the living process that holds the lock. */
export const lockHolder = (path: string): number | undefined =>
  namesIn(path)
    .map((holder) => pidHolding(path, holder))
    .find(Boolean);

/** Takes the lock unless a living process, this one included, holds it. Gives the function that releases it. */
export function tryLock(path: string): (() => void) | undefined {
  for (const holder of namesIn(path)) {
    if (pidHolding(path, holder)) return undefined;
    remove(join(path, holder));
  }
  const me = ownName();
  const ready = join(dirname(path), `.${basename(path)}.${me}`);
  mkdirSync(ready, { recursive: true });
  withFile(join(ready, me), 'w', (open) => writeFileSync(open, inodeOf(open)));
  try {
    renameSync(ready, path);
  } catch (error) {
    removeHolder(ready, me);
    if (isOccupied(error)) return undefined;
    throw error;
  }
  let isHeld = true;
  held.add(resolve(path));
  return () => {
    if (!isHeld) return;
    isHeld = false;
    held.delete(resolve(path));
    removeHolder(path, me);
  };
}
