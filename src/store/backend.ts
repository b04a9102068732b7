// The contract between the store and a database. All SQL above it is written once, with `?` for parameters and
// `now_ms()` for the clock that leases go by.
import { AgentrtError, type NewEvent, type StoredEvent } from '../core/index.ts';

export type Value = string | number | null;
export type Row = readonly Value[];

export interface Statement {
  readonly sql: string;
  readonly params: readonly Value[];
}

export interface Cell {
  readonly column: string;
  readonly value: Value;
  /** For a column that the database computes from `value`. It gets the SQL for `value`, and must use it once. */
  readonly expression?: (value: string) => string;
}

/** Updates the row that has `key`. With no key, inserts a row. */
export interface RowWrite {
  readonly table: string;
  readonly cells: readonly Cell[];
  readonly key?: readonly Cell[];
}

/** A write that changes only one run's own rows, and whose guard asks only that the run is at `version`, and perhaps not paused. */
export interface RunRows {
  readonly runId: string;
  readonly version: number;
  /** The owner that must not be paused; null if a pause makes no difference. */
  readonly unpausedOwner: string | null;
  /** The update of the run's row in `runs`. */
  readonly run: RowWrite;
  readonly others: readonly RowWrite[];
}

/** Takes effect whole if `guard` changes a row, and not at all otherwise. */
export interface Write {
  readonly guard: Statement;
  readonly statements: readonly Statement[];
  readonly events: readonly NewEvent[];
  /** The same guard and statements as data, if the write can be merged with those of other runs. */
  readonly rows?: RunRows | undefined;
}

/** A write's events, or undefined if its guard failed. */
export type Result = StoredEvent[] | undefined;

/** A write's result, or an error that failed this write while others in its commit went through. */
export type Outcome = Result | Error;

/**
 * The database refused what a write holds, such as a value that breaks a constraint. Nothing was stored, so the writes
 * that shared its transaction can be sent again without it.
 */
export class RefusedWrite extends AgentrtError {
  constructor(location: string, problem: string, options?: ErrorOptions) {
    super('store_failed', `cannot record a change in ${location} (${problem}); nothing of it was stored`, options);
  }
}

export function valuesOf({ guard, statements, events }: Write): Value[] {
  const values = [...guard.params];
  for (const { params } of statements) values.push(...params);
  for (const { runId, stepId, at, type, payloadJson } of events) values.push(runId, stepId, at, type, payloadJson);
  return values;
}

/** The number of characters in a write's texts. */
export function sizeOf(write: Write): number {
  return valuesOf(write).reduce<number>((size, value) => size + (typeof value === 'string' ? value.length : 0), 0);
}

/** `create` makes and migrates the database; the others need it to exist, at this release's version. */
export type Access = 'create' | 'write' | 'read';

/** Throws only `AgentrtError`. */
export interface Backend {
  /** Where the database is, with no password. */
  readonly location: string;
  /** Names this very database: the same by whatever path or URL it is reached, and different for any copy. */
  identity(): Promise<string>;
  /** As `identity`, but also the same from another container, and after a move within one disk. Signatures name it. */
  fingerprint(): Promise<string>;
  /** How often to look for other processes' commits. */
  readonly pollMs: number;
  /** The most writes that should share a commit. */
  readonly maxWrites?: number;
  /** Calls `listener` when another process has committed, if the database can tell. */
  listen?(listener: () => void): void;
  query(sql: string, params?: readonly Value[]): Promise<Row[]>;
  /**
   * Applies the writes, in any order, in a synced transaction that excludes all other writers, and appends their events
   * to the chain. After any error but `RefusedWrite`, the transaction may or may not have been committed.
   */
  commit(writes: readonly Write[]): Promise<Outcome[]>;
  /** Whether every page and index of the database's file is sound. Absent where a server manages the files. */
  isSound?(): Promise<boolean>;
  /** Wipes deleted rows from the database's files. Absent where a server manages the files. */
  scrub?(): Promise<void>;
  close(): Promise<void>;
}
