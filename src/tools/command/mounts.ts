import { mkdirSync, readlinkSync, type Dirent } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ToolPermissions } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { coversFolder, globSet, literalsOf } from '../../permissions/index.ts';
import { entriesOf } from '../files/protected.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { pacer } from '../pace.ts';

/** How a command sees a file or folder. A `veiled` folder is a read-only stand-in that holds only what is put in it. */
type View = 'veiled' | 'readable' | 'writable';

export interface ProjectMounts {
  /** Arguments for bwrap, parents first. */
  readonly args: readonly string[];
  /** The links that lie in a node_modules folder, or are one. */
  readonly packageLinks: readonly string[];
  readonly warnings: readonly string[];
}

/** bwrap takes 9,000 arguments at most, and each mount makes the next one slower. */
const MAX_MOUNTS = 1500;

/** A folder must exist to be mounted. One that is reached through a link, or protected, is not made. */
function makeWritableFolders({ root, protection }: Workspace, globs: readonly string[]): string[] {
  return globs.flatMap(literalsOf).flatMap((literal) => {
    if (!literal?.isFolder) return [];
    const path = join(root, literal.path);
    try {
      if (realPath(path) === path && !protection.closed(path, 'write')) {
        mkdirSync(path, { recursive: true });
        return [];
      }
    } catch {
      // It is reported below.
    }
    return [`commands cannot write ${literal.path}: it is protected, behind a link, or not a folder`];
  });
}

/** Every folder above a protected place. Were it renamed, another could be put where the place is looked for. */
function pinnedFolders({ protection }: Workspace): Set<string> {
  const pinned = new Set<string>();
  const held = [
    ...protection.places.map(({ path }) => dirname(path)),
    ...protection.agentFolders,
    ...protection.sensitiveFolders,
  ];
  for (const folder of held) for (let at = folder; !pinned.has(at); at = dirname(at)) pinned.add(at);
  return pinned;
}

/** The mounts that show a command the project as `reach` allows. Where mounts cannot follow a glob, they allow less. */
export async function projectMounts(
  workspace: Workspace,
  reach: Required<ToolPermissions>,
  { emptyFile, signal }: { emptyFile: string; signal: AbortSignal },
): Promise<ProjectMounts> {
  const { root, protection } = workspace;
  const [readable, writable] = [globSet(reach.read), globSet(reach.write)];
  const warnings = makeWritableFolders(workspace, reach.write);
  const pinned = pinnedFolders(workspace);
  const mounts: { args: string[]; isSingleGrant?: boolean }[] = [];
  const veils: string[] = [];
  const packageLinks: string[] = [];
  const pace = pacer(signal);

  // A command that could write anywhere in the agents folder could add an agent.
  const mayWrite = (absolute: string): boolean =>
    !protection.closed(absolute, 'write') && !isWithin(protection.agentFolders[0] ?? root, absolute);
  const bind = (view: View, absolute: string): string[] => [
    view === 'writable' ? '--bind' : '--ro-bind',
    absolute,
    absolute,
  ];

  function viewOfFolder(path: string, absolute: string, around: View | undefined): View {
    // Agents' files come and go while a command runs, so the ones to hide cannot be listed beforehand.
    if (protection.agentFolders.includes(absolute)) return 'veiled';
    const inherited = /(^|\/)\.env[^/]*$/i.test(path) ? undefined : around;
    const isWritable = inherited === 'writable' || coversFolder(writable, path);
    if (isWritable && mayWrite(absolute) && !protection.sensitiveFolders.has(absolute)) return 'writable';
    if (isWritable && mayWrite(absolute)) {
      warnings.push(
        `commands cannot add or remove files directly in ${path || '.'}: it holds the runs database or a link to a protected file`,
      );
    }
    return isWritable || inherited === 'readable' || coversFolder(readable, path) ? 'readable' : 'veiled';
  }

  function visitFile(entry: Dirent, path: string, absolute: string, around: View): void {
    if (entry.isSymbolicLink()) {
      if (!readable.reaches(path) && readable.match(path) === undefined) return;
      if (path.split('/').includes('node_modules') && !path.includes('/.bin/')) packageLinks.push(absolute);
      // It resolves inside the sandbox, so it opens nothing.
      if (around === 'veiled')
        mounts.push({ args: ['--symlink', readlinkSync(absolute), absolute], isSingleGrant: true });
      return;
    }
    // Not a socket or a pipe: those lead out of the sandbox even through a read-only mount.
    const isOrdinary = entry.isFile() && !protection.closed(absolute, 'read');
    if (!isOrdinary || readable.match(path) === undefined) {
      // An ordinary one, such as .env.example, may be tracked, and git gives up on a tracked file that it cannot open.
      if (around !== 'veiled') mounts.push({ args: ['--ro-bind', isOrdinary ? emptyFile : '/dev/null', absolute] });
      return;
    }
    const view = writable.match(path) !== undefined && mayWrite(absolute) ? 'writable' : 'readable';
    if (view !== around) mounts.push({ args: bind(view, absolute), isSingleGrant: around !== 'writable' });
  }

  async function visitFolder(path: string, around: View | undefined): Promise<void> {
    const absolute = join(root, path);
    const isShut = path !== '' && (!readable.reaches(path) || protection.closed(absolute, 'read'));
    const view = isShut ? 'veiled' : viewOfFolder(path, absolute, around);
    if (view === 'veiled' && around !== 'veiled') {
      mounts.push({ args: ['--tmpfs', absolute] });
      veils.push('--remount-ro', absolute);
    } else if (view !== around || (view === 'writable' && pinned.has(absolute))) {
      mounts.push({ args: bind(view, absolute) });
    }
    if (isShut || (view === 'readable' && path === '.git')) return;
    for (const entry of entriesOf(absolute)) {
      await pace();
      const below = path === '' ? entry.name : `${path}/${entry.name}`;
      if (entry.isDirectory()) await visitFolder(below, view);
      else visitFile(entry, below, join(root, below), view);
    }
  }

  await visitFolder('', undefined);
  const kept = mounts.length > MAX_MOUNTS ? mounts.filter(({ isSingleGrant }) => !isSingleGrant) : mounts;
  if (kept.length > MAX_MOUNTS) {
    throw new Error(`the sandbox would need over ${MAX_MOUNTS} mounts; give permissions as fewer, whole folders`);
  }
  if (kept !== mounts)
    warnings.push(`over ${MAX_MOUNTS} single files match, so commands were given whole folders only`);
  return { args: [...kept.flatMap(({ args }) => args), ...veils], packageLinks, warnings };
}
