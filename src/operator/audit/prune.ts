import {
  AgentrtError,
  cancelUnlessInDoubt,
  expireApproval,
  isFinished,
  pruneRun,
  type Transition,
} from '../../core/index.ts';
import { refuseMisspelt } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { checkAttribution } from '../attribution.ts';

const RUNS_PER_COMMIT = 256;

export interface PruneOptions {
  readonly before: Date;
  /** A label, recorded as given. */
  readonly by: string;
  /** Only counts. */
  readonly dryRun?: boolean;
}

/** Ends a run that nobody came back to. It is as old as its lapse, so it is pruned too, unless a parent may yet read it. */
async function endAndPrune(store: Store, runId: string, end: Transition, by: string): Promise<boolean> {
  const state = await store.load(runId);
  if (state.leaseLeftMs > 0 || isFinished(state.run.status)) return false;
  const change = store.plan(state, (draft) => {
    draft.needsExpiredLease = draft.run.leaseHolder !== null;
    end(draft);
    if (draft.run.parentRunId === null) pruneRun(draft, by);
  });
  return change !== undefined && (await store.commit(change)) && change.erasesBodies;
}

const abandon: Transition = (draft) =>
  cancelUnlessInDoubt(draft, { reason: 'abandoned', detail: 'nobody came back to carry it out' });

async function pruneLapsed(store: Store, { before, by, dryRun }: PruneOptions): Promise<number> {
  const cutoff = Math.min(before.getTime(), store.clock.now());
  const expired = await store.read.runsWithExpiredApproval(cutoff, Number.MAX_SAFE_INTEGER);
  const abandoned = await store.audit.abandoned(cutoff);
  let runs = 0;
  for (const [index, id] of [...expired, ...abandoned].entries()) {
    const end = index < expired.length ? expireApproval : abandon;
    const isPruned = dryRun ? (await store.load(id)).run.parentRunId === null : await endAndPrune(store, id, end, by);
    if (isPruned) runs++;
  }
  return runs;
}

/**
 * Erases the bodies of the runs that finished or lapsed before a time, and records that on each. Gives how many there
 * were. A call in doubt is kept until it is resolved.
 */
export async function prune(store: Store, options: PruneOptions): Promise<{ runs: number }> {
  refuseMisspelt(options, ['before', 'dryRun']);
  const { before, by, dryRun } = options;
  checkAttribution({ by });
  if (!(before instanceof Date) || Number.isNaN(before.getTime())) {
    throw new AgentrtError('invalid_argument', 'before must be a valid Date');
  }
  let runs = 0;
  for (let after: number | undefined = 0; after !== undefined;) {
    const found = await store.audit.prunable(before.getTime(), after, RUNS_PER_COMMIT);
    if (!dryRun) await Promise.all(found.map(([, id]) => store.apply(id, (draft) => pruneRun(draft, by))));
    runs += found.length;
    after = found.at(-1)?.[0];
  }
  runs += await pruneLapsed(store, options);
  // Even with nothing found: the last prune may have stopped just short of this.
  if (!dryRun) await store.scrub();
  return { runs };
}
