// Links to packages outside the project. The sandbox shows the node_modules folders that they lead to.
import { readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../disk/index.ts';

/** Where Node looks for a package: `node_modules` itself, `node_modules/name` or `node_modules/@scope/name`. */
const PACKAGE_PATH = /(^|\/)node_modules(\/(@[^/]+\/)?[^/.][^/]*)?$/;

/** What follows the old name of something that was set aside. */
export const SET_ASIDE = '.set-aside-';

/** The absolute path that a link spells out. No other link is followed. */
export const linkTarget = (link: string): string => resolve(dirname(link), readlinkSync(link));

/** Whether the link at `path` in the project, whose text is `target`, stands for a package outside the project. */
export function isPackageLink(root: string, path: string, target: string): boolean {
  if (!PACKAGE_PATH.test(path) || path.includes(SET_ASIDE)) return false;
  return !isWithin(root, resolve(dirname(join(root, path)), target));
}
