// Where programs are, and whether a path can be trusted to lie outside the project.
import { constants, existsSync, readSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isProgram, isWithin, withFile } from '../../disk/index.ts';
import { realPath } from '../files/real-path.ts';

/** The absolute folders of our PATH. A relative one would let the project choose what a program's name means. */
export function searchPath(): string[] {
  return (process.env['PATH'] ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** The PATH of a command: ours, then the folder of this Node and the system's own. */
export function commandPath(): string[] {
  return [...new Set([...searchPath(), dirname(process.execPath), '/usr/bin', '/bin'])];
}

/** The programs that a command's first word can mean, in the order of `folders`. A path is taken from the root. */
export function programsNamed(name: string, root: string, folders: readonly string[]): string[] {
  return (name.includes('/') ? [resolve(root, name)] : folders.map((folder) => join(folder, name))).filter(isProgram);
}

/** The program that a script's first line names. */
export function interpreterOf(file: string): string | undefined {
  const start = Buffer.alloc(256);
  try {
    const length = withFile(file, constants.O_RDONLY | constants.O_NONBLOCK, (open) => readSync(open, start));
    return /^#! *(?:\S*\/env +(?:-S +)?)?([^\s\0]+)/.exec(start.toString('utf8', 0, length))?.[1];
  } catch {
    return undefined; // A program may be run and not read.
  }
}

/**
 * The real path of something that exists outside the project. Undefined also if the way there passes through a link in
 * the project, because a command could have pointed that link anywhere.
 */
export function realPathOutside(root: string, path: string): string | undefined {
  try {
    const links: string[] = [];
    const real = realPath(path, (link) => links.push(link));
    return existsSync(path) && ![path, ...links, real].some((at) => isWithin(root, at)) ? real : undefined;
  } catch {
    return undefined;
  }
}
