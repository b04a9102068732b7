// The functions that agentrt keeps on the server, and the lock and the channel that they use.
import type { Client } from 'pg';
import { HEAD_SQL } from '../tables.ts';

/** The first key of agentrt's advisory locks. The number spells "agrt". */
const LOCK_KEY = 1634169460;

/**
 * Release 0.1 has one exclusive lock for all schemas of a database. Writers take that lock in shared mode, before any
 * other: they then exclude a 0.1 process that is still running, and do not wait for each other.
 */
export const EXCLUDE_OLD_RELEASE = `pg_advisory_xact_lock_shared(${LOCK_KEY})`;

/** The exclusive lock for the table or schema with this oid. The writers' lock is that of the `events` table. */
export const lockFor = (oid: string): string => `pg_advisory_xact_lock(${LOCK_KEY}, ${oid}::INTEGER)`;

/** The oid of the `events` table. It differs from schema to schema, and changes when a dump is restored. */
export const CHAIN_OID = `'events'::regclass::oid`;

/** The session setting in which a client names the `events` table that it opened. */
const OPENED_CHAIN = 'agentrt.chain';
/** The SQLSTATE of a commit by a client whose tables have since been dropped and made again. */
export const REPLACED = 'AG001';

const CHANNEL_PREFIX = 'agentrt_';

/** Subscribes the session to the commits on that chain, and makes its own commits fail if they would go to another. */
export async function attach(client: Client, chainOid: number): Promise<void> {
  await client.query(`SET ${OPENED_CHAIN} = '${chainOid}'; LISTEN ${CHANNEL_PREFIX}${chainOid}`);
}

const EVENT_FIELDS = [1, 2, 3, 4, 5].map((offset) => `items[i + ${offset}]`);
const NETSTRINGS = ['head_hash', 'head_seq::TEXT', ...EVENT_FIELDS].map((text) => `octet_length(${text}), ${text}`);
/** The text that `eventHash` hashes. */
const HASHED = `format('${'%s:%s,'.repeat(NETSTRINGS.length)}', ${NETSTRINGS.join(', ')})`;

// A whole commit is one call, so it costs one round trip, and a client that freezes is never holding the lock.
//
// `items` is a flat list. Each write in it is 'guard' and an EXECUTE command, then 'statement' and a command for each
// statement, then 'event' and five fields for each event. The result has an entry for each write, ended by a comma: the
// "seq:hash" that its events follow, or nothing if its guard failed.
//
// The result is also kept as the client's receipt for batch `number`. A client that lost the answer sends the batch
// `again`, and gets the receipt if the first try was committed.
//
// Processes of earlier releases may be calling this function when it is replaced, so its arguments and result must
// keep their meaning.
const COMMIT = `
DECLARE
  result TEXT := '';
  earlier TEXT;
  chained events[] := '{}';
  head_seq BIGINT;
  head_hash TEXT;
  passed INTEGER;
  i INTEGER := 1;
  -- Calling a function in an assignment is quicker than calling it with PERFORM.
  unused BOOLEAN;
BEGIN
  unused := ${EXCLUDE_OLD_RELEASE} IS NULL;
  unused := ${lockFor(CHAIN_OID)} IS NULL;
  IF current_setting('${OPENED_CHAIN}', true) <> ${CHAIN_OID}::TEXT THEN
    RAISE 'the tables were replaced' USING ERRCODE = '${REPLACED}';
  END IF;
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

  -- The network can deliver a request after the client has given up on it and sent the batch again. The receipt is then
  -- already at this number or past it, so the UPDATE finds no row, and the INSERT's duplicate key undoes this call.
  UPDATE agentrt_receipts SET batch = number, heads = result, at = now() WHERE client = sender AND batch < number;
  IF NOT FOUND THEN
    DELETE FROM agentrt_receipts WHERE at < now() - INTERVAL '7 days';
    INSERT INTO agentrt_receipts VALUES (sender, number, result, now());
  END IF;
  IF wakes THEN unused := pg_notify('${CHANNEL_PREFIX}' || ${CHAIN_OID}, sender) IS NULL; END IF;
  RETURN result;
END `;

const ROUTINES = [
  {
    name: 'now_ms',
    header: '() RETURNS BIGINT LANGUAGE sql VOLATILE',
    body: ` SELECT (date_part('epoch', clock_timestamp()) * 1000)::BIGINT `,
  },
  {
    name: 'agentrt_commit',
    header: '(sender TEXT, number BIGINT, again BOOLEAN, wakes BOOLEAN, items TEXT[]) RETURNS TEXT LANGUAGE plpgsql',
    body: COMMIT,
  },
];

const INSTALLED = `
  SELECT proname AS name, prosrc AS body FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
  WHERE proname = ANY ($1) AND nspname = current_schema()`;

/** The SQL that installs the routines which are missing or differ from this release's; empty if there are none. */
export async function pendingRoutines(client: Client): Promise<string> {
  const { rows } = await client.query<{ name: string; body: string }>(INSTALLED, [ROUTINES.map(({ name }) => name)]);
  return ROUTINES.filter(({ name, body }) => !rows.some((row) => row.name === name && row.body === body))
    .map(({ name, header, body }) => `CREATE OR REPLACE FUNCTION ${name}${header} AS $$${body}$$;`)
    .join('\n');
}
