// Which files a listing leaves out. In a repository git says so. Elsewhere the .gitignore files are read as git would.
import { readFileSync, type Dirent } from 'node:fs';
import { createRequire } from 'node:module';
import { join, posix } from 'node:path';
import type ignore from 'ignore';
import type { Ignore } from 'ignore';
import { escapeGlob } from '../../permissions/index.ts';
import { checkoutOf, gitIn, recordsOf } from '../git/program.ts';

/** What is ignored in one folder. Paths are from the project root, and those of folders end in a slash. */
export interface Ignored {
  has(path: string): boolean;
  /** The same for a folder in this one. */
  within(prefix: string, entries: readonly Dirent[]): Ignored;
}

/** A .gitignore, and the folder that it is in, as a prefix of paths. */
type IgnoreFile = readonly [prefix: string, rules: Ignore];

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

/** `files` are nearest first, and the nearest with a rule on a path decides. */
export function byIgnoreFiles(root: string, files: readonly IgnoreFile[] = []): Ignored {
  return {
    has(path) {
      for (const [prefix, rules] of files) {
        const { ignored, unignored } = rules.test(path.slice(prefix.length));
        if (ignored || unignored) return ignored;
      }
      return /(^|\/)node_modules\/$/.test(path);
    },
    within(prefix, entries) {
      const hasOwn = entries.some((entry) => entry.name === '.gitignore' && entry.isFile());
      const own: IgnoreFile[] = hasOwn ? [[prefix, readIgnoreFile(join(root, prefix, '.gitignore'))]] : [];
      return byIgnoreFiles(root, [...own, ...inherit(files, prefix)]);
    },
  };
}

async function filesOfGit(root: string, prefix: string, signal: AbortSignal): Promise<string[]> {
  try {
    const git = gitIn(root, join(root, prefix));
    return recordsOf(await git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { signal }));
  } catch {
    signal.throwIfAborted();
    return []; // There is no git, or it does not take the folder for a repository of this user's.
  }
}

/**
 * What git ignores from this folder down, if a repository begins here or, for the project's own folder, above it. Not
 * if git lists nothing, as for a project in a folder that an outer repository ignores.
 */
export async function byGit(
  root: string,
  prefix: string,
  entries: readonly Dirent[],
  signal: AbortSignal,
): Promise<Ignored | undefined> {
  const isTop = prefix === '' ? checkoutOf(root) !== undefined : entries.some(({ name }) => name === '.git');
  const files = isTop ? await filesOfGit(root, prefix, signal) : [];
  if (files.length === 0) return undefined;
  // Git on macOS composes the accents that the disk keeps apart.
  const key = (path: string): string => path.normalize().replace(/\/$/, '');
  const listed = new Set<string>();
  for (const file of files) for (let at = key(prefix + file); !listed.has(at); at = posix.dirname(at)) listed.add(at);
  const ignored: Ignored = {
    has: (path) => !listed.has(key(path)),
    within: () => ignored,
  };
  return ignored;
}
