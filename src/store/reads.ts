// The queries about runs. Unless it is given a filter, each reads only what it returns, through an index.
import {
  EMPTY_HEAD,
  INTERRUPTED,
  type ApprovalRecord,
  type Bodies,
  type Effect,
  type Head,
  type RunRecord,
  type RunState,
  type RunStatus,
  type Sealed,
  type StepRecord,
  type StoredEvent,
} from '../core/index.ts';
import type { Backend, Row, Value } from './backend.ts';
import { approvals, bodies, budgets, events, HEAD_SQL, marks, runs, steps } from './tables.ts';

export interface Page {
  readonly limit: number;
  readonly offset: number;
}

export interface LoadedRun extends RunState {
  /** By the store's clock; not above 0 when the lease is free or has expired. */
  readonly leaseLeftMs: number;
}

/** An approval with all that its hash covers. */
export interface BoundRecords {
  readonly approval: ApprovalRecord;
  readonly run: RunRecord;
  readonly step: StepRecord;
}

interface EventFilter {
  readonly owner: string;
  readonly types: readonly string[];
  /** Those of a run's steps. */
  readonly effects: readonly Effect[];
  /** Leaves out the runs whose key begins with this. It must hold nothing that JSON or LIKE would escape. */
  readonly exceptKeyPrefix: string;
}

/** Which calls to list. A member that is left out selects all. */
export interface CallFilter {
  /** The name of the driver or gate. */
  readonly owner?: string | undefined;
  readonly tool?: string | undefined;
  /** Only those that began, or were asked about, from this time on. */
  readonly since?: Date | undefined;
  /** Only those that hold each of its words, in any letter case. */
  readonly text?: string | undefined;
}

export interface RunFilter extends CallFilter {
  readonly status?: RunStatus | undefined;
  readonly reason?: string | undefined;
}

export interface ApprovalFilter extends CallFilter {
  /** Goes with `pendingAt`. */
  readonly inDoubt?: boolean | undefined;
  /** Only those whose number lies after the first of these, up to the second. */
  readonly numbered?: readonly [after: number, last: number];
  readonly id?: string;
  readonly runId?: string;
  /** That run and all its descendants. */
  readonly underRunId?: string;
  /** Of the runs of this owner that wait, for a decision or to be resumed after one. */
  readonly waitingFor?: string;
  /** Pending, and not expired at this time. */
  readonly pendingAt?: number;
}

/** A longer payload is replaced by its start when a run's events are listed. */
const MAX_PAGE_TEXT = 64 * 1024;

/** A run's state followed by `extra` columns. One statement, so that the parts come from one moment. */
export const loadWith = (extra: string, where = 'r.id = ?'): string => `
  SELECT ${runs.select('r')}, ${steps.select('s')}, ${approvals.select('a')}, ${budgets.select('b')}, ${extra}
  FROM runs r
  LEFT JOIN steps s ON s.run_id = r.id AND s.idx = r.steps - 1
  LEFT JOIN approvals a ON a.id = s.approval_id
  LEFT JOIN budgets b ON b.root_run_id = r.root_run_id
  WHERE ${where}`;

const LEASE_LEFT = 'r.lease_expires_at - now_ms()';
const LOAD = loadWith(LEASE_LEFT);
const LOAD_UNHELD_CHANGES = loadWith(
  LEASE_LEFT,
  `r.status = 'RUNNING' AND (r.lease_holder IS NULL OR r.lease_expires_at <= now_ms())
   AND s.status IN ('executing', 'interrupted') AND s.effect <> 'read_only' ORDER BY r.seq`,
);
const LOAD_UNSETTLED_CHANGES = loadWith(
  LEASE_LEFT,
  `r.status IN ('RUNNING', 'WAITING_FOR_APPROVAL') AND s.effect <> 'read_only'
   AND (s.status = 'executing' OR s.doubt IS NOT NULL)`,
);
/** An earlier release gave questions about doubt a time to expire, which no longer counts. */
export const CAN_EXPIRE = `a.expires_at IS NOT NULL AND a.kind <> '${INTERRUPTED}'`;

