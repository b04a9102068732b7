import { isUtf8 } from 'node:buffer';
import { readdirSync, type Dirent } from 'node:fs';
import { codeOf } from '../../core/index.ts';
import { ifPresent } from '../../disk/index.ts';

export interface Listing {
  readonly entries: Dirent[];
  /** Entries whose names are not UTF-8. No path given as text reaches them, and no glob can judge them. */
  readonly unnamed: Dirent<Buffer>[];
  /** The system's error code, if the folder is there but cannot be listed. It must then not be taken for empty. */
  readonly problem?: string;
}

/** What a folder holds. One that does not exist holds nothing. */
export function listFolder(folder: string): Listing {
  try {
    // The final dot makes this fail for a folder that may be read but not entered.
    const entries = ifPresent(() => readdirSync(`${folder}/.`, { withFileTypes: true })) ?? [];
    if (!entries.some(({ name }) => name.includes('\ufffd'))) return { entries, unnamed: [] };

    const raw = readdirSync(Buffer.from(folder), { withFileTypes: true, encoding: 'buffer' });
    const unnamed = raw.filter(({ name }) => !isUtf8(name));
    const named = raw.filter(({ name }) => isUtf8(name));
    return { entries: named.map((entry) => Object.assign(entry, { name: entry.name.toString() })), unnamed };
  } catch (error) {
    return { entries: [], unnamed: [], problem: codeOf(error) ?? 'an unknown error' };
  }
}
