import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type ignore from 'ignore';
import type { Ignore } from 'ignore';
import { Denial, escapeGlob, globSet, projectGlob, type GlobSet } from '../../permissions/index.ts';
import { pacer } from '../pace.ts';
import { listFolder } from './listing.ts';
import { from } from './real-path.ts';
import { projectPath, type Workspace } from './workspace.ts';

/** A .gitignore, and the folder that it is in, as a prefix of paths. */
type IgnoreFile = readonly [prefix: string, rules: Ignore];

/** The files that a tool's `glob` argument selects. The name of a file or folder, in any spelling, selects that. */
export function filterOf(workspace: Workspace, glob: string): GlobSet {
  if (glob.includes('\0')) throw new Denial('a glob cannot hold a NUL character');
  if (!existsSync(from(workspace.root, glob))) {
    return globSet([projectGlob(glob.startsWith(`${workspace.root}/`) ? glob.slice(workspace.root.length + 1) : glob)]);
  }
  const path = escapeGlob(projectPath(workspace, glob));
  return globSet(path === '' ? ['**'] : [path, `${path}/**`]);
}

/** The nearest .gitignore with a rule on `path` decides. */
function isIgnored(files: readonly IgnoreFile[], path: string): boolean {
  for (const [prefix, rules] of files) {
    const { ignored, unignored } = rules.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

// Loaded by the first .gitignore, so that commands which only read the tool table start without it.
const require = createRequire(import.meta.url);
const noRules = (): Ignore => (require('ignore') as typeof ignore)({ ignoreCase: false, allowRelativePaths: true });

function readIgnoreFile(path: string): Ignore {
  try {
    return noRules().add(readFileSync(path, 'utf8'));
  } catch {
    return noRules(); // As for git, one that cannot be read ignores nothing.
  }
}

/**
 * The rules that a folder inherits. They are copies, because rules remember every path that they were asked about; and
 * where a nearer file took the folder back in, those that ignore it no longer do.
 */
function inherit(files: readonly IgnoreFile[], folder: string): IgnoreFile[] {
  return files.map(([prefix, rules]) => {
    const copy = noRules().add(rules);
    const path = folder.slice(prefix.length);
    return [prefix, copy.ignores(path) ? copy.add(`!/${escapeGlob(path)}`) : copy];
  });
}

/**
 * Every regular file that the agent may read and `filter` selects, from the project root, in a fixed order. It leaves
 * out what git ignores and what cannot be listed or named. It follows no link: a link's target within the project is
 * found under its real path.
 */
export async function* walk(workspace: Workspace, filter: GlobSet, signal: AbortSignal): AsyncGenerator<string> {
  const { root, rules, protection } = workspace;
  const folders = [{ prefix: '', inherited: [] as IgnoreFile[] }];
  const pace = pacer(signal);
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    const { prefix } = folder;
    const entries = listFolder(join(root, prefix)).entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    const ignores = inherit(folder.inherited, prefix);
    if (entries.some((entry) => entry.name === '.gitignore' && entry.isFile())) {
      ignores.unshift([prefix, readIgnoreFile(join(root, prefix, '.gitignore'))]);
    }
    const below: typeof folders = [];
    for (const entry of entries) {
      await pace();
      const path = prefix + entry.name;
      const isFolder = entry.isDirectory();
      const wanted = isFolder
        ? filter.reaches(path) && rules.readable.reaches(path)
        : entry.isFile() && filter.match(path) !== undefined && rules.readable.match(path) !== undefined;
      if (!wanted || entry.name === '.git' || isIgnored(ignores, isFolder ? `${path}/` : path)) continue;
      if (protection.closed(from(root, path), 'read')) continue;
      if (!isFolder) yield path;
      else below.push({ prefix: `${path}/`, inherited: ignores });
    }
    for (const next of below.reverse()) folders.push(next);
  }
}
