// The only place where a tool's code is called.
import {
  AgentrtError,
  codeOf,
  ABORTED,
  cutMiddle,
  finishAttempt,
  messageOf,
  toJson,
  raceAbort,
  type Attempt,
  type Observation,
  type ToolContext,
  type ToolOutcome,
} from '../core/index.ts';
import { readmit, type Permit } from './admission.ts';
import type { Session } from './session.ts';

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
 * Returned by a read-only tool, this parks its run as `WAITING_FOR_RUN` with no lease. The next resume calls the tool
 * again with the same idempotency key.
 */
export function waitForRun(runId: string): object {
  return new RunToWaitFor(runId);
}

const known = (observed: Observation): ToolOutcome => ({ type: 'known', observed });

function outcomeOfReturn(value: unknown): ToolOutcome {
  if (value instanceof RunToWaitFor) return { type: 'waiting', childRunId: value.runId };
  try {
    return known({ status: 'done', kind: 'result', value: toJson(value ?? null, 'result', { useToJson: true }) });
  } catch (error) {
    return known({ status: 'done', kind: 'unrecordable_result', value: `the tool ran, but its ${messageOf(error)}` });
  }
}

function outcomeOfThrow(error: unknown, { signal }: AbortController): ToolOutcome {
  const message = cutMiddle(messageOf(error), MAX_ERROR_BYTES).toWellFormed();
  // A tool that gives up because it was aborted cannot know how far its request got.
  if (signal.aborted || codeOf(error) === 'unknown_outcome') return { type: 'unknown', cause: message };
  return known({ status: 'failed', kind: 'tool_error', value: message });
}

/** Runs one attempt and records what came of it. Gives the cause if the outcome is unknown and the run goes on. */
async function attempt(session: Session, permit: Permit): Promise<string | undefined> {
  const { tool, args, secrets, capability, step } = permit.take();
  const { store, observer } = session.runtime;
  const { clock } = store;
  const { id: runId, context } = session.state.run;
  const { timeoutMs, effect } = tool.definition;
  const made: Attempt = {
    stepId: step.id,
    stepIndex: step.index,
    attempt: step.attempts,
    holder: session.holder,
    secrets,
  };

  const controller = new AbortController();
  const given: ToolContext = {
    // Node makes a controller's signal when it is first read, at a cost that a tool which never looks is spared.
    get signal() {
      return controller.signal;
    },
    idempotencyKey: step.id,
    runId,
    context,
    capability,
  };
  const running = (async () => tool.execute(args, given))().then(outcomeOfReturn, (error: unknown) =>
    outcomeOfThrow(error, controller),
  );
  // The active time does not cut a side effect short, which would only put it in doubt.
  const limit = effect === 'read_only' ? session.patience : session.halt;
  let outcome = await raceAbort(running, { signal: limit, clock, timeoutMs });

  if (outcome === ABORTED) {
    const timedOut = `the tool timed out after ${timeoutMs} ms`;
    controller.abort(limit.aborted ? limit.reason : new AgentrtError('tool_timeout', timedOut));
    if (session.halt.aborted) outcome = await raceAbort(running, { clock, timeoutMs: GRACE_MS });
    if (outcome === ABORTED) {
      // If this fails, the outcome stays unknown, which is what the run already says.
      running
        .then((late) =>
          late.type === 'known' ? store.apply(runId, (draft) => finishAttempt(draft, made, late), observer) : undefined,
        )
        .catch(() => {});
      if (session.halt.aborted) return undefined;
      if (!limit.aborted) return timedOut;
      outcome = known({ status: 'failed', kind: 'timeout', value: 'the active time ran out' });
    }
  }
  if (outcome.type === 'unknown' && !session.halt.aborted) return outcome.cause;
  const final = outcome;
  await session.record((draft) => finishAttempt(draft, made, final));
  return undefined;
}

/** Executes a permitted call, and takes it through the gate again for as long as its outcome is unknown. */
export async function carryOut(session: Session, first: Permit | undefined): Promise<void> {
  for (let permit = first; permit;) {
    const cause = await attempt(session, permit);
    const { step } = session.state;
    permit = cause !== undefined && step ? await readmit(session, step, cause) : undefined;
  }
}
