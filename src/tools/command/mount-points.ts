// A writable folder must exist to be mounted. Those that are made for a command are removed again if they stay empty,
// once no command that may have them mounted is running.
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ifPresent, livingPid, namesIn, ownName, readText, remove } from '../../disk/index.ts';
import { literalsOf } from '../../permissions/index.ts';
import { refuseGitFolder } from '../files/git.ts';
import { entryAt, realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { checksFolder } from './checks.ts';

/** Such a file lists the folders made for one command. While that runs, its name begins with that of its process. */
const SUFFIX = '.folders';

/** Makes a folder and gives the paths that this added. Undefined for one that is protected or behind a link. */
function makeFolder({ root, protection }: Workspace, path: string): string[] | undefined {
  const absolute = join(root, path);
  try {
    if (realPath(absolute) !== absolute || protection.closed(absolute, 'write')) return undefined;
    refuseGitFolder(root, path);
    const missing: string[] = [];
    for (let at = path; !entryAt(join(root, at)); at = posix.dirname(at)) missing.push(at);
    mkdirSync(absolute, { recursive: true });
    return missing;
  } catch {
    return undefined;
  }
}

function removeUnused(root: string): void {
  const names = namesIn(checksFolder(root)).filter((name) => name.endsWith(SUFFIX));
  if (names.some((name) => livingPid(name))) return;
  const lists = names.map((name) => join(checksFolder(root), name));
  const made = lists.flatMap((list) => readText(list).split('\0')).filter(Boolean);
  for (const folder of made
    .sort()
    .reverse()
    .map((path) => join(root, path))) {
    try {
      if (realPath(folder) === folder) rmdirSync(folder);
    } catch {
      // A command put something in it.
    }
  }
  lists.forEach(remove);
}

/** Runs `work` while the folders of these globs exist. It is given a warning for each that could not be made. */
export async function withMountPoints<T>(
  workspace: Workspace,
  globs: readonly string[],
  work: (warnings: string[]) => Promise<T>,
): Promise<T> {
  const paths = globs
    .flatMap(literalsOf)
    .flatMap((literal) => (literal?.isFolder && literal.path ? [literal.path] : []));
  if (paths.length === 0) return work([]);
  const id = randomUUID();
  const list = join(checksFolder(workspace.root), `${ownName()}-${id}${SUFFIX}`);
  writeFileSync(list, '');
  try {
    const made = paths.map((path) => makeFolder(workspace, path));
    writeFileSync(list, made.flatMap((added) => added ?? []).join('\0'));
    const failed = paths.filter((_, at) => !made[at]);
    return await work(
      failed.map((path) => `commands cannot write ${path}: it is protected, behind a link, or not a folder`),
    );
  } finally {
    ifPresent(() => renameSync(list, join(checksFolder(workspace.root), `ended-${id}${SUFFIX}`)));
    removeUnused(workspace.root);
  }
}
