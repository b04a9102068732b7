import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Denial, escapeGlob, globSet, projectGlob, type GlobSet } from '../../permissions/index.ts';
import { pacer } from '../pace.ts';
import { byGit, byIgnoreFiles } from './ignored.ts';
import { listFolder } from './listing.ts';
import { from } from './real-path.ts';
import { projectPath, type Workspace } from './workspace.ts';

/** The files that a tool's `glob` argument selects. The name of a file or folder, in any spelling, selects that. */
export function filterOf(workspace: Workspace, glob: string): GlobSet {
  if (glob.includes('\0')) throw new Denial('a glob cannot hold a NUL character');
  if (!existsSync(from(workspace.root, glob))) {
    return globSet([projectGlob(glob.startsWith(`${workspace.root}/`) ? glob.slice(workspace.root.length + 1) : glob)]);
  }
  const path = escapeGlob(projectPath(workspace, glob));
  return globSet(path === '' ? ['**'] : [path, `${path}/**`]);
}

/**
 * Every regular file that the agent may read and `filter` selects, from the project root, in a fixed order. It leaves
 * out what git ignores and what cannot be listed or named. It follows no link: a link's target within the project is
 * found under its real path.
 */
export async function* walk(workspace: Workspace, filter: GlobSet, signal: AbortSignal): AsyncGenerator<string> {
  const { root, rules, protection } = workspace;
  const folders = [{ prefix: '', around: byIgnoreFiles(root) }];
  const pace = pacer(signal);
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    const { prefix } = folder;
    const entries = listFolder(join(root, prefix)).entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    const ignored = (await byGit(root, prefix, entries, signal)) ?? folder.around.within(prefix, entries);
    const below: typeof folders = [];
    for (const entry of entries) {
      await pace();
      const path = prefix + entry.name;
      const isFolder = entry.isDirectory();
      const wanted = isFolder
        ? filter.reaches(path) && rules.readable.reaches(path)
        : entry.isFile() && filter.match(path) !== undefined && rules.readable.match(path) !== undefined;
      if (!wanted || entry.name === '.git' || ignored.has(isFolder ? `${path}/` : path)) continue;
      if (protection.closed(from(root, path), 'read')) continue;
      if (!isFolder) yield path;
      else below.push({ prefix: `${path}/`, around: ignored });
    }
    for (const next of below.reverse()) folders.push(next);
  }
}
