import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { clip } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { Denial } from '../../permissions/index.ts';
import { realPath } from '../files/real-path.ts';
import { gitIn, lineOf, type Git } from './program.ts';

/** A checkout that is ready for a commit. Its paths are absolute. */
export interface Repository {
  /** Runs at `top`, with no hook, filter or file monitor. */
  readonly git: Git;
  readonly top: string;
  readonly gitDir: string;
  readonly objects: string;
  /** The branch that is checked out, as a full ref, or `HEAD` if there is none. */
  readonly ref: string;
  /** Null before the first commit. */
  readonly head: string | null;
  /** Name and address. */
  readonly author: string;
  readonly signsCommits: boolean;
}

type Setting = readonly [key: string, value: string];

const UNFINISHED = {
  MERGE_HEAD: 'a merge',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  'rebase-merge': 'a rebase',
  'rebase-apply': 'a rebase',
};

/** Variables that give git `settings`, after any that `env` already gives it. Unlike `-c`, they can hold any key. */
function settingsEnv(settings: readonly Setting[], env: NodeJS.ProcessEnv): Record<string, string> {
  const first = Number(env['GIT_CONFIG_COUNT'] ?? 0);
  const pairs = settings.flatMap(([key, value], index): Setting[] => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return Object.fromEntries([...pairs, ['GIT_CONFIG_COUNT', String(first + settings.length)]]);
}

/**
 * The settings that turn off each filter and hook that the config defines. Git runs a filter whenever it checks a file
 * against the index, even one that is not being committed.
 */
async function programsOff(git: Git): Promise<Setting[]> {
  const probe = settingsEnv([['agentrt.probe', '']], process.env);
  const keys = (await git(['config', '--list', '--name-only', '-z'], { env: probe })).toString().split('\0');
  if (!keys.includes('agentrt.probe')) throw new Denial('committing needs git 2.31 or later');
  return keys.flatMap((key): Setting[] => {
    const [, section, name] = /^(filter|hook)\.(.*)\.[^.]+$/s.exec(key) ?? [];
    if (name === undefined) return [];
    if (name.includes('\ufffd')) throw new Denial(`a ${section} in git's config has a name that is not UTF-8`);
    if (section === 'hook') return [[`hook.${name}.enabled`, 'false']];
    return ['clean', 'smudge', 'process', 'required'].map((part) => [`filter.${name}.${part}`, '']);
  });
}

async function authorOf(git: Git): Promise<string> {
  try {
    await git(['var', 'GIT_COMMITTER_IDENT']);
    return lineOf(await git(['var', 'GIT_AUTHOR_IDENT'])).replace(/ \S+ \S+$/, '');
  } catch {
    throw new Denial('git does not know who commits; the user must set user.name and user.email with git config');
  }
}

/** The repository whose `.git` is in `top`, for the project at `root`. */
export async function openRepository(root: string, top: string): Promise<Repository> {
  const plain = gitIn(root, top);
  const settings: Setting[] = [...(await programsOff(plain)), ['i18n.commitEncoding', 'UTF-8']];
  const env = settingsEnv([...settings, ['core.quotePath', 'false']], process.env);
  const git: Git = (args, options) => plain(args, { ...options, env: { ...env, ...options?.env } });
  const query = async (...args: string[]): Promise<string> => lineOf(await git(args, { mayFindNothing: true }));

  const workTree = realPath(await query('rev-parse', '--show-toplevel'));
  if (workTree !== top) {
    throw new Denial(`the .git in ${top} is not that of a checkout there: git works on ${workTree}`);
  }
  const gitDir = await query('rev-parse', '--absolute-git-dir');
  for (const [marker, what] of Object.entries(UNFINISHED)) {
    if (existsSync(join(gitDir, marker))) throw new Denial(`${what} is under way; the user must finish it first`);
  }
  return {
    git,
    top,
    gitDir,
    objects: resolve(top, await query('rev-parse', '--git-path', 'objects')),
    ref: (await query('symbolic-ref', '--quiet', 'HEAD')) || 'HEAD',
    head: (await query('rev-parse', '--quiet', '--verify', 'HEAD')) || null,
    author: await authorOf(git),
    signsCommits: (await query('config', '--type=bool', 'commit.gpgSign')) === 'true',
  };
}

/** The ref that a commit to `branch` moves: the one that is checked out, or one that can be made. */
export async function refFor({ git, ref: current }: Repository, branch: string | undefined): Promise<string> {
  const ref = `refs/heads/${branch}`;
  if (branch === undefined || ref === current) return current;
  const isWellFormed =
    !/^(-|@$|HEAD$|refs\/)|\0/.test(branch) &&
    lineOf(await git(['check-ref-format', '--normalize', ref], { mayFindNothing: true })) === ref;
  if (!isWellFormed) throw new Denial(`"${clip(branch, 200)}" cannot be the name of a branch`);
  const existing = lineOf(await git(['for-each-ref', '--format=%(refname)', 'refs/heads/'])).split('\n');
  const clash = existing.find((other) => isWithin(other, ref) || isWithin(ref, other));
  if (clash) throw new Denial(`the branch ${branchOf(clash)} exists and is in the way; choose another name`);
  return ref;
}

export const branchOf = (ref: string): string => ref.replace(/^refs\/heads\//, '');