export function stateIn(row: Row): RunState {
  return {
    run: runs.read(row),
    step: steps.readIfPresent(row, runs.width),
    approval: approvals.readIfPresent(row, runs.width + steps.width),
    budget: budgets.readIfPresent(row, runs.width + steps.width + approvals.width),
  };
}

function loadedIn(row: Row): LoadedRun {
  const state = stateIn(row);
  return { ...state, leaseLeftMs: state.run.leaseHolder === null ? 0 : Number(row.at(-1)) };
}

const FAMILY = `WITH RECURSIVE family (id) AS (
  SELECT id FROM runs WHERE id = ? UNION SELECT runs.id FROM runs JOIN family ON runs.parent_run_id = family.id
) SELECT id FROM family`;

/** The conditions that have a value, as SQL and its parameters. */
function whereOf(all: readonly (readonly [sql: string, value: Value | undefined])[]): [string, Value[]] {
  const given = all.filter((condition): condition is [string, Value] => condition[1] !== undefined);
  return [given.map(([sql]) => sql).join(' AND ') || '1 = 1', given.map(([, value]) => value)];
}

/** A condition for each word of `text`, which the SQL `haystack` must hold. */
function holding(haystack: string, text = ''): [sql: string, value: Value][] {
  const words = text.split(/[\s\0]+/).filter((word) => word !== '');
  return words.map((word) => [`LOWER(${haystack}) LIKE LOWER(?) ESCAPE '!'`, `%${word.replace(/[!%_]/g, '!$&')}%`]);
}

const ofStep = (value: string): string => `(SELECT ${value} FROM steps WHERE run_id = a.run_id AND idx = a.step_index)`;
const APPROVAL_TEXT = [
  'a.run_id',
  `(SELECT owner || ' ' || goal FROM runs WHERE id = a.run_id)`,
  ofStep(`tool || ' ' || args_json`),
  'a.presentation_json',
].join(` || ' ' || `);
/** Each half has an index with the very same condition, so that this reads only what it gives. */
const IDS_IN_DOUBT = `SELECT id FROM approvals WHERE status = 'pending' AND kind = '${INTERRUPTED}'
  UNION ALL SELECT approval_id FROM steps WHERE review_json LIKE '%"repeatsDoubt":true%' AND approval_id IS NOT NULL`;

function runsWhere({ owner, tool, since, text, status, reason }: RunFilter, newest: number): [string, Value[]] {
  return whereOf([
    ['seq <= ?', newest],
    ['owner = ?', owner],
    ['status = ?', status],
    ['reason = ?', reason],
    ['created_at >= ?', since?.getTime()],
    ['(SELECT 1 FROM steps WHERE run_id = runs.id AND tool = ? LIMIT 1) IS NOT NULL', tool],
    ...holding(`id || ' ' || owner || ' ' || goal`, text),
  ]);
}

function approvalsWhere(filter: ApprovalFilter): [string, Value[]] {
  const { id, runId, underRunId, waitingFor, pendingAt, owner, tool, since, text, inDoubt, numbered } = filter;
  return whereOf([
    ['a.seq > ?', numbered?.[0]],
    ['a.seq <= ?', numbered?.[1]],
    ['(SELECT owner FROM runs WHERE id = a.run_id) = ?', owner],
    [`${ofStep('tool')} = ?`, tool],
    ...holding(APPROVAL_TEXT, text),
    ['a.requested_at >= ?', since?.getTime()],
    [`a.id ${inDoubt ? 'IN' : 'NOT IN'} (${IDS_IN_DOUBT}) AND 1 = ?`, inDoubt === undefined ? undefined : 1],
    ['a.id = ?', id],
    ['a.run_id = ?', runId],
    [`a.run_id IN (${FAMILY})`, underRunId],
    [`a.run_id IN (SELECT id FROM runs WHERE owner = ? AND status = 'WAITING_FOR_APPROVAL')`, waitingFor],
    [`a.status = 'pending' AND NOT (${CAN_EXPIRE} AND a.expires_at <= ?)`, pendingAt],
  ]);
}

