// Which approvals each target of `-notify` was told of. It is no part of any run, and so is not on the chain.
import { INTERRUPTED } from '../core/index.ts';
import type { Backend, Row, Statement, Write } from './backend.ts';

export interface NoticedApproval {
  readonly id: string;
  readonly runId: string;
  readonly runVersion: number;
  /** What the target knows its notice by. Null until it has answered. */
  readonly handle: string | null;
}

export interface SummaryRow {
  readonly handle: string | null;
  /** When it last drew attention to itself; null if it has not been sent. */
  readonly sentAt: number | null;
}

export interface Waiting {
  readonly total: number;
  readonly inDoubt: number;
  /** The number of the newest. */
  readonly lastSeq: number;
}

// A row is `sending` from before its notice leaves, so that one whose answer was lost can still be withdrawn. It is then
// `sent`, or `summarised` for an approval with no notice of its own. The summary has a row too.
const SUMMARY = 'summary';
const BEGIN = `INSERT INTO notices VALUES (?, ?, 'sending', NULL, NULL, NULL) ON CONFLICT (target, id) DO NOTHING`;
const SENT = `UPDATE notices SET state = 'sent', handle = ?, run_version = ?, sent_at = COALESCE(?, sent_at)
              WHERE target = ? AND id = ?`;
const SUMMARISE = `
  INSERT INTO notices (target, id, state) SELECT ?, id, 'summarised' FROM approvals WHERE status = 'pending' AND seq <= ?
  ON CONFLICT (target, id) DO UPDATE SET state = 'summarised' WHERE notices.state = 'sending'`;

// Look-ups by key, and not joins: PostgreSQL may have planned a join while the tables were empty, as a loop in a loop.
const ofApproval = (column: string): string => `(SELECT ${column} FROM approvals WHERE id = notices.id)`;
const versionOf = (runId: string): string => `(SELECT version FROM runs WHERE id = ${runId})`;
const STATE = `COALESCE((SELECT state FROM notices WHERE target = ? AND id = a.id), 'sending')`;
const HAS_ENDED = `${ofApproval('status')} <> 'pending'`;
const IS_STALE = `target = ? AND state = 'summarised' AND ${HAS_ENDED}`;

const noticedIn = ([id, runId, version, handle = null]: Row): NoticedApproval => ({
  id: String(id),
  runId: String(runId),
  runVersion: Number(version),
  handle: handle === null ? null : String(handle),
});

/** The notices of one target. */
export class Notices {
  readonly #backend: Backend;
  readonly #commit: (write: Write) => Promise<unknown>;
  readonly #target: string;

  constructor(backend: Backend, commit: (write: Write) => Promise<unknown>, target: string) {
    this.#backend = backend;
    this.#commit = commit;
    this.#target = target;
  }

  async #write(guard: Statement, ...statements: Statement[]): Promise<void> {
    await this.#commit({ guard, statements, events: [] });
  }

  /** Pending approvals that the target has not been told of: calls in doubt first, and then the oldest. */
  async untold(limit: number): Promise<NoticedApproval[]> {
    const sql = `SELECT a.id, a.run_id, ${versionOf('a.run_id')} FROM approvals a
                 WHERE a.status = 'pending' AND ${STATE} = 'sending' ORDER BY a.kind <> '${INTERRUPTED}', a.seq LIMIT ?`;
    return (await this.#backend.query(sql, [this.#target, limit])).map(noticedIn);
  }

  /** The approvals with a notice of their own that have ended, or whose run has changed, since it was sent. */
  async outdated(): Promise<NoticedApproval[]> {
    const version = versionOf(ofApproval('run_id'));
    const sql = `SELECT id, ${ofApproval('run_id')}, ${version}, handle FROM notices
                 WHERE target = ? AND state <> 'summarised' AND (${HAS_ENDED} OR run_version <> ${version})`;
    return (await this.#backend.query(sql, [this.#target])).map(noticedIn);
  }

  /** How many pending approvals have a notice of their own that was sent after `time`. */
  async standingSince(time: number): Promise<number> {
    const sql = `SELECT COUNT(*) FROM notices WHERE target = ? AND sent_at > ? AND ${ofApproval('status')} = 'pending'`;
    return Number((await this.#backend.query(sql, [this.#target, time]))[0]?.[0]);
  }

  async waiting(): Promise<Waiting> {
    const sql = `SELECT COUNT(*), COUNT(CASE WHEN kind = '${INTERRUPTED}' THEN 1 END), MAX(seq)
                 FROM approvals WHERE status = 'pending'`;
    const [row = []] = await this.#backend.query(sql);
    const [total = 0, inDoubt = 0, lastSeq = 0] = row.map(Number);
    return { total, inDoubt, lastSeq };
  }

  /** Whether the summary stands for any approval that has not been forgotten. */
  async hasSummarised(): Promise<boolean> {
    const sql = `SELECT 1 FROM notices WHERE target = ? AND state = 'summarised' LIMIT 1`;
    return (await this.#backend.query(sql, [this.#target])).length > 0;
  }

  async summary(): Promise<SummaryRow | undefined> {
    const sql = 'SELECT handle, sent_at FROM notices WHERE target = ? AND id = ?';
    const [row] = await this.#backend.query(sql, [this.#target, SUMMARY]);
    return row && { handle: row[0] as string | null, sentAt: row[1] === null ? null : Number(row[1]) };
  }

  /** Records that a notice is about to leave. With no id, it is the summary. */
  begin(id = SUMMARY): Promise<void> {
    return this.#write({ sql: BEGIN, params: [this.#target, id] });
  }

  /** `at` is null for a notice that was only brought up to date. */
  sent({ id, runVersion, handle }: NoticedApproval, at: number | null): Promise<void> {
    return this.#write({ sql: SENT, params: [handle, runVersion, at, this.#target, id] });
  }

  /** Records the summary, and that it stands for the untold approvals up to the one numbered `lastSeq`. */
  summarySent({ handle, sentAt }: SummaryRow, lastSeq: number): Promise<void> {
    return this.#write(
      { sql: SENT, params: [handle, null, sentAt, this.#target, SUMMARY] },
      { sql: SUMMARISE, params: [this.#target, lastSeq] },
    );
  }

  /** With no id, it forgets the summary. */
  forget(id = SUMMARY): Promise<void> {
    return this.#write({ sql: 'DELETE FROM notices WHERE target = ? AND id = ?', params: [this.#target, id] });
  }

  /** Forgets the summarised approvals that have ended, so that one which is reopened is told of again. */
  async forgetEnded(): Promise<void> {
    const found = await this.#backend.query(`SELECT 1 FROM notices WHERE ${IS_STALE} LIMIT 1`, [this.#target]);
    if (found.length > 0) await this.#write({ sql: `DELETE FROM notices WHERE ${IS_STALE}`, params: [this.#target] });
  }
}
