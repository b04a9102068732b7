import { AgentrtError, pruneRun } from '../../core/index.ts';
import type { Store } from '../../store/index.ts';
import { checkAttribution } from '../decisions.ts';

const RUNS_PER_COMMIT = 256;

export interface PruneOptions {
  readonly before: Date;
  /** A label, recorded as given. */
  readonly by: string;
  /** Only counts. */
  readonly dryRun?: boolean;
}

/** Erases the bodies of the runs that finished before a time, and records that on each. Gives how many there were. */
export async function prune(store: Store, { before, by, dryRun }: PruneOptions): Promise<{ runs: number }> {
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
  // Even with nothing found: the last prune may have stopped just short of this.
  if (!dryRun) await store.scrub();
  return { runs };
}
