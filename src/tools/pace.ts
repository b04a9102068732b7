import { setImmediate } from 'node:timers/promises';

/** The longest that a long job holds the event loop, which lease heartbeats share. */
const SLICE_MS = 10;

/** A function to await at each turn of a long loop. It yields when the slice is spent, and throws once aborted. */
export function pacer(signal: AbortSignal): () => Promise<void> {
  let sliceBegan = performance.now();
  return async () => {
    if (performance.now() - sliceBegan > SLICE_MS) {
      await setImmediate();
      sliceBegan = performance.now();
    }
    signal.throwIfAborted();
  };
}
