import {
  AgentrtError,
  codeOf,
  DEFAULT_LIMITS,
  isFinished,
  LIMIT_NAMES,
  startRun,
  toJson,
  newRunState,
  usageOf,
  type Agent,
  type Limits,
  type Model,
  type Run,
  type RunState,
  type Transition,
} from '../core/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';
import { History, outputOf } from './history.ts';
import { newHolder } from './holder.ts';
import { runLoop } from './loop.ts';
import {
  checkContext,
  checkKeys,
  checkLimits,
  checkName,
  invalid,
  RUNTIME_OPTIONS,
  runtimeFrom,
  type RuntimeOptions,
} from './options.ts';
import { Session } from './session.ts';
import { assertOwner, claimIfFree, inputOf, keyedRunId, waitUntilResumable } from './turns.ts';

/** Waiting runs whose steps stay in memory, so that a resume reads only what is new (G10). */
const KEPT_HISTORIES = 32;

export interface DriverOptions extends RuntimeOptions {
  readonly agent: Agent;
  readonly model?: Model;
  /** For each run that it starts. A run keeps the limits that it began with. */
  readonly limits?: Limits;
}

export interface StartOptions extends Limits {
  /** Unique among the runs of drivers with this name. Starting a known key resumes its run. */
  readonly key?: string;
  /** Who asks, and for whom, as JSON. The policy, the tools and the approver see it. */
  readonly context?: unknown;
  /** Makes this run a child, which spends its root's model budget as well as its own. */
  readonly parentRunId?: string;
  /** Aborting it gives up the lease and throws `stopped`. The run can be resumed. */
  readonly signal?: AbortSignal;
}

export interface Driver {
  /** Returns once the run has finished or waits. */
  start(goal: string, options?: StartOptions): Promise<Run>;
  /** As `start`. A run that has finished, or waits for a decision, is returned as it is; one held by another throws `run_leased`. */
  resume(runId: string, options?: { readonly signal?: AbortSignal }): Promise<Run>;
  /** Resolves to true once `resume` would get somewhere, and to false on abort or time-out. */
  wait(runId: string, options?: { readonly signal?: AbortSignal; readonly timeoutMs?: number }): Promise<boolean>;
}

/** The id that a driver of this name gives the run with this key. */
export function runIdFor(driverName: string, key: string): string {
  return keyedRunId('driver', driverName, key);
}

function checkModel(model: Model): void {
  const { price } = model;
  if (typeof model.generate !== 'function') throw invalid('model must be an object with a generate method');
  if (
    price &&
    ![price.input, price.output, price.cachedInput ?? 0, price.cacheWrite ?? 0].every(
      (usd) => Number.isFinite(usd) && usd >= 0,
    )
  ) {
    throw invalid("a model's price needs both input and output, as US dollars for a million tokens");
  }
}

/** `session` is absent when the run was not free to work on. */
async function describeRun(store: Store, { run, step }: RunState, session?: Session): Promise<Run> {
  const aborted: unknown = session?.cancel.reason;
  if (codeOf(aborted) === 'lease_lost' || (aborted && !isFinished(run.status))) throw aborted;
  if (run.status === 'RUNNING') {
    throw new AgentrtError(
      'run_leased',
      `run ${run.id} is being run by another process; wait for it, or for its lease to expire`,
    );
  }
  const { id, status, reason, detail, context, parentRunId, steps, limits, pendingApprovalId, waitingOnRunId } = run;
  const result = status === 'COMPLETED' && step ? outputOf(step, await store.read.bodies(id, step.index)).result : null;
  const goal = session?.goal ?? (await inputOf(store, run)) ?? run.goal;
  return {
    id,
    status,
    reason,
    detail,
    result,
    goal,
    context,
    parentRunId,
    steps,
    limits,
    usage: usageOf(run),
    pendingApprovalId,
    waitingOnRunId,
  };
}

/** For when the runtime owns the loop: it asks `agent` what to do, and takes each call through the gate. */
export function createDriver(options: DriverOptions): Driver {
  checkKeys(options, [...RUNTIME_OPTIONS, 'agent', 'model']);
  const runtime = runtimeFrom('driver', options);
  const { store, name, manifestSha256, takeOverDead } = runtime;
  const { agent, model } = options;
  if (typeof agent?.decide !== 'function') throw invalid('agent must be an object with a decide method');
  if (model) checkModel(model);
  const declared = options.tools.find(({ code }) => !code);
  if (declared) throw invalid(`${declared.name} was made by declareTool, and a driver runs its tools; use defineTool`);
  const driverLimits = checkLimits(options.limits);
  const histories = new Map<string, History>();

  async function work(session: Session): Promise<void> {
    const { id } = session.state.run;
    const history = histories.get(id) ?? new History();
    histories.delete(id);
    try {
      await runLoop(session, { agent, model, history });
    } finally {
      await session.close();
    }
    // After an abort it may hold a read's outcome that never reached the disk.
    if (!isFinished(session.state.run.status) && !session.cancel.aborted) histories.set(id, history);
    if (histories.size > KEPT_HISTORIES) histories.delete(histories.keys().next().value ?? '');
  }

  async function resume(loaded: LoadedRun, signal?: AbortSignal): Promise<Run> {
    for (let stored = loaded; ; stored = await store.load(loaded.run.id)) {
      const holder = newHolder(store.newId());
      const { state, claim } = await claimIfFree(runtime, stored, holder);
      if (!claim) return describeRun(store, state);
      const goal = (await inputOf(store, state.run)) ?? state.run.goal;
      const session = new Session(runtime, { state, goal, holder, claim }, signal);
      await work(session);
      if (session.claimed || signal?.aborted) return describeRun(store, session.state, session);
    }
  }

  async function start(goal: string, given: StartOptions = {}): Promise<Run> {
    checkKeys(given, [...LIMIT_NAMES, 'key', 'context', 'parentRunId', 'signal']);
    const { key, context, parentRunId, signal, ...runLimits } = given;
    if (typeof goal !== 'string') throw invalid('goal must be a string');
    toJson(goal, 'goal');
    const limits = Object.freeze({ ...DEFAULT_LIMITS, ...driverLimits, ...checkLimits(runLimits) });
    const id = key === undefined ? store.newId() : runIdFor(name, checkName('key', key));
    const described = {
      id,
      kind: 'driver',
      owner: name,
      manifestSha256,
      goal,
      context: checkContext(context),
      limits,
    } as const;

    if (key === undefined || !(await store.read.run(id))) {
      const parent = parentRunId === undefined ? undefined : await store.load(parentRunId);
      const holder = newHolder(store.newId());
      const claim: Transition = (draft) => startRun(draft, { holder, input: goal, key });
      const state = newRunState({ ...described, parent }, store.clock.now());
      const session = new Session(runtime, { state, goal, holder, claim }, signal);
      await work(session);
      if (session.claimed || signal?.aborted) return describeRun(store, session.state, session);
    }
    const existing = await store.load(id);
    assertOwner(runtime, existing.run);
    if (((await inputOf(store, existing.run)) ?? goal) !== goal) {
      throw new AgentrtError('key_conflict', `the key ${key} already began run ${id} with another goal; use a new key`);
    }
    return resume(existing, signal);
  }

  return {
    start,
    resume: async (runId, { signal } = {}) => resume(await store.load(runId), signal),
    wait: (runId, waiting) => waitUntilResumable(store, runId, { ...waiting, takeOverDead }),
  };
}
