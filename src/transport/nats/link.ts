// One connection to NATS, made on first use, and what can go wrong with it.
import type { JetStreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { AgentrtError, codeOf, messageOf } from '../../core/index.ts';
import { pause } from '../wait.ts';
import { optionsFor, type Address } from './address.ts';
import { dropSilentSockets } from './silent-sockets.ts';
import { createStreams, replicasIn } from './streams.ts';

/** How long a call waits for a lost server to come back. */
const RETRY_FOR_MS = 15_000;
const RETRY_MS = 100;
const CONNECT_TIMEOUT_MS = 5000;
/** Errors that mean that the server is unreachable, is starting, or has lost its streams. */
const TRANSIENT_ERRORS = [
  'TimeoutError',
  'RequestError',
  'JetStreamNotEnabled',
  'StreamNotFoundError',
  'ConnectionError',
];
/** A cluster has no leader yet, or a stream is offline. */
const TRANSIENT_CODES = ['10008', '10118'];
/** Too few servers of a cluster can take a new stream. More may be starting. */
const CANNOT_PLACE = '10005';
const PLACING =
  'start the servers that are down, or set NATS_REPLICAS to a number that the cluster and account can hold';
/** What to do about a refusal, by the server's code for it. */
const WAYS_OUT: Record<string, string> = {
  [CANNOT_PLACE]: PLACING,
  10023: PLACING,
  10120: PLACING,
  10028: 'give the account or the server more memory for JetStream',
  10047: 'give the account or the server more storage for JetStream',
  10077: 'a stream may be full: collect the answers that wait, or raise its max_bytes',
};

export interface NatsClients {
  readonly nats: NatsConnection;
  readonly manager: JetStreamManager;
}

export interface Link {
  readonly location: string;
  readonly closing: AbortSignal;
  /**
   * Runs `work`, and retries it while the server is unreachable, so it must be safe to repeat. Throws only
   * `AgentrtError`.
   */
  call<Result>(work: (clients: NatsClients) => Promise<Result> | Result): Promise<Result>;
  close(): Promise<void>;
}

async function connect(address: Address, env: NodeJS.ProcessEnv): Promise<NatsClients> {
  const [client, { jetstreamManager }] = await Promise.all([
    import('@nats-io/transport-node'),
    import('@nats-io/jetstream'),
  ]).catch((cause: unknown) => {
    const wayOut = 'run npm install @nats-io/transport-node@3.4 @nats-io/jetstream@3.4, with -g if agentrt is global';
    throw new AgentrtError('missing_package', `NATS needs its client packages; ${wayOut}`, { cause });
  });
  const options = {
    ...optionsFor(address, env, client),
    name: 'agentrt',
    timeout: CONNECT_TIMEOUT_MS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
    pingInterval: 10_000,
    noAsyncTraces: true,
  };
  const nats = await client.connect(options).catch((error: unknown) => {
    const said = messageOf(error) || codeOf(error);
    const check = /auth/i.test(said ?? '') ? 'the credentials' : 'the URL, the TLS settings and that the server is up';
    throw new AgentrtError('transport_unavailable', `cannot connect to ${address.location} (${said}); check ${check}`);
  });
  if (nats.info?.jetstream) return { nats, manager: await jetstreamManager(nats, { checkAPI: false }) };
  await nats.close();
  throw new AgentrtError('transport_failed', `${address.location} has no JetStream; start nats-server with -js`);
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof Error) || /permissions violation/i.test(error.message)) return false;
  return TRANSIENT_ERRORS.includes(error.name) || [...TRANSIENT_CODES, CANNOT_PLACE].includes(codeOf(error) ?? '');
}

export function openLink(address: Address, env: NodeJS.ProcessEnv): Link {
  const { location } = address;
  const replicas = replicasIn(env);
  const closing = new AbortController();
  const stopDropping = dropSilentSockets(address, CONNECT_TIMEOUT_MS + RETRY_MS);
  let connecting: Promise<NatsClients> | undefined;
  return {
    location,
    closing: closing.signal,
    async call(work) {
      const clients = await (connecting ??= connect(address, env).catch((error: unknown) => {
        connecting = undefined;
        throw error;
      }));
      let giveUpAt: number | undefined;
      for (let lacksStreams = false; ;) {
        try {
          if (lacksStreams) await createStreams(clients.manager, replicas);
          return await work(clients);
        } catch (error) {
          if (error instanceof AgentrtError) throw error;
          const wayOut = WAYS_OUT[codeOf(error) ?? ''];
          if (closing.signal.aborted || !isTransient(error)) {
            const message = `cannot use ${location}: ${messageOf(error)}${wayOut ? `; ${wayOut}` : ''}`;
            throw new AgentrtError('transport_failed', message);
          }
          if (performance.now() > (giveUpAt ??= performance.now() + RETRY_FOR_MS)) {
            const message = `cannot reach ${location} (${messageOf(error)}); ${wayOut ?? 'check that the server is up'}`;
            throw new AgentrtError('transport_unavailable', message);
          }
          if (lacksStreams) await pause(RETRY_MS, AbortSignal.any([closing.signal]));
          lacksStreams = (error as Error).name !== 'TimeoutError';
        }
      }
    },
    async close() {
      closing.abort();
      await (await connecting?.catch(() => undefined))?.nats.close();
      stopDropping();
    },
  };
}
