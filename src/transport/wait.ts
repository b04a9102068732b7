/** Lets one task sleep until `wake` is called. If that happens while it is not waiting, its next wait ends at once. */
export interface Wakeup {
  readonly wake: () => void;
  /** Resolves on `wake`, on an abort, or after `maxMs`. */
  wait(signal: AbortSignal, maxMs?: number): Promise<void>;
}

export function createWakeup(): Wakeup {
  let isWoken = false;
  let endWait: (() => void) | undefined;
  return {
    wake: () => {
      isWoken = true;
      endWait?.();
    },
    wait: (signal, maxMs = Infinity) =>
      new Promise((resolve) => {
        const end = (): void => {
          clearTimeout(timer);
          signal.removeEventListener('abort', end);
          [isWoken, endWait] = [false, undefined];
          resolve();
        };
        const timer = maxMs === Infinity ? undefined : setTimeout(end, maxMs);
        endWait = end;
        signal.addEventListener('abort', end);
        if (isWoken || signal.aborted) end();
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
