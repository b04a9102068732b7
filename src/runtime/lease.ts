// Holding a run's lease in this process (G7).
import { AgentrtError, codeOf, type RunRecord } from '../core/index.ts';
import type { Runtime } from './options.ts';

interface LeaseWatch {
  /** Called when the run is found at a later version. It should find out whether the lease is still held. */
  readonly onChange: (version: number) => Promise<void>;
  /** Called if the store turns out to be closed, or its database deleted or replaced. */
  readonly onStoreGone: (error: unknown) => void;
}

const isFinal = (error: unknown): boolean => codeOf(error) === 'store_closed' || codeOf(error) === 'store_changed';

/** Renews the lease that `run` was just committed with, until the function that it returns is called. */
export function keepLease({ store, leaseTtlMs }: Runtime, run: RunRecord, watch: LeaseWatch): () => void {
  // A failed look or renewal changes nothing: the next commit is checked all the same.
  const stopWatching = store.watcher.watch(run.id, run.version, (version) => {
    watch.onChange(version).catch((error: unknown) => isFinal(error) && watch.onStoreGone(error));
  });
  let stopRenewing: () => void;
  const renewLater = (): void => {
    stopRenewing = store.clock.after(leaseTtlMs / 3, () => {
      renewLater();
      store.renew(run.id, run.leaseHolder ?? '', leaseTtlMs).catch(() => {});
    });
  };
  renewLater();
  return () => {
    stopRenewing();
    stopWatching();
  };
}

/** Why the holder of this run's lease holds it no longer. */
export function leaseLoss({ id, status }: RunRecord): AgentrtError {
  return status === 'CANCELLED'
    ? new AgentrtError('run_cancelled', `run ${id} was cancelled`)
    : new AgentrtError('lease_lost', `another process took over run ${id}, and carries it on`);
}

export const stopped = (runId: string): AgentrtError =>
  new AgentrtError('stopped', `run ${runId} was stopped; resume it to go on`);

/** Calls `listener` once `signal` has aborted, until the function that it returns is called. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  signal?.addEventListener('abort', listener);
  return () => signal?.removeEventListener('abort', listener);
}
