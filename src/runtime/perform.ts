// A call whose tool runs in this process: begin, execute, report.
import { execute, type Execution } from './executor.ts';
import { keepLease, leaseLoss, onAbort, stopped } from './lease.ts';
import type { Runtime } from './options.ts';
import type { GateOutcome } from './outcome.ts';
import type { CallTarget, GateWait, Issued, Permits } from './permits.ts';
import type { ToolCode } from './tool.ts';

/** The outcome as it is recorded. Where this very call gave it, also what its code returned or threw. */
export interface Performed<Value> extends Omit<Execution<Value>, 'report'> {
  readonly outcome: GateOutcome;
}

/** Keeps the permit alive while the tool runs, and aborts the tool if the permit is lost or the caller stops. */
async function executeUnderLease<Value>(
  runtime: Runtime,
  { permit, state: { run } }: Issued,
  code: ToolCode<Value> | undefined,
  stop: AbortSignal | undefined,
): Promise<Execution<Value>> {
  const cancel = new AbortController();
  const stopListening = onAbort(stop, () => cancel.abort(stopped(run.id)));
  const stopKeeping = keepLease(runtime, run, {
    async onChange() {
      const { run: stored } = await runtime.store.load(run.id);
      if (stored.leaseHolder !== run.leaseHolder) cancel.abort(leaseLoss(stored));
    },
    onStoreGone: (error) => cancel.abort(error),
  });
  try {
    return await execute(runtime, permit, { cancel: cancel.signal, cancelOrDeadline: cancel.signal }, code);
  } finally {
    stopKeeping();
    stopListening();
  }
}

/** What an attempt and the answer to its report come to. Undefined if the call is to be sent again. */
export function performedAfter<Value>(
  { returned, thrown }: Execution<Value>,
  outcome: GateOutcome,
  signal: AbortSignal | undefined,
): Performed<Value> | undefined {
  if (outcome.status === 'done') return { outcome, returned };
  if (outcome.status === 'failed' && outcome.reason === 'tool_error') return { outcome, thrown };
  if (outcome.status !== 'running' && outcome.status !== 'pending') return { outcome };
  if (outcome.status === 'running' && signal?.aborted) throw stopped(outcome.runId);
  return undefined;
}

/** Takes a call as far as it can go, with as many attempts as the gate permits. With no `code`, the tool's own code runs. */
export async function perform<Value = unknown>(
  permits: Permits,
  target: CallTarget,
  { code, waitMs = 0, signal }: GateWait & { readonly code?: ToolCode<Value> },
): Promise<Performed<Value>> {
  const { runtime } = permits;
  const startedAt = runtime.store.clock.now();
  let begun = await permits.begin(target, { kind: 'here' }, { waitMs, signal });
  while (begun.status === 'permitted') {
    const { runId, state, permit } = begun;
    const execution = await executeUnderLease(runtime, begun, code, signal);
    const outcome = await permits.report(state, permit.attempt, execution.report);
    const performed = performedAfter(execution, outcome, signal);
    if (performed) return performed;
    const leftMs = Math.max(0, startedAt + waitMs - runtime.store.clock.now());
    begun = await permits.begin({ runId, known: state }, { kind: 'here' }, { waitMs: leftMs, signal });
  }
  return { outcome: begun };
}
