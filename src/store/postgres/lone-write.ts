// One write as one statement, for a client that knows the chain's head and so can do the hashing itself.
import type { Head, StoredEvent } from '../../core/index.ts';
import type { Statement, Value, Write } from '../backend.ts';
import { events, marks } from '../tables.ts';
import { CHANNEL } from './schema.ts';

const PASSED = 'EXISTS (SELECT FROM guard)';
const RECEIPT = 'UPDATE agentrt_receipts SET batch = ?, heads = ?, at = now() WHERE client = ?';
const EVENT = `(?::BIGINT, ${marks(events.width - 1)})`;

/** Takes an INSERT of one row of values, or a statement that ends in its WHERE. */
function onlyIf(condition: string, sql: string): string {
  const [, start, values, end = ''] = /^(INSERT .*?) VALUES \((.*)\)( ON CONFLICT .*)?$/.exec(sql) ?? [];
  return start ? `${start} SELECT ${values} WHERE ${condition}${end}` : `${sql} AND ${condition}`;
}

function sqlOf({ guard, statements, events: added }: Write, wakes: boolean): string {
  const parts = [...statements.map(({ sql }) => sql), RECEIPT];
  const notice = wakes ? `pg_notify('${CHANNEL}', ?)` : '1';
  // The statement's snapshot is older than its lock. That is harmless while the head stands: only a lease's renewal
  // changes a run without moving it, and an UPDATE checks its row again if that has changed.
  return `
    WITH guard AS (${onlyIf('(SELECT agentrt_turn(?, ?, ?))', guard.sql)} RETURNING ${notice}),
    ${parts.map((sql, index) => `part_${index} AS (${onlyIf(PASSED, sql)})`).join(', ')}
    INSERT INTO events SELECT * FROM (VALUES ${added.map(() => EVENT).join(', ')}) added WHERE ${PASSED}`;
}

const shapes = new Map<string, string>();

/** It changes rows only if the chain still ends at `head`, which `chained` follows, and the guard passes. */
export function loneWrite(
  write: Write,
  { head, chained }: { head: Head; chained: readonly StoredEvent[] },
  { sender, batch, wakes }: { sender: string; batch: number; wakes: boolean },
): Statement {
  let shape = `${wakes} ${chained.length} ${write.guard.sql}`;
  const params: Value[] = [...write.guard.params, sender, batch, head.hash];
  if (wakes) params.push(sender);
  for (const statement of write.statements) {
    shape += statement.sql;
    params.push(...statement.params);
  }
  params.push(batch, `${head.seq}:${head.hash},`, sender);
  for (const event of chained) params.push(...events.values(event));
  const sql = shapes.get(shape) ?? sqlOf(write, wakes);
  shapes.set(shape, sql);
  return { sql, params };
}
