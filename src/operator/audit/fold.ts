// What a run's events say that its rows must be. It shares no logic with the transitions, whose work it checks.
import {
  AMENDED,
  isList,
  isObject,
  isOpen,
  PAUSED,
  withPayload,
  type ApprovalRecord,
  type EventPayloads,
  type RunEvent,
  type RunRecord,
  type StepRecord,
  type TypedEvent,
  type UsageMembers,
} from '../../core/index.ts';
import type { Snapshot, Store } from '../../store/index.ts';

const EVENTS_PER_READ = 500;

type Writable<Row> = { -readonly [Field in keyof Row]: Row[Field] };

type FoldedRun = Writable<Omit<RunRecord, 'version' | 'activeMs' | 'leaseHolder' | 'rootRunId' | 'needsApproval'>> & {
  leased: boolean;
  /** Left out when false: a migration may have set it, and it can only add an approval. */
  needsApproval?: true;
};
export type FoldedStep = Writable<
  Omit<StepRecord, 'permits' | 'doubt' | 'retryAt' | 'summary' | 'review' | 'counted'>
> & { inDoubt: boolean };
/** The fields left out are covered by the hash, or by signatures. */
export type FoldedApproval = Writable<
  Omit<ApprovalRecord, 'toolHash' | 'reason' | 'capability' | 'presentation' | 'quorum' | 'amended' | 'decisions'>
>;

export interface Fold {
  run?: FoldedRun;
  /** The latest step, and its latest approval. Earlier ones never change again. */
  step?: FoldedStep;
  approval?: FoldedApproval;
  readonly unsettled: Map<string, UsageMembers>;
}

export type LoggedEvent = Omit<RunEvent, 'type' | 'payload'> & TypedEvent;

/** A stored event as the runtime wrote it. One that someone else wrote may lack members, or be of no known type. */
export function typed(event: RunEvent): LoggedEvent {
  return { ...event, payload: isObject(event.payload) ? event.payload : {} } as LoggedEvent;
}

/** A run's events up to the moment of `snapshot`, a page at a time. */
export async function* eventsUpTo(store: Store, { run, lastSeq }: Snapshot): AsyncGenerator<LoggedEvent> {
  for (let after = 0; after < lastSeq;) {
    const events = await store.audit.events(run.id, after, lastSeq, EVENTS_PER_READ);
    yield* events.map(withPayload).map(typed);
    after = events.at(-1)?.seq ?? lastSeq;
  }
}

/** The digests of the bodies that an event names. */
export function digestsIn({ type, payload }: LoggedEvent): string[] {
  const named: unknown[] = [];
  if (type === 'run.started') named.push(payload.input);
  if (type === 'step.decided') named.push(payload.args_bodies?.large, payload.args_bodies?.secret, payload.memo);
  if (type === 'step.amended') named.push(payload.args_bodies?.large, payload.args_bodies?.secret);
  if (type === 'approval.requested') {
    const { capability_bodies: capability, presentation_bodies: presentation } = payload;
    named.push(capability?.large, capability?.secret, presentation?.large, presentation?.secret);
  }
  if (type === 'step.tool_finished') named.push(payload.attachment);
  if ('output' in payload) named.push(payload.output);
  return named.filter((digest) => typeof digest === 'string');
}

function startedRun(id: string, at: number, payload: EventPayloads['run.started']): FoldedRun {
  const { kind, owner, goal, limits, input = null, context = null, conversation = null } = payload;
  const { parent_run_id: parentRunId = null, manifest_sha256: manifestSha256 = null } = payload;
  return {
    ...{ id, kind, owner, goal, limits, input, context, conversation, parentRunId, manifestSha256, createdAt: at },
    ...{ status: 'RUNNING', reason: null, detail: null, steps: 0, leased: true },
    ...{ pendingApprovalId: null, waitingOnRunId: null, finishedAt: null },
    ...{ modelCalls: 0, inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd: 0 },
    ...(payload.needs_approval && { needsApproval: true }),
  };
}

function decidedStep({ runId, stepId }: LoggedEvent, payload: EventPayloads['step.decided']): FoldedStep {
  const { index, kind, tool = '', reason = null, memo = null } = payload;
  const args = { value: payload.args ?? {}, ...payload.args_bodies };
  return {
    ...{ runId, index, id: stepId, decision: kind, tool, args, reason, memo },
    ...{ status: 'decided', toolHash: null, effect: null, policy: null, attempts: 0, inDoubt: false },
    ...{ amended: null, approvalId: null, grantId: null, observation: null, output: null },
  };
}

function requestedApproval(step: FoldedStep, at: number, payload: EventPayloads['approval.requested']): FoldedApproval {
  const { approval_id: id, kind, hash, expires_at: expires } = payload;
  const expiresAt = expires === undefined ? null : Date.parse(expires);
  return {
    ...{ id, runId: step.runId, stepIndex: step.index, kind, hash, requestedAt: at, expiresAt },
    ...{ status: 'pending', decidedAt: null, decidedBy: null, note: null, spentAt: null },
  };
}

