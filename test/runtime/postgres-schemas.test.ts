import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openExisting } from '../../src/api/index.ts';
import { verifyChain } from '../../src/operator/index.ts';
import { createDatabase } from '../support/postgres-server.mjs';
import { newLocation, open, postgresUrl, sql } from '../support/stores.ts';
import { complete, world } from '../support/world.ts';

const RELEASED_DUMP = readFileSync(join(import.meta.dirname, '../release/0.1/postgres.sql'), 'utf8');
/** The one lock that every writer of release 0.1 takes. */
const RELEASED_LOCK = 1634169460;
const HASTY = { lockTimeoutMs: 200 };

async function session(url: string) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

/** An open transaction that has made an empty commit, and so holds the writers' locks. */
async function midCommit(url: string) {
  const client = await session(url);
  await client.query(`BEGIN; SELECT agentrt_commit('other', 1, false, false, '{}')`);
  return client;
}

const routinesOf = (url: string) =>
  sql(url, `SELECT proname, prosrc FROM pg_proc WHERE pronamespace = current_schema()::regnamespace ORDER BY 1`);

describe.skipIf(!postgresUrl)('PostgreSQL schemas', () => {
  const work = (w, store) => w.driver({ store, script: [complete()] }).start('work');

  test('G6: a commit excludes the writers of its own schema, and of no other', async () => {
    const [busy, idle] = [await world('postgres'), await world('postgres')];
    await midCommit(busy.location);
    await expect(work(busy, await open(busy.location, HASTY))).rejects.toMatchObject({ code: 'store_locked' });
    expect((await work(idle, await open(idle.location, HASTY))).status).toBe('COMPLETED');
    await open(await newLocation('postgres'), HASTY);
  });

  test("a commit wakes its own schema's stores, and no other's", async () => {
    const [busy, idle] = [await world('postgres'), await world('postgres')];
    const looks = new Map();
    for (const w of [busy, idle]) {
      const listener = await open(w.location);
      listener.watcher.look = async () => void looks.set(w, (looks.get(w) ?? 0) + 1);
      w.listener = listener;
    }
    await work(busy, busy.store);
    // The server sends a session its notifications before the answer to its next query.
    for (const { listener } of [busy, idle]) await listener.read.head();
    await expect.poll(() => looks.has(busy)).toBe(true);
    expect(looks.has(idle)).toBe(false);
  });

  test('G6: a writer of release 0.1 and a writer of this release exclude each other', async () => {
    const [w, url] = [await world('sqlite'), await createDatabase(postgresUrl)];
    await sql(url, RELEASED_DUMP);
    const released = await session(url);
    const tryLock = async () =>
      (await released.query(`SELECT pg_try_advisory_xact_lock(${RELEASED_LOCK}) AS got`)).rows[0].got;

    await released.query('BEGIN');
    expect(await tryLock()).toBe(true);
    await expect(open(url, HASTY)).rejects.toMatchObject({ code: 'store_locked' });
    await released.query('COMMIT');
    await open(url);
    const store = await open(url, HASTY);
    await released.query('BEGIN');
    expect(await tryLock()).toBe(true);
    await expect(work(w, store)).rejects.toMatchObject({ code: 'store_locked' });
    await released.query('COMMIT');

    await midCommit(url);
    expect(await tryLock()).toBe(false);
  });

  test('a schema whose name needs quotes works, and many may open it first', async () => {
    const [w, url] = [await world('sqlite'), await createDatabase(postgresUrl)];
    await sql(url, 'CREATE SCHEMA "Team.A"');
    const location = `${url}?options=${encodeURIComponent('-csearch_path="Team.A"')}`;
    const stores = await Promise.all([1, 2, 3, 4].map(() => open(location)));
    await Promise.all(stores.map((store) => work(w, store)));
    expect(await verifyChain(stores[0])).toMatchObject({ intact: true, checked: 16 });
  });

  test.each([
    ['missing', 'DROP FUNCTION agentrt_commit'],
    ['different', 'CREATE OR REPLACE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql AS $$ SELECT 0::BIGINT $$'],
  ])('a routine that is %s is installed by any open but a read-only one', async (_, change) => {
    const w = await world('postgres');
    const right = await routinesOf(w.location);
    for (const opening of [open, openExisting]) {
      await w.sql(change);
      const wrong = await routinesOf(w.location);
      expect(wrong).not.toEqual(right);
      await (await openExisting(w.location, { readOnly: true })).close();
      expect(await routinesOf(w.location)).toEqual(wrong);
      await (await opening(w.location)).close();
      expect(await routinesOf(w.location)).toEqual(right);
    }
  });
});
