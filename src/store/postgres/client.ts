// Opens a `pg` client, with the session settings that agentrt relies on.
import type { Client, ClientConfig } from 'pg';
import { AgentrtError } from '../../core/index.ts';
import type { Access } from '../backend.ts';
import { onStandby, pooled } from './errors.ts';
import { sharesSessions } from './pooler.ts';

const INT8 = 20;
const NUMERIC = 1700;

export async function openClient(url: string, access: Access, lockTimeoutMs: number): Promise<Client> {
  const { default: pg } = await import('pg').catch((cause: unknown) => {
    throw new AgentrtError(
      'missing_package',
      'PostgreSQL needs the pg package; run npm install pg, with -g if agentrt is global',
      { cause },
    );
  });
  const config: ClientConfig = {
    connectionString: url,
    fallback_application_name: 'agentrt',
    keepAlive: true,
    connectionTimeoutMillis: lockTimeoutMs,
    // A server that has stopped answering counts as lost, well after any lock would have timed out.
    query_timeout: 2 * lockTimeoutMs + 30_000,
    types: {
      getTypeParser: (oid: number) =>
        oid === INT8 || oid === NUMERIC ? Number : (pg.types.getTypeParser(oid) as unknown),
    },
  };
  // Without a listener, an error on an idle connection would end the process. The next query reports it.
  const newClient = (): Client => new pg.Client(config).on('error', () => {});
  const client = newClient();
  try {
    await client.connect();
    if (await sharesSessions(client, newClient)) throw pooled(url);
    const { rows } = await client.query<{ standby: boolean }>('SELECT pg_is_in_recovery() AS standby');
    if (rows[0]?.standby) throw onStandby(url);
    // Each statement is planned once. Table scans are off, because a plan made for a small table is kept as it grows.
    await client.query(`
      SET plan_cache_mode = force_generic_plan;
      SET enable_seqscan = off;
      SET jit = off;
      SET default_transaction_isolation = 'read committed';
      SET lock_timeout = ${Math.max(1, Math.ceil(lockTimeoutMs))};
      SET default_transaction_read_only = ${access === 'read'};
      SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`);
    return client;
  } catch (error) {
    void client.end();
    throw error;
  }
}
