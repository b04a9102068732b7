// Grants that match no file, which is mostly a slip or a guess about another project.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { closest } from '../core/index.ts';
import { namesIn } from '../disk/index.ts';
import { globSet, type Declaration, type GlobSet } from '../permissions/index.ts';

export interface Unmatched {
  readonly text: string;
  /** If not, it is a place for an agent that only makes new files. */
  readonly isOdd: boolean;
}

function matchesAny(root: string, glob: GlobSet, prefix = ''): boolean {
  try {
    return readdirSync(join(root, prefix), { withFileTypes: true }).some((entry) => {
      const path = prefix + entry.name;
      if (!entry.isDirectory()) return glob.match(path) !== undefined;
      return glob.reaches(path) && matchesAny(root, glob, `${path}/`);
    });
  } catch {
    return false;
  }
}

export function unmatchedGrants({ permissions, tools, file, lines }: Declaration, root: string): Unmatched[] {
  return (['read', 'write'] as const).flatMap((access) =>
    permissions[access]
      // One that names a folder has a warning of its own.
      .filter((glob) => !existsSync(`${join(root, glob)}/`) && !matchesAny(root, globSet([glob])))
      .map((glob) => {
        const [first = '', ...rest] = glob.split('/');
        const near = /[*?[{]/.test(first) || existsSync(join(root, first)) ? undefined : closest(first, namesIn(root));
        const guess = near ? [near, ...rest].join('/') : /^\*[^*/]+$/.test(glob) && `**/${glob}`;
        const place = `${file} line ${lines.get(`permissions.${access} ${glob}`)}`;
        const isGuessRight = guess && matchesAny(root, globSet([guess]));
        return {
          text: `${place}: the ${access} glob "${glob}" matches nothing${isGuessRight ? `; did you mean "${guess}"?` : ''}`,
          isOdd: access === 'read' || Boolean(isGuessRight) || tools.includes('edit_file'),
        };
      }),
  );
}
