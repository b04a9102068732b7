import { existsSync, readlinkSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../disk/index.ts';
import { entriesOf } from '../files/protected.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';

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

/** The absolute folders of our PATH. A relative one would let the project choose what a program's name means. */
export function searchPath(): string[] {
  return (process.env['PATH'] ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** The PATH of a command: ours, then the folder of this Node and the system's own. */
export function commandPath(): string[] {
  return [...new Set([...searchPath(), dirname(process.execPath), '/usr/bin', '/bin'])];
}

function tryRealPath(path: string): string | undefined {
  try {
    return existsSync(path) ? realPath(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The node_modules folders outside the project that Node would load from: above it, or behind one of its links. */
function packageFolders(root: string, links: readonly string[]): string[] {
  const folders: string[] = [];
  for (let at = root; at !== dirname(at); at = dirname(at)) folders.push(join(dirname(at), 'node_modules'));
  for (const link of links) {
    for (const target of [resolve(dirname(link), readlinkSync(link)), tryRealPath(link) ?? '']) {
      folders.push(/^.*?\/node_modules(?=\/|$)/.exec(target)?.[0] ?? '');
    }
  }
  // By their real names, or a command could plant a link of that name to anywhere.
  return folders.filter((folder) => folder !== '' && basename(tryRealPath(folder) ?? '') === 'node_modules');
}

/** Arguments for bwrap that show, read-only, the programs and libraries outside the project. */
export function systemMounts({ root, protection }: Workspace, packageLinks: readonly string[]): string[] {
  const etc = entriesOf('/etc').flatMap(({ name }) => (ETC.test(name) ? [`/etc/${name}`] : []));
  const programs = commandPath().flatMap((folder) =>
    basename(folder) === 'bin' ? [folder, join(folder, '../lib'), join(folder, '../libexec')] : [resolve(folder)],
  );
  const extras = [...programs, ...packageFolders(root, packageLinks)].filter((folder) => {
    const real = tryRealPath(folder);
    if (real === undefined || isWithin(root, folder) || isWithin(root, real)) return false;
    return !isWithin(real, root) && !isWithin(real, realPath(homedir()));
  });

  const shown: string[] = [];
  for (const path of [...SYSTEM, ...etc, ...CERTIFICATES, ...extras.sort()]) {
    if (existsSync(path) && !shown.some((folder) => isWithin(folder, path))) shown.push(path);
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
  return [...shown.flatMap((path) => ['--ro-bind', path, path]), ...masks];
}
