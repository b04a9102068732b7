// Who may work on a run, and when.
import {
  AgentrtError,
  expireApproval,
  hashOf,
  isFinished,
  isOpen,
  readBody,
  resumeRun,
  statusAt,
  type RunRecord,
  type RunState,
  type Transition,
} from '../core/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';
import { readmit } from './admission.ts';
import { carryOut } from './executor.ts';
import { isGone, newHolder } from './holder.ts';
import type { Runtime } from './options.ts';
import { Session } from './session.ts';

const DEAD_HOLDER_POLL_MS = 500;

/** A keyed run's id follows from its key, so the table's own uniqueness settles any race to begin it. */
export function keyedRunId(kind: Runtime['kind'], scope: string, key: string): string {
  return hashOf([kind, scope, key]).slice(0, 32);
}

export function assertOwner({ kind, name }: Runtime, run: RunRecord): void {
  if (run.kind === kind && run.owner === name) return;
  const message = `run ${run.id} belongs to the ${run.kind} named "${run.owner}", so the ${kind} named "${name}" cannot carry it on`;
  throw new AgentrtError('wrong_owner', message);
}

/** The text that the run was started with; undefined once it is erased. */
export async function inputOf(store: Store, run: RunRecord): Promise<string | undefined> {
  if (run.input === null) return run.goal;
  return readBody(await store.read.bodies(run.id, -1), run.input) as string | undefined;
}

/** Lets `work` use the session, and closes it. */
export async function withSession(session: Session, work: (session: Session) => Promise<void>): Promise<Session> {
  try {
    await work(session);
    return session;
  } finally {
    await session.close();
  }
}

/** Takes the open step, if there is one, as far as it can go. */
export async function finishOpenStep(session: Session): Promise<void> {
  const { step } = session.state;
  if (!step || !isOpen(step.status)) return;
  await carryOut(session, await readmit(session, step, 'the process that ran it stopped or lost its lease'));
}

export interface Turn {
  readonly state: RunState;
  /** Absent when the run was not free to work on. */
  readonly session?: Session;
}

/** Gives `work` a session on a stored run, unless the run is finished, still waits, or is held by another. */
export async function takeTurn(
  runtime: Runtime,
  loaded: LoadedRun,
  work: (session: Session) => Promise<void>,
  stop: AbortSignal | undefined,
): Promise<Turn> {
  const { store, observer, manifestSha256, takeOverDead } = runtime;
  assertOwner(runtime, loaded.run);
  for (let state = loaded; ; state = await store.load(state.run.id)) {
    const { run, approval, leaseLeftMs } = state;
    if (isFinished(run.status)) return { state };
    if (approval?.status === 'pending') {
      if (statusAt(approval, store.clock.now()) === 'pending') return { state };
      await store.apply(run.id, expireApproval, observer);
      continue;
    }
    const holderIsGone = takeOverDead && run.leaseHolder !== null && isGone(run.leaseHolder);
    if (leaseLeftMs > 0 && !holderIsGone) return { state };

    const holder = newHolder(store.newId());
    const goal = run.kind === 'gate' ? run.goal : ((await inputOf(store, run)) ?? run.goal);
    const claim: Transition = (draft) => resumeRun(draft, { holder, holderIsGone, manifestSha256 });
    const session = await withSession(new Session(runtime, { state, goal, holder, claim }, stop), work);
    if (session.claimed || stop?.aborted) return { state: session.state, session };
  }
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
function blockedForMs({ run, approval, leaseLeftMs }: LoadedRun, now: number, takeOverDead = false): number {
  if (approval?.status === 'pending') return Math.max(0, (approval.expiresAt ?? Infinity) - now);
  if (run.leaseHolder === null || (takeOverDead && isGone(run.leaseHolder))) return 0;
  return Math.max(0, Math.min(leaseLeftMs, takeOverDead ? DEAD_HOLDER_POLL_MS : Infinity));
}

/**
 * Resolves to true once resuming the run would get somewhere: its approval is decided or expired, its child has
 * finished, its lease is free, or it has finished itself. Resolves to false on abort or time-out.
 */
export async function waitUntilResumable(store: Store, runId: string, options: WaitOptions = {}): Promise<boolean> {
  const { signal, timeoutMs = Infinity, takeOverDead } = options;
  const { clock, watcher } = store;
  const giveUpAt = clock.now() + timeoutMs;
  for (;;) {
    const state = await store.load(runId);
    const watched = new Map([[runId, state.run.version]]);
    let blockedMs = blockedForMs(state, clock.now(), takeOverDead);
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
