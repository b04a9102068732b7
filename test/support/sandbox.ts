import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { findSandbox } from '../../src/tools/command/find-sandbox.ts';

const sandbox = await findSandbox(import.meta.dirname);

/** Tests of the sandbox are skipped without one, except in CI, where they fail. */
export const hasSandbox = 'bwrap' in sandbox || Boolean(process.env.CI);
if (!hasSandbox) console.warn(`The sandbox tests are skipped, as ${sandbox.missing}.`);

/** For the PATH of a command under test. */
export const bwrapPath: string = sandbox.bwrap;

/** For a command under test that has to find the sandbox and a shell. */
export const sandboxEnv = { PATH: [dirname(process.execPath), dirname(bwrapPath ?? ''), '/bin'].join(':') };

/** `hasSandbox` for tests that run as `uid`, and also need git. Some systems let only root make namespaces. */
export function runsSandbox(uid: number) {
  if (!hasSandbox || process.env.CI) return hasSandbox;
  const user = uid === process.getuid() ? {} : { uid, gid: uid };
  const trial = spawnSync(bwrapPath, ['--unshare-all', '--ro-bind', '/', '/', '--dev', '/dev', 'git', '--version'], {
    cwd: '/',
    ...user,
  });
  if (trial.status !== 0) console.warn(`The sandbox tests as user ${uid} are skipped: ${trial.error ?? trial.stderr}`);
  return trial.status === 0;
}