function count(run: FoldedRun, usage: UsageMembers, sign: 1 | -1): void {
  run.modelCalls += sign;
  run.inputTokens += sign * usage.input_tokens;
  run.outputTokens += sign * usage.output_tokens;
  // Costs are stored to nine decimal places.
  run.costUsd = Math.round((run.costUsd + sign * usage.cost_usd) * 1e9) / 1e9;
}

function set<Row extends object>(row: Row | undefined, fields: Partial<Row>): void {
  Object.assign(row ?? {}, fields);
}

/** Moves `fold` on by one event. */
export function foldIn(fold: Fold, event: LoggedEvent): void {
  const { type, payload } = event;
  const at = Date.parse(event.at);
  const { run, step, approval } = fold;

  switch (type) {
    case 'run.started':
      fold.run = startedRun(event.runId, at, payload);
      break;
    case 'run.resumed':
      set(run, { status: 'RUNNING', reason: null, waitingOnRunId: null, leased: true });
      break;
    case 'run.released':
      set(run, { leased: false });
      break;
    case 'run.waiting':
      set(run, { status: 'WAITING_FOR_RUN', waitingOnRunId: payload.on_run_id, leased: false });
      set(step, { status: 'awaiting_run', attempts: (step?.attempts ?? 0) - 1 });
      break;
    case 'run.paused':
      set(run, { status: 'WAITING_FOR_APPROVAL', reason: PAUSED, leased: false });
      break;
    case 'run.finished':
      set(run, { status: payload.status, reason: payload.reason, detail: payload.detail ?? null, finishedAt: at });
      set(run, { leased: false, pendingApprovalId: null, waitingOnRunId: null });
      if (step && isOpen(step.status)) {
        const cutsChangeShort = step.status === 'executing' && step.effect !== 'read_only';
        set(step, { status: 'cancelled', inDoubt: step.inDoubt || cutsChangeShort });
      }
      break;
    case 'run.pruned':
    case 'approval.signed':
    case 'grant.created':
    case 'grant.revoked':
    case 'pause.started':
    case 'pause.ended':
      break;
    case 'step.decided':
      fold.step = decidedStep(event, payload);
      fold.approval = undefined;
      set(run, { steps: payload.index + 1 });
      break;
    case 'step.amended':
      set(step, { amended: { value: payload.args, ...payload.args_bodies } });
      break;
    case 'grant.used':
      set(step, { grantId: payload.grant_id });
      break;
    case 'step.policy':
      set(step, { policy: payload.outcome, effect: payload.effect, toolHash: payload.tool_hash });
      break;
    case 'step.tool_started':
      set(step, { status: 'executing', attempts: payload.attempt });
      if (payload.approval_id !== undefined) set(approval, { spentAt: approval?.spentAt ?? at });
      break;
    case 'step.not_started': {
      if (!step || payload.superseded) break;
      const inDoubt = step.inDoubt && payload.attempt > 1;
      set(step, { attempts: payload.attempt - 1, inDoubt });
      if (isOpen(step.status)) set(step, { status: inDoubt ? 'interrupted' : 'decided' });
      break;
    }
    case 'step.interrupted':
      set(step, { status: 'interrupted', inDoubt: step?.effect !== 'read_only' });
      break;
    case 'step.tool_finished': {
      if (payload.status === 'unknown' || payload.superseded) break;
      const { status, observation, output, attempt } = payload;
      // Under schema 1, the failure of a later attempt ended its step and left it in doubt.
      set(step, { status, observation, output, inDoubt: step?.inDoubt && status !== 'done' && attempt > 1 });
      break;
    }
    case 'step.ended': {
      const { status, observation, output } = payload;
      set(step, { status, observation, output, inDoubt: step?.inDoubt && observation !== 'resolved' });
      break;
    }
    case 'approval.requested':
      fold.approval = step && requestedApproval(step, at, payload);
      set(step, {
        status: payload.kind === AMENDED ? 'decided' : 'awaiting_approval',
        approvalId: payload.approval_id,
      });
      set(run, { status: 'WAITING_FOR_APPROVAL', pendingApprovalId: payload.approval_id, leased: false });
      break;
    case 'approval.reopened':
      set(approval, { status: 'pending', decidedAt: null, decidedBy: null, note: null });
      set(step, { status: 'awaiting_approval' });
      set(run, { status: 'WAITING_FOR_APPROVAL', pendingApprovalId: payload.approval_id, leased: false });
      break;
    case 'approval.decided': {
      const decidedBy = isList(payload.signers) ? payload.signers.join(', ') : payload.by;
      set(approval, { status: payload.status, decidedAt: at, decidedBy, note: payload.note ?? null });
      set(run, { pendingApprovalId: null });
      break;
    }
    case 'approval.voided':
    case 'approval.expired':
      set(approval, { status: type === 'approval.voided' ? 'voided' : 'expired' });
      set(run, { pendingApprovalId: null });
      break;
    case 'model.reserved':
      fold.unsettled.set(payload.call_id, payload);
      if (run) count(run, payload, 1);
      break;
    case 'model.settled': {
      const reserved = fold.unsettled.get(payload.call_id);
      fold.unsettled.delete(payload.call_id);
      if (!run || !reserved) break;
      count(run, reserved, -1);
      count(run, payload, 1);
      run.cachedInputTokens += payload.cached_input_tokens ?? 0;
    }
  }
}
