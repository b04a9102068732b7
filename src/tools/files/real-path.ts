import { lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { ifPresent } from '../../disk/index.ts';
import { Denial } from '../../permissions/index.ts';

const MAX_LINKS = 40;

/** For comparing names. On some file systems another letter case is the same file, and projects move between systems. */
export const foldCase = (path: string): string => path.normalize().toUpperCase().toLowerCase();

/** Joins `path` to `folder`. Unlike `resolve`, it keeps `..`, because after a link that means the target's parent. */
export function from(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}${sep}${path}`;
}

/** What is at `path`, without following a link there. */
export function entryAt(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The nearest ancestor of `path` that exists. */
export function nearestAbove(path: string): string {
  const parent = dirname(path);
  return parent === path || entryAt(parent) ? parent : nearestAbove(parent);
}

/** Where `path` leads once every link is followed, in the letter case on disk. It need not exist. */
export function realPath(path: string, onLink?: (link: string) => void): string {
  let links = 0;
  const follow = (spelled: string): string => {
    if (dirname(spelled) === spelled) return spelled;
    const entry = join(follow(dirname(spelled)), basename(spelled));
    const stats = entryAt(entry);
    if (!stats?.isSymbolicLink()) return stats ? realpathSync.native(entry) : entry;
    if (++links > MAX_LINKS) throw new Denial('the path passes through too many links');
    onLink?.(entry);
    return follow(from(dirname(entry), readlinkSync(entry)));
  };
  return follow(from(process.cwd(), path));
}
