// The check after a command. It renames what would act outside the sandbox later: repositories, whose config and hooks
// git runs, the settings of coding CLIs, and links to outside packages, which the next sandbox would follow.
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  type Dirent,
} from 'node:fs';
import { posix } from 'node:path';
import { clip, codeOf, messageOf } from '../../core/index.ts';
import { ifPresent } from '../../disk/index.ts';
import { isDotGit, isGitFolder, isHead } from '../files/git.ts';
import { HOST_SETTINGS, steersHost } from '../files/host-settings.ts';
import { pacer } from '../pace.ts';
import { isPackageLink, SET_ASIDE } from './package-links.ts';

/** The project as it was before a command, as far as the check needs it. Paths are from the project root. */
export interface Baseline {
  /** The outermost folders in which the command can add and rename files. */
  readonly writable: readonly string[];
  /** The stamps of what the check leaves alone there: what is hidden or read-only, and the user's own links. */
  readonly kept: readonly string[];
}

/** Tells the entry at `location`, whose path in the project is `path`, from one that is moved there or made later. */
export function stampOf(path: string, location: string | Buffer): string {
  const stats = lstatSync(location, { bigint: true, throwIfNoEntry: false });
  const target = stats?.isSymbolicLink() ? readlinkSync(location) : '';
  return JSON.stringify([path, String(stats?.ino), String(stats?.birthtimeNs), target]);
}

/** Linux's flag for a descriptor that only names a file, and so needs no permission on it. */
const O_PATH = 0o10000000;
/** How much of a name stays in front of the suffix, so that the two fit in a file name. */
const MAX_NAME_BYTES = 200;

/**
 * Calls `work` with a short path to a folder, ending in a slash. The path goes through a descriptor, so it works at any
 * depth, and it stays right if another process swaps the folder for a link.
 */
async function inFolder(location: string | Buffer, work: (handle: Buffer) => Promise<void>): Promise<void> {
  const descriptor = ifPresent(() => openSync(location, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW));
  if (descriptor === undefined) return;
  try {
    const handle = `/proc/self/fd/${descriptor}`;
    const { mode, uid } = fstatSync(descriptor);
    // A command can take the owner's permissions off a folder to keep the check out, so they are lent for the check.
    const isLocked = (mode & 0o700) !== 0o700 && uid === process.getuid?.();
    if (isLocked) chmodSync(handle, mode | 0o700);
    await work(Buffer.from(`${handle}/`)).finally(() => isLocked && chmodSync(handle, mode));
  } finally {
    closeSync(descriptor);
  }
}

/** Gives an entry of a folder a name that nothing acts on, and returns that name. */
function setAside(handle: Buffer, name: Buffer): string {
  const suffix = Buffer.from(SET_ASIDE + randomBytes(4).toString('hex'));
  const newName = Buffer.concat([name.subarray(0, MAX_NAME_BYTES), suffix]);
  renameSync(Buffer.concat([handle, name]), Buffer.concat([handle, newName]));
  return newName.toString();
}

export interface Findings {
  /** A sentence for each thing that was set aside. */
  readonly notices: readonly string[];
  /** The first path that could not be checked, with the reason. */
  readonly failure: string | undefined;
}

interface Folder {
  readonly handle: Buffer;
  readonly path: string;
  readonly isWritable: boolean;
  /** It is within a `.git` that is being set aside, which is reported as a whole. */
  readonly isInDotGit: boolean;
}

/** Sets aside the repositories and package links in the writable folders that are not in the baseline. */
export async function setAsideLeftovers(root: string, baseline: Baseline): Promise<Findings> {
  const [writable, kept] = [new Set(baseline.writable), new Set(baseline.kept)];
  const aboveWritable = new Set<string>();
  for (const folder of writable) for (let at = folder; at !== '.'; at = posix.dirname(at)) aboveWritable.add(at);
  const notices: string[] = [];
  let failure: string | undefined;
  // It is never aborted: a command that was cut off needs the check as much as any other.
  const pace = pacer(new AbortController().signal);

  /** One entry that cannot be checked must not stop the check of the others. */
  const noteFailure = (path: string, error: unknown): void => {
    if (codeOf(error) !== 'ENOENT') failure ??= `${clip(path, 200)} (${codeOf(error) ?? messageOf(error)})`;
  };

  async function visitEntry(folder: Folder, entry: Dirent<Buffer>, path: string, inGitFolder: boolean): Promise<void> {
    const location = Buffer.concat([folder.handle, entry.name]);
    const isGit = isDotGit(entry.name.toString()) || (inGitFolder && isHead(entry));
    const isPackage = entry.isSymbolicLink() && isPackageLink(root, path, readlinkSync(location));
    const rule = isGit
      ? 'make a git repository in the project'
      : isPackage
        ? 'link to packages outside the project'
        : steersHost(root, path) && `make ${HOST_SETTINGS}`;
    if (!rule && !entry.isDirectory()) return;
    const isWritable = writable.has(path) || (folder.isWritable && !kept.has(stampOf(path, location)));

    // A `.git` under a new name would still be a repository, so the HEAD inside it is set aside first.
    if (entry.isDirectory() && (isWritable || aboveWritable.has(path))) {
      const isInDotGit = folder.isInDotGit || isGit;
      await inFolder(location, (handle) => visitFolder({ handle, path, isWritable, isInDotGit })).catch((error) =>
        noteFailure(path, error),
      );
    }
    if (!folder.isWritable || !isWritable || !rule) return;
    const newName = setAside(folder.handle, entry.name);
    if (!folder.isInDotGit) notices.push(`${path} was set aside as ${newName}: commands may not ${rule}`);
  }

  async function visitFolder(folder: Folder): Promise<void> {
    const entries = readdirSync(folder.handle, { withFileTypes: true, encoding: 'buffer' });
    const inGitFolder = isGitFolder(entries);
    for (const entry of entries) {
      await pace();
      const path = (folder.path === '' ? '' : `${folder.path}/`) + entry.name.toString();
      await visitEntry(folder, entry, path, inGitFolder).catch((error) => noteFailure(path, error));
    }
  }

  await inFolder(root, (handle) =>
    visitFolder({ handle, path: '', isWritable: writable.has(''), isInDotGit: false }),
  ).catch((error) => noteFailure('.', error));
  return { notices, failure };
}
