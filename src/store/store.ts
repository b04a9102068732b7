import {
  AgentrtError,
  clip,
  plan,
  withPayload,
  type Change,
  type Clock,
  type Observer,
  type RunState,
  type StoredEvent,
  type Transition,
} from '../core/index.ts';
import { AuditReads } from './audit.ts';
import type { Backend, Write } from './backend.ts';
import { Memories } from './memories.ts';
import { Reads, type LoadedRun } from './reads.ts';
import { Watcher } from './watcher.ts';
import { renewalOf, writeFor } from './writes.ts';

const MAX_WRITES_A_COMMIT = 256;

interface Queued {
  readonly write: Write;
  readonly resolve: (events: StoredEvent[] | undefined) => void;
  readonly reject: (error: unknown) => void;
}

function deliver(observer: Observer, event: StoredEvent): void {
  // An async function, so that neither a throw nor a rejection reaches the run.
  (async () => observer(withPayload(event)))().catch(() => {});
}

/** A runs database. Get one from `openStore` or `openExisting`. */
export class Store {
  /** Where the database is, with no password. */
  readonly location: string;
  /** @internal */
  readonly clock: Clock;
  /** @internal 32 random hex digits. */
  readonly newId: () => string;
  /** @internal */
  readonly read: Reads;
  /** @internal */
  readonly audit: AuditReads;
  /** @internal */
  readonly watcher: Watcher;
  /** @internal */
  readonly memories: Memories;

  readonly #backend: Backend;
  readonly #queue: Queued[] = [];
  #flushing: Promise<void> | undefined;
  #identity: string | undefined;

  /** @internal */
  constructor(backend: Backend, clock: Clock, newId: () => string) {
    this.#backend = backend;
    this.location = backend.location;
    this.clock = clock;
    this.newId = newId;
    this.audit = new AuditReads(backend);
    this.read = new Reads(backend);
    this.memories = new Memories(backend, (write) => this.#enqueue(write));
    this.watcher = new Watcher(this.read, backend.pollMs);
    backend.listen?.(() => void this.watcher.look());
  }

  /** @internal Equal for two stores only if they are one database. */
  async identity(): Promise<string> {
    return (this.#identity ??= await this.#backend.identity());
  }

  /** @internal Throws `run_not_found`. */
  async load(runId: string): Promise<LoadedRun> {
    const state = /^[0-9a-f]+$/.test(runId) ? await this.read.run(runId) : undefined;
    if (state) return state;
    throw new AgentrtError('run_not_found', `there is no run ${clip(String(runId), 80)} in ${this.location}`);
  }

  /** @internal */
  plan(state: RunState, transition: Transition): Change | undefined {
    return plan(state, { now: this.clock.now(), newId: this.newId }, transition);
  }

  /** @internal Resolves once the change is on disk; to false, with nothing written, if the run has moved on. */
  async commit(change: Change, observer?: Observer, leaseTtlMs: number | null = null): Promise<boolean> {
    const events = await this.#enqueue(writeFor(change, leaseTtlMs));
    if (!events) return false;
    if (observer) for (const event of events) deliver(observer, event);
    this.watcher.tell(change.after.run.id, change.after.run.version);
    return true;
  }

  /** @internal Commits a transition that needs no lease, trying again on fresh state until it lands or throws. */
  async apply(runId: string, transition: Transition, observer?: Observer): Promise<RunState> {
    for (;;) {
      const state = await this.load(runId);
      const change = this.plan(state, transition);
      if (!change) return state;
      if (await this.commit(change, observer)) return change.after;
    }
  }

  /** @internal False if `holder` no longer has the lease. */
  async renew(runId: string, holder: string, leaseTtlMs: number): Promise<boolean> {
    return (await this.#enqueue(renewalOf(runId, holder, leaseTtlMs))) !== undefined;
  }

  /** @internal Removes what was deleted from the database's files. */
  async scrub(): Promise<void> {
    await this.#backend.scrub?.();
  }

  /** Finishes the commits under way, then closes. Runs that are still going fail with `store_closed`. */
  async close(): Promise<void> {
    await this.#flushing;
    await this.#backend.close();
    this.watcher.close();
  }

  #enqueue(write: Write): Promise<StoredEvent[] | undefined> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ write, resolve, reject });
      this.#flushing ??= this.#flush();
    });
  }

  // Writes that arrive in one turn of the event loop, or during a commit, share a transaction and its sync.
  async #flush(): Promise<void> {
    await new Promise(setImmediate);
    const batch = this.#queue.splice(0, MAX_WRITES_A_COMMIT);
    try {
      const results = await this.#backend.commit(batch.map(({ write }) => write));
      batch.forEach(({ resolve }, index) => resolve(results[index]));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    this.#flushing = this.#queue.length > 0 ? this.#flush() : undefined;
    await this.#flushing;
  }
}
