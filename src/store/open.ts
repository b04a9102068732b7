import { randomFillSync } from 'node:crypto';
import { AgentrtError, systemClock, type Clock } from '../core/index.ts';
import type { Access } from './backend.ts';
import { openSqlite } from './sqlite.ts';
import { Store } from './store.ts';

export interface StoreOptions {
  /** The time for everything done through this store. */
  readonly clock?: Clock;
  /** Makes ids and salts: 32 lower-case hex digits, never the same twice. */
  readonly newId?: () => string;
  /** How long to wait for another program's lock. 15 seconds by default. */
  readonly lockTimeoutMs?: number;
}

const ID_BYTES = 16;
const pool = Buffer.alloc(256 * ID_BYTES);
let taken = pool.length;

// Drawn in bulk: a step needs several, and one call for each would show in its cost.
function randomId(): string {
  if (taken === pool.length) {
    randomFillSync(pool);
    taken = 0;
  }
  return pool.toString('hex', taken, (taken += ID_BYTES));
}

async function open(location: string, access: Access, options: StoreOptions): Promise<Store> {
  const { clock = systemClock, newId = randomId, lockTimeoutMs = 15_000 } = options;
  if (typeof location !== 'string' || location.trim() === '' || location.includes('://')) {
    throw new AgentrtError('invalid_argument', "name the database: a file's path or ':memory:'");
  }
  return new Store(await openSqlite(location, access, clock, lockTimeoutMs), clock, newId);
}

/** Opens a runs database, creating or migrating it if need be. Any number of processes may share one. */
export function openStore(location: string, options: StoreOptions = {}): Promise<Store> {
  return open(location, 'create', options);
}

/** Opens a runs database for an operator. It never creates or migrates one, and with `readOnly` never writes. */
export function openExisting(location: string, options: StoreOptions & { readOnly?: boolean } = {}): Promise<Store> {
  return open(location, options.readOnly ? 'read' : 'write', options);
}
