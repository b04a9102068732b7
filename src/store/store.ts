import {
  ABORTED,
  AgentrtError,
  raceAbort,
  clip,
  plan,
  sha256,
  withPayload,
  type Body,
  type Change,
  type Clock,
  type DatabaseIdentity,
  type Observer,
  type RunState,
  type StoredEvent,
  type Transition,
} from '../core/index.ts';
import { AuditReads } from './audit.ts';
import type { Backend } from './backend.ts';
import { CapReads } from './caps.ts';
import { CommitQueue } from './commit-queue.ts';
import { SharedRows } from './grants.ts';
import { Memories } from './memories.ts';
import { Notices } from './notices.ts';
import { Reads, type LoadedRun } from './reads.ts';
import { StatsReads } from './stats.ts';
import { Sessions } from './sessions.ts';
import { Watcher } from './watcher.ts';
import { renewalOf, writeFor } from './writes.ts';

function deliver(observer: Observer, event: StoredEvent): void {
  // An async function, so that neither a throw nor a rejection reaches the run.
  (async () => observer(withPayload(event)))().catch(() => {});
}

/** A run after a transition, with the bodies that it wrote, if it changed anything. */
type Applied = RunState & { readonly written?: readonly Body[] };

/** The agents' memories in a database. */
export const memoriesIn = (store: Store): Memories => store.memories;

/** Who is signed in to the web inbox. */
export const sessionsIn = (store: Store): Sessions => store.sessions;

/** What one target of `-notify` has been told. */
export const noticesIn = (store: Store, target: string): Notices => store.notices(target);

/** Equal for two stores only if they are one database. */
export const identityOf = (store: Store): Promise<string> => store.identity();

const HEALTH_MS = 2000;

/** For a health check, which must not wait out an outage as other reads do. */
export const isAnswering = (store: Store): Promise<boolean> =>
  raceAbort(store.read.head(), { clock: store.clock, timeoutMs: HEALTH_MS }).then(
    (head) => head !== ABORTED,
    () => false,
  );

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
  /** @internal */
  readonly caps: CapReads;
  /** @internal */
  readonly sessions: Sessions;
  /** @internal */
  readonly shared: SharedRows;
  /** @internal */
  readonly stats: StatsReads;

  readonly #backend: Backend;
  readonly #queue: CommitQueue;
  #identity: string | undefined;
  #fingerprint: string | undefined;

  /** @internal */
  constructor(backend: Backend, clock: Clock, newId: () => string) {
    this.#backend = backend;
    this.#queue = new CommitQueue(backend);
    this.location = backend.location;
    this.clock = clock;
    this.newId = newId;
    this.audit = new AuditReads(backend);
    this.read = new Reads(backend);
    this.memories = new Memories(backend, (write) => this.#queue.add(write));
    this.caps = new CapReads(backend);
    this.sessions = new Sessions(backend, (write) => this.#queue.add(write));
    this.shared = new SharedRows(backend, (write) => this.#queue.add(write));
    this.stats = new StatsReads(backend);
    this.watcher = new Watcher(this.read, backend.pollMs);
    backend.listen?.(() => void this.watcher.look());
  }

  /** @internal */
  async identity(): Promise<string> {
    return (this.#identity ??= await this.#backend.identity());
  }

  /** @internal */
  notices(target: string): Notices {
    return new Notices(this.#backend, (write) => this.#queue.add(write), target);
  }

  /** @internal What a signature names this database by. */
  async signingIdentity(): Promise<DatabaseIdentity> {
    const fingerprint = this.#fingerprint ?? (await this.#backend.fingerprint());
    const [first] = await this.read.events(0, 1);
    return { log: first?.hash ?? '', database: sha256((this.#fingerprint ??= fingerprint)) };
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
    const events = await this.#queue.add(writeFor(change, leaseTtlMs));
    if (!events) return false;
    if (observer) for (const event of events) deliver(observer, event);
    this.watcher.tell(change.after.run.id, change.after.run.version);
    return true;
  }

  /** @internal Commits a transition that needs no lease, trying again on fresh state until it lands or throws. */
  async apply(runId: string, transition: Transition, observer?: Observer): Promise<RunState> {
    return this.applyFrom(await this.load(runId), transition, observer);
  }

  /** @internal As `apply`, for a caller that has just read the run. */
  async applyFrom(read: RunState, transition: Transition, observer?: Observer): Promise<Applied> {
    for (let state = read; ; state = await this.load(state.run.id)) {
      const change = this.plan(state, transition);
      if (!change) return state;
      if (await this.commit(change, observer)) return { ...change.after, written: change.bodies };
    }
  }

  /** @internal As `apply`, for what is learnt of a step that may no longer be the run's latest. */
  async applyToStep(runId: string, index: number, transition: Transition, observer?: Observer): Promise<RunState> {
    for (;;) {
      const state = await this.load(runId);
      const isLatest = state.step?.index === index;
      const [step] = isLatest ? [state.step] : await this.read.steps(runId, { offset: index, limit: 1 });
      const change = this.plan({ ...state, step }, transition);
      if (!change) return state;
      if (await this.commit(change, observer)) return isLatest ? change.after : { ...change.after, step: state.step };
    }
  }

  /** @internal False if `holder` no longer has the lease. */
  async renew(runId: string, holder: string, leaseTtlMs: number, { unlessExpired = false } = {}): Promise<boolean> {
    return (await this.#queue.add(renewalOf(runId, holder, leaseTtlMs, unlessExpired))) !== undefined;
  }

  /** @internal Removes what was deleted from the database's files. */
  async scrub(): Promise<void> {
    await this.#backend.scrub?.();
  }

  /** Finishes the commits under way, then closes. Runs that are still going fail with `store_closed`. */
  async close(): Promise<void> {
    await this.#queue.drained();
    await this.#backend.close();
    this.watcher.close();
  }
}
