// `permissions.toolchains`: the folders outside the project that commands may read, and which ones a program needs.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isWithin, namesIn } from '../../disk/index.ts';
import { realLoginsFolder } from '../files/protected.ts';
import { realPath } from '../files/real-path.ts';
import { commandPath, interpreterOf, programsNamed, realPathOutside } from './paths.ts';

/** Through these a command could reach other processes, and so leave the sandbox. */
const NEVER_SHOWN = ['/proc', '/dev', '/sys', '/run', '/var/run'];
/** The folder of a version manager or package tool, which its programs need as a whole. */
const MANAGER =
  /^.*?\/(\.(pyenv|rbenv|nodenv|goenv|asdf|volta|nvm|fnm|sdkman|bun|deno|rustup)|\.local\/share\/(uv|mise|fnm|pipx|pnpm)|\.?linuxbrew)(?=\/)/;

export interface Toolchains {
  /** Absolute. */
  readonly folders: readonly string[];
  /** A sentence for each entry that is not shown although it exists. */
  readonly warnings: readonly string[];
}

const locationOf = (root: string, entry: string): string =>
  entry.startsWith('~/') ? join(homedir(), entry.slice(2)) : resolve(root, entry);

/** How `folder` is written in `permissions.toolchains`, so that the entry also fits a colleague's machine. */
export function entryFor(root: string, folder: string): string {
  if (isWithin(folder, root)) return relative(root, folder);
  return isWithin(homedir(), folder) ? `~/${relative(homedir(), folder)}` : folder;
}

function whyNotShown(real: string | undefined): string | undefined {
  if (real === undefined) return 'it lies in the project, or is reached through a link there';
  if (isWithin(real, realPath(homedir()))) return 'it holds your whole home';
  const logins = realLoginsFolder();
  if (logins && isWithin(real, logins)) return 'it holds your logins to MCP servers';
  return NEVER_SHOWN.some((folder) => isWithin(folder, real)) ? 'it leads to other processes' : undefined;
}

/** An entry that does not exist is left out, as it may be meant for another machine. */
export function locateToolchains(root: string, entries: readonly string[]): Toolchains {
  const folders: string[] = [];
  const warnings: string[] = [];
  for (const entry of entries.filter((one) => existsSync(locationOf(root, one)))) {
    const location = locationOf(root, entry);
    const real = realPathOutside(root, location);
    const problem = whyNotShown(real);
    if (problem) warnings.push(`permissions.toolchains "${entry}" is not shown to commands, as ${problem}`);
    // The project's own mounts cover only its real place, so a folder above it must not be shown anywhere else.
    else if (real) folders.push(...(isWithin(real, root) ? [real] : [location, real]));
  }
  return { folders: [...new Set(folders)].sort(), warnings };
}

/** The installation that a program or library belongs to. */
export function installationOf(file: string): string {
  const folder = dirname(file);
  const isPart = /^(s?bin|shims|lib|libexec)$/.test(basename(folder)) && dirname(folder) !== homedir();
  return (
    MANAGER.exec(file)?.[0] ?? (isPart && dirname(folder) !== join(homedir(), '.local') ? dirname(folder) : folder)
  );
}

/** Where a language's tools keep compilers and downloaded packages, apart from the program itself. */
function storesOf(program: string, real: string): string[] {
  const { RUSTUP_HOME, CARGO_HOME, GOMODCACHE, GOPATH, COREPACK_HOME } = process.env;
  const [name, home] = [basename(program), homedir()];
  const cargo = CARGO_HOME || join(home, '.cargo');
  const userSite = join(home, '.local/lib');
  return [
    ...(existsSync(join(dirname(program), 'rustup')) && /^(cargo|rust)/.test(name)
      ? [RUSTUP_HOME || join(home, '.rustup')]
      : []),
    ...(name === 'cargo' ? [join(cargo, 'registry'), join(cargo, 'git')] : []),
    ...(name === 'go' ? [installationOf(real), GOMODCACHE || join(GOPATH || join(home, 'go'), 'pkg/mod')] : []),
    ...(real.includes('/corepack/') ? [COREPACK_HOME || join(home, '.cache/node/corepack')] : []),
    ...(/^python/.test(name) && !existsSync(join(program, '../../pyvenv.cfg'))
      ? namesIn(userSite).flatMap((version) => (version.startsWith('python') ? [join(userSite, version)] : []))
      : []),
  ];
}

/** The folders outside the project that the program `name` needs and that `isShown` does not take. It runs nothing. */
export function foldersNeededBy(name: string, root: string, isShown: (path: string) => boolean): string[] {
  const needed = new Set<string>();
  // A script's interpreter may itself be a script, as a shim is.
  for (let next: string | undefined = name, depth = 0; next !== undefined && depth < 4; depth++) {
    const [program]: string[] = programsNamed(next, root, commandPath());
    if (!program) break;
    const links: string[] = [];
    const real = realPath(program, (link) => links.push(link));
    for (const file of [program, ...links.filter((link) => basename(dirname(link)) === 'bin'), real]) {
      const isShim = /\/(shims|\.volta\/bin)\/[^/]+$/.test(file);
      if (isShim || !isShown(file)) needed.add(installationOf(file));
    }
    for (const store of storesOf(program, real)) needed.add(store);
    next = interpreterOf(real);
  }
  const missing = [...needed].filter((folder) => !isShown(folder) && !whyNotShown(realPathOutside(root, folder)));
  return missing.filter((folder) => !missing.some((other) => other !== folder && isWithin(other, folder)));
}
