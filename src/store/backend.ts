// The contract between the store and a database. All SQL above it is written once, with `?` for parameters and
// `now_ms()` for the clock that leases go by.
import type { NewEvent, StoredEvent } from '../core/index.ts';

export type Value = string | number | null;
export type Row = readonly Value[];

export interface Statement {
  readonly sql: string;
  readonly params: readonly Value[];
}

/** Takes effect whole if `guard` changes a row, and not at all otherwise. */
export interface Write {
  readonly guard: Statement;
  readonly statements: readonly Statement[];
  readonly events: readonly NewEvent[];
  /**
   * Its events hold a new random id, so finding them on the chain proves that this very write landed. And once its
   * guard has failed, it always will.
   */
  readonly unique?: boolean;
  /**
   * Its guard passes exactly if this run is at this version, and it only inserts and updates that run's rows, reading
   * no others. So such writes to different runs can be applied all at once.
   */
  readonly basis?: readonly [runId: string, version: number] | undefined;
}

/** A write's events, or undefined if its guard failed. */
export type Result = StoredEvent[] | undefined;

/** A write's result, or the error that befell it and not the whole of its commit. */
export type Outcome = Result | Error;

/** The characters in a write's rows, which is where its large values are. */
export function sizeOf({ statements }: Write): number {
  let size = 0;
  for (const { params } of statements) for (const value of params) if (typeof value === 'string') size += value.length;
  return size;
}

/** `create` makes and migrates the database; the others need it to exist, at this release's version. */
export type Access = 'create' | 'write' | 'read';

/** Throws only `AgentrtError`. */
export interface Backend {
  /** Where the database is, with no password. */
  readonly location: string;
  /** Names this very database: the same by whatever path or URL it is reached, and different for any copy. */
  identity(): Promise<string>;
  /** How often to look for other processes' commits. */
  readonly pollMs: number;
  /** The most writes that should share a commit. */
  readonly maxWrites?: number;
  /** Calls `listener` when another process has committed, if the database can tell. */
  listen?(listener: () => void): void;
  query(sql: string, params?: readonly Value[]): Promise<Row[]>;
  /**
   * Applies the writes, in any order, in a synced transaction that excludes all other writers, and appends their events
   * to the chain.
   */
  commit(writes: readonly Write[]): Promise<Outcome[]>;
  /** Removes what was deleted from the database's files too, where that is ours to do. */
  scrub?(): Promise<void>;
  close(): Promise<void>;
}
