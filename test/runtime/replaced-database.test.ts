import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { openExisting } from '../../src/api/index.ts';
import { verifyChain } from '../../src/operator/index.ts';
import { faultyServer } from '../proxy/support.ts';
import { startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { newLocation, open, postgresUrl, sql } from '../support/stores.ts';
import { agentFile, team } from '../support/team.ts';
import { allowAll, world } from '../support/world.ts';

const CHANGED = { code: 'store_changed' };

/** In another process: if this one closed the file, it would lose SQLite's locks on it. */
const cp = (...args: string[]) => void execFileSync('cp', args);

async function backUp(from: string, to: string) {
  const db = new Database(from);
  await db.backup(to);
  db.close();
}

/** A database in which `first` was paid, a backup made then, and `second` paid since. */
async function paidTwice() {
  const w = await world('sqlite');
  const pay = (key: string, store = w.store) => w.gate({ store, policy: allowAll }).call({ key, tool: 'pay' });
  const backup = join(scratch(), 'backup.db');
  await pay('first');
  await backUp(w.location, backup);
  await pay('second');
  return { w, pay, backup, path: w.location };
}

const checkpoint = (path: string) => sql(path, 'PRAGMA wal_checkpoint(TRUNCATE)');
const removeLog = (path: string) => ['-wal', '-shm'].forEach((suffix) => rmSync(path + suffix));

const MISHAPS = {
  deleted: (path) => rmSync(path),
  moved: (path) => renameSync(path, `${path}.old`),
  'removed with its folder': (path) => rmSync(dirname(path), { recursive: true }),
  'removed with its folder and made again': (path) => (rmSync(dirname(path), { recursive: true }), open(path)),
  'left without its log': (path) => rmSync(`${path}-wal`),
  "left without its log's index": (path) => rmSync(`${path}-shm`),
  'given a copy of its log': (path) => (cp(`${path}-wal`, `${path}.new`), renameSync(`${path}.new`, `${path}-wal`)),
  'replaced by a backup': (path, backup) => renameSync(backup, path),
  'overwritten with a backup': (path, backup) => cp(backup, path),
  'overwritten with a backup that keeps its times': (path, backup) => cp('-p', backup, path),
  'checkpointed and overwritten with a backup': async (path, backup) => (await checkpoint(path), cp(backup, path)),
  'restored through SQLite': (path, backup) => backUp(backup, path),
  emptied: (path) => cp('/dev/null', path),
};

describe('G4: a SQLite database that changes under a process', () => {
  test.each(Object.keys(MISHAPS))('is not used again once it is %s', async (name) => {
    const { w, pay, backup, path } = await paidTwice();
    // Once the folder has been quiet for a while, the store looks at its files' names only if the folder changes.
    await expect.poll(() => Date.now() - statSync(dirname(path)).ctimeMs).toBeGreaterThan(100);
    await verifyChain(w.store);
    await MISHAPS[name](path, backup);
    for (const key of ['second', 'third']) await expect(pay(key)).rejects.toMatchObject(CHANGED);
    expect(w.effects).toHaveLength(2);
  });

  test('is not read either, nor used after it has been put back', async () => {
    const { path } = await paidTwice();
    const reader = await openExisting(path, { readOnly: true });
    renameSync(path, `${path}.old`);
    await expect(verifyChain(reader)).rejects.toMatchObject(CHANGED);
    renameSync(`${path}.old`, path);
    await expect(verifyChain(reader)).rejects.toMatchObject(CHANGED);
    await reader.close();
  });

  test('starts no tool if it is deleted while the intent is being committed', async () => {
    const w = await world('sqlite');
    let isArmed = false;
    // SQLite asks the clock for the lease's expiry, from inside the transaction.
    const now = () => (isArmed && new Error().stack.includes('sqliteTransaction') && rmSync(w.location), 0);
    const store = await open(w.location, { clock: { ...w.clock, now } });
    isArmed = true;
    await expect(w.gate({ store, policy: allowAll }).call({ key: 'k', tool: 'pay' })).rejects.toMatchObject(CHANGED);
    expect(w.effects).toEqual([]);
  });

  test('ends the wait for an approval', async () => {
    const w = await world('sqlite');
    const waiting = w.gate().call({ key: 'k', tool: 'pay', waitMs: 1e9 });
    await expect.poll(() => w.sql('SELECT id FROM approvals')).toHaveLength(1);
    rmSync(w.location);
    await expect(waiting).rejects.toMatchObject(CHANGED);
  });

  test('keeps the commits of a deleted log, once it is closed', async () => {
    const { w, pay, path } = await paidTwice();
    removeLog(path);
    await expect(pay('third')).rejects.toMatchObject(CHANGED);
    await w.store.close();
    expect((await pay('second', await open(path))).status).toBe('done');
    expect(w.effects).toHaveLength(2);
  });

  test('writes nothing into a backup that took its place, even as it closes', async () => {
    const { w, backup, path } = await paidTwice();
    cp(backup, path);
    removeLog(path);
    await w.store.close();
    expect(readFileSync(path).equals(readFileSync(backup))).toBe(true);
  });
});

describe('a SQLite database is still the same one', () => {
  test('after others have written, checkpointed, rebuilt, backed up and closed it', async () => {
    const { w, pay, backup, path } = await paidTwice();
    const other = await open(path);
    const chores = [
      () => checkpoint(path),
      () => other.scrub(),
      () => other.scrub(),
      async () => (await pay('other', other), sql(path, 'PRAGMA wal_checkpoint(PASSIVE)')),
      () => backUp(path, backup),
      () => other.close(),
    ];
    for (const chore of chores) {
      await chore();
      expect(await verifyChain(w.store)).toMatchObject({ intact: true });
    }
    expect((await pay('third')).status).toBe('done');
  });

  test('after a checkpoint of a long log that wrote the file and never ended', async () => {
    const { w, pay, path } = await paidTwice();
    const other = new Database(path);
    other.exec('PRAGMA wal_autocheckpoint = 0; CREATE TABLE filler AS SELECT zeroblob(3000000)').close();
    await verifyChain(w.store);
    utimesSync(path, 1, 1);
    expect((await pay('third')).status).toBe('done');
  });
});

test.skipIf(!postgresUrl)('G4: PostgreSQL tables that are made anew under a live connection are not used', async () => {
  const w = await world('postgres');
  const pay = () => w.gate({ policy: allowAll }).call({ key: 'k', tool: 'pay' });
  await pay();
  const schema = w.location.split('%3D')[1];
  await w.sql(`DROP SCHEMA ${schema} CASCADE; CREATE SCHEMA ${schema}`);
  await open(w.location);
  await expect(pay()).rejects.toMatchObject(CHANGED);
  await expect(verifyChain(w.store)).rejects.toMatchObject(CHANGED);
  expect(w.effects).toHaveLength(1);
});

describe('a long-lived command whose database is deleted says so and exits', () => {
  const ENDED = { code: 1, stderr: expect.stringMatching(/^error: .*runs\.db was deleted or moved/m) };

  test('agent-runner', async () => {
    const { root, runner, exists } = team({ a: agentFile() });
    const { done } = await runner();
    rmSync(join(root, '.agentrt'), { recursive: true });
    expect(await done).toMatchObject(ENDED);
    expect(exists('agents/a/.pid')).toBe(false);
  });

  test('agentrt serve', async () => {
    const db = await newLocation('sqlite');
    await (await open(db)).close();
    const env = { AGENTRT_DECISION_SECRET: `whsec_${Buffer.alloc(32, 7).toString('base64')}` };
    const { output, done } = startCommand('agentrt', ['-db', db, 'serve', '-listen', '0'], { env });
    await expect.poll(() => output.stdout).toContain('taking decisions');
    rmSync(db);
    expect(await done).toMatchObject(ENDED);
  });

  test('agentrt-proxy', async () => {
    const cwd = scratch({ 'proxy.yaml': stringify({ version: 1, servers: { bank: faultyServer().entry() } }) });
    const args = ['--config', 'proxy.yaml', '--db', 'runs.db'];
    const { child, output, done } = startCommand('agentrt-proxy', args, { cwd, input: null });
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } };
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
    await expect.poll(() => output.stdout).toContain('"result"');
    rmSync(join(cwd, 'runs.db'));
    expect(await done).toMatchObject(ENDED);
  });
});
