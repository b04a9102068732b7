// Makes the streams, with as many replicas as a cluster needs and the size limits that an account may demand.
import type { JetStreamManager, StreamConfig } from '@nats-io/jetstream';
import { AgentrtError, codeOf } from '../../core/index.ts';
import { STREAMS } from './subjects.ts';

const STREAM_EXISTS = '10058';
const NOT_CLUSTERED = '10074';
/** The fewest with which a majority outlives the loss of one. */
const CLUSTER_REPLICAS = 3;
/** A server sets a stream's limit aside at once, so even a large account is not asked for more than this. */
const MAX_BUDGET_BYTES = 2 ** 30;

type Stream = (typeof STREAMS)[number];

/** The number of replicas that the operator asks for, if any. */
export function replicasIn({ NATS_REPLICAS: text = '' }: NodeJS.ProcessEnv): number | undefined {
  if (text.trim() === '') return undefined;
  if (/^[1-5]$/.test(text.trim())) return Number(text);
  throw new AgentrtError('usage', 'NATS_REPLICAS must be a number from 1 to 5');
}

/** The stream as the account will take it. Where it demands limits, the streams share half of its room. */
async function configFor(manager: JetStreamManager, stream: Stream, replicas: number): Promise<Partial<StreamConfig>> {
  const { share, whenFull, ...config } = { ...stream, num_replicas: replicas };
  const account = await manager.getAccountInfo();
  const tier = account.tiers?.[`R${replicas}`];
  const { limits } = tier ?? account;
  const inMemory = config.storage === 'memory' && limits.max_memory !== 0;
  const storage = inMemory ? 'memory' : 'file';
  if (!limits.max_bytes_required) return { ...config, storage };

  // A limit below 1 is no limit. Only an account without tiers is charged for each replica.
  const most = (bytes: number): number => (bytes > 0 ? bytes : Infinity);
  const room = most(inMemory ? limits.max_memory : limits.max_storage) / (tier ? 1 : replicas);
  const perStream = most(inMemory ? limits.memory_max_stream_bytes : limits.storage_max_stream_bytes);
  const maxBytes = Math.min(Math.min(room / 2, MAX_BUDGET_BYTES) * share, perStream);
  return { ...config, storage, max_bytes: Math.ceil(maxBytes), discard: whenFull === 'refuse' ? 'new' : 'old' };
}

async function create(manager: JetStreamManager, stream: Stream, replicas: number | undefined): Promise<void> {
  try {
    await manager.streams.add({
      ...(await configFor(manager, stream, replicas ?? CLUSTER_REPLICAS)),
      name: stream.name,
    });
  } catch (error) {
    if (codeOf(error) === NOT_CLUSTERED && replicas === undefined) return create(manager, stream, 1);
    if (codeOf(error) !== STREAM_EXISTS) throw error;
  }
}

/** A stream that exists is left as it is, with whatever limits and replicas its operator gave it. */
export async function createStreams(manager: JetStreamManager, replicas: number | undefined): Promise<void> {
  const existing = new Set<string>();
  for await (const name of manager.streams.names()) existing.add(name);
  for (const stream of STREAMS) if (!existing.has(stream.name)) await create(manager, stream, replicas);
}
