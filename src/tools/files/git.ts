// How git recognises a repository. Git runs the programs that a repository's config and hooks name, so no agent may
// make or change one.
import { join } from 'node:path';
import { Denial } from '../../permissions/index.ts';
import { listFolder } from './listing.ts';
import { foldCase } from './real-path.ts';

export const GIT_DATA = "git's own data";

interface Entry {
  readonly name: string | Buffer;
  isDirectory(): boolean;
}

export const isDotGit = (name: string): boolean => foldCase(name) === '.git';

export const isHead = (entry: Entry): boolean => /^head$/i.test(entry.name.toString()) && !entry.isDirectory();

/**
 * Whether git could take a folder with these entries for a repository, whatever its name. That takes a HEAD, and either
 * `objects` and `refs`, or a `commondir` that says where those are. Contents are ignored, as they could be edited later.
 */
export function isGitFolder(entries: readonly Entry[]): boolean {
  if (!entries.some(isHead)) return false;
  const names = new Set(entries.map(({ name }) => foldCase(name.toString())));
  return names.has('commondir') || (names.has('objects') && names.has('refs'));
}

/** Throws a `Denial` if the file at `path` lies in a git folder, or would do so once it was written. */
export function refuseGitFolder(root: string, path: string): void {
  const names = path.split('/');
  for (const [depth, name] of names.entries()) {
    const folder = names.slice(0, depth).join('/') || '.';
    const { entries, problem } = listFolder(join(root, folder));
    if (problem) throw new Denial(`${path} cannot be written, as the folder ${folder} cannot be listed (${problem})`);
    if (isGitFolder([...entries, { name, isDirectory: () => depth < names.length - 1 }])) {
      throw new Denial(
        `${path} is protected: git would take the folder ${folder} for a repository, and no tool may write ${GIT_DATA}`,
      );
    }
  }
}
