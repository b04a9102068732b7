// Which changed files a commit takes.
import { basename, dirname, join, relative } from 'node:path';
import { isWithin } from '../../disk/index.ts';
import { Denial } from '../../permissions/index.ts';
import { entryAt, from } from '../files/real-path.ts';
import { projectPath, type Workspace } from '../files/workspace.ts';
import { asRecords, checkoutOf, recordsOf } from './program.ts';
import type { Repository } from './repository.ts';

/** A file as the index or a tree holds it. */
export interface Entry {
  readonly mode: string;
  readonly id: string;
}

/** The mode of a file that is not there. */
export const ABSENT = '000000';

/** A file that `git status` lists. */
export interface Changed {
  /** From the top of the repository. */
  readonly name: string;
  /** From the project root. */
  readonly path: string;
  /** What the index holds, if it holds the file. */
  readonly indexed: Entry | undefined;
  readonly isDeleted: boolean;
  readonly hasConflict: boolean;
}

export interface Selection {
  /** Each with the rule that lets the agent write it. */
  readonly files: readonly (Changed & { readonly rule: string })[];
  /** Changed files that the agent may read, and may not write. */
  readonly leftOut: readonly string[];
}

/** The absolute path of a file or folder to commit. As for git, a link at its end means the link itself. */
export function targetOf(workspace: Workspace, spelled: string): string {
  const { root } = workspace;
  const isLink = !spelled.includes('\0') && entryAt(from(root, spelled))?.isSymbolicLink();
  if (!isLink) return join(root, projectPath(workspace, spelled));
  return join(root, projectPath(workspace, dirname(spelled)), basename(spelled));
}

/** The top of the one checkout that holds all of `targets`. */
export function checkoutFor(targets: readonly string[]): string {
  const tops = new Set(targets.map((path) => checkoutOf(entryAt(path)?.isDirectory() ? path : dirname(path))));
  const [top] = tops;
  if (tops.size > 1) throw new Denial('the paths are in different repositories; commit in each by itself');
  if (top === undefined) throw new Denial('there is no git repository here; the user can make one with git init');
  return top;
}

async function changesIn({ git, top }: Repository, root: string, names: readonly string[]): Promise<Changed[]> {
  const flags = ['--porcelain=v2', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
  const changes = new Map<string, Changed>();
  for (const record of recordsOf(await git(['status', ...flags, '--', ...names]))) {
    const fields = record.split(' ');
    const [kind, state, , , indexMode = ABSENT, fileMode, , indexId = ''] = fields;
    const name = fields.slice(kind === '1' ? 8 : kind === 'u' ? 10 : 1).join(' ');
    // Headers, and repositories within this one.
    if (kind === '#' || name.endsWith('/')) continue;
    // The user has told git to stop tracking it. Unless it is ignored, it is listed again as a new file.
    if (state === 'D.' && entryAt(join(top, name))?.isDirectory() === false) continue;
    changes.set(name, {
      name,
      path: relative(root, join(top, name)),
      indexed: kind === '1' && indexMode !== ABSENT ? { mode: indexMode, id: indexId } : undefined,
      isDeleted: kind === '1' && fileMode === ABSENT,
      hasConflict: kind === 'u',
    });
  }
  return [...changes.values()];
}

/** The rule that lets the agent read or write the entry at `path`, which may be a link. Throws a `Denial` if none does. */
function ruleFor({ root, rules, protection }: Workspace, path: string, access: 'read' | 'write'): string {
  const stats = entryAt(from(root, path));
  const what = protection.closed(from(root, path), access) ?? (stats?.isFile() && protection.linkedTo(stats));
  if (what) throw new Denial(`${path} is protected: no tool may ${access} ${what}`);
  return rules[access](path);
}

/** Throws if a path that was named has no change because git does not know it. */
async function refuseUnknown({ git, top }: Repository, workspace: Workspace, unchanged: string[]): Promise<void> {
  for (const target of unchanged.filter((path) => path !== workspace.root && path !== top)) {
    if ((await git(['ls-files', '--', target])).length > 0) continue;
    const path = relative(workspace.root, target);
    if (!entryAt(target)?.isDirectory()) ruleFor(workspace, path, 'read');
    throw new Denial(`${path} ${entryAt(target) ? 'is ignored by git, or holds no file' : 'does not exist'}`);
  }
}

async function refuseFiltered({ git }: Repository, files: readonly Changed[]): Promise<void> {
  const present = files.filter(({ isDeleted }) => !isDeleted);
  const input = asRecords(present.map(({ name }) => name));
  // Three fields for each file: its name, the attribute and its value.
  const fields = (await git(['check-attr', '-z', '--stdin', 'filter'], { input })).toString().split('\0');
  for (const [index, { path }] of present.entries()) {
    const filter = fields[index * 3 + 2];
    if (filter === 'unspecified' || filter === 'unset') continue;
    throw new Denial(`${path} needs git's filter "${filter}", and no filter is run; name other files in \`paths\``);
  }
}

/**
 * The changed files at or under `targets` that the agent may both read and write. One that it may not is left out of a
 * folder, and is refused if it was named.
 */
export async function selectChanges(
  workspace: Workspace,
  repository: Repository,
  targets: readonly string[],
): Promise<Selection> {
  const { root } = workspace;
  const changes = await changesIn(repository, root, targets);
  const isChanged = (target: string): boolean => changes.some(({ path }) => isWithin(target, join(root, path)));
  const unchanged = targets.filter((target) => !isChanged(target));
  await refuseUnknown(repository, workspace, unchanged);

  const allowing = (path: string, access: 'read' | 'write'): string | undefined => {
    try {
      return ruleFor(workspace, path, access);
    } catch (error) {
      if (error instanceof Denial && !targets.includes(join(root, path))) return undefined;
      throw error;
    }
  };
  const files: Selection['files'][number][] = [];
  const leftOut: string[] = [];
  for (const change of changes.filter(({ path }) => allowing(path, 'read') !== undefined)) {
    const rule = allowing(change.path, 'write');
    if (rule === undefined) leftOut.push(change.path);
    else if (change.hasConflict) throw new Denial(`${change.path} has a conflict that the user must resolve first`);
    else files.push({ ...change, rule });
  }
  await refuseFiltered(repository, files);
  return { files, leftOut };
}
