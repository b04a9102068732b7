// A write to one row, as data. Its SQL is made here; PostgreSQL also makes SQL for many such rows at once.
import type { Cell, RowWrite, Statement } from './backend.ts';

/** The SQL for what a cell stores, given the SQL that stands for its value. */
export const stored = ({ expression }: Cell, value: string): string => expression?.(value) ?? value;

/** An update changes its row only if all of `conditions` hold too. */
export function statementFor({ table, cells, key }: RowWrite, conditions: readonly Statement[] = []): Statement {
  const params = [...cells, ...(key ?? [])].map(({ value }) => value);
  if (!key) {
    const [columns, values] = [cells.map(({ column }) => column), cells.map((cell) => stored(cell, '?'))];
    return { sql: `INSERT INTO ${table} (${columns.join(', ')}) VALUES (${values.join(', ')})`, params };
  }
  const assignments = cells.map((cell) => `${cell.column} = ${stored(cell, '?')}`);
  const where = [...key.map(({ column }) => `${column} = ?`), ...conditions.map(({ sql }) => sql)];
  return {
    sql: `UPDATE ${table} SET ${assignments.join(', ')} WHERE ${where.join(' AND ')}`,
    params: [...params, ...conditions.flatMap((condition) => condition.params)],
  };
}
