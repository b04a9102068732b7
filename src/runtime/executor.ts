// The only place where a tool's code is called. It takes a permit, and gives what there is to report.
import {
  ABORTED,
  AgentrtError,
  codeOf,
  cutMiddle,
  messageOf,
  raceAbort,
  reportAttempt,
  toJson,
  type AttemptReport,
  type Clock,
} from '../core/index.ts';
import type { Permit } from './admission.ts';
import { WithAttachment } from './attachments.ts';
import type { Runtime } from './options.ts';
import type { ToolCode } from './tool.ts';

/** How long a cancelled or stopped run stays to hear from the tool that it aborted. */
const GRACE_MS = 3000;
const MAX_ERROR_BYTES = 16 * 1024;

class RunToWaitFor {
  readonly runId: string;

  constructor(runId: string) {
    this.runId = runId;
  }
}

/**
 * Returned by a driver's read-only tool (it is not public), this parks its run as `WAITING_FOR_RUN` with no lease. The next resume calls the tool
 * again with the same idempotency key.
 */
export function waitForRun(runId: string): object {
  return new RunToWaitFor(runId);
}

export interface Execution<Value = unknown> {
  readonly report: AttemptReport;
  /** What the code returned or threw, as it was, if it ended in time. */
  readonly returned?: { readonly value: Value };
  readonly thrown?: { readonly error: unknown };
}

/** The report of a success. A result that cannot be stored does not undo the call. */
export function reportOfResult(result: () => unknown, attachment?: string): AttemptReport {
  try {
    const value = toJson(result() ?? null, 'result', { useToJson: true });
    return { status: 'done', kind: 'result', value, ...(attachment && { attachment }) };
  } catch (error) {
    const problem = codeOf(error) === 'invalid_json' ? '' : 'result cannot be stored: ';
    return {
      status: 'done',
      kind: 'unrecordable_result',
      value: `the tool ran, but its ${problem}${messageOf(error)}`,
    };
  }
}

/** With `done`, the error says why a call that happened has no result. */
export function reportOfError(status: 'done' | 'failed' | 'unknown', error: unknown): AttemptReport {
  const message = cutMiddle(messageOf(error), MAX_ERROR_BYTES).toWellFormed();
  if (status === 'done') return { status, kind: 'unrecordable_result', value: message };
  return status === 'unknown' ? { status, cause: message } : { status, kind: 'tool_error', value: message };
}

/** What running a tool needs of its permit. */
interface Job extends Pick<Permit, 'runId' | 'args' | 'context' | 'capability'> {
  readonly tool: Pick<Permit['tool'], 'definition'>;
  readonly attempt: Pick<Permit['attempt'], 'stepId' | 'attempt'>;
}

async function run<Value>(permit: Job, code: ToolCode<Value>, controller: AbortController): Promise<Execution<Value>> {
  const { runId, context, capability, attempt } = permit;
  try {
    const value = await code.execute(permit.args, {
      // Node makes a controller's signal when it is first read, at a cost that a tool which never looks is spared.
      get signal() {
        return controller.signal;
      },
      idempotencyKey: attempt.stepId,
      runId,
      context,
      capability,
    });
    if (value instanceof RunToWaitFor) return { report: { status: 'waiting', childRunId: value.runId } };
    if (value instanceof WithAttachment) return { report: reportOfResult(() => value.result, value.text) };
    const followsDoubt = attempt.attempt > 1 && permit.tool.definition.effect !== 'read_only';
    const error = followsDoubt ? code.errorIn?.(value) : undefined;
    if (error !== undefined) return { report: reportOfError('failed', error) };
    return { report: reportOfResult(() => (code.record ? code.record(value) : value)), returned: { value } };
  } catch (error) {
    // A tool that gives up because it was aborted cannot know how far its request got.
    const isUnknown = controller.signal.aborted || codeOf(error) === 'unknown_outcome';
    return { report: reportOfError(isUnknown ? 'unknown' : 'failed', error), thrown: { error } };
  }
}

export interface Bounds {
  /** Aborts when the run is cancelled or stopped, or its lease is lost. */
  readonly cancel: AbortSignal;
  /** As `cancel`, and also when the run's active time is over. */
  readonly cancelOrDeadline: AbortSignal;
}

/** Makes the attempt. If the tool outlasts its bounds and succeeds later all the same, that is reported from here. */
export async function execute<Value>(
  { store, observer }: Runtime,
  permit: Permit,
  bounds: Bounds,
  code = permit.tool.code as ToolCode<Value> | undefined,
): Promise<Execution<Value>> {
  if (!code) throw new Error(`the tool ${permit.tool.name} has no code`);
  const reportLate = (report: AttemptReport): Promise<unknown> =>
    store.applyToStep(
      permit.runId,
      permit.attempt.stepIndex,
      (draft) => reportAttempt(draft, permit.attempt, report),
      observer,
    );
  return executeJob(permit, code, bounds, { clock: store.clock, reportLate });
}

/** As `execute`, for a permit of any gate, also one in another process. */
export async function executeJob<Value>(
  permit: Job,
  code: ToolCode<Value>,
  { cancel, cancelOrDeadline }: Bounds,
  { clock, reportLate }: { clock: Clock; reportLate: (success: AttemptReport) => Promise<unknown> },
): Promise<Execution<Value>> {
  if (cancel.aborted) return { report: { status: 'not_started' } };
  const { timeoutMs, effect } = permit.tool.definition;
  const controller = new AbortController();
  const running = run(permit, code, controller);
  // The active time does not cut a side effect short, which would only put it in doubt.
  const limit = effect === 'read_only' ? cancelOrDeadline : cancel;
  const inTime = await raceAbort(running, { signal: limit, clock, timeoutMs });
  if (inTime !== ABORTED) return inTime;

  const timedOut = new AgentrtError('tool_timeout', `the tool timed out after ${timeoutMs} ms`);
  controller.abort(limit.aborted ? limit.reason : timedOut);
  const inGrace = cancel.aborted ? await raceAbort(running, { clock, timeoutMs: GRACE_MS }) : ABORTED;
  if (inGrace !== ABORTED) return inGrace;

  // If this fails, the outcome stays unknown, which is what the run already says.
  running.then(({ report }) => report.status === 'done' && reportLate(report)).catch(() => {});
  if (!limit.aborted) return { report: reportOfError('unknown', timedOut) };
  if (cancel.aborted) return { report: reportOfError('unknown', cancel.reason) };
  return { report: { status: 'failed', kind: 'timeout', value: 'the active time ran out' } };
}
