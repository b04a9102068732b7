// One write as one statement, for a client that knows the chain's head and so can do the hashing itself.
import type { Head, StoredEvent } from '../../core/index.ts';
import type { Statement, Value, Write } from '../backend.ts';
import { events, marks } from '../tables.ts';
import { tableOf } from './merge.ts';
import { CHANNEL, LOCK_KEY } from './schema.ts';

const HEAD_HASH = '(SELECT hash FROM events ORDER BY seq DESC LIMIT 1)';
const TURN = `(SELECT WHERE pg_try_advisory_xact_lock(${LOCK_KEY}) AND ${HEAD_HASH} = ?) turn`;
// The row may have been cleared away as old. A first try that arrives after its second has been answered sets a NULL
// here, which is refused and so undoes it.
const RECEIPT =
  'INSERT INTO agentrt_receipts AS was VALUES (?, ?, ?, now()) ON CONFLICT (client) DO UPDATE SET ' +
  'batch = CASE WHEN was.batch < excluded.batch THEN excluded.batch END, heads = excluded.heads, at = excluded.at';
const EVENT = `(?::BIGINT, ${marks(events.width - 1)})`;
/** More events than this go as arrays, whose text is the same for any number. */
const MAX_LISTED_EVENTS = 8;
/** The server keeps a plan for each text, and merged writes come in very many. */
const MAX_SHAPES = 200;

/** Makes a statement depend on `source` having its one row. It takes an INSERT of values, or what ends in a WHERE. */
function onlyWith(source: string, sql: string): string {
  const [, start, values, end = ''] = /^(INSERT .*?) VALUES \((.*)\)( ON CONFLICT .*)?$/.exec(sql) ?? [];
  return start ? `${start} SELECT ${values} FROM ${source}${end}` : `${sql} AND EXISTS (SELECT FROM ${source})`;
}

/** The texts made so far, as a tree by the pieces that they are made of, which spares hashing a long text each time. */
interface Shape {
  sql?: string;
  readonly longer: Map<string | number, Shape>;
}

const shapes: Shape = { longer: new Map() };
let shapesMade = 0;

function shapeOf(pieces: readonly (string | number)[]): Shape | undefined {
  let shape = shapes;
  for (const piece of pieces) {
    let found = shape.longer.get(piece);
    if (!found && shapesMade >= MAX_SHAPES) return undefined;
    if (!found) shape.longer.set(piece, (found = { longer: new Map() }));
    shape = found;
  }
  if (shape.sql === undefined) shapesMade++;
  return shape;
}

/**
 * Inserts `chained` only if the lock is free, the chain still ends at `head` and the guard passes. Its snapshot is older
 * than its lock, so a commit in between goes unseen, and then ends it in a duplicate key. Its parts do not see each
 * other, which suits a run's change: that writes no row twice. Undefined if no more texts may be made.
 */
export function loneWrite(
  { guard, statements, unique }: Write,
  { head, chained }: { head: Head; chained: readonly StoredEvent[] },
  { sender, batch, wakes }: { sender: string; batch: number; wakes: boolean },
): Statement | undefined {
  const receipt = { sql: RECEIPT, params: [sender, batch, `${head.seq}:${head.hash},`] };
  const parts = unique ? statements : [...statements, receipt];
  const notice = wakes ? `pg_notify('${CHANNEL}', ?)` : '1';
  const table =
    chained.length > MAX_LISTED_EVENTS ? tableOf(chained.map((event) => events.values(event))).from : undefined;
  const shape = shapeOf([table?.sql ?? chained.length, notice, guard.sql, ...parts.map(({ sql }) => sql)]);
  if (!shape) return undefined;
  shape.sql ??= `WITH guard AS (${onlyWith(TURN, guard.sql)} RETURNING ${notice})
    ${parts.map(({ sql }, index) => `, part_${index} AS (${onlyWith('guard', sql)})`).join('')}
    INSERT INTO events SELECT given.* FROM guard, ${table?.sql ?? `(VALUES ${chained.map(() => EVENT).join(', ')}) given`}`;

  const params: Value[] = [...guard.params, head.hash];
  if (wakes) params.push(sender);
  for (const part of parts) params.push(...part.params);
  if (table) params.push(...table.params);
  else for (const event of chained) params.push(...events.values(event));
  return { sql: shape.sql, params };
}
