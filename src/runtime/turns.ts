// Who may work on a run, and when.
import {
  AgentrtError,
  backoffLeftMs,
  expireApproval,
  expiryOf,
  hashOf,
  isFinished,
  PAUSED,
  readBody,
  resumeRun,
  statusAt,
  waitsForDecision,
  type RunRecord,
  type RunState,
  type RunStatus,
  type Transition,
} from '../core/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';
import { isGone } from './holder.ts';
import type { Runtime } from './options.ts';

const DEAD_HOLDER_POLL_MS = 500;
/** The end of a pause changes no run, so it wakes nobody. */
const PAUSE_POLL_MS = 250;

/** A keyed run's id follows from its key, so the table's own uniqueness settles any race to begin it. */
export function keyedRunId(kind: Runtime['kind'], scope: string, key: string): string {
  return hashOf([kind, scope, key]).slice(0, 32);
}

/** Undefined if there is no such run. */
export async function runStatusOf(store: Store, runId: string): Promise<RunStatus | undefined> {
  return (await store.read.run(runId))?.run.status;
}

export function assertOwner({ kind, name }: Runtime, run: RunRecord): void {
  if (run.kind === kind && run.owner === name) return;
  const message = `run ${run.id} belongs to the ${run.kind} named "${run.owner}", so the ${kind} named "${name}" cannot carry it on`;
  throw new AgentrtError('wrong_owner', message);
}

/**
 * `stored`, with the context and the call as they are in `known`. They never change, so a difference is an
 * alteration of the database, and the next approval's hash must not vouch for it (G2).
 */
export function withKnownCall<State extends RunState>(stored: State, known: RunState): State {
  const { run, step } = known;
  return {
    ...stored,
    run: run.version === 0 ? stored.run : { ...stored.run, context: run.context },
    step: step && step.id === stored.step?.id ? { ...stored.step, tool: step.tool, args: step.args } : stored.step,
  };
}

/** The text that the run was started with; undefined once it is erased. */
export async function inputOf(store: Store, run: RunRecord): Promise<string | undefined> {
  if (run.input === null) return run.goal;
  return readBody(await store.read.bodies(run.id, -1), run.input) as string | undefined;
}

const isStillPaused = async (store: Store, { reason, owner }: RunRecord): Promise<boolean> =>
  reason === PAUSED && store.shared.isPaused(owner);

/**
 * The run as it stands. With it comes the transition that takes its lease, unless the run is finished, waits for a
 * decision or the end of a pause, or is held by another. An approval that has run out is recorded as expired on the way.
 */
export async function claimIfFree(
  runtime: Runtime,
  loaded: LoadedRun,
  holder: string,
): Promise<{ state: LoadedRun; claim?: Transition }> {
  const { store, observer, manifestSha256, takeOverDead } = runtime;
  assertOwner(runtime, loaded.run);
  let state = loaded;
  if (state.approval?.status === 'pending' && statusAt(state.approval, store.clock.now()) === 'expired') {
    await store.applyFrom(state, expireApproval, observer);
    state = await store.load(state.run.id);
  }
  const { run, leaseLeftMs } = state;
  if (isFinished(run.status) || waitsForDecision(state) || (await isStillPaused(store, run))) return { state };
  const holderIsGone = takeOverDead && run.leaseHolder !== null && isGone(run.leaseHolder);
  if (leaseLeftMs > 0 && !holderIsGone) return { state };
  return { state, claim: (draft) => resumeRun(draft, { holder, holderIsGone, manifestSha256 }) };
}

export interface WaitOptions {
  readonly signal?: AbortSignal | undefined;
  readonly timeoutMs?: number;
  /** Also ends the wait when the lease's holder was a process on this machine that no longer exists. */
  readonly takeOverDead?: boolean;
  /** Also ends the wait when this holds of the run. */
  readonly orUntil?: (run: RunRecord) => boolean;
}

/** How long the run stays blocked if nobody commits to it; 0 when it is not blocked. */
function blockedForMs({ run, step, approval, leaseLeftMs }: LoadedRun, now: number, takeOverDead = false): number {
  if (approval && waitsForDecision({ run, step, approval })) return Math.max(0, (expiryOf(approval) ?? Infinity) - now);
  if (run.leaseHolder === null) return backoffLeftMs(step, now);
  if (takeOverDead && isGone(run.leaseHolder)) return 0;
  return Math.max(0, Math.min(leaseLeftMs, takeOverDead ? DEAD_HOLDER_POLL_MS : Infinity));
}

/**
 * Resolves to true once resuming the run would get somewhere: its approval is decided or expired, `agentrt pause` is over, its child has
 * finished, its lease is free and any pause before a retry is over, or it has finished itself. Resolves to false on abort or time-out.
 */
export async function waitUntilResumable(store: Store, runId: string, options: WaitOptions = {}): Promise<boolean> {
  const { signal, timeoutMs = Infinity, takeOverDead } = options;
  const { clock, watcher } = store;
  const giveUpAt = clock.now() + timeoutMs;
  for (;;) {
    const state = await store.load(runId);
    const watched = new Map([[runId, state.run.version]]);
    let blockedMs = blockedForMs(state, clock.now(), takeOverDead);
    if (await isStillPaused(store, state.run)) blockedMs = PAUSE_POLL_MS;
    if (state.run.waitingOnRunId !== null) {
      const child = await store.read.run(state.run.waitingOnRunId);
      if (!child || !isFinished(child.run.status)) blockedMs = Infinity;
      watched.set(state.run.waitingOnRunId, child?.run.version ?? 0);
    }
    if (blockedMs === 0 || options.orUntil?.(state.run)) return true;
    const leftMs = giveUpAt - clock.now();
    if (leftMs <= 0) return false;
    await watcher.next(watched, { signal, clock, timeoutMs: Math.min(blockedMs, leftMs) });
    if (signal?.aborted) return false;
  }
}