export class Reads {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  #query(sql: string, ...params: Value[]): Promise<Row[]> {
    return this.#backend.query(sql, params);
  }

  async #number(sql: string, ...params: Value[]): Promise<number> {
    return Number((await this.#query(sql, ...params))[0]?.[0]);
  }

  async run(id: string): Promise<LoadedRun | undefined> {
    const [row] = await this.#query(LOAD, id);
    return row && loadedIn(row);
  }

  /** The runs whose change was started and has no outcome, and whose lease is free or has expired. Oldest first. */
  async unheldChanges(): Promise<LoadedRun[]> {
    return (await this.#query(LOAD_UNHELD_CHANGES)).map(loadedIn);
  }

  /** The unfinished runs whose change is under way or in doubt. */
  async unsettledChanges(): Promise<LoadedRun[]> {
    return (await this.#query(LOAD_UNSETTLED_CHANGES)).map(loadedIn);
  }

  /** The runs whose approval had expired by `time`, and is still stored as pending. */
  async runsWithExpiredApproval(time: number, limit: number): Promise<string[]> {
    const sql = `SELECT run_id FROM approvals a WHERE a.status = 'pending' AND ${CAN_EXPIRE} AND a.expires_at <= ? LIMIT ?`;
    return (await this.#query(sql, time, limit)).map(([id]) => String(id));
  }

  /** Newest first, from the run that was the `newest`th to begin. */
  async runs(newest: number, limit: number): Promise<RunRecord[]> {
    const sql = `SELECT ${runs.select()} FROM runs WHERE seq <= ? ORDER BY seq DESC LIMIT ?`;
    return (await this.#query(sql, newest, limit)).map((row) => runs.read(row));
  }

  /** As `runs`, for those that a filter selects. It may read every run. */
  async filteredRuns(filter: RunFilter, newest: number, { limit, offset }: Page): Promise<RunRecord[]> {
    const [where, params] = runsWhere(filter, newest);
    const sql = `SELECT ${runs.select()} FROM runs WHERE ${where} ORDER BY seq DESC LIMIT ? OFFSET ?`;
    return (await this.#query(sql, ...params, limit, offset)).map((row) => runs.read(row));
  }

  filteredRunCount(filter: RunFilter, newest: number): Promise<number> {
    const [where, params] = runsWhere(filter, newest);
    return this.#number(`SELECT COUNT(*) FROM runs WHERE ${where}`, ...params);
  }

  /** Runs are numbered without gaps and never deleted, so this needs no scan. */
  runCount(): Promise<number> {
    return this.#number('SELECT COALESCE(MAX(seq), 0) FROM runs');
  }

  async children(runId: string): Promise<RunRecord[]> {
    const rows = await this.#query(`SELECT ${runs.select()} FROM runs WHERE parent_run_id = ? ORDER BY seq`, runId);
    return rows.map((row) => runs.read(row));
  }

  /** Oldest first. */
  async conversation(conversation: string, { limit, offset }: Page): Promise<RunRecord[]> {
    const sql = `SELECT ${runs.select()} FROM runs WHERE conversation = ? ORDER BY seq LIMIT ? OFFSET ?`;
    return (await this.#query(sql, conversation, limit, offset)).map((row) => runs.read(row));
  }

  /** How many runs a conversation has, and how many of them began before this one. */
  async placeIn(conversation: string, runId: string): Promise<{ total: number; position: number }> {
    const count = 'SELECT COUNT(*) FROM runs WHERE conversation = ?';
    return {
      total: await this.#number(count, conversation),
      position: await this.#number(`${count} AND seq < (SELECT seq FROM runs WHERE id = ?)`, conversation, runId),
    };
  }

  async versions(runIds: readonly string[]): Promise<[id: string, version: number][]> {
    // Padded to a power of two, which keeps the number of prepared statements small.
    const padded = Array.from({ length: 2 ** Math.ceil(Math.log2(runIds.length)) }, (_, index) => runIds[index] ?? '');
    const rows = await this.#query(`SELECT id, version FROM runs WHERE id IN (${marks(padded.length)})`, ...padded);
    return rows as [string, number][];
  }

  /** Ids are lower-case hex, so `g` sorts after every one that has the prefix. */
  async idsStartingWith(table: 'runs' | 'approvals' | 'grants', prefix: string, limit: number): Promise<string[]> {
    const sql = `SELECT id FROM ${table} WHERE id >= ? AND id < ? ORDER BY id LIMIT ?`;
    return (await this.#query(sql, prefix, `${prefix}g`, limit)).map(([id]) => String(id));
  }

  async steps(runId: string, { limit, offset }: Page): Promise<StepRecord[]> {
    const sql = `SELECT ${steps.select()} FROM steps WHERE run_id = ? AND idx >= ? ORDER BY idx LIMIT ?`;
    return (await this.#query(sql, runId, offset, limit)).map((row) => steps.read(row));
  }

  /** The bodies of steps `first` to `last`, by digest. */
  async bodies(runId: string, first: number, last = first): Promise<Bodies> {
    const sql = `SELECT ${bodies.select()} FROM bodies WHERE run_id = ? AND step_index >= ? AND step_index <= ?`;
    const found = (await this.#query(sql, runId, first, last)).map((row) => bodies.read(row));
    return new Map(found.map((body) => [body.digest, body]));
  }

  /** The bodies of a step, or none if none of these values has parts that were moved out. */
  async bodiesOf(
    step: Pick<StepRecord, 'runId' | 'index'>,
    values: readonly (Sealed | null | undefined)[],
  ): Promise<Bodies> {
    return values.some((value) => value?.large ?? value?.secret) ? this.bodies(step.runId, step.index) : new Map();
  }

  /** Oldest first. */
  async approvals(filter: ApprovalFilter, { limit, offset }: Page): Promise<BoundRecords[]> {
    const [where, params] = approvalsWhere(filter);
    const rows = await this.#query(
      `SELECT ${approvals.select('a')}, ${runs.select('r')}, ${steps.select('s')}
       FROM approvals a JOIN runs r ON r.id = a.run_id JOIN steps s ON s.run_id = a.run_id AND s.idx = a.step_index
       WHERE ${where} ORDER BY a.seq LIMIT ? OFFSET ?`,
      ...params,
      limit,
      offset,
    );
    return rows.map((row) => ({
      approval: approvals.read(row),
      run: runs.read(row, approvals.width),
      step: steps.read(row, approvals.width + runs.width),
    }));
  }

  /** How many approvals there have been. They too are numbered without gaps. */
  lastApprovalSeq(): Promise<number> {
    return this.#number('SELECT COALESCE(MAX(seq), 0) FROM approvals');
  }

  /** Of every approval whose row says pending, oldest first. */
  async pendingIds(): Promise<[approvalId: string, runId: string][]> {
    return (await this.#query(`SELECT id, run_id FROM approvals WHERE status = 'pending' ORDER BY seq`)) as [
      string,
      string,
    ][];
  }

  approvalCount(filter: ApprovalFilter): Promise<number> {
    const [where, params] = approvalsWhere(filter);
    return this.#number(`SELECT COUNT(*) FROM approvals a WHERE ${where}`, ...params);
  }

  /** The numbers of the approvals that are stored as pending, in order. It reads only an index. */
  async pendingSeqs(): Promise<number[]> {
    return (await this.#query(`SELECT seq FROM approvals WHERE status = 'pending' ORDER BY seq`)).map(([seq]) =>
      Number(seq),
    );
  }

  /** Whose they are, for the pending approvals with numbers from `first` to `last`. */
  async pendingCalls(first: number, last: number): Promise<[seq: number, owner: string, tool: string][]> {
    const sql = `SELECT a.seq, (SELECT owner FROM runs WHERE id = a.run_id), ${ofStep('tool')}
      FROM approvals a WHERE a.status = 'pending' AND a.seq BETWEEN ? AND ?`;
    return (await this.#query(sql, first, last)) as [number, string, string][];
  }

  /** The number of the event that began a step. */
  async stepSeq({ runId, id }: StepRecord): Promise<number> {
    return this.#number('SELECT MIN(seq) FROM events WHERE run_id = ? AND step_id = ?', runId, id);
  }

  /** A page of one run's events, counted from after `afterSeq`. */
  async runEvents(runId: string, afterSeq: number, { limit, offset }: Page): Promise<StoredEvent[]> {
    const rows = await this.#query(
      `SELECT seq, run_id, step_id, at, type, substr(payload_json, 1, ${MAX_PAGE_TEXT}), hash, length(payload_json)
       FROM events WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ? OFFSET ?`,
      runId,
      afterSeq,
      limit,
      offset,
    );
    return rows.map((row) => {
      const event = events.read(row);
      const length = Number(row[events.width]);
      if (length <= MAX_PAGE_TEXT) return event;
      return { ...event, payloadJson: JSON.stringify({ truncated: true, length, head: event.payloadJson }) };
    });
  }

  /** The payloads of a step's events of one type, as JSON text. */
  async stepPayloads({ runId, id }: StepRecord, type: string): Promise<string[]> {
    const sql = 'SELECT payload_json FROM events WHERE run_id = ? AND step_id = ? AND type = ? ORDER BY seq';
    return (await this.#query(sql, runId, id, type)).map(([json]) => String(json));
  }

  runEventCount(runId: string): Promise<number> {
    return this.#number('SELECT COUNT(*) FROM events WHERE run_id = ?', runId);
  }

  /** Whether such an event follows the last one of this run. */
  async hasEventAfter(runId: string, { owner, types, effects, exceptKeyPrefix }: EventFilter): Promise<boolean> {
    // A run's key is stored only in its first event.
    const sql = `
      SELECT 1 FROM events e
      WHERE e.seq > (SELECT MAX(seq) FROM events WHERE run_id = ?)
        AND e.type IN (${marks(types.length)})
        AND (SELECT owner FROM runs WHERE id = e.run_id) = ?
        AND (SELECT COUNT(*) FROM steps WHERE run_id = e.run_id AND effect IN (${marks(effects.length)})) > 0
        AND (SELECT payload_json FROM events WHERE run_id = e.run_id ORDER BY seq LIMIT 1) NOT LIKE ?
      ORDER BY e.seq LIMIT 1`;
    return (await this.#query(sql, runId, ...types, owner, ...effects, `%"key":"${exceptKeyPrefix}%`)).length > 0;
  }

  /** The chain as stored, from after `afterSeq`. */
  async events(afterSeq: number, limit: number): Promise<StoredEvent[]> {
    const rows = await this.#query(
      `SELECT ${events.select()} FROM events WHERE seq > ? ORDER BY seq LIMIT ?`,
      afterSeq,
      limit,
    );
    // By position rather than through `events.read`: checking a chain spends most of its time here.
    return (rows as [number, string, string, string, string, string, string][]).map(
      ([seq, runId, stepId, at, type, payloadJson, hash]) => ({ seq, runId, stepId, at, type, payloadJson, hash }),
    );
  }

  async head(): Promise<Head> {
    const [row] = await this.#query(HEAD_SQL);
    return row ? { seq: Number(row[0]), hash: String(row[1]) } : EMPTY_HEAD;
  }
}
