// The queries of the overview.
import { INTERRUPTED, PAUSED, type TypedEvent } from '../core/index.ts';
import type { Backend } from './backend.ts';
import { isPaused } from './grants.ts';
import { CAN_EXPIRE } from './reads.ts';
import { marks } from './tables.ts';

/** Every time zone's day begins on a quarter of an hour, so sums by quarter add up to any zone's days. */
const QUARTER_MS = 15 * 60_000;

export interface QuarterUsage {
  readonly startsAt: number;
  readonly owner: string;
  readonly runs: number;
  readonly calls: number;
  readonly modelCalls: number;
  readonly costUsd: number;
}

export type StuckReason = 'in_doubt' | 'approved_not_resumed' | 'abandoned' | 'paused';

export interface StuckRun {
  readonly runId: string;
  readonly owner: string;
  readonly goal: string;
  readonly why: StuckReason;
  /** RFC 3339. */
  readonly since: string;
}

// A gate's run has one step, which is a call, so only a driver's steps have to be read.
const USAGE = `
  SELECT created_at / ${QUARTER_MS}, owner, COUNT(*),
    SUM(CASE WHEN kind = 'gate' THEN steps
      ELSE (SELECT COUNT(*) FROM steps s WHERE s.run_id = r.id AND s.decision = 'tool_call') END),
    SUM(model_calls), SUM(cost_usd)
  FROM runs r WHERE created_at >= ? GROUP BY 1, 2`;

const WITH_STEP = 'runs r LEFT JOIN steps s ON s.run_id = r.id AND s.idx = r.steps - 1';

// The ranks follow WHY. A run that waits out the pause before a retry holds no lease, and is not stuck.
const WHY: readonly StuckReason[] = ['in_doubt', 'approved_not_resumed', 'abandoned', 'paused'];
const STUCK = `
  SELECT r.id, r.owner, r.goal, rank, asked_at, (SELECT at FROM events WHERE run_id = r.id ORDER BY seq DESC LIMIT 1), total
  FROM (
    SELECT seq, rank, asked_at, COUNT(*) OVER () AS total FROM (
      SELECT (SELECT seq FROM runs WHERE id = a.run_id) AS seq, 0 AS rank, a.requested_at AS asked_at FROM approvals a
      WHERE a.status = 'pending' AND a.kind = '${INTERRUPTED}'
      UNION ALL
      SELECT r.seq, CASE WHEN s.status IN ('executing', 'interrupted') AND s.effect <> 'read_only' THEN 0 ELSE 2 END, NULL
      FROM ${WITH_STEP}
      WHERE r.status = 'RUNNING' AND (r.lease_holder IS NULL OR r.lease_expires_at <= now_ms())
        AND NOT (COALESCE(s.status, '') = 'interrupted' AND COALESCE(s.retry_at, 0) > ?)
      UNION ALL
      SELECT r.seq, CASE WHEN r.reason = '${PAUSED}' THEN 3 WHEN a.status = 'approved' THEN 1 ELSE 2 END, NULL
      FROM ${WITH_STEP} LEFT JOIN approvals a ON a.id = s.approval_id
      WHERE r.status = 'WAITING_FOR_APPROVAL' AND r.pending_approval_id IS NULL
        AND (r.reason = '${PAUSED}' OR COALESCE(a.decided_at, 0) <= ?)
    ) found ORDER BY rank, seq LIMIT ?
  ) listed JOIN runs r ON r.seq = listed.seq ORDER BY rank, r.seq`;

export class StatsReads {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** What the runs that began from `since` on have used, by owner and by the quarter of an hour in which they began. */
  async usage(since: number): Promise<QuarterUsage[]> {
    const rows = (await this.#backend.query(USAGE, [since])) as [number, string, number, number, number, number][];
    return rows.map(([quarter, owner, runs, calls, modelCalls, costUsd]) => {
      return { startsAt: quarter * QUARTER_MS, owner, runs, calls, modelCalls, costUsd };
    });
  }

  /** The runs that will not go on by themselves, the gravest first. A decision after `decidedBy` may yet be picked up. */
  async stuck(now: number, decidedBy: number, limit: number): Promise<{ runs: StuckRun[]; total: number }> {
    const rows = await this.#backend.query(STUCK, [now, decidedBy, limit]);
    const runs = (rows as [string, string, string, number, number | null, string, number][]).map(
      ([runId, owner, goal, rank, askedAt, lastEventAt]) => {
        const since = askedAt === null ? lastEventAt : new Date(askedAt).toISOString();
        return { runId, owner, goal, why: WHY[rank] ?? 'abandoned', since };
      },
    );
    return { runs, total: Number(rows[0]?.at(-1) ?? 0) };
  }

  /** The stored approvals that wait at `now`, by owner and by whether they are about doubt. */
  async waiting(now: number): Promise<{ owner: string; inDoubt: boolean; count: number; oldestAt: number }[]> {
    const rows = await this.#backend.query(
      `SELECT r.owner, a.kind, COUNT(*), MIN(a.requested_at) FROM approvals a JOIN runs r ON r.id = a.run_id
       WHERE a.status = 'pending' AND NOT (${CAN_EXPIRE} AND a.expires_at <= ?) GROUP BY 1, 2`,
      [now],
    );
    return (rows as [string, string, number, number][]).map(([owner, kind, count, oldestAt]) => {
      return { owner, inDoubt: kind === INTERRUPTED, count, oldestAt };
    });
  }

  /** The events of these types from after `afterSeq` up to `lastSeq`, each with the owner of its run. */
  async ownedEvents(
    types: readonly TypedEvent['type'][],
    afterSeq: number,
    lastSeq: number,
  ): Promise<(TypedEvent & { owner: string })[]> {
    const rows = await this.#backend.query(
      `SELECT (SELECT owner FROM runs WHERE id = e.run_id), type, payload_json FROM events e
       WHERE seq > ? AND seq <= ? AND type IN (${marks(types.length)})`,
      [afterSeq, lastSeq, ...types],
    );
    return (rows as [string, string, string][]).map(
      ([owner, type, json]) =>
        ({ owner, type, payload: JSON.parse(json) as unknown }) as TypedEvent & { owner: string },
    );
  }

  /** How many calls that were approved between these times still wait for their owner, and not for a pause to end. */
  async notResumed(from: number, to: number): Promise<number> {
    const [row] = await this.#backend.query(
      `SELECT COUNT(*) FROM approvals a JOIN runs r ON r.id = a.run_id
       WHERE a.status = 'approved' AND a.spent_at IS NULL AND a.decided_at BETWEEN ? AND ?
         AND r.status = 'WAITING_FOR_APPROVAL' AND NOT ${isPaused('r.owner')}`,
      [from, to],
    );
    return Number(row?.[0]);
  }
}
