// Checks a PostgreSQL schema, and brings its tables and routines up to date.
import type { Client } from 'pg';
import { AgentrtError, codeOf } from '../../core/index.ts';
import type { Access } from '../backend.ts';
import { migrationFrom, notRunsDatabase, SCHEMA_VERSION } from '../migrations.ts';
import { EXCLUDE_OLD_RELEASE, lockFor, pendingRoutines } from './routines.ts';

const DIALECT = { rowKey: 'BIGINT', clustered: '' };

/** The tables that only PostgreSQL needs, and the record of the schema's version. */
const OWN_TABLES = `
CREATE TABLE IF NOT EXISTS agentrt_schema (version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS agentrt_receipts (
  client TEXT COLLATE "C" PRIMARY KEY, batch BIGINT NOT NULL, heads TEXT NOT NULL, at TIMESTAMPTZ NOT NULL
);
DELETE FROM agentrt_schema;
INSERT INTO agentrt_schema VALUES (${SCHEMA_VERSION});`;

// These read the catalog's tables. A look-up by name, such as to_regclass, goes through a cache, and can miss what
// another process created while this one waited for the lock.
const SCHEMA_OID = '(SELECT oid FROM pg_namespace WHERE nspname = current_schema())';
const tableOid = (name: string): string =>
  `(SELECT oid FROM pg_class WHERE relname = '${name}' AND relnamespace = ${SCHEMA_OID})`;
const INSPECT = `
  SELECT current_setting('server_encoding') AS encoding, ${tableOid('agentrt_schema')} IS NOT NULL AS ours,
    EXISTS (
      SELECT FROM pg_class c
      WHERE relname IN ('events', 'runs', 'steps', 'approvals', 'bodies', 'budgets', 'grants', 'pauses', 'cap_amounts', 'cap_totals') AND relnamespace = ${SCHEMA_OID}
        AND (relkind = 'v' OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid))
    ) AS rigged`;

/**
 * The SQL that brings the tables up to date. Throws if the database is unfit, or needs what `access` does not allow.
 */
async function pendingMigration(client: Client, location: string, access: Access): Promise<string> {
  const [found] = (await client.query<{ encoding: string; ours: boolean; rigged: boolean }>(INSPECT)).rows;
  if (!found?.ours && access !== 'create') throw notRunsDatabase(location);
  if (found?.encoding !== 'UTF8') {
    throw new AgentrtError(
      'store_failed',
      `${location} has the encoding ${found?.encoding}; create a database with UTF8`,
    );
  }
  if (found.ours && found.rigged) {
    const message = `${location} has triggers, rules or views on its tables, which could rewrite what is recorded; drop them to use it`;
    throw new AgentrtError('store_unsafe', message);
  }
  const stored = found.ours ? await client.query<{ version: number }>('SELECT version FROM agentrt_schema') : undefined;
  const sql = migrationFrom(stored?.rows[0]?.version ?? 0, { location, access, dialect: DIALECT });
  // The "C" collation sorts by bytes, which the search by an id's prefix assumes, and is the fastest to index.
  return sql && sql.replaceAll(' TEXT', ' TEXT COLLATE "C"') + OWN_TABLES;
}

/** Brings the tables and routines up to date, inside the caller's transaction. Writers wait until that ends. */
export async function migrate(client: Client, location: string, access: Access): Promise<void> {
  // The schema's lock makes processes that open a new database take turns: there is no `events` table to lock yet.
  for (const lock of [EXCLUDE_OLD_RELEASE, lockFor(SCHEMA_OID), lockFor(tableOid('events'))])
    await client.query(`SELECT ${lock}`);
  const sql = (await pendingMigration(client, location, access)) + (await pendingRoutines(client));
  try {
    if (sql) await client.query(sql);
  } catch (error) {
    if (codeOf(error) !== '42P07') throw error;
    throw new AgentrtError(
      'not_a_runs_database',
      `${location} already has tables with our names; give agentrt a database or schema of its own`,
    );
  }
}

/**
 * Makes the schema ready for use. It takes no lock if nothing has to change, and with `read` access changes nothing.
 */
export async function prepareSchema(client: Client, location: string, access: Access): Promise<void> {
  const migration = await pendingMigration(client, location, access);
  if (access === 'read' || !(migration || (await pendingRoutines(client)))) return;
  await client.query('BEGIN');
  await migrate(client, location, access);
  await client.query('COMMIT');
}
