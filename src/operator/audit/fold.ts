// What a run's events say that its rows must be. It shares no logic with the transitions, whose work it checks.
import {
  addUsage,
  isObject,
  isOpen,
  withPayload,
  type ApprovalRecord,
  type Json,
  type RunEvent,
  type RunRecord,
  type Sealed,
  type StepRecord,
  type Usage,
} from '../../core/index.ts';
import type { Snapshot, Store } from '../../store/index.ts';

const EVENTS_PER_READ = 500;

type Open<Record> = { -readonly [Field in keyof Record]: Record[Field] };

export type FoldedRun = Open<Omit<RunRecord, 'version' | 'activeMs' | 'leaseHolder' | 'rootRunId'>> & {
  leased: boolean;
};
export type FoldedStep = Open<Omit<StepRecord, 'permits' | 'doubt' | 'retryAt' | 'summary'>> & { inDoubt: boolean };
/** The fields left out are covered by the hash. */
export type FoldedApproval = Open<Omit<ApprovalRecord, 'toolHash' | 'reason' | 'capability' | 'presentation'>>;

export interface Fold {
  run?: FoldedRun;
  /** The latest step, and its latest approval. Earlier ones never change again. */
  step?: FoldedStep;
  approval?: FoldedApproval;
  readonly unsettled: Map<unknown, Usage>;
}

type Payload = Readonly<Record<string, unknown>>;

export const payloadOf = ({ payload }: RunEvent): Payload => (isObject(payload) ? payload : {});

/** A run's events up to the moment of `snapshot`, a page at a time. */
export async function* eventsUpTo(store: Store, { run, lastSeq }: Snapshot): AsyncGenerator<RunEvent> {
  for (let after = 0; after < lastSeq;) {
    const events = await store.audit.events(run.id, after, lastSeq, EVENTS_PER_READ);
    yield* events.map(withPayload);
    after = events.at(-1)?.seq ?? lastSeq;
  }
}

/** The digests of the bodies that an event names. */
export function digestsIn(payload: Payload): string[] {
  const sealed = ['args', 'capability', 'presentation'].map((name) => payload[`${name}_bodies`] ?? {});
  return [
    payload['input'],
    payload['output'],
    ...sealed.flatMap((digests) => Object.values(digests as Payload)),
  ].filter((it) => typeof it === 'string');
}

function usageIn(payload: Payload): Usage {
  const { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd } = payload;
  return { modelCalls: 1, inputTokens, outputTokens, costUsd } as Usage;
}

function startedRun(id: string, at: number, payload: Payload): FoldedRun {
  const { kind, owner, goal, limits, input = null, context = null } = payload;
  const { parent_run_id: parentRunId = null, manifest_sha256: manifestSha256 = null } = payload;
  return {
    ...{ id, kind, owner, goal, limits, input, context, parentRunId, manifestSha256, createdAt: at },
    ...{ status: 'RUNNING', reason: null, detail: null, steps: 0, leased: true },
    ...{ pendingApprovalId: null, waitingOnRunId: null, finishedAt: null },
    ...{ modelCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 },
  } as FoldedRun;
}

function decidedStep({ runId, stepId }: RunEvent, payload: Payload): FoldedStep {
  const { index, kind, tool = '', reason = null } = payload;
  const args: Sealed = { value: (payload['args'] ?? {}) as Json, ...(payload['args_bodies'] as object) };
  return {
    ...{ runId, index, id: stepId, decision: kind, tool, args, reason },
    ...{ status: 'decided', toolHash: null, effect: null, policy: null, attempts: 0, inDoubt: false },
    ...{ approvalId: null, observation: null, output: null },
  } as FoldedStep;
}

function requestedApproval({ runId, index }: FoldedStep, at: number, payload: Payload): FoldedApproval {
  const { approval_id: id, kind, hash, expires_at: expires } = payload;
  const expiresAt = typeof expires === 'string' ? Date.parse(expires) : null;
  return {
    ...{ id, runId, stepIndex: index, kind, hash, requestedAt: at, expiresAt },
    ...{ status: 'pending', decidedAt: null, decidedBy: null, note: null, spentAt: null },
  } as FoldedApproval;
}

const IDLE = { leased: false, pendingApprovalId: null, waitingOnRunId: null };

/** Moves `fold` on by one event. */
export function foldIn(fold: Fold, event: RunEvent): void {
  const payload = payloadOf(event);
  const { status, attempt, approval_id: approvalId } = payload;
  const at = Date.parse(event.at);
  const { run, step, approval } = fold;
  const set = <Row extends object>(row: Row | undefined, fields: { [Field in keyof Row]?: unknown }): void =>
    void Object.assign(row ?? {}, fields);

  switch (event.type) {
    case 'run.started':
      fold.run = startedRun(event.runId, at, payload);
      break;
    case 'run.resumed':
      set(run, { status: 'RUNNING', waitingOnRunId: null, leased: true });
      break;
    case 'run.released':
      set(run, { leased: false });
      break;
    case 'run.waiting':
      set(run, { status: 'WAITING_FOR_RUN', waitingOnRunId: payload['on_run_id'], leased: false });
      set(step, { status: 'awaiting_run', attempts: (step?.attempts ?? 0) - 1 });
      break;
    case 'run.finished':
      set(run, { ...IDLE, status, reason: payload['reason'], detail: payload['detail'] ?? null, finishedAt: at });
      if (step && isOpen(step.status)) {
        set(step, { status: 'cancelled', inDoubt: step.inDoubt || step.status === 'executing' });
      }
      break;
    case 'step.decided':
      fold.step = decidedStep(event, payload);
      fold.approval = undefined;
      set(run, { steps: fold.step.index + 1 });
      break;
    case 'step.policy':
      set(step, { policy: payload['outcome'], effect: payload['effect'], toolHash: payload['tool_hash'] });
      break;
    case 'step.tool_started':
      set(step, { status: 'executing', attempts: attempt });
      if (approvalId !== undefined) set(approval, { spentAt: approval?.spentAt ?? at });
      break;
    case 'step.interrupted':
      set(step, { status: 'interrupted', inDoubt: step?.effect !== 'read_only' });
      break;
    case 'step.tool_finished':
    case 'step.ended': {
      if (status === 'unknown' || payload['superseded']) break;
      const { observation, output } = payload;
      const settled = observation === 'resolved' || attempt === 1 || (attempt !== undefined && status === 'done');
      set(step, { status, observation, output, inDoubt: step?.inDoubt && !settled });
      break;
    }
    case 'approval.requested':
      fold.approval = step && requestedApproval(step, at, payload);
      set(step, { status: 'awaiting_approval', approvalId });
      set(run, { status: 'WAITING_FOR_APPROVAL', pendingApprovalId: approvalId, leased: false });
      break;
    case 'approval.decided':
      set(approval, { status, decidedAt: at, decidedBy: payload['by'], note: payload['note'] ?? null });
      set(run, { pendingApprovalId: null });
      break;
    case 'approval.voided':
    case 'approval.expired':
      set(approval, { status: event.type.slice('approval.'.length) });
      set(run, { pendingApprovalId: null });
      break;
    case 'model.reserved':
      fold.unsettled.set(payload['call_id'], usageIn(payload));
      if (run) set(run, addUsage(run, usageIn(payload), 1));
      break;
    case 'model.settled': {
      const reserved = fold.unsettled.get(payload['call_id']);
      fold.unsettled.delete(payload['call_id']);
      if (run && reserved) set(run, addUsage(addUsage(run, reserved, -1), usageIn(payload), 1));
    }
  }
}
