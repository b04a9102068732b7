import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentrtError, codeOf, messageOf, type Head } from '../../core/index.ts';
import { RefusedWrite, type Access, type Backend, type Result, type Write } from '../backend.ts';
import { withoutPassword } from '../location.ts';
import { openClient } from './client.ts';
import { sendCommit } from './commit.ts';
import { Connection } from './connection.ts';
import { isConnectionLoss, isRefusal, replaced, rolledBack, translate } from './errors.ts';
import { commitMerging } from './merge.ts';
import { attach, CHAIN_OID } from './routines.ts';
import { prepareSchema } from './schema.ts';

/**
 * Notifications wake most waiters. Polling covers those lost with a connection, and ordinary steps, which send none.
 */
const POLL_MS = 500;
/**
 * Many writes share the cost of a sync. With a limit, under load some runs work while the server commits for others.
 */
const MAX_WRITES = 64;

// The server, the database and the `runs` table. A standby that takes over keeps all three numbers; a restored dump
// gets new ones.
const IDENTITY = `
  SELECT concat_ws(':', system_identifier, d.oid, to_regclass('runs')::oid)
  FROM pg_control_system(), pg_database d WHERE datname = current_database()`;

const valueFrom = async (connection: Connection, sql: string): Promise<string> =>
  String((await connection.query({ sql, params: [] }))[0]?.[0]);

export async function openPostgres(url: string, access: Access, lockTimeoutMs: number): Promise<Backend> {
  const location = withoutPassword(url);
  /** Names this store in its receipts and notifications. */
  const sender = randomUUID();
  let identity = '';
  let batches = 0;
  /** The last event that this store committed. */
  let committed: Head | undefined;
  /** When a working connection was last lost. */
  let lostAt = 0;
  let current: Connection | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  let closed = false;
  let onCommit: (() => void) | undefined;

  /**
   * The first connection prepares the schema. Each later one must reach the same database: a restored or empty one,
   * or a standby that was behind, knows nothing of the latest effects, so carrying on in it could repeat them.
   */
  async function connect(): Promise<Connection> {
    const client = await openClient(url, access, lockTimeoutMs);
    try {
      const connection = new Connection(client);
      if (!identity) await prepareSchema(client, location, access);
      const found = await valueFrom(connection, IDENTITY);
      identity ||= found;
      if (found !== identity) throw replaced(location);
      if (
        committed &&
        (await valueFrom(connection, `SELECT hash FROM events WHERE seq = ${committed.seq}`)) !== committed.hash
      )
        throw rolledBack(location);
      client.on('notification', ({ payload }) => payload !== sender && onCommit?.());
      await attach(client, Number(await valueFrom(connection, `SELECT ${CHAIN_OID}`)));
      return connection;
    } catch (error) {
      void client.end();
      throw error;
    }
  }

  async function disconnect(): Promise<void> {
    const client = current?.client;
    current = undefined;
    await client?.end();
  }

  /** Runs `work` alone on the connection, and again on a new one if that is lost, so `work` must be safe to repeat. */
  function withRetry<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const askedAt = performance.now();
    const result = turn.then(async () => {
      for (let tries = 0; ; tries++) {
        if (closed) throw new AgentrtError('store_closed', `the store ${location} was closed`);
        try {
          return await work((current ??= await connect()));
        } catch (error) {
          const failure = translate(error, url);
          const isLost = isConnectionLoss(error);
          // A server that falls silent is found to be lost only after a long wait, and the time to reconnect begins then.
          if (isLost && current && tries === 0) lostAt = performance.now();
          const giveUpAt = Math.max(askedAt, lostAt) + lockTimeoutMs;
          // Dropping the connection to a replaced database makes every later call, reads too, fail in `connect`.
          if (isLost || codeOf(failure) === 'store_changed') void disconnect();
          if (!isLost || (tries > 0 && performance.now() > giveUpAt)) throw failure;
        }
        await sleep(Math.min(tries * 50, 500));
      }
    });
    turn = result.catch(() => {});
    return result;
  }

  function commit(writes: readonly Write[]): Promise<Result[]> {
    const batch = ++batches;
    let tries = 0;
    return withRetry(async (connection) => {
      const results = await sendCommit(connection, writes, { sender, batch, isRetry: tries++ > 0 }).catch(
        (cause: unknown) => {
          throw isRefusal(cause) ? new RefusedWrite(location, messageOf(cause), { cause }) : cause;
        },
      );
      committed = results.findLast((events) => events?.length)?.at(-1) ?? committed;
      return results;
    });
  }

  current = await connect().catch((error: unknown) => {
    throw translate(error, url);
  });

  return {
    location,
    identity: async () => identity,
    fingerprint: async () => identity,
    pollMs: POLL_MS,
    maxWrites: MAX_WRITES,
    listen: (listener) => void (onCommit = listener),
    query: (sql, params = []) => withRetry((connection) => connection.query({ sql, params })),
    commit: (writes) => commitMerging(writes, commit),
    async close() {
      closed = true;
      await turn;
      if (batches > 0)
        await current?.client.query('DELETE FROM agentrt_receipts WHERE client = $1', [sender]).catch(() => {});
      await disconnect();
    },
  };
}
