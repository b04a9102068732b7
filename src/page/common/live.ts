// Keeps what is shown up to date. One request waits for the log to grow, and then each view reads its data again.
import { useEffect, useState } from 'preact/hooks';
import { get, RequestError } from './api.ts';
import { Shared } from './shared.ts';

const RETRY_MS = 1000;
/** A browser opens six connections to a server, so a tab in the background must not hold one. */
const HIDDEN_EVERY_MS = 15_000;
const MIN_GAP_MS = 30;

/** Why the server cannot be reached or read, while that is so. */
export const outage = new Shared<RequestError | undefined>(undefined);
const changes = new Shared(0);
const shown = new Shared(0);
document.addEventListener('visibilitychange', () => shown.set(shown.value + 1));

export const readAgain = (): void => changes.set(changes.value + 1);

/** Waits for `ms`, or until `early` is set. */
function pause(ms: number, early?: Shared<number>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, ms);
    const stop = early?.listen(end);
    function end(): void {
      clearTimeout(timer);
      stop?.();
      resolve();
    }
  });
}

export async function followChanges(signal: AbortSignal): Promise<void> {
  let seen: number | undefined;
  while (!signal.aborted) {
    const waiting = new AbortController();
    const stop = shown.listen(() => waiting.abort());
    try {
      const waits = seen !== undefined && !document.hidden && !outage.value;
      const { seq } = await get<{ seq: number }>(
        waits ? `changes?after=${seen}` : 'changes',
        AbortSignal.any([signal, waiting.signal]),
      );
      if (seq !== seen || outage.value) readAgain();
      seen = seq;
      outage.set(undefined);
      await (document.hidden ? pause(HIDDEN_EVERY_MS, shown) : pause(MIN_GAP_MS));
    } catch (error) {
      if (waiting.signal.aborted || signal.aborted) continue;
      outage.set(error as RequestError);
      await pause(RETRY_MS, shown);
    } finally {
      stop();
    }
  }
}

export interface Resource<Data> {
  readonly data?: Data | undefined;
  readonly error?: RequestError | undefined;
  /** `data` is still that of an earlier path. */
  readonly isStale: boolean;
}

interface Pace {
  /** The least time between two reads. */
  readonly gapMs?: number;
  /** For what changes with time alone. */
  readonly everyMs?: number;
}

/** The answer to a GET, read again whenever the log grows. */
export function useLive<Data>(path: string, { gapMs = 0, everyMs = 60_000 }: Pace = {}): Resource<Data> {
  const [state, setState] = useState<{ path?: string; data?: Data | undefined; error?: RequestError }>({});
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    void (async () => {
      while (!signal.aborted) {
        const [seen, began] = [changes.value, performance.now()];
        try {
          const data = await get<Data>(path, signal);
          if (!signal.aborted) setState({ path, data });
        } catch (error) {
          const failed = { path, error: error as RequestError };
          if (!signal.aborted)
            setState((before) => ({ ...failed, data: before.path === path ? before.data : undefined }));
        }
        // Resting for as long as the read took keeps a busy log from tying up the server.
        await pause(Math.max(gapMs, performance.now() - began));
        if (changes.value === seen) await pause(everyMs, changes);
      }
    })();
    return () => ended.abort();
  }, [path, gapMs, everyMs]);
  return { data: state.data, error: state.error, isStale: state.path !== path };
}
