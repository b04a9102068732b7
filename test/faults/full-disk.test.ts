import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { expectOneError, site } from './site.ts';

const DISK_KIB = 8192;
const MOUNT = `mount -t tmpfs -o size=${DISK_KIB}k,mode=700 tmpfs "$0"`;
const env = { PATH: '/usr/bin:/bin' };
const canMount =
  spawnSync('unshare', ['-rm', 'sh', '-c', MOUNT, import.meta.dirname], { env }).status === 0 ||
  Boolean(process.env.CI);
if (!canMount) console.warn('The tests of a full disk are skipped, as unshare cannot mount a small one here.');

/** A small tmpfs in a mount namespace of its own, which goes away with the test. */
async function smallDisk() {
  const folder = scratch();
  const holder = start('unshare', ['-rm', 'sh', '-c', `${MOUNT} && echo mounted && read _`, folder], {
    env,
    input: null,
  });
  await expect.poll(() => holder.output.stdout).toBe('mounted\n');
  const ballast = `/proc/${holder.child.pid}/root${folder}/ballast`;
  return {
    db: join(folder, 'runs.db'),
    prefix: ['/usr/bin/nsenter', '-U', '-m', '--preserve-credentials', '-t', String(holder.child.pid)],
    leave: (freeKib: number) => writeFileSync(ballast, Buffer.alloc((DISK_KIB - freeKib) * 1024)),
    fill: () => expect(() => writeFileSync(ballast, Buffer.alloc(DISK_KIB * 1024))).toThrow('ENOSPC'),
    free: () => rmSync(ballast),
  };
}

test.skipIf(!canMount).each([0, 4, 16, 48, 100, 300, 700, 1500])(
  'G4, G5: a disk with %i KiB free fills up with a clear error, and work goes on once there is room',
  async (freeKib) => {
    const disk = await smallDisk();
    const { consumer, expectRecovery } = site(disk);
    disk.leave(freeKib);
    expectOneError(await consumer(1, Infinity).done, /^store_full: .* is full; free some space/);
    disk.free();
    await expectRecovery();
  },
);

test.skipIf(!canMount)('the agentrt command says that the disk is full, and decides nothing', async () => {
  const disk = await smallDisk();
  const { consumer, agentrt, expectRecovery } = site(disk);
  await consumer(1, 1, { env: { UNATTENDED: '1' } }).done;
  const { runs } = JSON.parse((await agentrt('runs', '-json')).stdout);
  disk.fill();
  expectOneError(await agentrt('cancel', runs[0].id), /is full; free some space/);
  disk.free();
  await expectRecovery();
});

test('G4, G5: a limit on file size ends in a clear error, and work goes on without it', async () => {
  const { consumer, expectRecovery } = site();
  const wrapper = ['/bin/sh', '-c', 'ulimit -f 1000 && exec "$0" "$@"'];
  expectOneError(await consumer(1, Infinity, { wrapper }).done, /^store_failed: .*runs\.db.*; check/);
  await expectRecovery();
});
