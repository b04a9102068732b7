// The tree of a commit, and its diff. They are made in a scratch folder, so the user's index is not involved.
import { isUtf8 } from 'node:buffer';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Denial } from '../../permissions/index.ts';
import { asRecords, lineOf, type Git } from './program.ts';
import type { Repository } from './repository.ts';
import { ABSENT, type Changed, type Entry } from './selection.ts';

const MAX_DIFF_MIB = 4;

/** A file that differs between the last commit and the tree. */
export interface Difference<File> {
  readonly file: File;
  /** Git's letter: A, M, D or T. */
  readonly status: string;
  readonly before: Entry;
  readonly after: Entry;
}

export interface Tree<File> {
  readonly id: string;
  readonly differences: readonly Difference<File>[];
  readonly diff: string;
}

/** Sets the index's entries for these names. A name with no entry is removed. */
export async function setEntries(
  git: Git,
  entries: readonly (readonly [name: string, entry: Entry | undefined])[],
  idLength: number,
): Promise<void> {
  const absent = { mode: ABSENT, id: '0'.repeat(idLength) };
  const records = entries.map(([name, { mode, id } = absent]) => `${mode} ${id}\t${name}`);
  await git(['update-index', '-z', '--index-info'], { input: asRecords(records) });
}

/** A line that is not UTF-8 is shown with its other bytes as escapes, such as `\xe9`. */
function readable(diff: Buffer): string {
  const escape = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16)}`;
  return diff.toString('latin1').replace(/[^\n]+/g, (line) => {
    const bytes = Buffer.from(line, 'latin1');
    return isUtf8(bytes) ? bytes.toString() : line.replace(/[\x80-\xff]/g, escape);
  });
}

/** Git is shown an empty checkout and index, because a `.gitattributes` could mark text as binary and so hide it. */
async function diffOf(git: Git, gitDir: string, folder: string, trees: readonly string[]): Promise<string> {
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(folder, 'none') };
  const flags = ['--patch', '--find-renames', '--full-index', '--no-color', '--no-ext-diff', '--no-textconv'];
  const diff = await git(['diff-tree', ...flags, ...trees], { cwd: folder, env });
  if (diff.length > MAX_DIFF_MIB * 2 ** 20) {
    throw new Denial(`the diff is over this tool's limit of ${MAX_DIFF_MIB} MiB; name fewer files in \`paths\``);
  }
  return readable(diff);
}

async function differencesOf<File extends Changed>(
  git: Git,
  trees: readonly string[],
  files: readonly File[],
): Promise<Difference<File>[]> {
  const byName = new Map(files.map((file) => [file.name, file]));
  const listed = (await git(['diff-tree', '-r', '-z', '--no-renames', ...trees])).toString();
  return [...listed.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g)].map((match) => {
    const [, oldMode = '', mode = '', oldId = '', id = '', status = '', name = ''] = match;
    const file = byName.get(name);
    if (!file)
      throw new Denial('a file took the place of a folder, or the reverse, and only one side can be committed');
    return { file, status, before: { mode: oldMode, id: oldId }, after: { mode, id } };
  });
}

/** The last commit's tree with `files` as they now are. Only with `store` are its objects added to the repository. */
export async function buildTree<File extends Changed>(
  repository: Repository,
  files: readonly File[],
  { store }: { store: boolean },
): Promise<Tree<File>> {
  const folder = mkdtempSync(join(tmpdir(), 'agentrt-git-'));
  try {
    const objects = join(folder, 'objects');
    mkdirSync(join(objects, 'info'), { recursive: true });
    writeFileSync(join(objects, 'info/alternates'), `${repository.objects}\n`);
    const env = { GIT_INDEX_FILE: join(folder, 'index'), ...(!store && { GIT_OBJECT_DIRECTORY: objects }) };
    const git: Git = (args, options) => repository.git(args, { ...options, env: { ...env, ...options?.env } });

    await git(['read-tree', '--no-sparse-checkout', repository.head ?? '--empty']);
    const base = lineOf(await git(['write-tree', '--missing-ok']));
    // Git goes by a file's entry in the index to keep its mode and line ends, where it is set not to trust the disk's.
    const starts = files.map(({ name, indexed, isDeleted }) => [name, isDeleted ? undefined : indexed] as const);
    await setEntries(git, starts, base.length);
    const present = files.filter(({ isDeleted }) => !isDeleted).map(({ name }) => name);
    await git(['update-index', '--add', '--replace', '-z', '--stdin'], { input: asRecords(present) });
    const id = lineOf(await git(['write-tree', '--missing-ok']));
    const differences = await differencesOf(git, [base, id], files);
    return { id, differences, diff: await diffOf(git, repository.gitDir, folder, [base, id]) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
