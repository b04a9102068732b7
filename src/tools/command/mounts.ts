import { readlinkSync, type Dirent } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ToolPermissions } from '../../core/index.ts';
import { ifPresent, isWithin } from '../../disk/index.ts';
import { coversFolder, globSet } from '../../permissions/index.ts';
import { isDotGit, isGitFolder } from '../files/git.ts';
import { steersHost } from '../files/host-settings.ts';
import { listFolder } from '../files/listing.ts';
import type { Workspace } from '../files/workspace.ts';
import { pacer } from '../pace.ts';
import { isPackageLink } from './package-links.ts';
import { isPackageFolder, isPlain, plainPackagesOf } from './plain-packages.ts';
import { stampOf, type Baseline } from './set-aside.ts';

/** How a command sees a file or folder. A `hidden` folder is empty and read-only, except for what is mounted in it. */
type View = 'hidden' | 'readable' | 'writable';

/** An argument for bwrap. It is bytes where a name is not UTF-8. */
export type Argument = string | Buffer;

interface Mount {
  readonly args: readonly Argument[];
  /** It opens one file, so leaving it out allows less. */
  readonly isOptional?: boolean;
}

export interface ProjectMounts {
  /** Parents first. */
  readonly args: readonly Argument[];
  /** The links to packages outside the project. */
  readonly packageLinks: readonly string[];
  readonly baseline: Baseline;
  /** The files that appear empty. */
  readonly emptied: readonly string[];
  readonly warnings: readonly string[];
}

/** bwrap takes 9,000 arguments at most, and each mount makes the next one slower. */
const MAX_MOUNTS = 1500;
/** Linux takes paths of 4,096 bytes. What lies in a folder must still fit, after the prefix that bwrap adds. */
const MAX_FOLDER_BYTES = 3700;

/** Every folder above a place that is protected by its location, even if nothing is there yet. */
function foldersAboveProtected({ protection }: Workspace): Set<string> {
  const above = new Set<string>();
  const held = [
    ...protection.places.map(({ path }) => dirname(path)),
    ...protection.agentFolders,
    ...protection.sensitiveFolders,
  ];
  for (const folder of held) for (let at = folder; !above.has(at); at = dirname(at)) above.add(at);
  return above;
}

const bind = (view: View, absolute: string): string[] => [
  view === 'writable' ? '--bind' : '--ro-bind',
  absolute,
  absolute,
];

/** The arguments for `mounts`, without the optional ones if there are too many. */
function withinLimit(mounts: readonly Mount[], warnings: string[]): Argument[] {
  const kept = mounts.length > MAX_MOUNTS ? mounts.filter(({ isOptional }) => !isOptional) : mounts;
  if (kept.length > MAX_MOUNTS) {
    throw new Error(
      `the sandbox would need over ${MAX_MOUNTS} mounts, so nothing ran; give permissions as fewer, whole folders, with fewer files to hide in them`,
    );
  }
  if (kept !== mounts)
    warnings.push(`over ${MAX_MOUNTS} single files match, so commands were given whole folders only`);
  return kept.flatMap(({ args }) => args);
}

