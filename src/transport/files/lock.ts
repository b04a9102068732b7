// A lock is a folder that holds one file, named after its holder. It is taken by renaming a prepared folder into place,
// which succeeds only if the path is free or an empty folder. A dead holder's file is removed by name, so when several
// processes find it dead, the slower ones cannot remove the file of the one that took the lock.
import { mkdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { livingPid, namesIn, ownName, remove } from '../../disk/index.ts';

const isOccupied = (error: unknown): boolean => codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST';

function removeHolder(folder: string, holder: string): void {
  remove(join(folder, holder));
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!isOccupied(error) && codeOf(error) !== 'ENOENT') throw error;
  }
}

/** The id of the living process that holds the lock. */
export const lockHolder = (path: string): number | undefined => namesIn(path).map(livingPid).find(Boolean);

/** Takes the lock unless a living process, this one included, holds it. Gives the function that releases it. */
export function tryLock(path: string): (() => void) | undefined {
  for (const holder of namesIn(path)) {
    if (livingPid(holder)) return undefined;
    remove(join(path, holder));
  }
  const me = ownName();
  const ready = join(dirname(path), `.${basename(path)}.${me}`);
  mkdirSync(ready, { recursive: true });
  writeFileSync(join(ready, me), '');
  try {
    renameSync(ready, path);
  } catch (error) {
    removeHolder(ready, me);
    if (isOccupied(error)) return undefined;
    throw error;
  }
  let isHeld = true;
  return () => {
    if (isHeld) removeHolder(path, me);
    isHeld = false;
  };
}
