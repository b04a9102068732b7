// In a worktree or a submodule, `.git` is a file that names a folder outside the project. No agent can write that file.
import { join, resolve } from 'node:path';
import { isWithin, readText } from '../../disk/index.ts';
import { isGitFolder } from '../files/git.ts';
import { listFolder } from '../files/listing.ts';
import { entryAt } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { realPathOutside } from './paths.ts';

/** What git reads there. A bare repository may also hold other worktrees, which stay out. */
const GIT_ENTRY =
  /^(HEAD|commondir|gitdir|config(\.worktree)?|index|sharedindex\.\w+|objects|refs|reftable|packed-refs|shallow|info|logs|modules)$/;

/** The files and folders outside the project that hold its git data, if the agent may read `.git`. */
export function linkedGitData({ root, rules }: Workspace): string[] {
  const dotGit = join(root, '.git');
  if (!entryAt(dotGit)?.isFile() || rules.readable.match('.git') === undefined) return [];
  const own = resolve(root, /^gitdir: (.*)/.exec(readText(dotGit))?.[1] ?? '.');
  const common = resolve(own, readText(join(own, 'commondir')).trim());
  return [...new Set([own, common])].flatMap((folder) => {
    const { entries } = listFolder(folder);
    if (!realPathOutside(root, folder) || !isGitFolder(entries)) return [];
    const paths = entries.filter(({ name }) => GIT_ENTRY.test(name)).map(({ name }) => join(folder, name));
    return paths.filter((path) => !isWithin(realPathOutside(root, path) ?? root, root));
  });
}
