import {
  AgentrtError,
  assertIntact,
  clip,
  codeOf,
  hashOf,
  isFinished,
  startRun,
  newRunState,
  unseal,
  type Json,
  type Limits,
  type Transition,
} from '../core/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';
import { admit, parseArguments, rawArguments, type RawArguments } from './admission.ts';
import { readApproval, type Approval } from './approval.ts';
import { carryOut } from './executor.ts';
import { outputOf } from './history.ts';
import { newHolder } from './holder.ts';
import {
  checkContext,
  checkKeys,
  checkLimits,
  checkName,
  invalid,
  RUNTIME_OPTIONS,
  runtimeFrom,
  type RuntimeOptions,
} from './options.ts';
import { Session } from './session.ts';
import {
  assertOwner,
  finishOpenStep,
  inputOf,
  keyedRunId,
  takeTurn,
  waitUntilResumable,
  withSession,
  type Turn,
} from './turns.ts';

export interface GateOptions extends RuntimeOptions {
  readonly limits?: Pick<Limits, 'approvalTtlMs' | 'grantTtlMs'>;
}

export interface GateWait {
  /** How long to wait for a decision, or for another process that is running the call. 0 by default. */
  readonly waitMs?: number;
  /** Ends the wait. If the tool is running, it is aborted and the call throws `stopped`. */
  readonly signal?: AbortSignal;
}

export interface GateCall extends GateWait {
  /** Names this call within its scope, for ever. */
  readonly key: string;
  /** Usually a conversation. */
  readonly scope?: string;
  readonly tool: string;
  readonly args?: unknown;
  /** Who asks, and for whom, as JSON. The first call's context is the one that counts. */
  readonly context?: unknown;
}

export type GateOutcome = { readonly runId: string } &
  /** With `message`, the call happened but there is no result: it was not JSON, was erased, or an operator resolved it. */
  (
    | { readonly status: 'done'; readonly result: Json; readonly message?: string }
    | { readonly status: 'pending'; readonly approval: Approval }
    | { readonly status: 'running' }
    | { readonly status: 'denied'; readonly reason: string; readonly message: string }
    | { readonly status: 'rejected'; readonly note: string | null; readonly message: string }
    | { readonly status: 'failed'; readonly reason: string; readonly message: string }
  );

export interface Gate {
  /** Takes a call as far as it can go. Sent again, it gives the recorded outcome or carries an approved call out. */
  call(call: GateCall): Promise<GateOutcome>;
  /** As sending again the call that began this run. */
  resume(runId: string, options?: GateWait): Promise<GateOutcome>;
  /** Resolves to true once sending the call again would get somewhere, and to false on abort or time-out. */
  wait(runId: string, options?: { readonly signal?: AbortSignal; readonly timeoutMs?: number }): Promise<boolean>;
}

async function outcomeOf(store: Store, { state: { run, step, approval }, session }: Turn): Promise<GateOutcome> {
  const runId = run.id;
  if (step && approval?.status === 'pending') {
    return { runId, status: 'pending', approval: await readApproval(store, { run, step, approval }) };
  }
  if (!step || !isFinished(run.status)) {
    if (codeOf(session?.halt.reason) === 'stopped') throw session?.halt.reason;
    return { runId, status: 'running' };
  }
  const atHand = session?.bodies.has(step.output ?? '') ? session.bodies : await store.read.bodies(runId, step.index);
  const { result, message } = outputOf(step, atHand);
  const reason = run.reason ?? 'unknown';
  const erased = step.output !== null && !atHand.has(step.output) ? 'its output was erased' : null;
  if (step.status === 'done') {
    const said = message ?? erased;
    return { runId, status: 'done', result, ...(said !== null && { message: said }) };
  }
  const doubt = step.doubt === null ? '' : ' (it may have taken effect)';
  const text = message ?? erased ?? `the call was cancelled${run.detail ? `: ${run.detail}` : ''}${doubt}`;
  if (step.status === 'rejected') return { runId, status: 'rejected', note: approval?.note ?? null, message: text };
  return { runId, status: step.status === 'denied' ? 'denied' : 'failed', reason, message: text };
}

const fingerprintOf = (tool: string, raw: RawArguments): string => hashOf([tool.toWellFormed(), raw]);

