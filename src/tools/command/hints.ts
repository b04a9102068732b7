// Why a command may have failed in the sandbox and not outside it, and which line of AGENT.md would change that. The
// command chooses what it prints, so a hint never says whether a path that it names exists.
import { homedir } from 'node:os';
import { join, posix, relative, resolve } from 'node:path';
import { clip } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { coversFolder, escapeGlob, globSet, literalsOf, type Declaration } from '../../permissions/index.ts';
import { checkoutOf } from '../git/program.ts';
import { SANDBOX_HOME } from './environment.ts';
import type { CommandResult } from './process.ts';
import { reachOf } from './reach.ts';
import { entryFor, foldersNeededBy, installationOf } from './toolchains.ts';

/** What one sandbox showed. */
export interface Shown {
  /** Real and absolute. */
  readonly root: string;
  readonly declaration: Declaration;
  /** For an absolute path outside the project. */
  readonly has: (path: string) => boolean;
  /** The `.env*` files that appeared empty. */
  readonly emptied: readonly string[];
  readonly variables: readonly string[];
}

const MAX_OF_A_KIND = 3;
const MISSING = /No such file|not found|ENOENT|cannot (find|open|stat)|could not (find|open|read)|does not exist/i;
const READ_ONLY = /Read-only file system|EROFS/i;
const BUSY = /resource busy|EBUSY/i;
const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|Connection refused|not resolve host|name resolution|Network is unreachable|dial (tcp|udp)/i;
/** A hint must not talk anyone into showing these. */
const PRIVATE = /\/\.(ssh|gnupg|aws|azure|kube|docker|config|netrc|npmrc|pypirc|git-credentials)(\/|$)/;
const OF_THE_SYSTEM = /^\/(tmp|proc|sys|dev|run|etc)(\/|$)/;
const MAX_PATHS = 100;
const PATH_IN_TEXT = /["'`‘]([^"'`‘’\n]+)["'`’]|(?<![^\s(=])(\/[^\s:,()"'`]+|[\w.@/-]*\w(?=: (?:Read-only|No such)))/g;
const ORDINARY_VARIABLE = /^(SHELL|TERM|PWD|OLDPWD|SHLVL|HOSTNAME|EDITOR|NODE|DEBUG|_)$/;

const add = ({ declaration }: Pick<Shown, 'declaration'>, key: string, entries: readonly string[]): string =>
  `add ${entries.map((entry) => JSON.stringify(entry)).join(', ')} to permissions.${key} in ${declaration.file}`;

