import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cache } from './cache.mjs';

const NAMESPACES = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'];
const PASSED_ON = ['TRIES', 'THREADS', 'VERBOSE', 'RECORD', 'NO_COLOR'];

/**
 * Runs node where there is no network but loopback, with a scratch HOME and none of the user's variables, so that no
 * model program can find a login or reach a service. Whatever it starts ends with it. Gives its exit code.
 */
export function nodeIsolated(args) {
  const home = mkdtempSync(join(tmpdir(), 'agentrt-home-'));
  const env = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])),
    PATH: '/usr/sbin:/usr/bin:/sbin:/bin',
    HOME: home,
    AGENTRT_TEST_CACHE: cache,
  };
  // The shell stays, as the first process of the namespace, to reap the others.
  const shell = ['sh', '-c', 'ip link set lo up && "$@"; exit $?', 'sh'];
  const { status } = spawnSync('unshare', [...NAMESPACES, ...shell, process.execPath, ...args], {
    env,
    stdio: 'inherit',
  });
  rmSync(home, { recursive: true, force: true });
  return status ?? 1;
}

export function requireIsolation() {
  if (nodeIsolated(['-e', '']) !== 0)
    throw new Error('These tests need Linux, with unshare (util-linux), ip (iproute2) and user namespaces allowed.');
}
