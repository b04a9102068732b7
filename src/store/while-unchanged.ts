import { codeOf } from '../core/index.ts';
import type { Store } from './store.ts';

const CHECK_EVERY_MS = 1000;

/**
 * Runs a server's `work`. If the database is deleted or replaced meanwhile, this aborts the signal that `work` was
 * given, waits for it to end, and throws `store_changed`: a server that stayed up could only fail every request.
 */
export async function whileUnchanged(store: Store, work: (changed: AbortSignal) => Promise<void>): Promise<void> {
  const changed = new AbortController();
  let isChecking = false;
  async function check(): Promise<void> {
    if (isChecking) return;
    isChecking = true;
    // Any other failure is an outage, which the server waits out.
    await store.read.head().catch((error: unknown) => codeOf(error) === 'store_changed' && changed.abort(error));
    isChecking = false;
  }
  const timer = setInterval(() => void check(), CHECK_EVERY_MS).unref();
  try {
    await work(changed.signal);
  } catch (error) {
    if (!changed.signal.aborted) throw error;
  } finally {
    clearInterval(timer);
  }
  changed.signal.throwIfAborted();
}
