export { isPostgresUrl, withoutPassword } from './location.ts';
export type { Summary } from './memories.ts';
export { copyStore, openExisting, openStore, type StoreOptions } from './open.ts';
export { creditFor } from './caps.ts';
export type { BoundRecords, CallFilter, LoadedRun, Page, RunFilter } from './reads.ts';
export type { StuckReason } from './stats.ts';
export { identityOf, memoriesIn, sessionsIn, type Store } from './store.ts';
export type { Snapshot } from './audit.ts';
export { whileUnchanged } from './while-unchanged.ts';
