// Starting a statement costs the server more than writing a row does. So the steps of concurrent runs are merged into
// one write, in which all rows that have the same table and columns share a statement.
import {
  sizeOf,
  type Outcome,
  type Result,
  type RowWrite,
  type RunRows,
  type Statement,
  type Write,
} from '../backend.ts';
import { isPaused } from '../grants.ts';
import { statementFor, stored } from '../rows.ts';

/** Merging fewer writes than this gains nothing. */
const MIN_WRITES = 8;
/**
 * A merged value is escaped once more, as JSON. For a write with more characters, that costs more than merging saves.
 */
const MAX_SIZE = 32 * 1024;

type Mergeable = Write & { readonly rows: RunRows };

/** Reads a parameter, a JSON list of objects, as rows named `given` that have the column types of `table`. */
const givenRows = (table: string): string => `json_populate_recordset(NULL::${table}, ?) given`;

/** The SQL that writes any number of rows with the table and columns of this one. */
function sqlForMany({ table, cells, key }: RowWrite): string {
  const columns = cells.map(({ column }) => column);
  const values = cells.map((cell) => stored(cell, `given.${cell.column}`));
  if (!key) return `INSERT INTO ${table} (${columns.join(', ')}) SELECT ${values.join(', ')} FROM ${givenRows(table)}`;
  // With a plain `=` on the key's first column, the planner may join by reading the whole table while that is small,
  // and keep the plan as it grows. With `= ANY` it can only look each row up in the index.
  const matches = key.map(({ column }, index) =>
    index === 0 ? `${table}.${column} = ANY (ARRAY[given.${column}])` : `${table}.${column} = given.${column}`,
  );
  const assignments = columns.map((column, index) => `${column} = ${values[index]}`);
  return `UPDATE ${table} SET ${assignments.join(', ')} FROM ${givenRows(table)} WHERE ${matches.join(' AND ')}`;
}

function statementsFor(rows: readonly RowWrite[]): Statement[] {
  const bySql = new Map<string, object[]>();
  for (const row of rows) {
    const sql = sqlForMany(row);
    const group = bySql.get(sql) ?? [];
    group.push(Object.fromEntries([...row.cells, ...(row.key ?? [])].map(({ column, value }) => [column, value])));
    bySql.set(sql, group);
  }
  return [...bySql].map(([sql, group]) => ({ sql, params: [JSON.stringify(group)] }));
}

/** One write that does all of these, if every run is still at its version and none is held by a pause, and otherwise nothing. */
function merged(first: Mergeable, rest: readonly Mergeable[]): Write {
  const writes = [first, ...rest];
  const noneIsStale = {
    sql: `NOT EXISTS (
      SELECT FROM ${givenRows('runs')} WHERE given.version IS DISTINCT FROM (SELECT version FROM runs WHERE id = given.id)
        OR (given.owner IS NOT NULL AND ${isPaused('given.owner')})
    )`,
    params: [
      JSON.stringify(writes.map(({ rows }) => ({ id: rows.runId, version: rows.version, owner: rows.unpausedOwner }))),
    ],
  };
  return {
    // A guard has to change a row, so the first run's update serves as the guard of all.
    guard: statementFor(first.rows.run, [noneIsStale]),
    statements: statementsFor([...rest.map(({ rows }) => rows.run), ...writes.flatMap(({ rows }) => rows.others)]),
    events: writes.flatMap(({ events }) => events),
  };
}

/** Divides writes into those to merge, at most one for each run, and those to send as they are. */
function divide(writes: readonly Write[]): { together: Mergeable[]; apart: Write[] } {
  const byRun = new Map<string, Mergeable>();
  const apart: Write[] = [];
  for (const write of writes) {
    const { rows } = write;
    if (rows && !byRun.has(rows.runId) && sizeOf(write) <= MAX_SIZE) byRun.set(rows.runId, write as Mergeable);
    else apart.push(write);
  }
  return { together: [...byRun.values()], apart };
}

/**
 * Commits `writes` through `commit`, merging those that can be. If one of those is stale, they are sent again unmerged.
 */
export async function commitMerging(
  writes: readonly Write[],
  commit: (writes: readonly Write[]) => Promise<Result[]>,
): Promise<Outcome[]> {
  const { together, apart } = divide(writes);
  const [first, ...rest] = together;
  if (!first || together.length < MIN_WRITES) return commit(writes);

  const [chained, ...ofApart] = await commit([merged(first, rest), ...apart]);
  let taken = 0;
  // The unmerged writes are committed by now, so a failure of the second commit must not be reported for them.
  const ofTogether = chained
    ? together.map(({ events }) => chained.slice(taken, (taken += events.length)))
    : await commit(together).catch((error: Error) => together.map(() => error));
  const results = [...ofTogether, ...ofApart];
  const byWrite = new Map([...together, ...apart].map((write, index) => [write, results[index]]));
  return writes.map((write) => byWrite.get(write));
}
