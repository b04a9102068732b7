import { setMaxListeners } from 'node:events';
import { sha256, sleep, systemClock, type Clock } from '../core/index.ts';
import { followApprovals } from '../operator/approver/index.ts';
import { identityOf, type Store } from '../store/index.ts';
import type { Channel } from './notice.ts';
import { Notifier } from './notifier.ts';
import { keepTrying, type Surroundings } from './retry.ts';

export interface Targets {
  readonly channels: readonly Channel[];
  /** Takes the taps on Slack's buttons until the signal aborts. Absent where there are no buttons. */
  readonly listen?: ((store: Store, origin: string, surroundings: Surroundings) => Promise<void>) | undefined;
}

export interface NotifyOptions extends Omit<Surroundings, 'clock'> {
  readonly targets: Targets;
  /** Of the inbox, for the links. */
  readonly origin: string;
  readonly clock?: Clock;
}

/** Sweeps, and tells each target of what waits, until `signal` aborts. A target that fails holds up no other. */
export async function keepNotifying(store: Store, options: NotifyOptions): Promise<void> {
  const { targets, origin, report, clock = systemClock } = options;
  const signal = AbortSignal.any([options.signal]);
  setMaxListeners(Infinity, signal);
  const surroundings = { clock, signal, report };
  const summaryId = `summary-${sha256(await identityOf(store)).slice(0, 16)}`;

  const sleepers = new Map<Channel, AbortController>();
  const wake = (): void => sleepers.forEach((sleeper) => sleeper.abort());
  signal.addEventListener('abort', wake);

  function serve(channel: Channel): Promise<void> {
    const notifier = new Notifier(store, channel, { origin, summaryId, clock, signal });
    return keepTrying(channel.label, surroundings, async (succeeded) => {
      // Made before the pass, so that a change during it is not slept through.
      const sleeper = new AbortController();
      sleepers.set(channel, sleeper);
      const dueAt = await notifier.pass();
      succeeded();
      await sleep(clock, dueAt - clock.now(), sleeper.signal);
    });
  }

  await Promise.all([
    ...targets.channels.map(serve),
    targets.listen?.(store, origin, surroundings),
    keepTrying('following the log for notices', surroundings, (succeeded) =>
      followApprovals(store, signal, {
        onStart: wake,
        onEvent() {
          succeeded();
          wake();
        },
      }),
    ),
  ]);
}
