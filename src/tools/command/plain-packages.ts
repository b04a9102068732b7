// Installed packages hold most of a project's files, and seldom change. One that was listed in full and held nothing to
// hide is not listed again until its own folder changes, as it does whenever a package manager touches it.
import { existsSync, lstatSync, type Dirent } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { readText, replaceFile } from '../../disk/index.ts';

const HEADER = 'plain packages, version 1';
/** `node_modules/name`, `node_modules/@scope/name`, or an entry of pnpm's store. */
const PACKAGE = /(^|\/)node_modules\/(@[^/]+\/|\.pnpm\/)?[^/.@][^/]*$|(^|\/)node_modules\/\.pnpm\/@[^/]+$/;

export const isPackageFolder = (path: string): boolean => PACKAGE.test(path);

/** Whether an entry is shown as it is, whatever the permissions, in a folder that may be read. */
export const isPlain = (entry: Dirent): boolean =>
  !/^\.env/i.test(entry.name) && (entry.isFile() || entry.isDirectory() || entry.isSymbolicLink());

export interface PlainPackages {
  /** Whether the package at `path` is known to be plain. */
  has(path: string): boolean;
  /** Notes the package if `list` finds it plain. */
  examine(path: string, list: () => Promise<boolean>): Promise<void>;
  save(): void;
}

export function plainPackagesOf(root: string): PlainPackages {
  const file = join(root, '.agentrt', 'plain-packages');
  const [header, ...lines] = readText(file).split('\n');
  const known = new Set(header === HEADER ? lines : []);
  const seen: string[] = [];
  const stampOf = (path: string): string => {
    const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.ctimeMs} ${JSON.stringify(path)}`;
  };
  return {
    has(path) {
      const stamp = stampOf(path);
      if (known.has(stamp)) seen.push(stamp);
      return known.has(stamp);
    },
    async examine(path, list) {
      // Taken first, so that a change during the listing is noticed next time.
      const stamp = stampOf(path);
      if (await list()) seen.push(stamp);
    },
    save() {
      if (seen.every((stamp) => known.has(stamp)) || !existsSync(dirname(file))) return;
      try {
        replaceFile(file, [HEADER, ...seen].join('\n'), { sync: false });
      } catch (error) {
        // Another process is saving it too, or the disk is full. The packages are then listed once more.
        if (codeOf(error) === undefined) throw error;
      }
    },
  };
}
