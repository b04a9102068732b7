import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { expectOneError, site } from './site.ts';

const ROUNDS = Number(process.env.DAMAGES ?? 2);
const SEED = Number(process.env.SEED ?? 1);
const JOBS = 6;
const ALONE = { env: { ALONE: '1' } };

/** SQLite's header holds the size of a page at byte 16. */
const pageSize = (bytes) => bytes.readUInt16BE(16);

/** Each takes the bytes of a closed database, and gives them damaged. */
const DAMAGES = {
  'cut at a page': (bytes, { below }) => {
    const page = pageSize(bytes);
    return bytes.subarray(0, page * (1 + below(bytes.length / page - 1)));
  },
  'cut anywhere': (bytes, { below, pick }) => bytes.subarray(0, 1 + below(pick([100, bytes.length - 1]))),
  'with a page of zeros': (bytes, { below }) => {
    const page = pageSize(bytes);
    const start = page * below(bytes.length / page);
    return bytes.fill(0, start, start + page);
  },
  'with a run of noise': (bytes, { below }) => {
    const start = below(bytes.length - 512);
    for (let at = start; at < start + 512; at++) bytes[at] = below(256);
    return bytes;
  },
  'with flipped bits': (bytes, { below }) => {
    for (let flips = 0; flips < 5; flips++) bytes[below(bytes.length)] ^= 1 << below(8);
    return bytes;
  },
};

const CLEAR = /restore|not an agentrt runs database|chain|cancel/;

test.each(Object.keys(DAMAGES))(
  'G6: a database %s works as before, or verify says that it is damaged',
  { timeout: ROUNDS * 60_000 },
  async (name) => {
    const random = seeded(SEED);
    const healthy = site();
    await healthy.consumer(1, JOBS).done;
    const totals = { harmless: 0, reported: 0, refusedByLibrary: 0, stalledACall: 0, repeatedAnEffect: 0 };
    for (let round = 0; round < ROUNDS; round++) {
      const scene = site({ journaled: healthy.text() });
      const { db, verify, agentrt, consumer, noted, repeatedEffects, expectRecovery } = scene;
      writeFileSync(db, DAMAGES[name](readFileSync(healthy.db), random), { mode: 0o600 });
      const verified = await verify();
      if (verified.code === 0) {
        await expectRecovery();
        totals.harmless++;
        continue;
      }
      expectOneError(verified, CLEAR);
      totals.reported++;
      const listed = await agentrt('runs');
      if (listed.code !== 0) expectOneError(listed, CLEAR);
      const worked = await consumer(1, JOBS + 2, ALONE).done;
      if (worked.code !== 0) {
        expectOneError(worked, CLEAR);
        totals.refusedByLibrary++;
      }
      if (noted('stalled').length > 0) totals.stalledACall++;
      if (repeatedEffects() > 0) totals.repeatedAnEffect++;
    }
    if (process.env.DAMAGES) console.log(name, totals);
    expect(totals.repeatedAnEffect).toBe(0);
  },
);

// Such a call may answer `running` for ever, as docs/survival.md says.
test.each([
  ['a finished call', 'runs', undefined],
  ['an interrupted call', 'steps', { env: { DIE: 'after' } }],
])('G4, G6: the garbled status of %s is reported by verify, and repeats no effect', async (_, table, options) => {
  const { db, consumer, verify, noted } = site();
  await consumer(2, 2, options).done;
  const database = new Database(db);
  database.exec(`UPDATE ${table} SET status = 'X' || status`);
  database.close();
  expectOneError(await verify(), /the tables do not match the event chain/);
  await consumer(2, 2, ALONE).done;
  expect(noted('effect')).toEqual(['job2.pay']);
});

/** A database whose process was killed, so that its latest commits are only in the write-ahead log. */
async function crashed() {
  const scene = site();
  const victim = scene.consumer(1, Infinity);
  await expect.poll(() => scene.noted('done').length).toBeGreaterThan(2);
  victim.child.kill('SIGKILL');
  await victim.done;
  return scene;
}

test('G4: an emptied database beside its write-ahead log is refused, and the log is kept', async () => {
  const { db, consumer, agentrt, repeatedEffects } = await crashed();
  truncateSync(db, 0);
  expectOneError(await consumer(1, JOBS).done, /^store_corrupt: .* restore it from a backup/);
  expectOneError(await agentrt('runs'), /restore it from a backup/);
  expect([existsSync(`${db}-wal`), repeatedEffects()]).toEqual([true, 0]);
});

test('G5: a torn write at the end of the write-ahead log, and a ruined index of it, are recovered from', async () => {
  const { db, expectRecovery } = await crashed();
  const page = pageSize(readFileSync(db));
  writeFileSync(`${db}-wal`, Buffer.alloc(page + 100, 7), { flag: 'a' });
  writeFileSync(`${db}-shm`, Buffer.alloc(page, 7));
  await expectRecovery();
});

test('G6: commits cut from the write-ahead log fail a kept head', async () => {
  const { db, verify } = await crashed();
  truncateSync(`${db}-wal`, Math.floor(statSync(`${db}-wal`).size / 2));
  expectOneError(await verify(), /cut from the end|is damaged/);
});
