import { randomFillSync } from 'node:crypto';
import { AgentrtError, misspeltFrom, systemClock, type Clock, type Head } from '../core/index.ts';
import type { Access, Backend } from './backend.ts';
import { isPostgresUrl } from './location.ts';
import { openSqlite } from './sqlite.ts';
import { Store } from './store.ts';

export interface StoreOptions {
  /** The time for everything done through this store, except that PostgreSQL times leases by its own. */
  readonly clock?: Clock;
  /** Makes ids and salts: 32 lower-case hex digits, never the same twice. */
  readonly newId?: () => string;
  /** How long to wait for another program's lock, or for a lost server to come back. 15 seconds by default. */
  readonly lockTimeoutMs?: number;
}

const ID_BYTES = 16;
const pool = Buffer.alloc(256 * ID_BYTES);
let taken = pool.length;

// Random bytes are fetched 256 ids at a time: a step needs several ids, and a call for each slows it measurably.
function randomId(): string {
  if (taken === pool.length) {
    randomFillSync(pool);
    taken = 0;
  }
  return pool.toString('hex', taken, (taken += ID_BYTES));
}

const LOCK_TIMEOUT_MS = 15_000;
/**
 * Matches a mistyped URL. Taken for a file's path, one would create an empty database and put its password in messages.
 */
const MISTYPED_URL = /:\/\/|^postgres(ql)?:|(^|\s)password=|^[^/\\]+:[^/\\]*@/i;

async function postgresFor(url: string): Promise<typeof import('./postgres/index.ts')> {
  // A URL parser takes part of a password with an unescaped / ? or # for the host or path, which messages then print.
  if (/^[^:]+:\/\/[^:/@]*:[^@]*[/?#][^=]*@/.test(url) || !URL.canParse(url.replace('@/', '@host/'))) {
    throw new AgentrtError(
      'invalid_argument',
      'the database URL is malformed; name one host, and percent-encode any / ? # in its password',
    );
  }
  return import('./postgres/index.ts');
}

async function backendFor(location: string, access: Access, clock: Clock, lockTimeoutMs: number): Promise<Backend> {
  if (typeof location === 'string' && isPostgresUrl(location)) {
    return (await postgresFor(location)).openPostgres(location, access, lockTimeoutMs);
  }
  if (typeof location !== 'string' || location.trim() === '' || MISTYPED_URL.test(location)) {
    throw new AgentrtError('invalid_argument', "name the database: a file's path, ':memory:' or a postgres:// URL");
  }
  return openSqlite(location, access, clock, lockTimeoutMs);
}

async function open(location: string, access: Access, options: StoreOptions): Promise<Store> {
  // Any other unknown member is ignored, but a slip for this one would let the store write.
  const slip = Object.keys(options).find((key) => misspeltFrom(key, ['readOnly']));
  if (slip) throw new AgentrtError('invalid_argument', `${slip} is not an option; did you mean readOnly?`);
  const { clock = systemClock, newId = randomId, lockTimeoutMs = LOCK_TIMEOUT_MS } = options;
  return new Store(await backendFor(location, access, clock, lockTimeoutMs), clock, newId);
}

/** Opens a runs database, creating or migrating it if need be. Any number of processes may share one. */
export function openStore(location: string, options: StoreOptions = {}): Promise<Store> {
  return open(location, 'create', options);
}

/** Opens a runs database for an operator. It never creates or migrates one, and with `readOnly` never writes. */
export function openExisting(location: string, options: StoreOptions & { readOnly?: boolean } = {}): Promise<Store> {
  return open(location, options.readOnly ? 'read' : 'write', options);
}

/** Copies a SQLite runs database into an empty PostgreSQL one, and gives the head of the chain that both then hold. */
export async function copyStore(path: string, url: string): Promise<Head> {
  const postgres = await postgresFor(url);
  const source = await backendFor(path, 'read', systemClock, LOCK_TIMEOUT_MS);
  try {
    return await postgres.copyInto(source, url, LOCK_TIMEOUT_MS);
  } finally {
    await source.close();
  }
}
