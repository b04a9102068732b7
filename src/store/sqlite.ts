import { randomUUID } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { AgentrtError, chainOnto, codeOf, EMPTY_HEAD, messageOf, type Clock } from '../core/index.ts';
import { RefusedWrite, type Access, type Backend, type Result, type Row, type Value, type Write } from './backend.ts';
import { migrationFrom, notRunsDatabase, SCHEMA_VERSION } from './migrations.ts';
import { damaged, makeOwnerOnly, prepareFile } from './sqlite-file.ts';
import { FileGuard } from './sqlite-guard.ts';
import { events, HEAD_SQL, insertInto } from './tables.ts';

/** "agrt", in the header of every runs database. */
const APPLICATION_ID = 0x61677274;
const DIALECT = { rowKey: 'INTEGER', clustered: 'WITHOUT ROWID' };
const INSERT_EVENT = insertInto(events);
const POLL_MS = 25;
/**
 * A longer write-ahead log needs fewer checkpoints, but commits are slower while it grows. So a process keeps SQLite's
 * limit of 1,000 pages until it has made enough commits to show that it is long-lived.
 */
const LONGER_LOG = { afterCommits: 1000, pages: 8000 };
/** A long reader makes the log grow. It is cut back to this afterwards, which its usual length stays below. */
const MAX_IDLE_LOG_BYTES = 40 * 1024 * 1024;

/** Our own writes break no constraint of a sound database. */
const IF_DAMAGED = '; if agentrt verify -state finds damage, restore the database from a backup';

/** True when a write failed because of what it holds. The driver throws the first two for a value it cannot bind. */
const isRefusal = (error: unknown): boolean =>
  error instanceof TypeError ||
  error instanceof RangeError ||
  /^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG|ERROR)/.test(codeOf(error) ?? '');

function translate(error: unknown, location: string): AgentrtError {
  if (error instanceof AgentrtError) return error;
  const code = codeOf(error) ?? '';
  const failure = (ours: string, message: string): AgentrtError => new AgentrtError(ours, message, { cause: error });
  if (code.startsWith('SQLITE_BUSY')) {
    return failure(
      'store_locked',
      `${location} stays locked by another program; end that program's transaction and try again`,
    );
  }
  // SHMSIZE: there was no room to grow the index of the write-ahead log.
  if (code === 'SQLITE_FULL' || code === 'SQLITE_IOERR_SHMSIZE' || code === 'ENOSPC') {
    return failure('store_full', `the disk that holds ${location} is full; free some space and try again`);
  }
  if (code.startsWith('SQLITE_CORRUPT')) return damaged(location, error);
  if (code.startsWith('SQLITE_IOERR')) {
    const wayOut = 'check the disk, its free space and any limit on file size';
    return failure('store_failed', `cannot read or write ${location} (${code}); ${wayOut}`);
  }
  if (code === 'SQLITE_NOTADB') return notRunsDatabase(location);
  return failure('store_failed', `cannot use the database ${location}: ${messageOf(error)}`);
}

function migrate(db: Database.Database, location: string, access: Access): void {
  const pending = (): string => {
    const types = db.prepare('SELECT DISTINCT type FROM sqlite_schema').pluck().all();
    const ours = db.pragma('application_id', { simple: true }) === APPLICATION_ID;
    if (!ours && (types.length > 0 || access !== 'create')) throw notRunsDatabase(location);
    if (types.includes('trigger') || types.includes('view')) {
      const message = `${location} holds triggers or views, which could rewrite what is recorded; drop them to use it`;
      throw new AgentrtError('store_unsafe', message);
    }
    return migrationFrom(Number(db.pragma('user_version', { simple: true })), { location, access, dialect: DIALECT });
  };
  // Looked at before anything is written, so that a file which is not ours stays as it was.
  const needed = db.transaction(pending)();
  if (access === 'read') return;
  // A step changes a few bytes in many pages, and pages are written whole, so they are small. Old files keep theirs.
  db.pragma('page_size = 2048');
  db.pragma('journal_mode = WAL');
  db.pragma('synchronous = FULL');
  db.pragma(`journal_size_limit = ${MAX_IDLE_LOG_BYTES}`);
  // On macOS a plain fsync stops at the drive's cache.
  db.pragma('fullfsync = ON');
  if (!needed) return;
  db.transaction(() => {
    db.exec(`${pending()}; PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${SCHEMA_VERSION}`);
  }).immediate();
}

