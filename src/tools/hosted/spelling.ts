import { relative, resolve } from 'node:path';
import { clip } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { Denial } from '../../permissions/index.ts';
import { from, realPath } from '../files/real-path.ts';

/** Hosts expand `~`, strip `@` and white space, and decode URLs, each in its own way. */
const AMBIGUOUS = /^[~@\s]|^file:|[\s\x85]$|%[\da-f]{2}|[\\\0]/i;

/**
 * A path that a host was given, from the project root if it lies there. `cwd` may be from that root too. Throws a
 * `Denial` if the host might open another file by it than we would.
 */
export function plainPath(root: string, cwd: string, spelled: string): string {
  const refuse = (why: string): never => {
    throw new Denial(`the path ${JSON.stringify(clip(spelled, 200))} ${why}`);
  };
  if (AMBIGUOUS.test(spelled)) refuse('can be read in more than one way; give it in full, or use the shell');
  const path = resolve(root, cwd, spelled);
  const hasDots = /(^|\/)\.\.(\/|$)/.test(spelled);
  if (hasDots && realPath(from(resolve(root, cwd), spelled)) !== realPath(path)) refuse('has .. after a link');
  return isWithin(root, path) ? relative(root, path) || '.' : path;
}
