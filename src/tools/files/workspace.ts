import { constants, fstatSync, readFileSync, type Stats } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { clip } from '../../core/index.ts';
import { isWithin, withFile } from '../../disk/index.ts';
import { Denial, type Rules } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { refuseGitFolder } from './git.ts';
import { protectionOf, type Access, type Protection } from './protected.ts';
import { entryAt, from, nearestAbove, realPath } from './real-path.ts';
import { isBinary } from './text.ts';

/** The project's files as one agent may see them, for the length of one call. */
export interface Workspace {
  /** Real and absolute. */
  readonly root: string;
  readonly rules: Rules;
  readonly protection: Protection;
}

/** A path that the agent may use. */
export interface Located {
  /** Real, and from the project root. */
  readonly path: string;
  readonly absolute: string;
  /** The rule that allows it. */
  readonly rule: string;
  /** Undefined when there is no such file. */
  readonly stats: Stats | undefined;
}

export function workspaceOf(scope: Scope): Workspace {
  return { root: realPath(scope.root), rules: scope.rules, protection: protectionOf(scope) };
}

/** The real path, from the project root, of any spelling of a path. The root itself is the empty text. */
export function projectPath({ root }: Workspace, spelled: string): string {
  if (spelled.includes('\0')) throw new Denial('a path cannot hold a NUL character');
  const absolute = realPath(from(root, spelled));
  if (!isWithin(root, absolute)) {
    throw new Denial(
      `${clip(spelled, 200)} leads outside the project; give a path from the project root${isAbsolute(spelled) ? ', with no / in front' : ''}`,
    );
  }
  return relative(root, absolute).replaceAll(sep, '/');
}

/** Finds the file that a path names, and holds it to the protections and to the permission for `access`. */
export function locate(workspace: Workspace, spelled: string, access: Access): Located {
  const { root, rules, protection } = workspace;
  const path = projectPath(workspace, spelled);
  const absolute = from(root, path);
  const refuse = (what: string | undefined): void => {
    if (what) throw new Denial(`${path} is protected: no tool may ${access} ${what}`);
  };
  if (path === '') throw new Denial('that is the project root, not a file; list_files shows what it holds');
  refuse(protection.closed(absolute, access));
  const stats = entryAt(absolute);
  if (stats?.isDirectory() && rules.readable.reaches(path)) {
    throw new Denial(`${path} is a folder, not a file; list_files shows what it holds`);
  }
  const rule = rules[access](path);
  const holder = stats ? undefined : entryAt(nearestAbove(absolute));
  if (holder?.isDirectory() === false)
    throw new Denial(`${path} cannot exist, as a part of it is a file and not a folder`);
  if (stats && !stats.isFile()) throw new Denial(`${path} is not a regular file`);
  refuse(stats && protection.linkedTo(stats));
  if (access === 'write') refuseGitFolder(root, path);
  return { path, absolute, rule, stats };
}

/** `locate`, for a file that must exist. */
export function locateExisting(workspace: Workspace, spelled: string, access: Access): Located & { stats: Stats } {
  const { stats, ...found } = locate(workspace, spelled, access);
  if (!stats) throw new Denial(`${found.path} does not exist; list_files shows what does`);
  return { ...found, stats };
}

/** The bytes of a regular file that `accepts` takes. It does not follow a link, or wait on a pipe, put there since. */
function readRegular(absolute: string, accepts: (stats: Stats) => boolean): Buffer | undefined {
  return withFile(absolute, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK, (file) => {
    const stats = fstatSync(file);
    return stats.isFile() && accepts(stats) ? readFileSync(file) : undefined;
  });
}

export function contentOf({ path, absolute }: Located, maxMiB: number): Buffer {
  const bytes = readRegular(absolute, ({ size }) => size <= maxMiB * 2 ** 20);
  if (!bytes) throw new Denial(`${path} is over this tool's limit of ${maxMiB} MiB`);
  return bytes;
}

/** The text of a file that a walk found. Undefined if it is binary, too large, or cannot be read. */
export function searchableText({ root, protection }: Workspace, path: string, maxMiB: number): string | undefined {
  try {
    const bytes = readRegular(
      from(root, path),
      (stats) => stats.size <= maxMiB * 2 ** 20 && !protection.linkedTo(stats),
    );
    return bytes && !isBinary(bytes) ? bytes.toString() : undefined;
  } catch {
    return undefined; // It went away since it was listed, or is not ours to read.
  }
}
