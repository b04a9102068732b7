// The queries of audits. Unlike those in reads.ts, some go through a whole table.
import type { Body, RunState, StoredEvent } from '../core/index.ts';
import type { Backend } from './backend.ts';
import { loadWith, stateIn } from './reads.ts';
import { bodies, events, marks } from './tables.ts';

/** A run at one version: all of it that a later commit can change, and how much of the rest there is. */
export interface Snapshot extends RunState {
  /** Of the run's latest event; 0 if it has none. */
  readonly lastSeq: number;
  /** Of its latest prune; 0 if there was none. */
  readonly prunedSeq: number;
  readonly rows: { readonly steps: number; readonly approvals: number; readonly bodies: number };
  readonly parentsRootRunId: string | null;
}

const SNAPSHOT = loadWith(`
  (SELECT MAX(seq) FROM events WHERE run_id = r.id),
  (SELECT MAX(seq) FROM events WHERE run_id = r.id AND type = 'run.pruned'),
  (SELECT COUNT(*) FROM steps WHERE run_id = r.id),
  (SELECT COUNT(*) FROM approvals WHERE run_id = r.id),
  (SELECT COUNT(*) FROM bodies WHERE run_id = r.id),
  (SELECT root_run_id FROM runs WHERE id = r.parent_run_id)`);

const withoutRun = (table: string): string =>
  `SELECT DISTINCT run_id FROM ${table} t WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = t.run_id)`;

/** What no look at a single run can find. Each is one statement, and so sees one moment. */
const STRAYS: Record<string, string> = {
  'it has events but no row in runs': `${withoutRun('events')} AND run_id <> ''`,
  'it has rows in steps but none in runs': withoutRun('steps'),
  'it has rows in approvals but none in runs': withoutRun('approvals'),
  'it has rows in bodies but none in runs': withoutRun('bodies'),
  'it has a budget but is not a root run': `
    SELECT root_run_id FROM budgets b
    WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = b.root_run_id AND parent_run_id IS NULL)`,
  'its budget is not the sum of what it and its descendants spent': `
    SELECT b.root_run_id FROM runs r JOIN budgets b ON b.root_run_id = r.root_run_id
    GROUP BY b.root_run_id, b.model_calls, b.input_tokens, b.output_tokens, b.cost_usd
    HAVING SUM(r.model_calls) <> b.model_calls OR SUM(r.input_tokens) <> b.input_tokens
      OR SUM(r.output_tokens) <> b.output_tokens OR ABS(SUM(r.cost_usd) - b.cost_usd) > 0.000001`,
  "a cap's total is not the sum of its amounts": `
    SELECT '' FROM cap_totals t
    WHERE ABS(total - (SELECT COALESCE(SUM(amount), 0) FROM cap_amounts a WHERE a.series = t.series AND a.at > t.swept_to))
      > 0.5 + total / 1e12`,
  'its number in runs is out of sequence': 'SELECT id FROM runs WHERE seq < 1 OR seq > (SELECT COUNT(*) FROM runs)',
};

// A parent that has not finished may have yet to collect its child's result. PostgreSQL would turn an EXISTS into a
// join, which reads all the runs for each page.
const PRUNABLE = `
  SELECT seq, id FROM runs r
  WHERE seq > ? AND finished_at < ? AND (SELECT 1 FROM bodies WHERE run_id = r.id LIMIT 1) IS NOT NULL
    AND (SELECT 1 FROM runs p WHERE p.id = r.parent_run_id AND p.finished_at IS NULL) IS NULL
  ORDER BY seq LIMIT ?`;

// A gate's call that was left with no approval to wait for and nothing in doubt, such as a read whose process died.
const ABANDONED = `
  SELECT r.id FROM runs r JOIN steps s ON s.run_id = r.id AND s.idx = 0
  WHERE r.status = 'RUNNING' AND r.kind = 'gate' AND r.lease_expires_at < ? AND r.lease_expires_at <= now_ms()
    AND s.doubt IS NULL AND (s.effect = 'read_only' OR s.status = 'decided')`;

type NumberedRun = readonly [seq: number, id: string];

export class AuditReads {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async snapshot(runId: string): Promise<Snapshot | undefined> {
    const [row] = await this.#backend.query(SNAPSHOT, [runId]);
    if (!row) return undefined;
    const [lastSeq = 0, prunedSeq = 0, steps = 0, approvals = 0, bodies = 0] = row.slice(-6, -1).map(Number);
    const parentsRootRunId = row.at(-1) as string | null;
    return { ...stateIn(row), lastSeq, prunedSeq, rows: { steps, approvals, bodies }, parentsRootRunId };
  }

  /** One run's events, uncut, from after `afterSeq` up to `lastSeq`. */
  async events(runId: string, afterSeq: number, lastSeq: number, limit: number): Promise<StoredEvent[]> {
    const sql = `SELECT ${events.select()} FROM events WHERE run_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?`;
    return (await this.#backend.query(sql, [runId, afterSeq, lastSeq, limit])).map((row) => events.read(row));
  }

  /** It reads through the whole chain. */
  async eventsOfTypes(types: readonly string[], afterSeq: number, limit: number): Promise<StoredEvent[]> {
    const sql = `SELECT ${events.select()} FROM events WHERE seq > ? AND type IN (${marks(types.length)}) ORDER BY seq LIMIT ?`;
    return (await this.#backend.query(sql, [afterSeq, ...types, limit])).map((row) => events.read(row));
  }

  async body(runId: string, stepIndex: number, digest: string): Promise<Body | undefined> {
    const sql = `SELECT ${bodies.select()} FROM bodies WHERE run_id = ? AND step_index = ? AND digest = ? LIMIT 1`;
    const [row] = await this.#backend.query(sql, [runId, stepIndex, digest]);
    return row && bodies.read(row);
  }

  /** Oldest first, from after `afterSeq` up to `lastSeq`. */
  async runs(afterSeq: number, lastSeq: number, limit: number): Promise<NumberedRun[]> {
    const sql = 'SELECT seq, id FROM runs WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?';
    return (await this.#backend.query(sql, [afterSeq, lastSeq, limit])) as NumberedRun[];
  }

  /** Whether the parts of the file that no other check reads, such as an index or an empty table, are sound too. */
  async isFileSound(): Promise<boolean> {
    return (await this.#backend.isSound?.()) ?? true;
  }

  /** Up to `limit` of each kind. */
  async *strays(limit: number): AsyncGenerator<{ runId: string; problem: string }> {
    for (const [problem, sql] of Object.entries(STRAYS)) {
      for (const [runId] of await this.#backend.query(`${sql} LIMIT ?`, [limit]))
        yield { runId: String(runId), problem };
    }
  }

  /** Calls that nobody has held since before `beforeMs`, and that can have had no effect. */
  async abandoned(beforeMs: number): Promise<string[]> {
    return (await this.#backend.query(ABANDONED, [beforeMs])).map(([id]) => String(id));
  }

  /** Runs that finished before `beforeMs` and still have bodies. */
  async prunable(beforeMs: number, afterSeq: number, limit: number): Promise<NumberedRun[]> {
    return (await this.#backend.query(PRUNABLE, [afterSeq, beforeMs, limit])) as NumberedRun[];
  }
}
