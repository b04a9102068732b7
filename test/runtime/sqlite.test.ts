import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openExisting } from '../../src/api/index.ts';
import { systemClock } from '../../src/core/index.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { scratch } from '../support/scratch.ts';
import { open } from '../support/stores.ts';
import { world } from '../support/world.ts';

test('G5: it is in WAL mode and syncs every commit, whoever opens it to write', async () => {
  const path = join(scratch(), 'runs.db');
  for (const access of ['create', 'write']) {
    const backend = await openSqlite(path, access, systemClock, 1000);
    expect([await backend.query('PRAGMA journal_mode'), await backend.query('PRAGMA synchronous')]).toEqual([
      [['wal']],
      [[2]],
    ]);
    await backend.close();
  }
});

test('its log shrinks again once a long reader has gone', async () => {
  const w = await world('sqlite');
  const gate = w.gate({
    policy: () => ({ outcome: 'allow' }),
    tools: [w.tool({ execute: () => 'x'.repeat(1 << 20) })],
  });
  const pay = async (count) => {
    while (count-- > 0) await gate.call({ key: `k${w.effects.length}`, tool: 'pay' });
    return statSync(`${w.location}-wal`).size / (1 << 20);
  };
  const reader = new Database(w.location, { readonly: true }).exec('BEGIN; SELECT COUNT(*) FROM events');
  expect(await pay(50)).toBeGreaterThan(50);
  reader.close();
  expect(await pay(3)).toBeLessThanOrEqual(40);
});

test('its files are for the owner alone', async () => {
  const path = join(scratch(), 'new/folder/runs.db');
  const modes = () => ['', '-wal', '-shm'].map((suffix) => statSync(path + suffix).mode & 0o777);
  await open(path);
  expect(modes()).toEqual([0o600, 0o600, 0o600]);
  chmodSync(path, 0o644);
  await (await openExisting(path, { readOnly: true })).close();
  expect(modes()[0]).toBe(0o644);
  await open(path);
  expect(modes()[0]).toBe(0o600);
});

test('a file that others can write, a link, a folder and a view are refused', async () => {
  const w = await world('sqlite');
  const refusal = async (path) => (await open(path).catch((error) => error)).message;
  for (const file of [w.location, `${w.location}-wal`]) {
    chmodSync(file, 0o620);
    expect(await refusal(w.location)).toContain(`chmod 600 ${file}`);
    chmodSync(file, 0o600);
  }
  symlinkSync(w.location, `${w.location}.link`);
  expect(await refusal(`${w.location}.link`)).toContain('symbolic link');
  expect(await refusal(scratch())).toContain('not a regular file');
  expect(await refusal(join(scratch({ notes: 'some text '.repeat(100) }), 'notes'))).toContain(
    'not an agentrt runs database',
  );
  await w.sql('CREATE VIEW pretty AS SELECT 1');
  expect(await refusal(w.location)).toContain('triggers or views');
});

test("another program's lock is waited out, or else named, and nothing runs meanwhile", async () => {
  const w = await world('sqlite');
  const other = new Database(w.location).exec('BEGIN IMMEDIATE');
  const pay = { key: 'k', tool: 'pay' };
  const policy = () => ({ outcome: 'allow' });
  const patient = w.gate({ policy }).call(pay);
  const hasty = w.gate({ policy, store: await open(w.location, { lockTimeoutMs: 20 }) });
  await expect(hasty.call(pay)).rejects.toMatchObject({ code: 'store_locked' });
  expect(w.effects).toEqual([]);
  other.close();
  expect((await patient).status).toBe('done');
});

test.each(['postgres:/me:secret@db/runs', 'me:secret@db/runs', 'host=db password=secret'])(
  'the mistyped URL %s is not taken for a path, nor printed',
  async (location) => {
    const { code, message } = await open(location).catch((error) => error);
    expect([code, message.includes('secret')]).toEqual(['invalid_argument', false]);
  },
);
