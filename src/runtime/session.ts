// One process's turn at a run: it holds the lease, renews it, and makes every commit that needs it (G7).
import { setMaxListeners } from 'node:events';
import { AgentrtError, releaseRun, type Body, type RunState, type Transition } from '../core/index.ts';
import type { Runtime } from './options.ts';

const sameStep = ({ step: a }: RunState, { step: b }: RunState): boolean =>
  a?.id === b?.id && a?.status === b?.status && a?.attempts === b?.attempts;

export class Session {
  readonly runtime: Runtime;
  readonly holder: string;
  state: RunState;
  /** The whole goal; the run's row may hold only its start. */
  readonly goal: string;
  /** The bodies of the latest step that this session wrote or read. */
  bodies = new Map<string, Body>();
  /** Whether it ever had the lease. */
  claimed = false;

  readonly #halt = new AbortController();
  readonly #patience: AbortController;
  readonly #cleanups: (() => void)[] = [];
  #claim: Transition | undefined;
  #owed: Transition[] = [];
  #turn: Promise<unknown> = Promise.resolve();
  #countedTo: number;
  #cancelBeat: (() => void) | undefined;
  #closed = false;

  /** `claim` takes the lease. It rides on the first commit, and so costs none of its own. */
  constructor(
    runtime: Runtime,
    start: { state: RunState; goal: string; holder: string; claim: Transition },
    stop?: AbortSignal,
  ) {
    this.runtime = runtime;
    this.state = start.state;
    this.goal = start.goal;
    this.holder = start.holder;
    this.#claim = start.claim;
    this.#countedTo = runtime.store.clock.now();
    const { limits, activeMs } = start.state.run;
    this.#patience = limits.maxActiveMs === undefined ? this.#halt : new AbortController();
    setMaxListeners(0, this.patience);

    const onStop = (): void =>
      this.#abort(new AgentrtError('stopped', `run ${this.state.run.id} was stopped; resume it to go on`));
    if (stop?.aborted) onStop();
    stop?.addEventListener('abort', onStop);
    this.#cleanups.push(() => stop?.removeEventListener('abort', onStop));

    if (limits.maxActiveMs !== undefined) {
      const overtime = (): void =>
        this.#patience.abort(new AgentrtError('limit_active_time', 'the active time ran out'));
      this.#cleanups.push(runtime.store.clock.after(limits.maxActiveMs - activeMs, overtime));
    }
  }

  /** Aborts when the run is cancelled, the lease is lost, a commit fails or the caller stops it. */
  get halt(): AbortSignal {
    return this.#halt.signal;
  }

  /** As `halt`, and also when the active time runs out: for work that is safe to abandon. */
  get patience(): AbortSignal {
    return this.#patience.signal;
  }

  /** Whether it has the lease, or is about to claim it. */
  get live(): boolean {
    return !this.#closed && (this.#claim !== undefined || this.state.run.leaseHolder === this.holder);
  }

  get activeMs(): number {
    return this.state.run.activeMs + Math.max(0, this.runtime.store.clock.now() - this.#countedTo);
  }

  /** False, with nothing written and `state` fresh, if the lease is gone or someone else moved the step on. */
  commit(transition: Transition): Promise<boolean> {
    return this.#inTurn(() => this.#commit(transition));
  }

  /** Commits a fact that stands with or without the lease. */
  async record(transition: Transition): Promise<void> {
    if (await this.commit(transition)) return;
    this.state = await this.runtime.store.apply(this.state.run.id, transition, this.runtime.observer);
  }

  /** Adds a transition to the next commit. */
  owe(transition: Transition): void {
    this.#owed.push(transition);
  }

  /** Reads what others have spent of the family's budget, and halts if the lease is gone. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const stored = await this.runtime.store.load(this.state.run.id);
      if (stored.run.leaseHolder === this.holder) this.state = { ...this.state, budget: stored.budget };
      else this.#adopt(stored);
    });
  }

  /** Ends its timers, and gives up the lease if the caller stopped the run. */
  async close(): Promise<void> {
    try {
      if (this.claimed && this.live && this.halt.aborted) await this.commit(releaseRun);
    } finally {
      this.#closed = true;
      this.#cancelBeat?.();
      for (const cleanup of this.#cleanups) cleanup();
    }
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  async #commit(transition: Transition): Promise<boolean> {
    const { store, observer, leaseTtlMs } = this.runtime;
    while (this.live) {
      const before = this.state;
      const owed = [...this.#owed];
      let countedTo = this.#countedTo;
      const change = store.plan(before, (draft) => {
        this.#claim?.(draft);
        for (const debt of owed) debt(draft);
        draft.updateRun({ activeMs: draft.run.activeMs + Math.max(0, Math.round(draft.now - countedTo)) });
        countedTo = draft.now;
        transition(draft);
      });
      if (!change) return true;
      if (await store.commit(change, observer, leaseTtlMs).catch(this.#giveUp)) {
        if (change.after.step?.id !== before.step?.id) this.bodies = new Map();
        for (const body of change.bodies) this.bodies.set(body.digest, body);
        this.state = change.after;
        this.#owed.splice(0, owed.length);
        this.#countedTo = countedTo;
        if (this.#claim) this.#begin();
        return true;
      }
      this.#claim = undefined;
      this.#adopt(await store.load(before.run.id));
      if (!sameStep(before, this.state)) break;
    }
    return false;
  }

  /** A commit that threw may have landed, so nothing more is built on `state`, even if an agent catches the error. */
  readonly #giveUp = (error: unknown): never => {
    this.#closed = true;
    this.#abort(error);
    throw error;
  };

  #adopt(stored: RunState): void {
    const { run, step } = this.state;
    // Nobody may change these. Taken from the database, an alteration would get into the next approval's hash (G2).
    this.state = {
      ...stored,
      run: run.version === 0 ? stored.run : { ...stored.run, context: run.context },
      step: step && step.id === stored.step?.id ? { ...stored.step, tool: step.tool, args: step.args } : stored.step,
    };
    const { id, leaseHolder, status } = stored.run;
    if (leaseHolder === this.holder) return;
    if (status === 'CANCELLED') this.#abort(new AgentrtError('run_cancelled', `run ${id} was cancelled`));
    else this.#abort(new AgentrtError('lease_lost', `another process took over run ${id}, and carries it on`));
  }

  #abort(reason: unknown): void {
    this.#halt.abort(reason);
    this.#patience.abort(reason);
  }

  #begin(): void {
    this.#claim = undefined;
    this.claimed = true;
    if (!this.live) return;
    const { store, leaseTtlMs } = this.runtime;
    const { id, version } = this.state.run;
    const look = async (found: number): Promise<void> => {
      await this.#turn;
      if (this.live && found > this.state.run.version) await this.refresh();
    };
    // A failed look or renewal changes nothing: the next commit is checked all the same.
    this.#cleanups.push(
      store.watcher.watch(id, version, (found) => void look(found).catch((error) => this.#abortIfClosed(error))),
    );
    const beat = (): void => {
      this.#cancelBeat = store.clock.after(leaseTtlMs / 3, () => {
        beat();
        store.renew(id, this.holder, leaseTtlMs).catch(() => {});
      });
    };
    beat();
  }

  #abortIfClosed(error: unknown): void {
    if (error instanceof AgentrtError && error.code === 'store_closed') this.#abort(error);
  }
}
