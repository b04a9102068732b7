// Who is signed in to the web inbox, kept so that a restart signs nobody out. A session lets its holder do no more than
// a writer of the database can: where there is an approvers file, each decision needs its own signature.
import type { Backend, Value, Write } from './backend.ts';

export interface SessionRecord {
  /** Both are null for a session that was begun with a link. */
  readonly name: string | null;
  readonly passkeyId: string | null;
}

export class Sessions {
  readonly #backend: Backend;
  readonly #commit: (write: Write) => Promise<unknown>;

  constructor(backend: Backend, commit: (write: Write) => Promise<unknown>) {
    this.#backend = backend;
    this.#commit = commit;
  }

  async #write(sql: string, ...params: Value[]): Promise<void> {
    await this.#commit({ guard: { sql, params }, statements: [], events: [] });
  }

  async find(hash: string): Promise<SessionRecord | undefined> {
    const sql = 'SELECT name, passkey_id FROM web_sessions WHERE hash = ? AND expires_at > now_ms()';
    const [row] = (await this.#backend.query(sql, [hash])) as [string | null, string | null][];
    return row && { name: row[0], passkeyId: row[1] };
  }

  async add(hash: string, { name, passkeyId }: SessionRecord, ttlMs: number): Promise<void> {
    await this.#write('DELETE FROM web_sessions WHERE expires_at <= now_ms()');
    await this.#write('INSERT INTO web_sessions VALUES (?, ?, ?, now_ms() + ?)', hash, name, passkeyId, ttlMs);
  }

  end(hash: string): Promise<void> {
    return this.#write('DELETE FROM web_sessions WHERE hash = ?', hash);
  }

  endAll(): Promise<void> {
    return this.#write('DELETE FROM web_sessions');
  }
}
