// How a step begins and ends, and what its tool's outcome does to it.
import { seal, type Sealed } from '../bodies.ts';
import type { Json } from '../json.ts';
import type { StepRecord } from '../records.ts';
import { isFinished, type Decision, type ObservationKind, type Step } from '../run.ts';
import { NO_SECRETS, type Secrets } from '../secrets.ts';
import { storable, type Draft } from './draft.ts';
import { finishRun, voidApproval, type Ending } from './runs.ts';

const SUMMARY_CHARACTERS = 120;

/** What came of a step. For any kind but `result`, `value` is a message. */
export interface Observation {
  readonly status: Step['status'];
  readonly kind: ObservationKind;
  readonly value: Json;
}

/** A sealed value as members of an event's payload: `name`, and `name_bodies` when parts were moved out. */
export function sealedMembers(name: string, { value, large, secret }: Sealed): object {
  return { [name]: value ?? undefined, [`${name}_bodies`]: (large ?? secret) && { large, secret } };
}

export interface NewStep {
  readonly kind: Decision['kind'];
  readonly tool?: string;
  readonly reason?: string | undefined;
  readonly secrets?: Secrets;
}

export function beginStep(draft: Draft, { kind, tool = '', reason, secrets = NO_SECRETS }: NewStep): void {
  const index = draft.run.steps;
  const step: StepRecord = {
    runId: draft.run.id,
    index,
    id: draft.newId(),
    decision: kind,
    tool: storable(tool, 200),
    toolHash: null,
    effect: null,
    args: seal(secrets.masked, (content) => draft.addBody(index, content), secrets.patches),
    reason: reason ? storable(secrets.redactText(reason), 1000) : null,
    status: 'decided',
    policy: null,
    attempts: 0,
    permits: [],
    doubt: null,
    retryAt: null,
    approvalId: null,
    observation: null,
    output: null,
    summary: null,
  };
  draft.putStep(step);
  draft.approval = undefined;
  draft.updateRun({ steps: index + 1 });
  const call = kind === 'tool_call' && { tool: step.tool, ...sealedMembers('args', step.args) };
  draft.emit('step.decided', { kind, ...call, reason: step.reason ?? undefined, index }, step.id);
}

function gateEnding({ status, kind }: Observation, summary: string): Ending {
  if (status === 'done') return { status: 'COMPLETED', reason: 'goal_completed' };
  if (status === 'rejected') return { status: 'CANCELLED', reason: 'approval_rejected' };
  if (status === 'denied') return { status: 'FAILED', reason: 'policy_denied', detail: summary };
  return { status: 'FAILED', reason: kind === 'resolved' ? 'did_not_happen' : kind };
}

/** Adds to a failure's message that the call may have happened all the same. */
export function withDoubtWarning({ doubt }: StepRecord, observed: Observation): Observation {
  if (doubt === null || observed.status === 'done' || typeof observed.value !== 'string') return observed;
  return { ...observed, value: `${observed.value} (an earlier attempt may have taken effect)` };
}

interface StepEnd {
  readonly secrets?: Secrets;
  /** Ends the run as well. A gate's run always ends with its one step. */
  readonly ending?: Ending;
  /** Present when the tool itself gave the observation. */
  readonly attempt?: { readonly attempt: number; readonly late: true | undefined };
}

export function endStep(
  draft: Draft,
  observed: Observation,
  { secrets = NO_SECRETS, ending, attempt }: StepEnd = {},
): void {
  const { status, kind } = observed;
  const shown = secrets.redact(observed.value);
  const content = JSON.stringify(kind === 'result' ? observed.value : shown);
  const text = typeof shown === 'string' ? shown : shown === observed.value ? content : JSON.stringify(shown);
  const output = draft.addBody(draft.step.index, content, kind === 'result' ? observed.value : undefined);
  // A later attempt that fails says nothing about an earlier one.
  const settled = kind === 'resolved' || (attempt !== undefined && (status === 'done' || attempt.attempt === 1));
  draft.updateStep({
    status,
    observation: kind,
    output,
    summary: storable(text, SUMMARY_CHARACTERS),
    doubt: settled ? null : draft.step.doubt,
  });
  const type = attempt ? 'step.tool_finished' : 'step.ended';
  draft.emit(type, { status, observation: kind, output, ...attempt }, draft.step.id);
  const end = ending ?? (draft.run.kind === 'gate' ? gateEnding(observed, text) : undefined);
  if (end && !isFinished(draft.run.status)) finishRun(draft, end);
}

export type ToolOutcome =
  | { readonly type: 'known'; readonly observed: Observation }
  | { readonly type: 'unknown'; readonly cause: string }
  | { readonly type: 'waiting'; readonly childRunId: string };

export interface Attempt {
  readonly stepId: string;
  readonly stepIndex: number;
  readonly attempt: number;
  readonly holder: string;
  readonly secrets: Secrets;
}

/**
 * Records what an attempt came to, with or without the lease: an outcome is a fact, not an intent. A late one still
 * ends its step unless an operator or another attempt has taken the step over.
 */
export function finishAttempt(draft: Draft, made: Attempt, outcome: ToolOutcome): void {
  const { step, run } = draft;
  const current = step.id === made.stepId && step.attempts === made.attempt;
  const onTime = current && step.status === 'executing' && run.leaseHolder === made.holder;
  const attempt = { attempt: made.attempt, late: onTime ? undefined : (true as const) };

  if (outcome.type === 'waiting') {
    if (!onTime) return;
    // Waiting is no attempt: the tool is called again to collect.
    draft.updateStep({ status: 'awaiting_run', attempts: made.attempt - 1 });
    draft.updateRun({ status: 'WAITING_FOR_RUN', waitingOnRunId: outcome.childRunId, leaseHolder: null });
    draft.emit('run.waiting', { on_run_id: outcome.childRunId }, step.id);
  } else if (outcome.type === 'unknown') {
    draft.emit('step.tool_finished', { status: 'unknown', ...attempt }, made.stepId);
  } else if (current && (step.status === 'executing' || step.doubt !== null) && step.observation === null) {
    voidApproval(draft, 'late_outcome');
    const observed = made.attempt > 1 ? withDoubtWarning(step, outcome.observed) : outcome.observed;
    endStep(draft, observed, { secrets: made.secrets, attempt });
  } else {
    const { status, kind, value } = outcome.observed;
    const output = draft.addBody(
      made.stepIndex,
      JSON.stringify(kind === 'result' ? value : made.secrets.redact(value)),
    );
    const payload = { status, observation: kind, output, ...attempt, superseded: true, index: made.stepIndex };
    draft.emit('step.tool_finished', payload, made.stepId);
  }
}
