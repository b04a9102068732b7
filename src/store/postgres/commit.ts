// Sends a batch of writes to the routine `agentrt_commit`. Its arguments and result are described in routines.ts.
import { chainOnto } from '../../core/index.ts';
import type { Result, Write } from '../backend.ts';
import type { Connection } from './connection.ts';

/** Nobody waits on a run's ordinary steps, and a notification wakes every process that shares the schema. */
const shouldNotify = (writes: readonly Write[]): boolean =>
  writes.some(({ events }) => events.some(({ type }) => !/^(step|model)\./.test(type)));

/**
 * Safe to repeat on a new connection, with the same `sender` and `batch` and with `isRetry`: if an earlier try was
 * committed, this gives its results and writes nothing.
 */
export async function sendCommit(
  connection: Connection,
  writes: readonly Write[],
  { sender, batch, isRetry }: { sender: string; batch: number; isRetry: boolean },
): Promise<Result[]> {
  const items: string[] = [];
  for (const { guard, statements, events } of writes) {
    items.push('guard', await connection.executeCommand({ sql: `${guard.sql} RETURNING 1`, params: guard.params }));
    for (const statement of statements) items.push('statement', await connection.executeCommand(statement));
    for (const { runId, stepId, at, type, payloadJson } of events)
      items.push('event', runId, stepId, at, type, payloadJson);
  }
  const { rows } = await connection.client.query<[string]>({
    name: 'commit',
    text: 'SELECT agentrt_commit($1, $2, $3, $4, $5)',
    values: [sender, batch, isRetry, shouldNotify(writes), items],
    rowMode: 'array',
  });
  const heads = rows[0]?.[0].split(',');
  return writes.map(({ events }, index) => {
    const [seq, hash] = heads?.[index]?.split(':') ?? [];
    return hash === undefined ? undefined : chainOnto({ seq: Number(seq), hash }, events);
  });
}
