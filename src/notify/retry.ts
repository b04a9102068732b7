import { isObject, messageOf, sleep, type Clock } from '../core/index.ts';
import { retryDelayMs } from '../operator/approver/index.ts';

const MAX_RETRY_MS = 60_000;

export interface Surroundings {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** Hears of failures, and of decisions made in Slack. The text is not sanitised. It must not throw. */
  readonly report: (text: string) => void;
}

/**
 * Does `work` over and over until the signal aborts, and waits longer after each failure in a row, or for as long as an
 * error's `retryAfterMs` says. The same problem is reported once, and so is its end.
 */
export async function keepTrying(
  label: string,
  { clock, signal, report }: Surroundings,
  work: (succeeded: () => void) => Promise<void>,
): Promise<void> {
  let failures = 0;
  let problem: string | undefined;
  function succeeded(): void {
    if (problem !== undefined) report(`${label}: it works again`);
    [failures, problem] = [0, undefined];
  }
  while (!signal.aborted) {
    try {
      await work(succeeded);
    } catch (error) {
      if (signal.aborted) return;
      if (problem !== messageOf(error)) report(`${label}: ${messageOf(error)}; it will be tried again`);
      problem = messageOf(error);
      const askedMs = (isObject(error) && Number(error['retryAfterMs'])) || 0;
      await sleep(clock, Math.max(askedMs, retryDelayMs(failures++, MAX_RETRY_MS)), signal);
    }
  }
}
