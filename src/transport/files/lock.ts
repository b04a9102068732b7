// A lock is a folder holding one file, named after its holder. It is taken by renaming a ready folder into place, which
// works only where there is none or an empty one. A dead holder is removed by its own name, so that of several
// processes that find it dead, none can remove the one that won.
import { mkdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { livingPid, namesIn, ownName, remove } from '../../disk/index.ts';

const isOccupied = (error: unknown): boolean => codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST';

function vacate(folder: string, holder: string): void {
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
    vacate(ready, me);
    if (isOccupied(error)) return undefined;
    throw error;
  }
  let isHeld = true;
  return () => {
    if (isHeld) vacate(path, me);
    isHeld = false;
  };
}
