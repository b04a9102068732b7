/** Lets one task sleep until it is rung. A ring that comes while it is awake ends its next sleep at once. */
export interface Wakeup {
  readonly ring: () => void;
  /** Resolves on a ring, on an abort, or after `maxMs`. */
  wait(signal: AbortSignal, maxMs?: number): Promise<void>;
}

export function createWakeup(): Wakeup {
  let rung = false;
  let wake: (() => void) | undefined;
  return {
    ring: () => {
      rung = true;
      wake?.();
    },
    wait: (signal, maxMs = Infinity) =>
      new Promise((resolve) => {
        const end = (): void => {
          clearTimeout(timer);
          signal.removeEventListener('abort', end);
          [rung, wake] = [false, undefined];
          resolve();
        };
        const timer = maxMs === Infinity ? undefined : setTimeout(end, maxMs);
        wake = end;
        signal.addEventListener('abort', end);
        if (rung || signal.aborted) end();
      }),
  };
}

/** Resolves after `ms`, or sooner on an abort. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> => createWakeup().wait(signal, ms);

/** The outcome of the first task to end. The others are aborted, and have ended by the time this settles. */
export async function firstOf<T>(signal: AbortSignal, ...tasks: ((signal: AbortSignal) => Promise<T>)[]): Promise<T> {
  const decided = new AbortController();
  const running = tasks.map((task) => task(AbortSignal.any([signal, decided.signal])));
  try {
    return await Promise.race(running);
  } finally {
    decided.abort();
    await Promise.allSettled(running);
  }
}
