import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentrtError } from '../../core/index.ts';
import type { Access, Backend } from '../backend.ts';
import { withoutPassword } from '../location.ts';
import { commitOn, type Attempt } from './commit.ts';
import { connect, isConnectionLoss, translate } from './connection.ts';
import { Line } from './line.ts';
import { commitMerging } from './merge.ts';
import { CHANNEL, migrate, pendingMigration } from './schema.ts';

/** Notifications do the waking. This catches those lost with a connection, and the steps of a run being followed. */
const POLL_MS = 500;
/** Enough to spread a sync thin, and few enough that under load some runs work while the server commits for others. */
const MAX_WRITES = 64;

// A standby that takes over keeps all three numbers, and a restored dump does not.
const IDENTITY = `
  SELECT concat_ws(':', system_identifier, d.oid, to_regclass('runs')::oid)
  FROM pg_control_system(), pg_database d WHERE datname = current_database()`;

const identityOf = async (line: Line): Promise<string> =>
  String((await line.run({ sql: IDENTITY, params: [] })).rows[0]?.[0]);

export async function openPostgres(url: string, access: Access, lockTimeoutMs: number): Promise<Backend> {
  const location = withoutPassword(url);
  const sender = randomUUID();
  let identity = '';
  let batches = 0;
  let line: Line | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  let closed = false;
  let onCommit: (() => void) | undefined;

  async function dial(): Promise<Line> {
    const client = await connect(url, access, lockTimeoutMs);
    line = new Line(client);
    client.on('notification', ({ payload }) => payload !== sender && onCommit?.());
    await client.query(`LISTEN ${CHANNEL}`);
    return line;
  }

  /** A restored or empty database knows nothing of the latest effects, so carrying on in it could repeat them. */
  async function redial(): Promise<Line> {
    try {
      const dialled = await dial();
      if ((await identityOf(dialled)) === identity) return dialled;
      throw new AgentrtError('store_changed', `${location} was replaced by another database; restart this program`);
    } catch (error) {
      // Whatever went wrong, the next call must not find a line that was never checked.
      void hangUp();
      throw error;
    }
  }

  async function hangUp(): Promise<void> {
    const client = line?.client;
    line = undefined;
    await client?.end();
  }

  /** Runs `work` alone on the connection, and again on a new one if that is lost, so `work` must be safe to repeat. */
  function patiently<Result>(work: (line: Line) => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + lockTimeoutMs;
    const result = turn.then(async () => {
      for (let tries = 0; ; tries++) {
        if (closed) throw new AgentrtError('store_closed', `the store ${location} was closed`);
        try {
          return await work(line ?? (await redial()));
        } catch (error) {
          if (!isConnectionLoss(error)) throw translate(error, url);
          void hangUp();
          if (tries > 0 && performance.now() > giveUpAt) throw translate(error, url);
        }
        await sleep(Math.min(tries * 50, 500));
      }
    });
    turn = result.catch(() => {});
    return result;
  }

  try {
    const first = await dial();
    const { client } = first;
    if (await pendingMigration(client, location, access)) {
      await client.query('BEGIN');
      await migrate(client, location);
      await client.query('COMMIT');
    }
    identity = await identityOf(first);
  } catch (error) {
    await hangUp();
    throw translate(error, url);
  }

  return {
    location,
    identity: async () => identity,
    pollMs: POLL_MS,
    maxWrites: MAX_WRITES,
    listen: (listener) => void (onCommit = listener),

    query: async (sql, params = []) => (await patiently((current) => current.run({ sql, params }))).rows,

    commit: (given) =>
      commitMerging(given, (writes) => {
        const attempt: Attempt = { sender, batch: ++batches, tries: 0 };
        return patiently((current) => commitOn(current, writes, attempt));
      }),

    async close() {
      closed = true;
      await turn;
      if (batches > 0)
        await line?.client.query('DELETE FROM agentrt_receipts WHERE client = $1', [sender]).catch(() => {});
      await hangUp();
    },
  };
}
