// One process's turn at a driver's run: it holds the lease, renews it, and makes every commit that needs it (G7).
import { setMaxListeners } from 'node:events';
import { AgentrtError, isOpen, releaseRun, type Body, type RunState, type Transition } from '../core/index.ts';
import { keepLease, leaseLoss, onAbort, stopped } from './lease.ts';
import type { Runtime } from './options.ts';
import { withKnownCall } from './turns.ts';

const sameStep = ({ step: a }: RunState, { step: b }: RunState): boolean =>
  a?.id === b?.id && a?.status === b?.status && a?.attempts === b?.attempts;

/** A run, with the bodies of its latest step that are at hand. */
interface Progress {
  readonly state: RunState;
  readonly bodies: ReadonlyMap<string, Body>;
}

/** A read's outcome that is not on disk yet, and the run as it will be once it is. */
interface Unwritten extends Progress {
  readonly stepIndex: number;
  readonly transition: Transition;
}

export class Session {
  readonly runtime: Runtime;
  readonly holder: string;
  state: RunState;
  /** The whole goal; the run's row may hold only its start. */
  readonly goal: string;
  /** Whether it ever had the lease. */
  claimed = false;

  readonly #cancel = new AbortController();
  readonly #cancelOrDeadline: AbortController;
  readonly #cleanups: (() => void)[] = [];
  #claim: Transition | undefined;
  #deferred: Transition[] = [];
  /** The bodies of the latest step that this session wrote. */
  #bodies = new Map<string, Body>();
  #unwritten: Unwritten | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #countedTo: number;
  #closed = false;

  /** `claim` takes the lease, as part of the first commit. */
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
    this.#cancelOrDeadline = limits.maxActiveMs === undefined ? this.#cancel : new AbortController();
    setMaxListeners(Infinity, this.cancelOrDeadline);

    this.#cleanups.push(onAbort(stop, () => this.#abort(stopped(this.state.run.id))));