/** False also where pruning has erased what would tell. */
async function beganAsAnother(store: Store, { run, step, approval }: LoadedRun, fingerprint: string): Promise<boolean> {
  if (run.input !== null || !step) return ((await inputOf(store, run)) ?? fingerprint) !== fingerprint;
  const movedOut = step.args.large ?? step.args.secret;
  const bodies = movedOut ? await store.read.bodies(run.id, step.index) : new Map<string, never>();
  if (movedOut && !bodies.has(movedOut)) return false;
  if (fingerprintOf(step.tool, { value: unseal(step.args, bodies) }) === fingerprint) return false;
  if (approval) assertIntact(run, step, approval);
  return true;
}

function gateFor(options: GateOptions, probing: boolean): Gate {
  checkKeys(options, RUNTIME_OPTIONS);
  const runtime = { ...runtimeFrom('gate', options), probing };
  const { store, name, manifestSha256, takeOverDead } = runtime;
  const limits = checkLimits(options.limits, ['approvalTtlMs', 'grantTtlMs']);
  const wait: Gate['wait'] = (runId, waiting) => waitUntilResumable(store, runId, { ...waiting, takeOverDead });
  const carryOn = (state: LoadedRun, signal?: AbortSignal): Promise<Turn> =>
    takeTurn(runtime, state, finishOpenStep, signal);

  async function settle(first: () => Promise<Turn>, { waitMs = 0, signal }: GateWait): Promise<GateOutcome> {
    if (typeof waitMs !== 'number' || !(waitMs >= 0)) throw invalid('waitMs must be a number from 0');
    const giveUpAt = store.clock.now() + waitMs;
    for (let turn = await first(); ; turn = await carryOn(await store.load(turn.state.run.id), signal)) {
      const outcome = await outcomeOf(store, turn);
      const timeoutMs = giveUpAt - store.clock.now();
      if ((outcome.status !== 'pending' && outcome.status !== 'running') || timeoutMs <= 0) return outcome;
      if (!(await wait(outcome.runId, { signal, timeoutMs }))) return outcome;
    }
  }

  async function begin(call: GateCall): Promise<Turn> {
    checkKeys(call, ['key', 'scope', 'tool', 'args', 'context', 'waitMs', 'signal']);
    const { tool, signal } = call;
    if (typeof tool !== 'string') throw invalid("tool must be a tool's name");
    const key = checkName('key', call.key);
    const scope = call.scope === undefined || call.scope === '' ? undefined : checkName('scope', call.scope);
    const context = checkContext(call.context);
    const raw = rawArguments(call.args);
    const id = keyedRunId('gate', scope ?? '', key);

    let existing = await store.read.run(id);
    if (!existing) {
      const goal = `${clip(tool, 200)} (${key})`;
      const holder = newHolder(store.newId());
      const declared = runtime.tools.get(tool);
      const parsed = await parseArguments(declared, raw);
      // Mostly the step says what was sent. Only where parsing changed that is it kept as well, as a fingerprint.
      const asSent = declared && 'value' in raw && JSON.stringify(raw.value) === JSON.stringify(parsed.args);
      const input = asSent ? undefined : fingerprintOf(tool, raw);
      const claim: Transition = (draft) => startRun(draft, { holder, input, key, scope });
      const state = newRunState(
        { id, kind: 'gate', owner: name, manifestSha256, goal, context, limits },
        store.clock.now(),
      );
      const session = new Session(runtime, { state, goal, holder, claim }, signal);
      await withSession(session, async () => carryOut(session, await admit(session, tool, parsed)));
      if (session.claimed || signal?.aborted) return { state: session.state, session };
      existing = await store.load(id);
    }
    assertOwner(runtime, existing.run);
    if (await beganAsAnother(store, existing, fingerprintOf(tool, raw))) {
      throw new AgentrtError(
        'key_conflict',
        `the key ${key} was already used for another call (run ${id}); use a new key or scope`,
      );
    }
    return carryOn(existing, signal);
  }

  return {
    call: (call) => settle(() => begin(call), call),
    resume: (runId, waiting = {}) => settle(async () => carryOn(await store.load(runId), waiting.signal), waiting),
    wait,
  };
}

/** For when someone else owns the loop: one call is one run, remembered by its key. */
export function createGate(options: GateOptions): Gate {
  return gateFor(options, false);
}

/** A gate's `call` that never runs a tool. Where the gate would, it writes nothing and gives undefined. */
export function createProbe(options: GateOptions): (call: GateCall) => Promise<GateOutcome | undefined> {
  const gate = gateFor(options, true);
  return (call) =>
    gate.call(call).catch((error: unknown) => {
      if (codeOf(error) === 'would_run') return undefined;
      throw error;
    });
}
