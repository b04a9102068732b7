// What a long-lived process does for runs that nobody comes back to: it records lapsed permits and expired approvals,
// so that they reach the log, and those who follow it.
import { expireApproval, mayRepeatUnasked, sleep } from '../core/index.ts';
import { isAliveHere } from '../runtime/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';
import { storeUnattended, unattendedRuns } from './unattended.ts';

const SWEEP_MS = 1000;
const MAX_EXPIRED_PER_SWEEP = 256;
/** Two, so that an owner who is between two commits is not overtaken. */
const SWEEPS_BEFORE_ASKING = 2;
/** For a call whose owner may yet settle it with nobody asked. */
const SWEEPS_BEFORE_GIVING_UP = 60;

/** Counted in sweeps and not by the clock: when a laptop wakes, every lease has expired and every holder is fine. */
function sweepsToWait({ run: { leaseHolder }, step }: LoadedRun): number {
  const ownerMayReturn = (step && mayRepeatUnasked(step)) || (leaseHolder !== null && isAliveHere(leaseHolder));
  return ownerMayReturn ? SWEEPS_BEFORE_GIVING_UP : SWEEPS_BEFORE_ASKING;
}

/** Gives the function that makes one sweep. */
export function sweeperOf(store: Store): () => Promise<void> {
  let timesSeen = new Map<string, number>();
  return async () => {
    const expired = await store.read.runsWithExpiredApproval(store.clock.now(), MAX_EXPIRED_PER_SWEEP);
    await Promise.all(expired.map((runId) => store.apply(runId, expireApproval)));

    const found = await unattendedRuns(store);
    const before = timesSeen;
    timesSeen = new Map();
    await Promise.all(
      found.map(async (state) => {
        const key = `${state.run.id} ${state.run.version}`;
        const times = (before.get(key) ?? 0) + 1;
        timesSeen.set(key, times);
        if (times >= sweepsToWait(state)) await storeUnattended(store, state);
      }),
    );
  };
}

/** Sweeps until `signal` aborts. It never rejects: a sweep that fails is simply made again. */
export async function keepSweeping(store: Store, signal: AbortSignal): Promise<void> {
  const sweep = sweeperOf(store);
  while (!signal.aborted) {
    await sweep().catch(() => {});
    await sleep(store.clock, SWEEP_MS, signal);
  }
}