    if (limits.maxActiveMs !== undefined) {
      const overtime = (): void =>
        this.#cancelOrDeadline.abort(new AgentrtError('limit_active_time', 'the active time ran out'));
      this.#cleanups.push(runtime.store.clock.after(limits.maxActiveMs - activeMs, overtime));
    }
  }

  /** Aborts when the run is cancelled, the lease is lost, a commit fails or the caller stops it. */
  get cancel(): AbortSignal {
    return this.#cancel.signal;
  }

  /** As `cancel`, and also when the active time runs out: for work that is safe to abandon. */
  get cancelOrDeadline(): AbortSignal {
    return this.#cancelOrDeadline.signal;
  }

  /** Whether it has the lease, or is about to claim it. */
  get live(): boolean {
    return !this.#closed && (this.#claim !== undefined || this.state.run.leaseHolder === this.holder);
  }

  /** What the agent's next decision rests on. Only this can be ahead of the disk, by the outcome of one read (G5). */
  get progress(): Progress {
    return this.#unwritten ?? { state: this.state, bodies: this.#bodies };
  }

  get activeMs(): number {
    return this.state.run.activeMs + Math.max(0, this.runtime.store.clock.now() - this.#countedTo);
  }

  /**
   * False, with nothing written and `state` fresh, if the lease is gone or someone else moved the step on.
   * `refresh` is called before each further try.
   */
  commit(transition: Transition, refresh?: () => Promise<void>): Promise<boolean> {
    return this.#inTurn(() => this.#commit(transition, refresh));
  }

  /** Takes the lease now, if no commit has done so yet. */
  async claim(): Promise<void> {
    await this.commit(() => {});
  }

  /** As `commit`, but for a step's outcome, which is written even if the lease is gone and the run has moved on. */
  async record(stepIndex: number, transition: Transition): Promise<void> {
    if (!(await this.commit(transition))) await this.#recordLate(stepIndex, transition);
  }

  /**
   * As `record`, for the outcome of a read, which is simply tried again if that is lost. It shares the next commit, or
   * is committed alone if none is asked for in this turn of the event loop.
   */
  async recordWithNextCommit(stepIndex: number, transition: Transition): Promise<void> {
    const change = this.live ? this.runtime.store.plan(this.state, transition) : undefined;
    const endsStep = change?.after.step && !isOpen(change.after.step.status);
    // What it frees under a cap must be on disk before the next call is judged.
    if (!endsStep || change.shared.length > 0) return this.record(stepIndex, transition);
    const bodies = new Map(this.#bodies);
    for (const body of change.bodies) bodies.set(body.digest, body);
    const unwritten = (this.#unwritten = { stepIndex, transition, state: change.after, bodies });
    // If this fails, the session has been aborted with the error, or the next commit takes the outcome along.
    setImmediate(() => void this.#writeAlone(unwritten).catch(() => {}));
  }

  /** Adds a transition to the next commit. */
  deferToNextCommit(transition: Transition): void {
    this.#deferred.push(transition);
  }

  /** Reads what others have spent of the family's budget, and aborts if the lease is gone. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const stored = await this.runtime.store.load(this.state.run.id);
      if (stored.run.leaseHolder === this.holder) this.state = { ...this.state, budget: stored.budget };
      else this.#adopt(stored);
    });
  }

  /** Takes on all that others have changed. Call it only between steps or attempts, when no verdict is in hand. */
  reload(): Promise<void> {
    return this.#inTurn(async () => this.#adopt(await this.runtime.store.load(this.state.run.id)));
  }

  /** Ends its timers, and gives up the lease if the caller stopped the run. */
  async close(): Promise<void> {
    try {
      if (this.#unwritten) await this.#writeAlone(this.#unwritten);
      if (this.claimed && this.live && this.cancel.aborted) await this.commit(releaseRun);
    } finally {
      this.#closed = true;
      for (const cleanup of this.#cleanups) cleanup();
    }
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  async #recordLate(stepIndex: number, transition: Transition): Promise<void> {
    const { store, observer } = this.runtime;
    this.state = await store.applyToStep(this.state.run.id, stepIndex, transition, observer);
  }

  /** Does nothing if a commit has taken the outcome along by the time that its turn comes. */
  #writeAlone(outcome: Unwritten): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#unwritten !== outcome || (await this.#commit(() => {}))) return;
      await this.#recordLate(outcome.stepIndex, outcome.transition);
      this.#unwritten = undefined;
    });
  }

  async #commit(transition: Transition, refresh?: () => Promise<void>): Promise<boolean> {
    const { store, observer, leaseTtlMs } = this.runtime;
    while (this.live) {
      const before = this.state;
      const deferred = [...this.#deferred];
      const unwritten = this.#unwritten;
      let countedTo = this.#countedTo;
      const change = store.plan(before, (draft) => {
        this.#claim?.(draft);
        unwritten?.transition(draft);
        for (const earlier of deferred) earlier(draft);
        draft.updateRun({ activeMs: draft.run.activeMs + Math.max(0, Math.round(draft.now - countedTo)) });
        countedTo = draft.now;
        transition(draft);
      });
      if (!change) return true;
      if (await store.commit(change, observer, leaseTtlMs).catch(this.#giveUp)) {
        if (change.after.step?.id !== before.step?.id) this.#bodies = new Map();
        for (const body of change.bodies) this.#bodies.set(body.digest, body);
        this.state = change.after;
        if (unwritten) this.#unwritten = undefined;
        this.#deferred.splice(0, deferred.length);
        this.#countedTo = countedTo;
        if (this.#claim) this.#begin();
        return true;
      }
      this.#claim = undefined;
      this.#adopt(await store.load(before.run.id));
      if (!sameStep(before, this.state)) break;
      await refresh?.();
    }
    return false;
  }

  /** A commit that threw may have landed, so nothing more is built on `state`, even if an agent catches the error. */
  readonly #giveUp = (error: unknown): never => {
    this.#closed = true;
    this.#unwritten = undefined;
    this.#abort(error);
    throw error;
  };

  #adopt(stored: RunState): void {
    this.state = withKnownCall(stored, this.state);
    if (stored.run.leaseHolder !== this.holder) this.#abort(leaseLoss(stored.run));
  }

  #abort(reason: unknown): void {
    this.#cancel.abort(reason);
    this.#cancelOrDeadline.abort(reason);
  }

  #begin(): void {
    this.#claim = undefined;
    this.claimed = true;
    if (!this.live) return;
    const onChange = async (version: number): Promise<void> => {
      await this.#turn;
      if (this.live && version > this.state.run.version) await this.refresh();
    };
    const onStoreGone = (error: unknown): void => this.#abort(error);
    this.#cleanups.push(keepLease(this.runtime, this.state.run, { onChange, onStoreGone }));
  }
}
