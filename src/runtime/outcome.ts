// What a gate's caller is told of a call.
import {
  backoffLeftMs,
  isFinished,
  PAUSED,
  succeededAfterAll,
  unsealMasked,
  type Body,
  type Json,
  type JsonObject,
  type RunState,
} from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { readApproval, type Approval } from './approval.ts';
import { outputOf } from './history.ts';

export type GateOutcome = {
  readonly runId: string;
  /** Present if an approver changed the arguments. A finished call's outcome is then about these, shown here masked. */
  readonly amendedArgs?: JsonObject;
} &
  /** With `message`, the call happened but there is no result: it was not JSON, was erased, or an operator resolved it. */
  (
    | { readonly status: 'done'; readonly result: Json; readonly message?: string }
    | { readonly status: 'pending'; readonly approval: Approval }
    /** Someone else has its permit. Or, with `retryAt` (RFC 3339), it may be tried again from then on. With `paused`, it waits for `agentrt unpause`. */
    | { readonly status: 'running'; readonly retryAt?: string; readonly paused?: true }
    | { readonly status: 'denied'; readonly reason: string; readonly message: string }
    | { readonly status: 'rejected'; readonly note: string | null; readonly message: string }
    | { readonly status: 'failed'; readonly reason: string; readonly message: string }
  );

async function plainOutcomeOf(store: Store, state: RunState, written: readonly Body[]): Promise<GateOutcome> {
  const { run, step, approval } = state;
  const runId = run.id;
  if (step && approval?.status === 'pending') {
    return { runId, status: 'pending', approval: await readApproval(store, { run, step, approval }) };
  }
  if (!step || !isFinished(run.status)) {
    const retryAt = backoffLeftMs(step, store.clock.now()) > 0 && new Date(step?.retryAt ?? 0).toISOString();
    return { runId, status: 'running', ...(retryAt && { retryAt }), ...(run.reason === PAUSED && { paused: true }) };
  }
  if (succeededAfterAll(step)) {
    return {
      runId,
      status: 'done',
      result: null,
      message: 'it reported success after the call had ended in another way',
    };
  }
  const output = written.find(({ digest }) => digest === step.output);
  const bodies = output ? new Map([[output.digest, output]]) : await store.read.bodies(runId, step.index);
  const { result, message } = outputOf(step, bodies);
  const reason = run.reason ?? 'unknown';
  const erased = step.output !== null && !bodies.has(step.output) ? 'its output was erased' : null;
  if (step.status === 'done') {
    const said = message ?? erased;
    return { runId, status: 'done', result, ...(said !== null && { message: said }) };
  }
  const doubt = step.doubt === null ? '' : ' (it may have taken effect)';
  const text = message ?? (erased ?? `the call was cancelled${run.detail ? `: ${run.detail}` : ''}`) + doubt;
  if (step.status === 'rejected') return { runId, status: 'rejected', note: approval?.note ?? null, message: text };
  return { runId, status: step.status === 'denied' ? 'denied' : 'failed', reason, message: text };
}

/** `written` are the bodies of the commit that gave `state`, which spares reading them back. */
export async function outcomeOf(store: Store, state: RunState, written: readonly Body[] = []): Promise<GateOutcome> {
  const outcome = await plainOutcomeOf(store, state, written);
  const { run, step } = state;
  if (!step?.amended || !isFinished(run.status)) return outcome;
  const bodies = await store.read.bodiesOf(step, [step.amended]);
  const isErased = step.amended.large !== undefined && !bodies.has(step.amended.large);
  return {
    ...outcome,
    amendedArgs: (isErased ? step.amended.value : unsealMasked(step.amended, bodies)) as JsonObject,
  };
}
