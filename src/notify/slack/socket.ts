// Socket Mode: Slack sends taps down a connection that we open, so the server needs no public address.
import { SocketModeClient } from '@slack/socket-mode';
import { EnvHttpProxyAgent } from 'undici';
import { ABORTED, raceAbort, sleep } from '../../core/index.ts';
import { proxySettings, proxyVariables } from '../../http/index.ts';
import { TIMEOUT_MS } from '../notice.ts';
import { keepTrying, type Surroundings } from '../retry.ts';
import { clientOptions, explain, SILENT } from './api.ts';

/** The least time from one connection to the next, should Slack close each at once. */
const MIN_GAP_MS = 1000;

export interface SocketOptions {
  readonly appToken: string;
  readonly apiUrl: string | undefined;
}

/** Hands over each interaction's payload, one at a time, until the signal aborts. `take` must not reject. */
export async function keepListening(
  { appToken, apiUrl }: SocketOptions,
  surroundings: Surroundings,
  take: (payload: unknown) => Promise<void>,
): Promise<void> {
  const { clock, signal } = surroundings;
  const hasProxy = proxyVariables(process.env).length > 0;
  let taken = Promise.resolve();

  await keepTrying("Slack's buttons", surroundings, async (succeeded) => {
    const startedAt = clock.now();
    const client = new SocketModeClient({
      appToken,
      logger: SILENT,
      clientOptions: clientOptions(apiUrl),
      dispatcher: hasProxy ? new EnvHttpProxyAgent(proxySettings(process.env)) : undefined,
      // When the SDK's own reconnection meets a network error, its rejection is unhandled, and ends the process.
      autoReconnectEnabled: false,
    });
    client.on('interactive', ({ ack, body }: { ack: () => Promise<void>; body: unknown }) => {
      // Slack waits three seconds for this, and a tap counts even if it is lost.
      ack().catch(() => {});
      taken = taken.then(() => take(body));
    });
    const closed = new Promise((resolve) => client.once('disconnected', resolve));
    try {
      const starting = client
        .start()
        .catch((error: unknown) => explain(error ?? new Error('it closed the connection')));
      if ((await raceAbort(starting, { signal, clock, timeoutMs: 2 * TIMEOUT_MS })) === ABORTED) {
        throw new Error('it did not answer');
      }
      succeeded();
      await raceAbort(closed, { signal });
    } finally {
      await client.disconnect();
    }
    await sleep(clock, startedAt + MIN_GAP_MS - clock.now(), signal);
  });
  await taken;
}
