// How a run begins, changes hands and ends.
import { AgentrtError } from '../errors.ts';
import type { ActorMembers } from '../events.ts';
import type { Json } from '../json.ts';
import { isOpen, mayHaveActed, type RunRecord, type RunState } from '../records.ts';
import { isFinished, type Limits, type RunStatus } from '../run.ts';
import { storable, type Draft } from './draft.ts';

const NO_USAGE = { modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };

export interface NewRun extends Pick<RunRecord, 'id' | 'kind' | 'owner' | 'manifestSha256'> {
  readonly goal: string;
  readonly context: Json;
  readonly limits: Limits;
  readonly parent?: RunState | undefined;
  readonly needsApproval?: boolean;
  readonly conversation?: string | undefined;
}

/** The state of a run that is not stored yet. `startRun` must be its first transition. */
export function newRunState(given: NewRun, now: number): RunState {
  const { id, kind, owner, manifestSha256, goal, context, limits, parent, needsApproval = false } = given;
  const run: RunRecord = {
    id,
    version: 0,
    kind,
    owner,
    parentRunId: parent?.run.id ?? null,
    rootRunId: parent?.run.rootRunId ?? given.id,
    conversation: given.conversation ?? null,
    goal: storable(goal),
    input: null,
    context,
    limits,
    manifestSha256,
    needsApproval,
    createdAt: now,
    status: 'RUNNING',
    reason: null,
    detail: null,
    steps: 0,
    modelCalls: 0,
    inputTokens: 0,
    outputTokens: 0,
    costUsd: 0,
    cachedInputTokens: 0,
    activeMs: 0,
    pendingApprovalId: null,
    waitingOnRunId: null,
    finishedAt: null,
    leaseHolder: null,
  };
  return { run, budget: parent?.budget };
}

/** `input` is kept as a body, unless the stored goal already says it all. */
export function startRun(draft: Draft, start: { holder: string; input?: string; key?: string; scope?: string }): void {
  const { run } = draft;
  const input = (start.input ?? run.goal) === run.goal ? null : draft.addBody(-1, JSON.stringify(start.input));
  draft.updateRun({ input, leaseHolder: start.holder, createdAt: draft.now });
  const { maxModelCalls, maxTokens, maxCostUsd } = run.limits;
  if (run.parentRunId === null && (maxModelCalls ?? maxTokens ?? maxCostUsd) !== undefined) {
    draft.budget = { rootRunId: run.id, version: 0, limits: run.limits, ...NO_USAGE };
  }
  draft.emit('run.started', {
    kind: run.kind,
    owner: run.owner,
    goal: run.goal,
    key: start.key,
    scope: start.scope,
    conversation: run.conversation ?? undefined,
    input: input ?? undefined,
    context: run.context ?? undefined,
    limits: run.limits,
    parent_run_id: run.parentRunId ?? undefined,
    manifest_sha256: run.manifestSha256 ?? undefined,
    needs_approval: run.needsApproval || undefined,
  });
}

/** Takes the lease of an unfinished run. With `holderIsGone`, it need not have expired. */
export function resumeRun(
  draft: Draft,
  { holder, holderIsGone, manifestSha256 }: { holder: string; holderIsGone: boolean; manifestSha256: string | null },
): void {
  const takeover = draft.run.leaseHolder !== null;
  draft.needsExpiredLease = takeover && !holderIsGone;
  draft.updateRun({ status: 'RUNNING', reason: null, waitingOnRunId: null, leaseHolder: holder });
  draft.emit('run.resumed', { takeover: takeover || undefined, manifest_sha256: manifestSha256 ?? undefined });
}

/** Gives up the lease of a run that is not done, so that another process can go on at once. */
export function releaseRun(draft: Draft): void {
  draft.updateRun({ leaseHolder: null });
  draft.emit('run.released', {});
}

/** The `reason` of a run whose next change waits for the end of a pause. */
export const PAUSED = 'paused';

/** Parks the run as it is, with any approval unspent. Its status is the one on which programs wait and then resume. */
export function pauseRun(draft: Draft): void {
  draft.updateRun({ status: 'WAITING_FOR_APPROVAL', reason: PAUSED, leaseHolder: null });
  draft.emit('run.paused', {});
}

/** Voids the latest approval, if it could still be decided or spent. */
export function voidApproval(draft: Draft, cause: string): void {
  const { approval } = draft;
  if (approval?.spentAt !== null || (approval.status !== 'pending' && approval.status !== 'approved')) return;
  draft.putApproval({ ...approval, status: 'voided' });
  draft.updateRun({ pendingApprovalId: null });
  draft.emit('approval.voided', { approval_id: approval.id, cause }, draft.step.id);
}

export interface Ending {
  readonly status: Extract<RunStatus, 'COMPLETED' | 'FAILED' | 'CANCELLED'>;
  readonly reason: string;
  readonly detail?: string | null | undefined;
  readonly actor?: ActorMembers;
}

export function finishRun(draft: Draft, { status, reason, detail, actor }: Ending): void {
  voidApproval(draft, reason);
  const step = draft.latestStep;
  if (step && isOpen(step.status)) {
    const cutsChangeShort = step.status === 'executing' && mayHaveActed(step);
    const doubt = cutsChangeShort ? 'the run ended while the tool was running' : step.doubt;
    draft.updateStep({ status: 'cancelled', doubt });
  }
  const stored = detail ? storable(detail) : null;
  draft.updateRun({
    status,
    reason,
    detail: stored,
    finishedAt: draft.now,
    pendingApprovalId: null,
    waitingOnRunId: null,
    leaseHolder: null,
  });
  draft.emit('run.finished', { status, reason, detail: stored ?? undefined, ...actor });
}

/** Needs no lease: the executor finds out at its next look or write. */
export function cancelRun(draft: Draft, actor: ActorMembers, note?: string): void {
  const { id, status } = draft.run;
  if (isFinished(status))
    throw new AgentrtError('run_finished', `run ${id} is already ${status}, so there is nothing to cancel`);
  finishRun(draft, { status: 'CANCELLED', reason: 'operator_cancelled', detail: note, actor });
}

/** Cancels a run on a program's own authority. That never ends doubt, so such a run is left as it is. */
export function cancelUnlessInDoubt(draft: Draft, ending: Omit<Ending, 'status'>): void {
  const step = draft.latestStep;
  if (isFinished(draft.run.status) || (step && isOpen(step.status) && mayHaveActed(step))) return;
  finishRun(draft, { ...ending, status: 'CANCELLED' });
}

/** Erases a finished run's bodies. Its rows stay, so its key stays taken and its call never runs again. */
export function pruneRun(draft: Draft, by: string): void {
  if (!isFinished(draft.run.status)) return;
  draft.erasesBodies = true;
  draft.emit('run.pruned', { by });
}
