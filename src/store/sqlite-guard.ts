// Notices that a SQLite database was deleted or replaced while it was open. SQLite itself carries on in files that no
// longer have a name, so what it commits is lost, and the next process to open the path does the same work again.
import { closeSync, fstatSync, openSync, readSync, statSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import type Database from 'better-sqlite3';
import { AgentrtError, codeOf, type Head } from '../core/index.ts';
import { filesOf } from './sqlite-file.ts';
import { HEAD_SQL } from './tables.ts';

/** How long a write to the main file may be put down to a checkpoint that another process has not yet finished. */
const CHECKPOINT_WAIT_MS = 2000;
/** SQLite starts a checkpoint by itself only when the write-ahead log has at least this many pages. */
const AUTO_CHECKPOINT_PAGES = 1000;
const LOG_HEADER_BYTES = 32;
/** How the state of a log starts while no checkpoint has copied any of its pages. */
const NOTHING_COPIED = '0:';
/** File times advance in ticks that are shorter than this, except on file systems that keep only whole seconds. */
const TICK_MS = 50;

const inodeOf = ({ dev, ino }: Stats): string => `${dev}:${ino}`;

function statsOf(file: string): Stats | undefined {
  try {
    return statSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/**
 * A text that changes when a file is added to the folder, removed or renamed. Undefined if the folder's time is so
 * recent, or so coarse, that another change could leave it the same.
 */
function versionOfFolder(folder: string): string | undefined {
  const now = Date.now();
  const stats = statsOf(folder);
  if (!stats || now - stats.ctimeMs < TICK_MS || stats.ctimeMs % 1000 === 0) return undefined;
  return `${inodeOf(stats)}:${stats.ctimeMs}`;
}

export class FileGuard {
  readonly #db: Database.Database;
  /** A second, read-only connection, for `close`. */
  readonly #reader: Database.Database | undefined;
  readonly #path: string;
  /** The inode of each of the database's files. SQLite keeps them open, so no new file can be given the same one. */
  readonly #inodes = new Map<string, string>();
  /** The write-ahead log. The other files are never opened here: closing one would drop SQLite's locks on it. */
  readonly #log: number | undefined;
  readonly #logState: Database.Statement<[], [busy: number, pages: number, checkpointed: number]>;
  /** Changes when another connection commits. */
  readonly #dataVersion: Database.Statement<[], number>;
  readonly #schemaVersion: Database.Statement<[], number>;
  readonly #head: Database.Statement<[], Head>;

  /** What the last check that passed saw. */
  readonly #seen: { checkpoint: string; written: string; dataVersion?: number; schemaVersion?: number; head?: Head };
  /** The folder's version when the files were last found in it. */
  #folder: string | undefined;
  /** When a write to the main file was first seen that no finished checkpoint explains. */
  #unexplainedSince: number | undefined;
  #isOverwritten = false;
  #failure: AgentrtError | undefined;

  /** `db` must have been read already, since that is when SQLite opens its log. */
  constructor(db: Database.Database, path: string, openReader: () => Database.Database) {
    this.#db = db;
    this.#path = path;
    this.#logState = db.prepare<[], [number, number, number]>('PRAGMA wal_checkpoint(NOOP)').raw();
    this.#dataVersion = db.prepare<[], number>('PRAGMA data_version').pluck();
    this.#schemaVersion = db.prepare<[], number>('PRAGMA schema_version').pluck();
    this.#head = db.prepare(HEAD_SQL);
    const hasLog = db.pragma('journal_mode', { simple: true }) === 'wal';
    for (const file of hasLog ? filesOf(path) : [path]) this.#inodes.set(file, inodeOf(statSync(file)));
    try {
      this.#reader = db.readonly ? undefined : openReader();
      // SQLite counts a connection as a user of the database from its first read.
      this.#reader?.pragma('schema_version');
      this.#log = hasLog ? openSync(`${path}-wal`, 'r') : undefined;
      this.#seen = { checkpoint: this.#checkpoint(), written: this.#written() };
    } catch (error) {
      this.#reader?.close();
      if (this.#log !== undefined) closeSync(this.#log);
      throw error;
    }
  }

  /**
   * Call before each use. Once it has thrown `store_changed` it always does. Throws SQLITE_BUSY while it cannot tell.
   */
  check(): void {
    if (this.#failure) throw this.#failure;
    this.#checkNames();
    this.#checkMainFile();
    this.#checkOthersCommits();
  }

  /** Call after a commit, before it is reported, with its last event. */
  checkCommitted(head: Head | undefined): void {
    this.#checkNames();
    if (head) this.#seen.head = head;
  }

  /**
   * Closes the database. The last connection to close copies the log into the main file, unless it is read-only. That
   * saves the commits of a log that was deleted, but would ruin a backup that was copied over the main file. In that
   * case the read-only connection is closed last.
   */
  close(): void {
    const connections = this.#mayBeOverwritten() ? [this.#db, this.#reader] : [this.#reader, this.#db];
    for (const connection of connections) connection?.close();
    if (this.#log !== undefined) closeSync(this.#log);
  }

  #mayBeOverwritten(): boolean {
    try {
      return this.#isOverwritten || (this.#written() !== this.#seen.written && !this.#wasCheckpointed());
    } catch {
      return true;
    }
  }

  /**
   * Fails if a file is no longer at its path. It looks only if their folder has changed: on Linux, reading the log's
   * times makes the next commit store new ones, which slows its sync by half.
   */
  #checkNames(): void {
    const folder = versionOfFolder(dirname(this.#path));
    if (folder !== undefined && folder === this.#folder) return;
    for (const [file, inode] of this.#inodes) {
      const stats = statsOf(file);
      if (!stats) this.#fail(`${file} was deleted or moved`);
      if (inodeOf(stats) !== inode) this.#fail(`${file} was replaced`);
    }
    this.#folder = folder;
  }

  #checkMainFile(): void {
    const seen = this.#seen;
    // While nothing of a log has been copied, its state can change only along with the main file.
    if (seen.checkpoint.startsWith(NOTHING_COPIED) && this.#written() === seen.written) return;
    // Read before the file's times, so that whichever checkpoint writes the file next also changes this.
    const checkpoint = this.#checkpoint();
    const written = this.#written();
    if (written !== seen.written) {
      this.#checkWriter();
      this.#checkChain();
    }
    Object.assign(seen, { checkpoint, written });
  }

  #checkOthersCommits(): void {
    const seen = this.#seen;
    const dataVersion = this.#dataVersion.get();
    if (dataVersion === seen.dataVersion) return;
    // A restore through SQLite, such as `.restore`, is an ordinary transaction, but it changes the schema's version.
    const schemaVersion = this.#schemaVersion.get();
    if (schemaVersion !== seen.schemaVersion) this.#checkChain();
    Object.assign(seen, { dataVersion, schemaVersion, head: this.#head.get() });
  }

  /** A text that changes when the main file is written. */
  #written(): string {
    const { size, mtimeMs } = statsOf(this.#path) ?? this.#fail(`${this.#path} was deleted or moved`);
    return `${size}:${mtimeMs}`;
  }

  /** A text that changes whenever a checkpoint ends: the count of pages copied grows, or the log starts anew. */
  #checkpoint(): string {
    if (this.#log === undefined) return '';
    const checkpointed = this.#logState.get()?.[2];
    const header = Buffer.alloc(LOG_HEADER_BYTES);
    const isEmpty = readSync(this.#log, header, { position: 0 }) === 0;
    return isEmpty ? `empty:${fstatSync(this.#log).mtimeMs}` : `${checkpointed}:${header.toString('hex')}`;
  }

  #wasCheckpointed(): boolean {
    return this.#checkpoint() !== this.#seen.checkpoint;
  }

  /** With a log, SQLite writes the main file only in a checkpoint. Any other write is a copy made over the file. */
  #checkWriter(): void {
    if (this.#log !== undefined && !this.#wasCheckpointed()) {
      this.#unexplainedSince ??= performance.now();
      if (performance.now() - this.#unexplainedSince < CHECKPOINT_WAIT_MS) {
        throw Object.assign(new Error('a checkpoint may be under way'), { code: 'SQLITE_BUSY' });
      }
      // A process may have been killed or frozen in a checkpoint. That leaves a long log, and a sound database.
      const isLogLong = (this.#logState.get()?.[1] ?? 0) >= AUTO_CHECKPOINT_PAGES;
      if (!isLogLong || !this.#holds('PRAGMA integrity_check(1)', [], 'ok')) this.#failAsOverwritten();
    }
    this.#unexplainedSince = undefined;
  }

  /** Events are never removed, so the newest one that was seen must still be there. */
  #checkChain(): void {
    const { head } = this.#seen;
    if (head && !this.#holds('SELECT hash FROM events WHERE seq = ?', [head.seq], head.hash)) {
      this.#failAsOverwritten();
    }
  }

  /** Whether the query gives `expected` when it is answered from the files, and not from SQLite's cache. */
  #holds(sql: string, params: number[], expected: string): boolean {
    try {
      this.#db.pragma('shrink_memory');
      return this.#db.prepare(sql).pluck().get(params) === expected;
    } catch (error) {
      if (/^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(codeOf(error) ?? '')) return false;
      throw error;
    }
  }

  #failAsOverwritten(): never {
    this.#isOverwritten = true;
    this.#fail(`${this.#path} was overwritten`);
  }

  #fail(problem: string): never {
    const message = `${problem} while this program had the database open; stop every program that uses it, then restart them`;
    throw (this.#failure = new AgentrtError('store_changed', message));
  }
}
