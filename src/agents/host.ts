import type { Agent, Policy } from '../core/index.ts';
import { codeOf } from '../core/index.ts';
import { modelOf } from '../models/index.ts';
import type { Project } from '../project/index.ts';
import { createDriver, runIdFor, type Driver, type Tool } from '../runtime/index.ts';
import { identityOf, openStore, type Store } from '../store/index.ts';
import { approversFileFor, closeServers, type Servers } from '../tools/index.ts';
import type { Transport } from '../transport/index.ts';
import { manifestHash } from './baseline.ts';
import type { LoadedAgent } from './load.ts';

const DEFAULT_STUCK_AFTER_MS = 600_000;

export interface HostOptions {
  readonly project: Project;
  readonly transport: Transport;
  /** Overrides the model of every agent that this process serves. */
  readonly model?: string | undefined;
  /** How long one step may take, beyond its tool's own time-out, before it is aborted and tried again. */
  readonly stuckAfterMs?: number | undefined;
  /** How long a run stays with this process after it has stopped responding. */
  readonly leaseTtlMs?: number | undefined;
  /** Aborts the background work that follows an answer, which is distilling memory. */
  readonly signal: AbortSignal;
  /** Receives messages for the operator. The text is not sanitised. */
  readonly report: (agent: string, text: string, level: 'info' | 'warning') => void;
  /** Called at once with what an agent does next. A notice says the same, but reaches its asker later. */
  readonly onActivity?: (activity: string) => void;
}

/** What all the agents that one process serves have in common. */
export interface Host extends HostOptions {
  readonly store: Store;
  readonly stuckAfterMs: number;
  /** Agents that are still online here, but take no more questions. */
  readonly leaving: Set<string>;
  /** The MCP servers that its agents have started. */
  readonly servers: Servers;
  /** Lets `work` go on in the background; `close` waits for it. It must not reject. */
  inBackground(work: Promise<void>): void;
  close(): Promise<void>;
}

export async function openHost(options: HostOptions): Promise<Host> {
  const store = await openStore(options.project.db);
  const background = new Set<Promise<void>>();
  const servers: Servers = new Map();
  return {
    ...options,
    store,
    stuckAfterMs: options.stuckAfterMs ?? DEFAULT_STUCK_AFTER_MS,
    leaving: new Set(),
    servers,
    inBackground(work) {
      background.add(work);
      void work.then(() => background.delete(work));
    },
    async close() {
      await Promise.all(background);
      await closeServers(servers);
      await store.close();
    },
  };
}

/** Throws `other_store` if the agent's other servers use another database. Each would repeat the other's effects. */
export async function bindStore({ store, transport }: Host, agent: string): Promise<void> {
  await transport.network?.bindStore(agent, { identity: await identityOf(store), location: store.location });
}

export const driverName = (agent: string): string => `agent/${agent}`;

/** Whether a driver failed because another runner has its run. */
export const isHeldElsewhere = (error: unknown): boolean => ['run_leased', 'lease_lost'].includes(codeOf(error) ?? '');

/** The id of the run in which `agent` answers the question with this message id. */
export const runIdOf = (agent: string, messageId: string): string => runIdFor(driverName(agent), messageId);

export function driverFor(
  { store, project, leaseTtlMs }: Host,
  loaded: LoadedAgent,
  parts: { name: string; agent: Agent; tools: Tool[]; policy: Policy },
): Driver {
  const model = modelOf(loaded.model);
  return createDriver({
    store,
    ...parts,
    model: model && { ...model, price: loaded.declaration.price },
    approvers: approversFileFor(loaded.declaration, project),
    manifestSha256: manifestHash(project, loaded),
    leaseTtlMs,
    takeOverDead: true,
  });
}
