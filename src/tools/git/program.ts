// Running git on a repository without letting the repository choose a program. Git runs outside the sandbox here.
import { isUtf8 } from 'node:buffer';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { clip, codeOf } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { Denial } from '../../permissions/index.ts';
import { realPath } from '../files/real-path.ts';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_MIB = 256;

/** The variables that say who the user is and where their settings are. Others could name a program or a repository. */
const INHERITED =
  /^(HOME|XDG_CONFIG_HOME|EMAIL|TZ|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|GIT_CEILING_DIRECTORIES|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/;

const ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone fetches a missing object through a program that its config names.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
};

const NO_PROGRAMS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor='];

export interface GitOptions {
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly input?: string;
  readonly signal?: AbortSignal;
  /** Exit code 1 means "no" or "none", as it does for git's queries. */
  readonly mayFindNothing?: boolean;
}

/** Runs git and gives what it printed. Throws a `Denial`, in git's own words, if it fails. */
export type Git = (args: readonly string[], options?: GitOptions) => Promise<Buffer>;

/** The nearest folder, at or above `folder`, that holds a `.git`. */
export function checkoutOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : checkoutOf(dirname(folder));
}

/** The first git on the PATH that is neither in `checkout` nor reached through a link there. */
function findGit(checkout: string): string {
  const folders = [...(process.env['PATH'] ?? '').split(delimiter), '/usr/bin'].filter((folder) => isAbsolute(folder));
  for (const program of folders.map((folder) => join(folder, 'git')).filter((path) => existsSync(path))) {
    const links: string[] = [];
    const real = realPath(program, (link) => links.push(link));
    if (![...links, real].some((path) => isWithin(checkout, path))) return program;
  }
  throw new Denial('there is no git on the PATH outside the project; install git');
}

/**
 * Git in `folder`, for the project at `root`, with no hook file and no file monitor. A command that reads the content of
 * files or changes the repository needs the git of `openRepository`, which also has no filters.
 */
export function gitIn(root: string, folder: string): Git {
  const program = findGit(checkoutOf(root) ?? root);
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  return (args, { cwd = folder, env, input = '', signal, mayFindNothing = false } = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        cwd,
        env: { ...inherited, PATH: `${dirname(program)}:/usr/bin:/bin`, ...ENVIRONMENT, ...env },
        encoding: 'buffer',
        timeout: TIMEOUT_MS,
        maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
        signal,
      } as const;
      const child = execFile(program, [...NO_PROGRAMS, ...args], options, (error, stdout, stderr) => {
        if (!error || (mayFindNothing && error.code === 1)) return resolve(stdout);
        const cause = error.killed ? `it took over ${TIMEOUT_MS / 1000} s` : stderr.toString().trim() || codeOf(error);
        reject(new Denial(`git ${args[0]} failed: ${clip(cause ?? `exit code ${error.code}`, 600)}`));
      });
      // If git ends before it has read its input, its exit code says why.
      child.stdin?.on('error', () => {}).end(input);
    });
}

/** What git printed, without the final line break. */
export const lineOf = (output: Buffer): string => output.toString().replace(/\n$/, '');

/** The records of output that was asked for with `-z`. One that is not UTF-8 is left out, as no glob can judge it. */
export function recordsOf(output: Buffer): string[] {
  const records: string[] = [];
  for (let start = 0, end; (end = output.indexOf(0, start)) >= 0; start = end + 1) {
    const record = output.subarray(start, end);
    if (isUtf8(record)) records.push(record.toString());
  }
  return records;
}

/** Input for a command that was given `-z`. */
export const asRecords = (records: readonly string[]): string => records.map((record) => `${record}\0`).join('');
