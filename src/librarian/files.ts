import { existsSync, lstatSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { AgentrtError, codeOf, messageOf } from '../core/index.ts';

/** Where `path` leads with every link resolved, even if its last parts do not exist yet. */
export function realPathOf(path: string): string {
  // The native form, because plain `realpathSync` removes a `..` before it resolves the link in front of it.
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path);
  const parent = realPathOf(dirname(path));
  const joined = join(parent, basename(path));
  if (existsSync(joined)) return realpathSync.native(joined);
  if (!existsSync(`${parent}${sep}`) || !lstatSync(joined, { throwIfNoEntry: false })) return joined;
  throw new AgentrtError('no_such_folder', `"${path}" is a link that leads nowhere; give the folder's own path`);
}

/** The real path of a folder that must exist. */
export function existingFolder(path: string): string {
  if (existsSync(path) && statSync(path).isDirectory()) return realpathSync.native(path);
  throw new AgentrtError('no_such_folder', `"${path}" is not a folder; give the path of one that exists`);
}

/**
 * Puts files into `folder`, leaving the others there alone. All are on disk under other names before the first is
 * renamed into place, so a failed write changes nothing and a reader never meets half a file. A kill between two
 * renames leaves whole files of two runs, which cataloguing again mends.
 */
export function replaceFiles(folder: string, files: Readonly<Record<string, string>>): void {
  const tag = Math.random().toString(36).slice(2);
  const draftOf = (name: string): string => join(folder, `.${name}.${tag}.tmp`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      if (lstatSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory())
        throw new Error(`${name} is a folder`);
      writeFileSync(draftOf(name), text, { flag: 'wx', flush: true });
    }
    for (const name of Object.keys(files)) renameSync(draftOf(name), join(folder, name));
  } catch (error) {
    for (const name of Object.keys(files)) if (existsSync(draftOf(name))) rmSync(draftOf(name));
    const message = `cannot write into "${folder}" (${codeOf(error) ?? messageOf(error)}); choose a folder that you can write`;
    throw new AgentrtError('cannot_write', message, { cause: error });
  }
}
