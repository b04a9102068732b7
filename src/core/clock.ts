export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Calls `fire` once, after `delayMs`. Returns the function that cancels it. */
  after(delayMs: number, fire: () => void): () => void;
}

/** The longest delay that one timer can hold. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, fire) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number): void => {
      timer = setTimeout(
        leftMs > MAX_TIMER_MS ? () => arm(leftMs - MAX_TIMER_MS) : fire,
        Math.min(leftMs, MAX_TIMER_MS),
      );
    };
    arm(Math.max(0, delayMs));
    return () => clearTimeout(timer);
  },
};
