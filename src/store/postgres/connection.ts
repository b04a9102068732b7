// One connection to PostgreSQL, and what can go wrong with it.
import type { Client } from 'pg';
import { AgentrtError, codeOf, messageOf } from '../../core/index.ts';
import type { Access } from '../backend.ts';
import { withoutPassword } from '../location.ts';

const INT8 = 20;
const NUMERIC = 1700;

/** True when the server or the way to it failed, rather than the statement. */
export function isConnectionLoss(error: unknown): boolean {
  if (error instanceof AgentrtError) return false;
  const fromServer = error instanceof Error && 'severity' in error;
  // Class 08 is a connection exception, 57P a server that is stopping or starting, 53300 one with no room.
  return !fromServer || /^(08|57P|53300)/.test(codeOf(error) ?? '');
}

export function translate(error: unknown, url: string): AgentrtError {
  if (error instanceof AgentrtError) return error;
  const location = withoutPassword(url);
  const code = codeOf(error) ?? '';
  const said = messageOf(error) || code;
  if (code === '55P03') {
    return new AgentrtError(
      'store_locked',
      `${location} stays locked by another program; end that program's transaction and try again`,
    );
  }
  if (code === '53100')
    return new AgentrtError('store_full', `the disk of ${location} is full; free some space and try again`);
  if (code === '3D000')
    return new AgentrtError('store_not_found', `there is no database at ${location}; create it with createdb`);
  if (code === '3F000')
    return new AgentrtError('store_not_found', `${location} has no schema for this user; make one with CREATE SCHEMA`);
  // The client itself fails, in these words, when the server wants a password and it has none.
  if (code === '28P01' || /client password must be/.test(said)) {
    const problem = code === '28P01' ? 'refused the user or the password' : 'needs a password';
    return new AgentrtError('store_failed', `${location} ${problem}; give it in PGPASSWORD, ~/.pgpass or the URL`);
  }
  if (code === '42501') {
    const wayOut = 'connect as its owner, or grant this user the right';
    return new AgentrtError('store_failed', `cannot use the database ${location} (${said}); ${wayOut}`);
  }
  if (isConnectionLoss(error)) {
    return new AgentrtError(
      'store_unavailable',
      `cannot reach ${location} (${said}); check the URL and that the server is up`,
    );
  }
  return new AgentrtError('store_failed', `cannot use the database ${location}: ${said}`);
}

export async function connect(url: string, access: Access, lockTimeoutMs: number): Promise<Client> {
  const { default: pg } = await import('pg').catch((cause: unknown) => {
    throw new AgentrtError('missing_package', 'PostgreSQL needs the pg package; run npm install pg', { cause });
  });
  const client = new pg.Client({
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
  });
  // An idle connection's failure shows at its next query.
  client.on('error', () => {});
  try {
    await client.connect();
    // Each statement is planned once and the plan kept, so one made while a table was small must not scan it.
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
