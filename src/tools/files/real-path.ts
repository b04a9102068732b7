import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';

const MAX_LINKS = 40;

/** `path` from `folder`. Unlike `resolve`, it leaves `..` for the system, to which it means something else after a link. */
export function from(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}${sep}${path}`;
}

/** Where `path` leads once every link is followed, in the letter case on disk. It need not exist. */
export function realPath(path: string): string {
  let links = 0;
  const follow = (spelled: string): string => {
    try {
      return realpathSync.native(spelled);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
    const entry = join(follow(dirname(spelled)), basename(spelled));
    const stats = lstatSync(entry, { throwIfNoEntry: false });
    if (!stats?.isSymbolicLink()) return stats ? realpathSync.native(entry) : entry;
    if (++links > MAX_LINKS) throw new Denial('the path passes through too many links');
    return follow(from(dirname(entry), readlinkSync(entry)));
  };
  return follow(from(process.cwd(), path));
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
