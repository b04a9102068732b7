// What PostgreSQL needs beyond the shared tables.
import type { Client } from 'pg';
import { AgentrtError, codeOf } from '../../core/index.ts';
import type { Access } from '../backend.ts';
import { migrationFrom, notRunsDatabase, SCHEMA_VERSION } from '../migrations.ts';
import { HEAD_SQL } from '../tables.ts';

export const CHANNEL = 'agentrt';

/** The advisory lock that every writer takes, which is what orders the chain. The number spells "agrt". */
export const LOCK_KEY = 1634169460;
const LOCK = `pg_advisory_xact_lock(${LOCK_KEY})`;

const DIALECT = { rowKey: 'BIGINT', clustered: '' };

const EVENT_FIELDS = [1, 2, 3, 4, 5].map((offset) => `items[i + ${offset}]`);
const NETSTRINGS = ['head_hash', 'head_seq::TEXT', ...EVENT_FIELDS].map((text) => `octet_length(${text}), ${text}`);
const HASHED = `format('${'%s:%s,'.repeat(NETSTRINGS.length)}', ${NETSTRINGS.join(', ')})`;

// A whole commit is one call, so it costs one round trip, and a client that freezes can never be holding the lock.
// It runs the session's prepared statements by name, and hashes as `eventHash` does. The receipt lets a client that
// lost the answer send the same batch again and read what came of it.
const ROUTINES = `
CREATE TABLE IF NOT EXISTS agentrt_schema (version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS agentrt_receipts (
  client TEXT COLLATE "C" PRIMARY KEY, batch BIGINT NOT NULL, heads TEXT NOT NULL, at TIMESTAMPTZ NOT NULL
);

CREATE OR REPLACE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql VOLATILE
AS $$ SELECT (date_part('epoch', clock_timestamp()) * 1000)::BIGINT $$;

CREATE OR REPLACE FUNCTION agentrt_commit(sender TEXT, number BIGINT, again BOOLEAN, wakes BOOLEAN, items TEXT[]) RETURNS TEXT
LANGUAGE plpgsql AS $$
DECLARE
  -- For each write, the head that its events follow, or nothing if its guard failed.
  result TEXT := '';
  earlier TEXT;
  chained events[] := '{}';
  head_seq BIGINT;
  head_hash TEXT;
  passed INTEGER;
  i INTEGER := 1;
  -- Assigning to this is quicker than PERFORM, which starts the executor.
  nothing BOOLEAN;
BEGIN
  nothing := ${LOCK} IS NULL;
  IF again THEN
    SELECT heads INTO earlier FROM agentrt_receipts WHERE client = sender AND batch = number;
    IF FOUND THEN RETURN earlier; END IF;
  END IF;
  ${HEAD_SQL} INTO head_seq, head_hash;
  IF NOT FOUND THEN head_seq := 0; head_hash := ''; END IF;

  WHILE i <= cardinality(items) LOOP
    IF items[i] = 'guard' THEN
      EXECUTE items[i + 1] INTO passed;
      result := CASE WHEN passed = 1 THEN concat(result, head_seq, ':', head_hash, ',') ELSE result || ',' END;
      i := i + 2;
    ELSIF items[i] = 'statement' THEN
      IF passed = 1 THEN EXECUTE items[i + 1]; END IF;
      i := i + 2;
    ELSE
      IF passed = 1 THEN
        head_seq := head_seq + 1;
        head_hash := encode(sha256(convert_to(${HASHED}, 'UTF8')), 'hex');
        chained := chained || (head_seq, ${EVENT_FIELDS.join(', ')}, head_hash)::events;
      END IF;
      i := i + 6;
    END IF;
  END LOOP;
  INSERT INTO events SELECT * FROM unnest(chained);

  -- A first try that arrives after its second has landed ends in a duplicate key here, which undoes it.
  UPDATE agentrt_receipts SET batch = number, heads = result, at = now() WHERE client = sender AND batch < number;
  IF NOT FOUND THEN
    DELETE FROM agentrt_receipts WHERE at < now() - INTERVAL '7 days';
    INSERT INTO agentrt_receipts VALUES (sender, number, result, now());
  END IF;
  IF wakes THEN nothing := pg_notify('${CHANNEL}', sender) IS NULL; END IF;
  RETURN result;
END $$;

DELETE FROM agentrt_schema;
INSERT INTO agentrt_schema VALUES (${SCHEMA_VERSION});`;

// A plain query, unlike a cached look-up by name, sees what was committed while the lock was awaited.
const INSPECT = `
  SELECT current_setting('server_encoding') AS encoding,
    EXISTS (SELECT FROM pg_class WHERE relname = 'agentrt_schema' AND relnamespace = current_schema()::regnamespace) AS ours,
    EXISTS (
      SELECT FROM pg_class c
      WHERE relname IN ('events', 'runs', 'steps', 'approvals', 'bodies', 'budgets') AND relnamespace = current_schema()::regnamespace
        AND (relkind = 'v' OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid))
    ) AS rigged`;

/** The SQL that would bring the database up to date. Throws if it is unfit, or needs what `access` does not allow. */
export async function pendingMigration(client: Client, location: string, access: Access): Promise<string> {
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
  return migrationFrom(stored?.rows[0]?.version ?? 0, { location, access, dialect: DIALECT });
}

/** Migrates inside the caller's transaction, under the writers' lock, so that first opens can race. */
export async function migrate(client: Client, location: string): Promise<void> {
  await client.query(`SELECT ${LOCK}`);
  const sql = await pendingMigration(client, location, 'create');
  try {
    // Byte order is what id prefixes assume, and the fastest to index.
    if (sql) await client.query(sql.replaceAll(' TEXT', ' TEXT COLLATE "C"') + ROUTINES);
  } catch (error) {
    if (codeOf(error) !== '42P07') throw error;
    throw new AgentrtError(
      'not_a_runs_database',
      `${location} already has tables with our names; give agentrt a database or schema of its own`,
    );
  }
}
