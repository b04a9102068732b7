import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { clip, messageOf } from '../../core/index.ts';
import { isWithin, readText } from '../../disk/index.ts';
import { realPath } from '../files/real-path.ts';
import { searchPath } from './paths.ts';

export type Sandbox = { readonly bwrap: string } | { readonly missing: string };

export const ISOLATION = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
export const DEVICES = ['--proc', '/proc', '--dev', '/dev'];
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const working = new Set<string>();

/** `said` is bwrap's own complaint. Ubuntu restricts user namespaces from 24.04 on. */
export function whyBroken(said: string, isRestricted: boolean): string {
  const isAppArmor = isRestricted && /uid map|RTM_NEWADDR|Permission denied|not permitted/.test(said);
  const cause = '; AppArmor restricts user namespaces, so bwrap needs an AppArmor profile that allows "userns"';
  return `bubblewrap does not work here (${clip(said, 200)}${isAppArmor ? cause : ''})`;
}

/** For a process that only judges: another has just found that this `bwrap` works. Whoever runs a command tries it anew. */
export const assumeWorking = (bwrap: string): void => void working.add(bwrap);

/** Finds bubblewrap on PATH, though not in the project, where an agent could put its own, and tries it once. */
export async function findSandbox(root: string): Promise<Sandbox> {
  if (process.platform !== 'linux') return { missing: 'it needs Linux' };
  const bwrap = searchPath()
    .map((folder) => join(folder, 'bwrap'))
    .find((path) => existsSync(path) && ![path, realPath(path)].some((at) => isWithin(realPath(root), at)));
  if (!bwrap) return { missing: 'bubblewrap (bwrap) is not on PATH' };
  try {
    const trial = [...ISOLATION, '--ro-bind', '/', '/', ...DEVICES, bwrap, '--version'];
    if (!working.has(bwrap)) await promisify(execFile)(bwrap, trial, { env: {}, timeout: 30_000 });
    working.add(bwrap);
    return { bwrap };
  } catch (error) {
    const said = /^bwrap: (.*)/m.exec(messageOf(error))?.[1] ?? 'it failed to start';
    return { missing: whyBroken(said, readText(APPARMOR_SWITCH).trim() === '1') };
  }
}
