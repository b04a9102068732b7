// All that the simulation takes from the runtime. It is bundled, so that a mutant can be swapped in.
export * from '../../src/api/index.ts';
export { getApproval, listGrants, listPauses, listPending } from '../../src/operator/index.ts';
export { Keys, withEarlierDoubt } from '../../src/integrations/proxy/keys.ts';
export { sweeperOf } from '../../src/operator/sweep.ts';
export { runIdFor, waitForRun } from '../../src/runtime/index.ts';
export { openSqlite } from '../../src/store/sqlite.ts';
export { Store } from '../../src/store/store.ts';
