// Decide, gate, execute, until the run finishes or waits.
import {
  beginStep,
  codeOf,
  ABORTED,
  DEFAULT_LIMITS,
  endStep,
  finishRun,
  isObject,
  isOpen,
  messageOf,
  ModelError,
  toJson,
  raceAbort,
  type Agent,
  type Breach,
  type Decision,
  type Model,
  type Transition,
} from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { runInfo } from './admission.ts';
import { continueCall, limitOn, startCall, type Decided } from './driver-step.ts';
import type { History } from './history.ts';
import { Meter } from './meter.ts';
import type { Session } from './session.ts';

const failing =
  (breach: Breach): Transition =>
  (draft) =>
    finishRun(draft, { status: 'FAILED', ...breach });

function outOfTime(session: Session): Breach | undefined {
  const { maxActiveMs = Infinity } = session.state.run.limits;
  if (session.activeMs < maxActiveMs && !session.cancelOrDeadline.aborted) return undefined;
  return { reason: 'limit_active_time', detail: `it used all ${maxActiveMs} ms of active time (maxActiveMs)` };
}

function outOfSteps({ state: { run } }: Session): Breach | undefined {
  const { maxSteps = DEFAULT_LIMITS.maxSteps } = run.limits;
  return run.steps < maxSteps
    ? undefined
    : { reason: 'limit_steps', detail: `it used all ${maxSteps} steps (maxSteps)` };
}

function isDecision(value: unknown): value is Decision {
  if (!isObject(value)) return false;
  const { kind, tool, reason, message } = value;
  if (kind === 'tool_call') return typeof tool === 'string' && typeof (reason ?? '') === 'string';
  return kind === 'complete' || ((kind === 'fail' || kind === 'retry') && typeof message === 'string');
}

/** The step for a decision that calls no tool. */
function concluding(decision: Exclude<Decided, { kind: 'tool_call' }>): Transition {
  if (decision.kind === 'complete') {
    const value = toJson(decision.result ?? null, 'result', { useToJson: true });
    return (draft) => {
      beginStep(draft, decision);
      endStep(
        draft,
        { status: 'done', kind: 'result', value },
        { ending: { status: 'COMPLETED', reason: 'goal_completed' } },
      );
    };
  }
  const value = decision.message.toWellFormed();
  const ending =
    decision.kind === 'fail' ? ({ status: 'FAILED', reason: 'agent_failed', detail: value } as const) : undefined;
  return (draft) => {
    beginStep(draft, decision);
    endStep(draft, { status: 'failed', kind: ending ? 'agent_failed' : 'invalid_reply', value }, { ending });
  };
}

async function hasCancelledAncestor(store: Store, parentRunId: string | null): Promise<boolean> {
  if (parentRunId === null) return false;
  const { run } = await store.load(parentRunId);
  return run.reason === 'operator_cancelled' || hasCancelledAncestor(store, run.parentRunId);
}

const orphaned: Transition = (draft) =>
  finishRun(draft, { status: 'CANCELLED', reason: 'parent_cancelled', detail: 'the run that began it was cancelled' });

export async function runLoop(
  session: Session,
  { agent, model, history }: { agent: Agent; model: Model | undefined; history: History },
): Promise<void> {
  const { store, tools: byName } = session.runtime;
  const tools = Object.freeze([...byName.values()].map(({ definition }) => definition));
  const meter = new Meter(session, model);

  /** Asks the agent, and gives either its call or the transition that stands in for one. */
  async function decide(): Promise<Extract<Decided, { kind: 'tool_call' }> | Transition | typeof ABORTED> {
    const { cancelOrDeadline: signal } = session;
    try {
      const input = {
        run: runInfo(session.state, session.goal),
        steps: history.steps,
        tools,
        model: meter.model,
        signal,
      };
      const decision: unknown = await raceAbort(agent.decide(input), { signal });
      if (decision === ABORTED) return ABORTED;
      if (meter.breach) return failing(meter.breach);
      if (!isDecision(decision)) {
        return failing({
          reason: 'invalid_decision',
          detail: 'decide must return a tool_call, complete, fail or retry decision',
        });
      }
      const decided = { ...decision, memo: decision.memo === undefined ? undefined : toJson(decision.memo, 'memo') };
      return decided.kind === 'tool_call' ? decided : concluding(decided);
    } catch (error) {
      if (signal.aborted) return ABORTED;
      // Trouble with the database says nothing about the run, which can be resumed.
      if (codeOf(error)?.startsWith('store_')) throw error;
      const reason = error instanceof ModelError ? 'model_unavailable' : 'agent_error';
      return failing(meter.breach ?? { reason, detail: messageOf(error) });
    }
  }

  while (session.live && !session.cancel.aborted) {
    const { state, bodies } = session.progress;
    const { step, run } = state;
    if (step && isOpen(step.status) && !limitOn(session, step).aborted) {
      await continueCall(session, step);
      continue;
    }
    await history.catchUp(store, state, bodies);
    // A stop during that read also aborts `cancelOrDeadline`, which must not be taken for the end of the active time.
    if (session.cancel.aborted) return;
    const breach = history.breach(run.limits) ?? outOfTime(session) ?? outOfSteps(session);
    if (breach) await session.commit(failing(breach));
    // The agent is asked only under a lease.
    else if (!session.claimed) await session.claim();
    // Asked once this run is stored: a cancellation either is seen here, or finds this run among the children.
    // It is asked before each step, because a cancellation leaves a child that is in doubt until that is settled.
    else if (await hasCancelledAncestor(store, run.parentRunId)) await session.commit(orphaned);
    else {
      const next = await decide();
      if (typeof next === 'function') await session.commit(next);
      else if (next !== ABORTED) await startCall(session, next);
    }
  }
}
