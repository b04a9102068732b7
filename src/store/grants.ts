// Standing grants and pauses: the rows that belong to no one run.
import type { GrantRecord, NewEvent, PauseRecord, SharedChange } from '../core/index.ts';
import type { Backend, Statement, Value, Write } from './backend.ts';
import { grants, insertInto, pauses } from './tables.ts';

type GrantUse = Extract<SharedChange, { kind: 'use_grant' }>;

/** SQL that is true while the owner that `owner` stands for is paused. An agent's or a server's own name holds it too. */
export const isPaused = (owner: string): string => `EXISTS (
  SELECT 1 FROM pauses p WHERE p.owner = '' OR ${owner} IN (p.owner, 'agent/' || p.owner, 'hook/' || p.owner, 'proxy:' || p.owner)
)`;

/** A reopened approval can give the same grant again, with other signatures. Its uses and its revocation stand. */
export const addGrant = (grant: GrantRecord): Statement => ({
  sql: `${insertInto(grants)} ON CONFLICT (id) DO UPDATE SET decisions_json = excluded.decisions_json`,
  params: grants.values(grant),
});

export const grantIsUsable = ({ grant, uses }: GrantUse): Statement => ({
  sql: 'EXISTS (SELECT 1 FROM grants WHERE grants.id = ? AND revoked_at IS NULL AND used <= ?)',
  params: [grant.id, (grant.terms.uses ?? Number.MAX_SAFE_INTEGER) - uses],
});

export const useGrant = ({ grant, uses, at }: GrantUse): Statement => ({
  sql: 'UPDATE grants SET used = used + ?, last_used_at = ? WHERE id = ?',
  params: [uses, at, grant.id],
});

/** Each change resolves to false, with nothing written, if there was nothing to change. */
export class SharedRows {
  readonly #backend: Backend;
  readonly #commit: (write: Write) => Promise<unknown>;

  constructor(backend: Backend, commit: (write: Write) => Promise<unknown>) {
    this.#backend = backend;
    this.#commit = commit;
  }

  async #grants(where: string, ...params: Value[]): Promise<GrantRecord[]> {
    const rows = await this.#backend.query(`SELECT ${grants.select()} FROM grants WHERE ${where}`, params);
    return rows.map((row) => grants.read(row));
  }

  async #write(sql: string, params: Value[], event: NewEvent): Promise<boolean> {
    return (await this.#commit({ guard: { sql, params }, statements: [], events: [event] })) !== undefined;
  }

  /** Those that are neither revoked nor expired at `now`, the first to expire first. */
  liveGrantsFor(owner: string, tool: string, now: number): Promise<GrantRecord[]> {
    const where = 'owner = ? AND tool = ? AND expires_at > ? AND revoked_at IS NULL ORDER BY expires_at, id';
    return this.#grants(where, owner, tool, now);
  }

  /** Oldest first. */
  grantsExpiringAfter(time: number): Promise<GrantRecord[]> {
    return this.#grants('expires_at > ? ORDER BY created_at, id', time);
  }

  async grant(id: string): Promise<GrantRecord | undefined> {
    return (await this.#grants('id = ?', id))[0];
  }

  revoke(id: string, at: number, by: string, event: NewEvent): Promise<boolean> {
    const sql = 'UPDATE grants SET revoked_at = ?, revoked_by = ? WHERE id = ? AND revoked_at IS NULL';
    return this.#write(sql, [at, by, id], event);
  }

  async pauses(): Promise<PauseRecord[]> {
    const rows = await this.#backend.query(`SELECT ${pauses.select()} FROM pauses ORDER BY owner`);
    return rows.map((row) => pauses.read(row));
  }

  async isPaused(owner: string): Promise<boolean> {
    return (await this.#backend.query(`SELECT 1 WHERE ${isPaused('?')}`, [owner])).length > 0;
  }

  pause(pause: PauseRecord, event: NewEvent): Promise<boolean> {
    return this.#write(`${insertInto(pauses)} ON CONFLICT (owner) DO NOTHING`, pauses.values(pause), event);
  }

  unpause(owner: string, event: NewEvent): Promise<boolean> {
    return this.#write('DELETE FROM pauses WHERE owner = ?', [owner], event);
  }
}
