import { raceAbort } from '../core/index.ts';
import type { Transport, Waiting } from './contract.ts';
import type { Answer } from './message.ts';
import { ignoreOutage } from './unavailable.ts';
import { firstOf, pause } from './wait.ts';

const PRESENCE_CHECK_MS = 500;

export interface Collecting extends Waiting {
  /** Serves the question in this process, if nobody else holds it. */
  readonly serve: (signal: AbortSignal) => Promise<void>;
  /** Whether the agent, though online, is known to take no more questions. */
  readonly isLeaving?: () => boolean;
}

/** Waits for the answer to a question that was sent, and calls `serve` whenever its agent is found offline. */
export function collect(transport: Transport, agent: string, id: string, options: Collecting): Promise<Answer> {
  return firstOf(
    options.signal,
    (signal) => transport.awaitAnswer(agent, id, { ...options, signal }),
    async (signal) => {
      for (;;) {
        signal.throwIfAborted();
        const isOffline = transport.presence(agent).then((presence) => !presence, ignoreOutage);
        if ((await raceAbort(isOffline, { signal })) === true || options.isLeaving?.()) await options.serve(signal);
        await pause(PRESENCE_CHECK_MS, signal);
      }
    },
  );
}
