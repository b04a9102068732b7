// How a step begins and ends.
import { seal, type Sealed } from '../bodies.ts';
import type { AttemptMembers, MovedOut } from '../events.ts';
import type { Json } from '../json.ts';
import type { StepRecord } from '../records.ts';
import { isFinished, type Decision, type ObservationKind, type Step } from '../run.ts';
import { NO_SECRETS, type Secrets } from '../secrets.ts';
import { storable, type Draft } from './draft.ts';
import { finishRun, type Ending } from './runs.ts';

const SUMMARY_CHARACTERS = 120;

/** What came of a step. For any kind but `result`, `value` is a message. */
export interface Observation {
  readonly status: Step['status'];
  readonly kind: ObservationKind;
  readonly value: Json;
  /** Text that a tool keeps beside its result, and that no agent is shown. */
  readonly attachment?: string | undefined;
}

/** What an event says of the parts of a value that were moved out, if any were. */
export function movedOut({ large, secret }: Sealed): MovedOut | undefined {
  return (large ?? secret) ? { large, secret } : undefined;
}

export interface NewStep {
  readonly kind: Decision['kind'];
  readonly tool?: string;
  readonly reason?: string | undefined;
  readonly memo?: Json | undefined;
  readonly secrets?: Secrets;
}

export function beginStep(draft: Draft, { kind, tool = '', reason, memo, secrets = NO_SECRETS }: NewStep): void {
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
    amended: null,
    reason: reason ? storable(secrets.redactText(reason), 1000) : null,
    memo: memo === undefined ? null : draft.addBody(index, JSON.stringify(memo), memo),
    status: 'decided',
    policy: null,
    attempts: 0,
    permits: [],
    doubt: null,
    retryAt: null,
    approvalId: null,
    review: null,
    grantId: null,
    counted: [],
    observation: null,
    output: null,
    summary: null,
  };
  draft.putStep(step);
  draft.approval = undefined;
  draft.updateRun({ steps: index + 1 });
  const call = kind === 'tool_call' && { tool: step.tool, args: step.args.value, args_bodies: movedOut(step.args) };
  const said = { reason: step.reason ?? undefined, memo: step.memo ?? undefined };
  draft.emit('step.decided', { kind, ...call, ...said, index }, step.id);
}

function gateEnding({ status, kind }: Observation, summary: string): Ending {
  if (status === 'done') return { status: 'COMPLETED', reason: 'goal_completed' };
  if (status === 'rejected') return { status: 'CANCELLED', reason: 'approval_rejected' };
  if (status === 'denied') return { status: 'FAILED', reason: 'policy_denied', detail: summary };
  return { status: 'FAILED', reason: kind === 'resolved' ? 'did_not_happen' : kind };
}

interface StepEnd {
  readonly secrets?: Secrets;
  /** Ends the run as well. A gate's run always ends with its one step. */
  readonly ending?: Ending;
  /** Present when the tool itself gave the observation. */
  readonly attempt?: AttemptMembers;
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
  // A person who rejects a call in doubt ends its step, but nobody has found out whether it happened.
  const settled = kind === 'resolved' || attempt !== undefined;
  draft.updateStep({
    status,
    observation: kind,
    output,
    summary: storable(text, SUMMARY_CHARACTERS),
    doubt: settled ? null : draft.step.doubt,
  });
  const outcome = { status, observation: kind, output };
  if (attempt) {
    const attachment = observed.attachment && draft.addBody(draft.step.index, JSON.stringify(observed.attachment));
    draft.emit('step.tool_finished', { ...outcome, ...attempt, attachment }, draft.step.id);
  } else draft.emit('step.ended', outcome, draft.step.id);
  const end = ending ?? (draft.run.kind === 'gate' ? gateEnding(observed, text) : undefined);
  if (end && !isFinished(draft.run.status)) finishRun(draft, end);
}
