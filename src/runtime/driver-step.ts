// A driver's call, through the same three moves as a gate's: get a permit, execute, report.
import {
  ABORTED,
  backoffLeftMs,
  mayHaveActed,
  reportAttempt,
  type Decision,
  type Json,
  type StepRecord,
  type Transition,
} from '../core/index.ts';
import { admitNew, admitOpen, parseCall, rawArguments, type Admission, type CallSite } from './admission.ts';
import { execute } from './executor.ts';
import type { Session } from './session.ts';

function siteOf({ runtime, state, goal }: Session, signal: AbortSignal): CallSite {
  return { runtime, state, goal, signal, ttlMs: runtime.leaseTtlMs };
}

/** Commits the verdict and, if that gives a permit, makes one attempt and records it. */
async function carryOut(
  session: Session,
  admission: Admission | typeof ABORTED,
  { isNew = false } = {},
): Promise<void> {
  if (admission === ABORTED || !(await session.commit(admission.transition, admission.refresh))) return;
  const permit = admission.permitIn(session.state);
  if (!permit) return;
  const { report } = await execute(session.runtime, permit, session);
  const outcome: Transition = (draft) => reportAttempt(draft, permit.attempt, report);
  const { stepIndex } = permit.attempt;
  // In an older step, an earlier attempt could still report another result than the agent would have seen.
  if (isNew && permit.tool.definition.effect === 'read_only') await session.recordWithNextCommit(stepIndex, outcome);
  else await session.record(stepIndex, outcome);
}

/** A decision whose memo has been checked and copied. */
export type Decided = Decision & { readonly memo: Json | undefined };

/** Begins a step with the agent's call. */
export async function startCall(session: Session, call: Extract<Decided, { kind: 'tool_call' }>): Promise<void> {
  const parsed = await parseCall(session.runtime, call.tool, rawArguments(call.args));
  const admission = await admitNew(siteOf(session, session.cancelOrDeadline), parsed, call.reason, call.memo);
  await carryOut(session, admission, { isNew: true });
}

/** What ends work on an open step. The active time does not end one in doubt, which only success or a person does. */
export function limitOn(session: Session, step: StepRecord): AbortSignal {
  return mayHaveActed(step) ? session.cancel : session.cancelOrDeadline;
}

/** Moves the open step on, by one attempt or one pause. */
export async function continueCall(session: Session, step: StepRecord): Promise<void> {
  const { clock, watcher } = session.runtime.store;
  const signal = limitOn(session, step);
  const timeoutMs = backoffLeftMs(step, clock.now());
  if (timeoutMs === 0) return carryOut(session, await admitOpen(siteOf(session, signal), step));
  if (!session.claimed) return session.claim();
  // A late success of the attempt before, or a cancellation, ends the pause.
  const { id, version } = session.state.run;
  if (await watcher.next(new Map([[id, version]]), { signal, clock, timeoutMs })) await session.reload();
}
