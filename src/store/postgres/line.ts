import type { Client, QueryArrayConfig, QueryResult } from 'pg';
import type { Head } from '../../core/index.ts';
import type { Statement, Value } from '../backend.ts';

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

/** A connection, the statements prepared on it, and what it has seen of the chain. */
export class Line {
  readonly client: Client;
  /** The head after its latest commit. */
  head: Head | undefined;
  /** Whether nobody else wrote between its latest two commits, which makes it likely that `head` still holds. */
  alone = false;

  readonly #named = new Map<string, QueryArrayConfig>();
  readonly #invocable = new Map<string, string>();

  constructor(client: Client) {
    this.client = client;
  }

  run({ sql, params }: Statement): Promise<QueryResult<Value[]>> {
    let named = this.#named.get(sql);
    if (!named) {
      // Inherited, because pg copies a config's own properties for each query, and slowly.
      named = Object.create({
        name: `named_${this.#named.size}`,
        text: numbered(sql),
        rowMode: 'array',
      }) as QueryArrayConfig;
      this.#named.set(sql, named);
    }
    return this.client.query<Value[]>(named, params as Value[]);
  }

  /** Prepares the statement if it is new, and gives the text with which a routine on the server can run it. */
  async invocation({ sql, params }: Statement, suffix = ''): Promise<string> {
    let name = this.#invocable.get(sql + suffix);
    if (!name) {
      name = `write_${this.#invocable.size}`;
      await this.client.query(`PREPARE ${name} AS ${numbered(sql)}${suffix}`);
      this.#invocable.set(sql + suffix, name);
    }
    return params.length === 0 ? `EXECUTE ${name}` : `EXECUTE ${name}(${params.map(literal).join(',')})`;
  }
}
