import type { Clock } from './clock.ts';

export const ABORTED = Symbol('aborted');

/** What `work` comes to, or `ABORTED` if `signal` aborts or `timeoutMs` passes first. `work` itself goes on. */
export function raceAbort<Value>(
  work: Value | Promise<Value>,
  { signal, clock, timeoutMs }: { signal?: AbortSignal | undefined; clock?: Clock; timeoutMs?: number | undefined },
): Promise<Value | typeof ABORTED> {
  return new Promise((resolve, reject) => {
    const cut = (): void => {
      done();
      resolve(ABORTED);
    };
    const cancelTimer = timeoutMs === undefined || timeoutMs === Infinity ? undefined : clock?.after(timeoutMs, cut);
    const done = (): void => {
      cancelTimer?.();
      signal?.removeEventListener('abort', cut);
    };
    Promise.resolve(work).finally(done).then(resolve, reject);
    if (signal?.aborted) cut();
    else signal?.addEventListener('abort', cut);
  });
}

/** Resolves after `delayMs`, or as soon as `signal` aborts. */
export async function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  await raceAbort(new Promise(() => {}), { signal, clock, timeoutMs: delayMs });
}
