// Starting a statement costs the server more than the row that it writes. So the steps of concurrent runs are merged
// into one write, which has each kind of statement once, over arrays.
import { sizeOf, type Outcome, type Result, type Statement, type Value, type Write } from '../backend.ts';

const MIN_WRITES = 8;
/** In an array a text is escaped once more, which for a long one costs more than merging saves. */
const MAX_SIZE = 32 * 1024;

type Mergeable = Write & { readonly basis: NonNullable<Write['basis']> };

const element = (value: Value): string =>
  typeof value === 'string' ? `"${value.replace(/["\\]/g, '\\$&')}"` : String(value ?? 'NULL');

function typeOf(column: readonly Value[]): string | undefined {
  if (column.every((value) => value === null)) return undefined;
  if (column.some((value) => typeof value === 'string')) return 'TEXT';
  return column.every((value) => Number.isSafeInteger(value ?? 0)) ? 'BIGINT' : 'FLOAT8';
}

/** `rows` as a table to select from, and for each of their columns the SQL that stands for it. */
export function tableOf(rows: readonly (readonly Value[])[]): { from: Statement; columns: string[] } {
  const arrays: string[] = [];
  const params: Value[] = [];
  const columns = (rows[0] ?? []).map((_, index) => {
    const column = rows.map((row) => row[index] ?? null);
    const type = typeOf(column);
    if (!type) return 'NULL';
    params.push(`{${column.map(element).join(',')}}`);
    return `c${arrays.push(`?::${type}[]`)}`;
  });
  const names = columns.filter((name) => name !== 'NULL').join(', ');
  return { from: { sql: `unnest(${arrays.join(', ')}) given (${names})`, params }, columns };
}

/**
 * Leaves the planner no way to join but to look each row up by its key. Given a plain `=`, it reads through a table
 * that is small, and the plan is kept while the table grows. A key's later columns keep theirs, or they may go unused.
 */
const byLookup = (sql: string): string => sql.replace(/( WHERE \w+) = \?/, '$1 = ANY (ARRAY[?])');

/** Makes an INSERT of values, or an UPDATE, do for all of `rows` what it does for one row of parameters. */
function forAll(sql: string, rows: readonly (readonly Value[])[]): Statement {
  const { from, columns } = tableOf(rows);
  const body = byLookup(sql).replaceAll('?', () => columns.shift() ?? '');
  return {
    sql: body.startsWith('INSERT')
      ? body.replace(/ VALUES \((.*)\)$/, ` SELECT $1 FROM ${from.sql} WHERE TRUE`)
      : body.replace(' WHERE ', ` FROM ${from.sql} WHERE `),
    params: from.params,
  };
}

/** Takes effect if all of the writes would, and otherwise not at all. */
function merged(first: Mergeable, others: readonly Mergeable[]): Write {
  const { from } = tableOf(others.map(({ basis }) => basis));
  const movedOn = `SELECT FROM ${from.sql} WHERE c2 IS DISTINCT FROM (SELECT version FROM runs WHERE id = c1)`;
  const rows = new Map<string, (readonly Value[])[]>();
  const statements = [...first.statements, ...others.flatMap(({ guard, statements }) => [guard, ...statements])];
  for (const { sql, params } of statements) if (!rows.get(sql)?.push(params)) rows.set(sql, [params]);
  return {
    guard: { sql: `${first.guard.sql} AND NOT EXISTS (${movedOn})`, params: [...first.guard.params, ...from.params] },
    // Sorted, so that the same kinds make the same text, which is then prepared once.
    statements: [...rows.keys()].sort().map((sql) => forAll(sql, rows.get(sql) ?? [])),
    events: [first, ...others].flatMap(({ events }) => events),
    unique: first.unique || others.some(({ unique }) => unique),
  };
}

/** Commits `writes` through `commit`, merging those that can be. If one of those is stale, they are sent again apart. */
export async function commitMerging(
  writes: readonly Write[],
  commit: (writes: readonly Write[]) => Promise<Result[]>,
): Promise<Outcome[]> {
  if (writes.length < MIN_WRITES) return commit(writes);
  const byRun = new Map<string, Mergeable>();
  const apart = writes.filter((write) => {
    if (!write.basis || byRun.has(write.basis[0]) || sizeOf(write) > MAX_SIZE) return true;
    byRun.set(write.basis[0], write as Mergeable);
    return false;
  });
  const together = [...byRun.values()];
  const [first, ...others] = together;
  if (!first || together.length < MIN_WRITES) return commit(writes);

  const [chained, ...ofApart] = await commit([merged(first, others), ...apart]);
  let taken = 0;
  const ofTogether = chained
    ? together.map(({ events }) => chained.slice(taken, (taken += events.length)))
    : await commit(together).catch((error: Error) => together.map(() => error));
  const results = [...ofTogether, ...ofApart];
  const byWrite = new Map([...together, ...apart].map((write, index) => [write, results[index]]));
  return writes.map((write) => byWrite.get(write));
}
