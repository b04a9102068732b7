import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'pg';
import { AgentrtError, chainOnto } from '../../core/index.ts';
import type { Access, Backend, Statement, Value, Write } from '../backend.ts';
import { withoutPassword } from '../location.ts';
import { connect, isConnectionLoss, translate } from './connection.ts';
import { CHANNEL, migrate, pendingMigration } from './schema.ts';

/** Notifications do the waking. This catches those lost with a connection, and the steps of a run being followed. */
const POLL_MS = 500;

// A standby that takes over keeps all three numbers, and a restored dump does not.
const IDENTITY = `
  SELECT concat_ws(':', system_identifier, d.oid, 'runs'::regclass::oid) AS id
  FROM pg_control_system(), pg_database d WHERE datname = current_database()`;

function numbered(sql: string): string {
  let count = 0;
  return sql.replaceAll('?', () => `$${++count}`);
}

// In the E form, doubling quotes and backslashes is all the escaping there is, whatever the server's settings.
const literal = (value: Value): string =>
  typeof value === 'string'
    ? `E'${value.replace(/['\\]/g, (mark) => mark + mark)}'`
    : value === null
      ? 'NULL'
      : `'${value}'`;

/** A connection and the statements prepared on it. */
interface Line {
  readonly client: Client;
  readonly prepared: Map<string, string>;
}

async function invocation({ client, prepared }: Line, { sql, params }: Statement, suffix = ''): Promise<string> {
  let name = prepared.get(sql + suffix);
  if (!name) {
    name = `write_${prepared.size}`;
    await client.query(`PREPARE ${name} AS ${numbered(sql)}${suffix}`);
    prepared.set(sql + suffix, name);
  }
  return params.length === 0 ? `EXECUTE ${name}` : `EXECUTE ${name}(${params.map(literal).join(',')})`;
}

/** The writes as the flat list that `agentrt_commit` walks. */
async function itemsOf(line: Line, writes: readonly Write[]): Promise<string[]> {
  const items: string[] = [];
  for (const { guard, statements, events } of writes) {
    items.push('guard', await invocation(line, guard, ' RETURNING 1'));
    for (const statement of statements) items.push('statement', await invocation(line, statement));
    for (const { runId, stepId, at, type, payloadJson } of events)
      items.push('event', runId, stepId, at, type, payloadJson);
  }
  return items;
}

export async function openPostgres(url: string, access: Access, lockTimeoutMs: number): Promise<Backend> {
  const location = withoutPassword(url);
  const sender = randomUUID();
  const queryNames = new Map<string, string>();
  let batches = 0;
  let line: Line | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  let closed = false;
  let onCommit: (() => void) | undefined;

  async function dial(): Promise<Line> {
    const client = await connect(url, access, lockTimeoutMs);
    line = { client, prepared: new Map() };
    client.on('notification', ({ payload }) => payload !== sender && onCommit?.());
    await client.query(`LISTEN ${CHANNEL}`);
    return line;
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
          return await work(line ?? (await dial()));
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
    const { client } = await dial();
    if (await pendingMigration(client, location, access)) {
      await client.query('BEGIN');
      await migrate(client, location);
      await client.query('COMMIT');
    }
  } catch (error) {
    await hangUp();
    throw translate(error, url);
  }

  return {
    location,
    identity: async () => String((await patiently(({ client }) => client.query<{ id: string }>(IDENTITY))).rows[0]?.id),
    pollMs: POLL_MS,
    listen: (listener) => void (onCommit = listener),

    async query(sql, params = []) {
      const name = queryNames.get(sql) ?? `read_${queryNames.size}`;
      queryNames.set(sql, name);
      const config = { name, text: numbered(sql), values: [...params], rowMode: 'array' as const };
      return (await patiently(({ client }) => client.query<Value[]>(config))).rows;
    },

    async commit(writes) {
      const batch = ++batches;
      let tries = 0;
      // Nobody waits on a run's ordinary progress, and a notification wakes every process that shares the database.
      const wakes = writes.some(({ events }) => events.some(({ type }) => !/^(step|model)\./.test(type)));
      const { rows } = await patiently(async (current) =>
        current.client.query<[string]>({
          name: 'commit',
          text: 'SELECT agentrt_commit($1, $2, $3, $4, $5)',
          values: [sender, batch, tries++ > 0, wakes, await itemsOf(current, writes)],
          rowMode: 'array',
        }),
      );
      const heads = rows[0]?.[0].split(',');
      return writes.map(({ events }, index) => {
        const [seq, hash] = heads?.[index]?.split(':') ?? [];
        return hash === undefined ? undefined : chainOnto({ seq: Number(seq), hash }, events);
      });
    },

    async close() {
      closed = true;
      await turn;
      if (batches > 0)
        await line?.client.query('DELETE FROM agentrt_receipts WHERE client = $1', [sender]).catch(() => {});
      await hangUp();
    },
  };
}
