import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { expectOneError, site } from './site.ts';

function lock(db: string, how: string) {
  const foreign = new Database(db, { timeout: 60_000 }).exec(how);
  onTestFinished(() => void foreign.close());
  return foreign;
}

test('G4: a lock taken in the middle of work ends it with a clear error, while readers go on', async () => {
  const { db, consumer, noted, agentrt, expectRecovery } = site();
  const working = consumer(1, Infinity, { env: { LOCK_TIMEOUT_MS: '300' } });
  await expect.poll(() => noted('done').length).toBeGreaterThan(2);
  const foreign = lock(db, 'BEGIN IMMEDIATE');
  expectOneError(await working.done, /^store_locked: .* stays locked by another program/);
  expect(await agentrt('runs')).toMatchObject({ code: 0, stderr: '' });
  foreign.close();
  await expectRecovery();
});

test('an exclusive lock is named by the command, and waited out by a patient program', async () => {
  const { db, consumer, noted, agentrt, expectRecovery } = site();
  await consumer(1, 2).done;
  const foreign = lock(db, 'PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
  const patient = consumer(3, 4, { env: { LOCK_TIMEOUT_MS: '100000' } });
  expectOneError(await agentrt('pending'), /stays locked by another program/);
  expect(noted('effect')).toHaveLength(3);
  foreign.close();
  expect(await patient.done).toMatchObject({ code: 0, stderr: '' });
  await expectRecovery();
});