export async function openSqlite(path: string, access: Access, clock: Clock, lockTimeoutMs: number): Promise<Backend> {
  const inMemory = path === ':memory:' && access === 'create';
  const location = inMemory ? path : resolve(path);
  let closed = false;
  let commits = 0;
  let files: FileGuard | undefined;

  /**
   * Tries again while the database is locked. SQLite's own waiting blocks the event loop, and does not apply while it
   * switches a file to WAL mode.
   */
  async function withRetry<Result>(work: () => Result): Promise<Result> {
    let giveUpAt: number | undefined;
    for (let tries = 1; ; tries++) {
      if (closed) throw new AgentrtError('store_closed', `the store ${location} was closed`);
      try {
        files?.check();
        return work();
      } catch (error) {
        giveUpAt ??= performance.now() + lockTimeoutMs;
        const busy = /^SQLITE_(BUSY|PROTOCOL)/.test(codeOf(error) ?? '');
        if (!busy || performance.now() > giveUpAt) throw translate(error, location);
      }
      await sleep(1 + Math.random() * Math.min(tries, 20));
    }
  }

  const db = await withRetry(() => {
    if (!inMemory) prepareFile(location, access);
    // Required rather than imported: Node would first scan a CommonJS package's source for its exports.
    const Sqlite = createRequire(import.meta.url)('better-sqlite3') as typeof Database;
    const opened = new Sqlite(location, { readonly: access === 'read', fileMustExist: !inMemory, timeout: 0 });
    try {
      opened.pragma('trusted_schema = OFF');
      migrate(opened, location, access);
      if (access === 'create' && !inMemory) makeOwnerOnly(location);
      opened.function('now_ms', () => clock.now());
      if (!inMemory)
        files = new FileGuard(opened, location, () => new Sqlite(location, { readonly: true, timeout: 0 }));
      return opened;
    } catch (error) {
      opened.close();
      throw error;
    }
  });

  const prepared = new Map<string, Database.Statement<[readonly Value[]], Row>>();
  function statement(sql: string): Database.Statement<[readonly Value[]], Row> {
    let found = prepared.get(sql);
    if (!found) {
      // SQLite plans a statement anew at each run if its LIMIT is a bare parameter.
      found = db.prepare<[readonly Value[]], Row>(sql.replace('LIMIT ?', 'LIMIT ? + 0'));
      prepared.set(sql, found.reader ? found.raw() : found);
    }
    return found;
  }

  const transaction = db.transaction((writes: readonly Write[]) => {
    const [seq, hash] = statement(HEAD_SQL).get([]) ?? [EMPTY_HEAD.seq, EMPTY_HEAD.hash];
    let head = { seq: Number(seq), hash: String(hash) };
    return writes.map(({ guard, statements, events: added }): Result => {
      if (statement(guard.sql).run(guard.params).changes === 0) return undefined;
      for (const { sql, params } of statements) statement(sql).run(params);
      const chained = chainOnto(head, added);
      for (const event of chained) statement(INSERT_EVENT).run(events.values(event));
      head = chained.at(-1) ?? head;
      return chained;
    });
  });

  function commit(writes: readonly Write[]): Result[] {
    if (++commits === LONGER_LOG.afterCommits) db.pragma(`wal_autocheckpoint = ${LONGER_LOG.pages}`);
    let results: Result[];
    try {
      results = transaction.immediate(writes);
    } catch (cause) {
      if (!isRefusal(cause)) throw cause;
      const advice = codeOf(cause)?.startsWith('SQLITE_CONSTRAINT') ? IF_DAMAGED : '';
      throw new RefusedWrite(location, messageOf(cause) + advice, { cause });
    }
    // The files may have been deleted during the sync, and then nobody will find this commit.
    files?.checkCommitted(results.flatMap((added) => added ?? []).at(-1));
    return results;
  }

  return {
    location,
    identity: () =>
      withRetry(() => (inMemory ? randomUUID() : `${hostname()}:${realpathSync(location)}:${statSync(location).ino}`)),
    fingerprint: () => withRetry(() => (inMemory ? randomUUID() : String(statSync(location, { bigint: true }).ino))),
    pollMs: POLL_MS,
    query: (sql, params = []) => withRetry(() => statement(sql).all(params)),
    commit: (writes) => withRetry(() => commit(writes)),
    isSound: () => withRetry(() => db.pragma('integrity_check(1)', { simple: true }) === 'ok'),
    async scrub() {
      // A rebuild, because secure_delete misses the copies that a page split leaves behind.
      await withRetry(() => db.exec('VACUUM'));
      await withRetry(() => {
        if (db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }))
          throw Object.assign(new Error(), { code: 'SQLITE_BUSY' });
      });
    },
    async close() {
      if (closed) return;
      closed = true;
      (files ?? db).close();
    },
  };
}
