import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, inject, onTestFinished } from 'vitest';
import { openStore } from '../../src/api/index.ts';
import { sql as postgresSql } from './postgres-server.mjs';
import { scratch } from './scratch.ts';

/** The shared server; undefined where PostgreSQL is not installed. */
export const postgresUrl: string | undefined = inject('postgresUrl');

/** The location of an empty runs database. On PostgreSQL it is a schema, which is much quicker to make than a database. */
export async function newLocation(kind: string) {
  if (kind === 'sqlite') return join(scratch(), 'runs.db');
  const schema = `t${randomBytes(8).toString('hex')}`;
  await postgresSql(postgresUrl, `CREATE SCHEMA ${schema}`);
  return `${postgresUrl}?options=-csearch_path%3D${schema}`;
}

/** Runs SQL behind the store's back. */
export async function sql(location: string, text: string) {
  if (location.includes('://')) return postgresSql(location, text);
  const db = new Database(location);
  try {
    const statement = db.prepare(text);
    return statement.reader ? statement.all() : (statement.run(), []);
  } finally {
    db.close();
  }
}

/** A store that is closed when the test ends. */
export async function open(location: string, options = {}) {
  const store = await openStore(location, options);
  onTestFinished(() => store.close());
  return store;
}

/** Declares the same tests for each database. */
export function onEachStore(name: string, tests: (kind: string) => void) {
  describe(`${name} (sqlite)`, () => tests('sqlite'));
  describe.skipIf(!postgresUrl)(`${name} (postgres)`, () => tests('postgres'));
}
