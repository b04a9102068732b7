import type { Client } from 'pg';
import type { Row, Statement, Value } from '../backend.ts';

function numbered(sql: string): string {
  let count = 0;
  return sql.replaceAll('?', () => `$${++count}`);
}

// In an E'…' string, doubling each quote and backslash is enough escaping, whatever the server's settings.
const literal = (value: Value): string =>
  typeof value === 'string'
    ? `E'${value.replace(/['\\]/g, (mark) => mark + mark)}'`
    : value === null
      ? 'NULL'
      : `'${value}'`;

/** A connection to PostgreSQL, and the statements that have been prepared on it. */
export class Connection {
  readonly client: Client;
  /**
   * The names of prepared statements, by their SQL: those that `query` runs, and those that the commit routine runs.
   */
  readonly #queries = new Map<string, string>();
  readonly #writes = new Map<string, string>();

  constructor(client: Client) {
    this.client = client;
  }

  async query({ sql, params }: Statement): Promise<Row[]> {
    const name = this.#queries.get(sql) ?? `query_${this.#queries.size}`;
    this.#queries.set(sql, name);
    return (await this.client.query<Value[]>({ name, text: numbered(sql), values: [...params], rowMode: 'array' }))
      .rows;
  }

  /** Prepares the statement if it is new, and gives the EXECUTE command with which the commit routine can run it. */
  async executeCommand({ sql, params }: Statement): Promise<string> {
    let name = this.#writes.get(sql);
    if (!name) {
      name = `write_${this.#writes.size}`;
      await this.client.query(`PREPARE ${name} AS ${numbered(sql)}`);
      this.#writes.set(sql, name);
    }
    return params.length === 0 ? `EXECUTE ${name}` : `EXECUTE ${name}(${params.map(literal).join(',')})`;
  }
}