/** The absolute paths on the lines that match. Those in the sandbox's home are given as in the real one. */
function pathsOn(lines: readonly string[], complaint: RegExp, root: string): string[] {
  const named = lines
    // Some programs name the path a few lines before the cause.
    .filter(
      (line, at) => complaint.test(line) || (/failed to/i.test(line) && complaint.test(lines.slice(at, at + 4).join())),
    )
    .flatMap((line) => [...line.matchAll(PATH_IN_TEXT)].map(([, quoted, bare]) => quoted ?? bare ?? ''))
    .map((path) => resolve(root, path.replace(/^file:\/\//, '')))
    .map((path) => (isWithin(SANDBOX_HOME, path) ? join(homedir(), relative(SANDBOX_HOME, path)) : path));
  return [...new Set(named)].slice(0, MAX_PATHS);
}

/** A sentence on what the program `name` needs outside the project and is not shown, if anything. */
export function toolchainHints(shown: Pick<Shown, 'root' | 'declaration' | 'has'>, name: string): string[] {
  const isShown = (path: string): boolean => isWithin(shown.root, path) || shown.has(path);
  const entries = foldersNeededBy(name, shown.root, isShown).map((folder) => entryFor(shown.root, folder));
  return entries.length > 0 ? [`the sandbox hides files that ${name} needs; ${add(shown, 'toolchains', entries)}`] : [];
}

/** A sentence if the project is one folder of a repository whose other folders are not shown. */
export function monorepoHints(shown: Pick<Shown, 'root' | 'declaration' | 'has'>): string[] {
  const checkout = checkoutOf(shown.root);
  if (!checkout || checkout === shown.root || shown.has(checkout) || isWithin(checkout, homedir())) return [];
  const wayOut = add(shown, 'toolchains', [entryFor(shown.root, checkout)]);
  return [`the sandbox hides the repository that this project is a folder of, with its git data; ${wayOut}`];
}

export const emptiedHint = (shown: Pick<Shown, 'declaration'>, path: string): string =>
  `${path} appears empty in the sandbox, as .env files do unless a glob names them; if it holds no secret, ${add(shown, 'read', [escapeGlob(path)])}`;

function missingInProject(shown: Shown, paths: readonly string[]): string[] {
  const readable = globSet(reachOf(shown.declaration.permissions).read);
  return paths
    .filter((path) => readable.match(path) === undefined && !coversFolder(readable, path))
    .map(
      (path) =>
        `the sandbox hides ${path}, if there is such a file; if it holds no secret, ${add(shown, 'read', [escapeGlob(path)])}`,
    );
}

function missingOutside(shown: Shown, paths: readonly string[]): string[] {
  const [{ root }, home] = [shown, homedir()];
  const checkout = checkoutOf(root) ?? root;
  return paths.flatMap((path) => {
    if (isWithin(root, path) || shown.has(path) || PRIVATE.test(path)) return [];
    if (isWithin(checkout, path) && !isWithin(checkout, home)) return monorepoHints(shown);
    const folder = installationOf(path);
    if ((OF_THE_SYSTEM.test(path) && !isWithin(home, path)) || isWithin(folder, home) || isWithin(folder, root))
      return [];
    return [
      `the sandbox hides ${path}, if there is such a file; to show it, ${add(shown, 'toolchains', [entryFor(root, folder)])}`,
    ];
  });
}

function writingHint(shown: Shown, path: string, isBusy: boolean): string | undefined {
  const { write } = reachOf(shown.declaration.permissions);
  if (write.flatMap(literalsOf).some((literal) => literal?.isFolder && literal.path === path)) {
    const parent = posix.join(escapeGlob(posix.dirname(path)), '**');
    return `the sandbox lets a command empty ${path}, but not remove or rename it; have it do that, as with rm -rf ${path}/*, or ${add(shown, 'write', [parent])}`;
  }
  if (/(^|\/)\.git(\/|$)/.test(path)) {
    const byTool = shown.declaration.tools.includes('git_commit') ? 'commit with the tool git_commit, or ' : '';
    return `git's data is read-only in the sandbox; ${byTool}add the command's first words, such as "git cherry-pick", to permissions.unconfined in ${shown.declaration.file}`;
  }
  if (write.flatMap(literalsOf).some((literal) => literal?.path === path)) {
    return `${path} is granted as a single file, which a command can change in place, but not create, replace or delete; to allow that, grant its folder in permissions.write`;
  }
  // What is read-only although a glob covers it is protected, or has a warning of its own.
  if (isBusy || globSet(write).match(path) !== undefined) return undefined;
  const [folder = path] = /^(.*?node_modules\/)?[^/]+/.exec(path) ?? [];
  // A file can be added only to a folder that is writable as a whole.
  const isFileAtTop = /^[^/]+\.\w+$|^\.coverage$/.test(path);
  const wayOut = isFileAtTop
    ? `run it once outside the sandbox if it writes that only when it is missing, or have it write in TMPDIR, or ${add(shown, 'write', ['**'])}`
    : add(shown, 'scratch', [folder]);
  return `${path} is read-only in the sandbox; if it is the command's own output, ${wayOut}`;
}

function variableHints(shown: Shown, output: string): string[] {
  const withheld = [...new Set(output.match(/\b[A-Z][A-Z\d_]{2,}\b/g))].filter(
    (name) => Object.hasOwn(process.env, name) && !shown.variables.includes(name) && !ORDINARY_VARIABLE.test(name),
  );
  return withheld.map(
    (name) => `the sandbox withholds the variable ${name}; if the command may have it, ${add(shown, 'env', [name])}`,
  );
}

export function hintsFor(
  shown: Shown,
  argv: readonly string[],
  result: Pick<CommandResult, 'exit_code' | 'stdout' | 'stderr'>,
): string[] {
  const output = `${result.stderr}\n${result.stdout}`;
  const emptiedIn = (text: string): string[] => {
    const words = new Set(text.match(/(?<![\w.])\.env[\w.-]*(?<!\.)/gi));
    return shown.emptied.filter((path) => words.has(posix.basename(path))).map((path) => emptiedHint(shown, path));
  };
  // Git succeeds, and shows such a file as changed.
  if (result.exit_code === 0) return emptiedIn(output).slice(0, MAX_OF_A_KIND);

  const lines = output.split('\n').map((line) => clip(line, 1000));
  const { root } = shown;
  const inProject = (complaint: RegExp): string[] =>
    pathsOn(lines, complaint, root).flatMap((path) =>
      isWithin(root, path) && path !== root ? [relative(root, path)] : [],
    );
  const toolchain = toolchainHints(shown, argv[0] ?? '');
  const writing = [
    ...inProject(BUSY).flatMap((path) => writingHint(shown, path, true) ?? []),
    ...inProject(READ_ONLY).flatMap((path) => writingHint(shown, path, false) ?? []),
  ];
  const isUnnamed = READ_ONLY.test(output) && inProject(READ_ONLY).length === 0;
  const checkout = checkoutOf(root) ?? root;
  const whereToWrite = pathsOn(lines, READ_ONLY, root).some((path) => isWithin(checkout, path))
    ? `no command can write outside the project; to work on the whole repository, run ask init in ${checkout}`
    : `commands write only in HOME, TMPDIR, and permissions.write and permissions.scratch of ${shown.declaration.file}`;
  const isOffline = shown.declaration.permissions.network.length === 0 && NO_NETWORK.test(output);
  const kinds = [
    toolchain.length > 0 ? toolchain : missingOutside(shown, pathsOn(lines, MISSING, root)),
    /not a git repository/i.test(output) ? monorepoHints(shown) : [],
    missingInProject(shown, inProject(MISSING)),
    isUnnamed ? [whereToWrite] : writing,
    emptiedIn(`${argv.join(' ')}\n${output}`),
    isOffline
      ? [
          `the sandbox has no network, not even this machine's; name the hosts in permissions.network in ${shown.declaration.file}`,
        ]
      : [],
    variableHints(shown, output),
  ];
  return [...new Set(kinds.flatMap((hints) => [...new Set(hints)].slice(0, MAX_OF_A_KIND)))];
}
