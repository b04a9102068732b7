import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { ifPresent, isWithin } from '../../disk/index.ts';
import { listFolder } from '../files/listing.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { linkTarget } from './package-links.ts';
import { commandPath, realPathOutside } from './paths.ts';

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

/** Arguments for bwrap that show, read-only, the programs and libraries outside the project. */
export function systemMounts({ root, protection }: Workspace, packageLinks: readonly string[]): string[] {
  const etc = listFolder('/etc').entries.flatMap(({ name }) => (ETC.test(name) ? [`/etc/${name}`] : []));
  const programs = commandPath().flatMap((folder) =>
    basename(folder) === 'bin' ? [folder, join(folder, '../lib'), join(folder, '../libexec')] : [resolve(folder)],
  );
  const extras = [...programs, ...packageFolders(root, packageLinks)].filter((folder) => {
    const real = realPathOutside(root, folder);
    return real !== undefined && !isWithin(real, root) && !isWithin(real, realPath(homedir()));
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
