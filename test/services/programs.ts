import { spawnSync } from 'node:child_process';
import { postgresBin } from '../support/postgres-server.mjs';

/** Debian puts servers in /usr/sbin, which is not on every user's PATH. */
export const PATH = `${process.env.PATH}:/usr/sbin`;

const isInstalled = (name: string) =>
  name === 'postgres' ? postgresBin : spawnSync('sh', ['-c', `command -v ${name}`], { env: { PATH } }).status === 0;

/** Whether to skip the tests that need these programs. */
export function lacks(...names: string[]) {
  const missing = names.find((name) => !isInstalled(name));
  if (missing && process.env.CI) throw new Error(`${missing} is not installed, and CI must test against it`);
  if (missing) console.warn(`${missing} is not installed, so the tests that need it are skipped.`);
  return missing !== undefined;
}
