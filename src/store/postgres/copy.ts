import type { Client } from 'pg';
import { AgentrtError, type Head } from '../../core/index.ts';
import type { Backend, Row } from '../backend.ts';
import { withoutPassword } from '../location.ts';
import { Reads } from '../reads.ts';
import { marks } from '../tables.ts';
import { openClient } from './client.ts';
import { translate } from './errors.ts';
import { migrate } from './schema.ts';

const ROWS_PER_READ = 500;
/** Bodies can be 16 MiB each. */
const BODIES_PER_READ = 16;

async function copyTable(source: Backend, target: Client, table: string): Promise<void> {
  const described = await source.query('SELECT name, pk FROM pragma_table_info(?) ORDER BY pk', [table]);
  const columns = described.map(([name]) => target.escapeIdentifier(String(name)));
  const keyColumns = columns.filter((_, index) => described[index]?.[1] !== 0);
  const key = keyColumns.length > 0 ? keyColumns : ['rowid'];
  const name = target.escapeIdentifier(table);
  const limit = table === 'bodies' ? BODIES_PER_READ : ROWS_PER_READ;

  if ((await target.query(`SELECT FROM ${name} LIMIT 1`)).rowCount !== 0) {
    throw new AgentrtError('store_not_empty', `the target already holds ${table}; copy into an empty database`);
  }
  for (let after: Row | undefined; ;) {
    const where = after ? `WHERE (${key.join()}) > (${marks(key.length)})` : '';
    const rows = await source.query(
      `SELECT ${[...columns, ...key].join()} FROM ${name} ${where} ORDER BY ${key.join()} LIMIT ${limit}`,
      after,
    );
    if (rows.length === 0) return;
    const tuples = rows.map(
      (_, row) => `(${columns.map((_, column) => `$${row * columns.length + column + 1}`).join()})`,
    );
    const values = rows.flatMap((row) => row.slice(0, columns.length));
    await target.query(`INSERT INTO ${name} (${columns.join()}) VALUES ${tuples.join()}`, values);
    after = rows.at(-1)?.slice(columns.length);
  }
}

/** Copies every table of a SQLite database, in one transaction: a failure leaves the target as it was. */
export async function copyInto(source: Backend, url: string, lockTimeoutMs: number): Promise<Head> {
  const reads = new Reads(source);
  let target: Client | undefined;
  try {
    target = await openClient(url, 'create', lockTimeoutMs);
    await target.query('BEGIN');
    await migrate(target, withoutPassword(url), 'create');
    const head = await reads.head();
    const tables = await source.query(
      `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`,
    );
    for (const [table] of tables) await copyTable(source, target, String(table));
    if ((await reads.head()).seq !== head.seq) {
      throw new AgentrtError(
        'store_changed',
        `${source.location} changed while it was copied; stop the programs that use it and copy again`,
      );
    }
    await target.query('COMMIT');
    return head;
  } catch (error) {
    throw translate(error, url);
  } finally {
    await target?.end();
  }
}