/** The mounts that show a command the project as `reach` allows. Where mounts cannot follow a glob, they allow less. */
export async function projectMounts(
  workspace: Workspace,
  reach: Required<ToolPermissions>,
  { emptyFile, signal }: { emptyFile: string; signal: AbortSignal },
): Promise<ProjectMounts> {
  const { root, protection } = workspace;
  const [readable, writable] = [globSet(reach.read), globSet(reach.write)];
  const warnings: string[] = [];
  const emptied: string[] = [];
  const aboveProtected = foldersAboveProtected(workspace);
  const holdsProtected = new Set([...aboveProtected, ...protection.places.map(({ path }) => path)]);
  const mounts: Mount[] = [];
  /** A hidden folder is made read-only last, once all that belongs in it is mounted. */
  const remounts: Argument[] = [];
  const packageLinks: string[] = [];
  const baseline = { writable: [] as string[], kept: [] as string[] };
  const pace = pacer(signal);
  const plainPackages = plainPackagesOf(root);
  /** How many entries were met that some agent's sandbox would have to treat apart. */
  let unusual = 0;

  // A command that could write anywhere in the agents folder could add an agent.
  const mayWrite = (absolute: string): boolean =>
    !protection.closed(absolute, 'write') && !isWithin(protection.agentFolders[0] ?? root, absolute);

  function hideFolder(path: string, location: Argument, around: View | undefined): void {
    if (around === 'hidden') return;
    if (around === 'writable') baseline.kept.push(stampOf(path, location));
    mounts.push({ args: ['--tmpfs', location] });
    remounts.push('--remount-ro', location);
  }

  function hideUnnamed(entry: Dirent<Buffer>, folder: string, around: View): void {
    const path = join(folder, entry.name.toString());
    const location = Buffer.concat([Buffer.from(join(root, folder, '/')), entry.name]);
    // A link cannot be mounted over. It needs no hiding, as it leads only to what the sandbox shows.
    if (around === 'hidden' || entry.isSymbolicLink()) return;
    if (entry.isDirectory()) hideFolder(path, location, around);
    else mounts.push({ args: ['--ro-bind', '/dev/null', location] });
    warnings.push(`${path} is hidden from commands: its name is not UTF-8`);
  }

  function viewOfFolder(path: string, absolute: string, around: View | undefined, inGit: boolean): View {
    // Agents' files come and go while a command runs, so the ones to hide cannot be listed beforehand.
    if (protection.agentFolders.includes(absolute)) return 'hidden';
    const inherited = /(^|\/)\.env[^/]*$/i.test(path) ? undefined : around;
    const isDeclaredWritable = inherited === 'writable' || coversFolder(writable, path);
    if (isDeclaredWritable && !inGit && mayWrite(absolute)) {
      if (!protection.sensitiveFolders.has(absolute)) return 'writable';
      warnings.push(
        `commands cannot add or remove files directly in ${path || '.'}: a new file there could take the place of the runs database, a module's code or another protected file`,
      );
    }
    return isDeclaredWritable || inherited === 'readable' || coversFolder(readable, path) ? 'readable' : 'hidden';
  }

  function visitLink(name: string, path: string, absolute: string, around: View): void {
    if (around === 'writable' && steersHost(root, path)) baseline.kept.push(stampOf(path, absolute));
    if (!readable.reaches(path) && readable.match(path) === undefined) return;
    const target = ifPresent(() => readlinkSync(absolute, 'buffer'));
    if (!target) return;
    const isPackage = isPackageLink(root, path, target.toString());
    if (isPackage) packageLinks.push(absolute);
    if (around === 'writable' && (isPackage || isDotGit(name))) baseline.kept.push(stampOf(path, absolute));
    // The link resolves inside the sandbox, so it leads only to what is shown anyway.
    if (around === 'hidden') mounts.push({ args: ['--symlink', target, absolute], isOptional: true });
  }

  function visitFile(entry: Dirent, path: string, absolute: string, around: View, inGit: boolean): void {
    if (around === 'writable' && (isDotGit(entry.name) || steersHost(root, path)))
      baseline.kept.push(stampOf(path, absolute));
    // Sockets and pipes are hidden, because they lead out of the sandbox even through a read-only mount.
    const isOrdinary = entry.isFile() && !protection.closed(absolute, 'read');
    if (!isOrdinary || readable.match(path) === undefined) {
      // An ordinary one, such as .env.example, may be tracked, and git gives up on a tracked file that it cannot open.
      if (around !== 'hidden' && isOrdinary) emptied.push(path);
      if (around !== 'hidden') mounts.push({ args: ['--ro-bind', isOrdinary ? emptyFile : '/dev/null', absolute] });
      return;
    }
    const view = !inGit && writable.match(path) !== undefined && mayWrite(absolute) ? 'writable' : 'readable';
    if (view !== around) mounts.push({ args: bind(view, absolute), isOptional: around !== 'writable' });
  }

  async function visitFolder(path: string, around: View | undefined, isBelowGit: boolean): Promise<void> {
    const absolute = join(root, path);
    if (path !== '' && (!readable.reaches(path) || protection.closed(absolute, 'read'))) {
      return hideFolder(path, absolute, around);
    }
    const { entries, unnamed, ...listing } = listFolder(absolute);
    const problem = Buffer.byteLength(absolute) > MAX_FOLDER_BYTES ? 'its path is too long' : listing.problem;
    if (problem) {
      if (path === '') throw new Error(`the project's folder cannot be listed (${problem}), so nothing ran`);
      warnings.push(`${path} is hidden from commands: it cannot be listed (${problem})`);
      return hideFolder(path, absolute, around);
    }

    const inGit = isBelowGit || isGitFolder(entries);
    const view = viewOfFolder(path, absolute, around, inGit);
    if (view === 'hidden') hideFolder(path, absolute, around);
    else if (view !== around) mounts.push({ args: bind(view, absolute) });
    if (view === 'writable' && around !== 'writable') baseline.writable.push(path);
    if (view === 'readable' && around === 'writable') baseline.kept.push(stampOf(path, absolute));

    const firstInside = mounts.length;
    for (const entry of unnamed) hideUnnamed(entry, path, view);
    const isReadOnly = view === 'readable' && path !== '' && !writable.reaches(path);
    // Here every plain file is readable and no more, so only the others need a look.
    const isUniform = isReadOnly && !aboveProtected.has(absolute);
    for (const entry of entries) {
      if (!isPlain(entry)) unusual++;
      else if (isUniform && entry.isFile()) continue;
      const below = path === '' ? entry.name : `${path}/${entry.name}`;
      const isPackage =
        isReadOnly && entry.isDirectory() && isPackageFolder(below) && !holdsProtected.has(`${root}/${below}`);
      if (isPackage && plainPackages.has(below)) continue;
      await pace();
      if (isPackage) await visitPackage(below, inGit);
      else if (entry.isDirectory()) await visitFolder(below, view, inGit);
      else if (entry.isSymbolicLink()) visitLink(entry.name, below, join(root, below), view);
      else visitFile(entry, below, join(root, below), view, inGit);
    }
    // A mount point cannot be renamed. So a folder that holds anything hidden or read-only is mounted on itself, which
    // stops a command from moving that thing to where other rules apply, or putting another in its place.
    // The cost is that `rename` into or out of that folder fails with EXDEV, where `mv` copies instead.
    if (view === 'writable' && around === 'writable' && (mounts.length > firstInside || aboveProtected.has(absolute))) {
      mounts.splice(firstInside, 0, { args: bind(view, absolute) });
    }
  }

  function visitPackage(path: string, inGit: boolean): Promise<void> {
    const findings = (): number => unusual + mounts.length + packageLinks.length + warnings.length;
    const before = findings();
    return plainPackages.examine(path, () => visitFolder(path, 'readable', inGit).then(() => findings() === before));
  }

  await visitFolder('', undefined, false);
  plainPackages.save();
  return { args: [...withinLimit(mounts, warnings), ...remounts], packageLinks, baseline, emptied, warnings };
}
