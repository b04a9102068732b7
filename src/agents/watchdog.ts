const MAX_TICK_MS = 1000;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;

export interface Watchdog {
  /** Aborts once `limitMs` has passed without `feed`. */
  readonly signal: AbortSignal;
  /** Starts the count again. With `allowedMs`, the count begins only after that long. */
  readonly feed: (allowedMs?: number) => void;
  stop(): void;
}

/** It counts timer ticks and reads no clock, so time that the machine spent asleep does not count. */
export function startWatchdog(limitMs: number): Watchdog {
  const stuck = new AbortController();
  const tickMs = Math.min(MAX_TICK_MS, limitMs / 4);
  let idleMs = 0;
  const timer = setInterval(() => {
    idleMs += tickMs;
    if (idleMs > limitMs) stuck.abort();
  }, tickMs);
  return {
    signal: stuck.signal,
    feed: (allowedMs = 0) => void (idleMs = -allowedMs),
    stop: () => clearInterval(timer),
  };
}

/** How long to wait after the `failures`th failure in a row. */
export const backoffMs = (failures: number): number => Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS);
