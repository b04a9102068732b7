import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { ifPresent, isWithin } from '../../disk/index.ts';
import { listFolder } from '../files/listing.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { SANDBOX_HOME, toolchainVariables } from './environment.ts';
import { linkedGitData } from './linked-git.ts';
import { linkTarget } from './package-links.ts';
import { commandPath, realPathOutside } from './paths.ts';
import { locateToolchains } from './toolchains.ts';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'];
/** What programs need of /etc. The rest stays out, since some of it holds secrets, and a command may run as root. */
const ETC =
  /^(alternatives|ca-certificates|fonts|group|hosts|java.*|ld[.-].*|localtime|mime\.types|nsswitch\.conf|os-release|passwd|perl|protocols|python.*|services|timezone)$/;
const CERTIFICATES = [
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/ssl/openssl.cnf',
  '/etc/pki/ca-trust',
  '/etc/pki/tls/certs',
];

/** The node_modules folders outside the project that Node would load from: above it, or behind one of `links`. */
function packageFolders(root: string, links: readonly string[]): string[] {
  const folders = new Set<string | undefined>();
  for (let at = root; at !== dirname(at); at = dirname(at)) folders.add(join(dirname(at), 'node_modules'));
  for (const target of links.flatMap((link) => ifPresent(() => linkTarget(link)) ?? [])) {
    for (const path of [target, realPathOutside(root, target) ?? '']) {
      folders.add(/^.*?\/node_modules(?=\/|$)/.exec(path)?.[0]);
    }
  }
  // A link that is merely named node_modules could lead to any folder.
  return [...folders].flatMap((folder) =>
    folder && basename(realPathOutside(root, folder) ?? '') === 'node_modules' ? [folder] : [],
  );
}

/** What a sandbox shows, read-only, of the world outside the project. */
export interface Outside {
  /** For bwrap. */
  readonly args: readonly string[];
  /** Whether an absolute path is shown, with all that it holds. */
  readonly has: (path: string) => boolean;
  /** The variables that lead to the toolchains in it. */
  readonly variables: readonly string[];
  readonly warnings: readonly string[];
}

/** Tools look for their files in HOME, so each toolchain from the real home is linked into the sandbox's. */
function homeLinks(root: string, folders: readonly string[]): string[] {
  const linked = folders.filter((folder) => isWithin(homedir(), folder) && !isWithin(folder, root));
  return linked
    .filter((folder) => !linked.some((other) => other !== folder && isWithin(other, folder)))
    .flatMap((folder) => ['--symlink', folder, join(SANDBOX_HOME, relative(homedir(), folder))]);
}

/** The system's programs and libraries, those on the PATH, the project's packages and git data, and `declared` toolchains. */
export function outsideOf(workspace: Workspace, declared: readonly string[], packageLinks: readonly string[]): Outside {
  const { root, protection } = workspace;
  const toolchains = locateToolchains(root, declared);
  const etc = listFolder('/etc').entries.flatMap(({ name }) => (ETC.test(name) ? [`/etc/${name}`] : []));
  const programs = commandPath().flatMap((folder) =>
    basename(folder) === 'bin' ? [folder, join(folder, '../lib'), join(folder, '../libexec')] : [resolve(folder)],
  );
  const extras = [...programs, ...packageFolders(root, packageLinks)].filter((folder) => {
    const real = realPathOutside(root, folder);
    return real !== undefined && !isWithin(real, root) && !isWithin(real, realPath(homedir()));
  });

  const shown: string[] = [];
  const has = (path: string): boolean => shown.some((folder) => isWithin(folder, path));
  const others = [...extras, ...toolchains.folders, ...linkedGitData(workspace)].sort();
  for (const path of [...SYSTEM, ...etc, ...CERTIFICATES, ...others]) {
    if (existsSync(path) && !has(path)) shown.push(path);
  }
  const masks = protection.places.flatMap(({ path, hidden }) => {
    if (!hidden || isWithin(root, path) || !existsSync(path)) return [];
    const views = shown.flatMap((folder) => {
      const real = realPath(folder);
      return isWithin(real, path) ? [folder + path.slice(real.length)] : [];
    });
    return views.flatMap((view) =>
      statSync(path).isDirectory() ? ['--tmpfs', view] : ['--ro-bind', '/dev/null', view],
    );
  });
  return {
    args: [...shown.flatMap((path) => ['--ro-bind', path, path]), ...masks, ...homeLinks(root, toolchains.folders)],
    has,
    variables: toolchainVariables(
      (folder) => has(folder) || isWithin(root, folder) || toolchains.folders.some((one) => isWithin(folder, one)),
    ),
    warnings: toolchains.warnings,
  };
}
