// A gate, apart from running tools: it hands out permits and takes reports. It keeps nothing in memory, so any process
// can go on with any call.
import {
  ABORTED,
  AgentrtError,
  argsToRun,
  backoffLeftMs,
  isFinished,
  reportAttempt,
  secretsInStep,
  sha256,
  unseal,
  codeOf,
  type JsonObject,
  type AttemptReport,
  type Limits,
  type PermitRecord,
  type RunState,
  type StepRecord,
  type Transition,
} from '../core/index.ts';
import type { LoadedRun } from '../store/index.ts';
import {
  admitNew,
  admitOpen,
  runIdIn,
  tokenFromNonce,
  type Admission,
  type CallSite,
  type Permit,
} from './admission.ts';
import { assertSameCall, checkCall, newGateRun, type CheckedCall, type KeyedCall } from './gate-call.ts';
import { newHolder } from './holder.ts';
import { stopped } from './lease.ts';
import { checkKeys, checkLimits, invalid, RUNTIME_OPTIONS, runtimeFrom } from './options.ts';
import type { Runtime, RuntimeOptions } from './options.ts';
import { outcomeOf, type GateOutcome } from './outcome.ts';
import { assertOwner, claimIfFree, waitUntilResumable, withKnownCall } from './turns.ts';

export interface GateOptions extends RuntimeOptions {
  readonly limits?: Pick<Limits, 'approvalTtlMs' | 'grantTtlMs'>;
}

export interface GateWait {
  /** How long to wait for a decision, or for another process that is running the call. 0 by default. */
  readonly waitMs?: number;
  /** Ends the wait. If the tool is running, it is aborted and the call throws `stopped`. */
  readonly signal?: AbortSignal;
}

/** A call by what it says, or by the run that it began. `known` is that run as this process last committed it. */
export type CallTarget = KeyedCall | { readonly runId: string; readonly known?: RunState };

/** Who is to hold the permit, should the call get one. */
export type Taker =
  /** This process, which is about to run the tool. */
  | { readonly kind: 'here' }
  /**
   * Whoever is given the token. It outlives this process. A caller who may lose the answer makes up a secret `nonce`:
   * sent again with it, the call gives the same permit for as long as that is live.
   */
  | { readonly kind: 'elsewhere'; readonly ttlMs: number; readonly nonce?: string | undefined };

export interface Permitted {
  readonly status: 'permitted';
  readonly runId: string;
}

/** A permit, with the run as it was committed and the time at which it lapses. */
export interface Issued extends Permitted {
  readonly permit: Permit;
  readonly state: RunState;
  readonly expiresAt: number;
}

type Progress = GateOutcome | Issued;

interface Taking {
  /** Absent for a peek, which does not record a verdict that would start the call. */
  readonly taker: Taker | undefined;
  readonly signal: AbortSignal | undefined;
  readonly known: RunState | undefined;
  /** The caller asks for an approval, though the stored run does not say so. */
  readonly needsApproval?: boolean;
}

export const noSuchPermit = (): AgentrtError =>
  new AgentrtError('permit_not_found', 'no permit has this token; pass permit.token just as begin gave it');

const nonceOf = (taker: Taker | undefined): string | undefined =>
  taker?.kind === 'elsewhere' ? taker.nonce : undefined;

export class Permits {
  readonly runtime: Runtime;
  readonly #limits: Limits;

  constructor(options: GateOptions) {
    checkKeys(options, RUNTIME_OPTIONS);
    this.runtime = runtimeFrom('gate', options);
    this.#limits = checkLimits(options.limits, ['approvalTtlMs', 'grantTtlMs']);
  }

  /** Takes a call as far as it can go without running its tool. */
  begin(target: CallTarget, taker: Taker, waiting: GateWait = {}): Promise<Progress> {
    return this.#advance(target, taker, waiting);
  }

  /** What `begin` would say. It records a refusal or a request for approval, and starts no attempt. */
  async peek(target: CallTarget, waiting: GateWait = {}): Promise<GateOutcome | Permitted> {
    const progress = await this.#advance(target, undefined, waiting);
    // That permit was never committed, so it must not get out.
    return progress.status === 'permitted' ? { status: 'permitted', runId: progress.runId } : progress;
  }

  wait(runId: string, options: { signal?: AbortSignal | undefined; timeoutMs?: number } = {}): Promise<boolean> {
    const { store, takeOverDead } = this.runtime;
    return waitUntilResumable(store, runId, { ...options, takeOverDead });
  }

  /** Gives the time at which the permit lapses next. */
  async renew(token: string): Promise<number> {
    const { store } = this.runtime;
    const { state, step, permit } = await this.#find(token);
    const { id, leaseHolder } = state.run;
    const expiresAt = store.clock.now() + permit.ttlMs;
    const isLive = step.status === 'executing' && permit === step.permits.at(-1) && leaseHolder !== null;
    if (isLive && (await store.renew(id, leaseHolder, permit.ttlMs, { unlessExpired: true }))) return expiresAt;
    const why = state.run.status === 'CANCELLED' ? 'its run was cancelled' : 'it has lapsed or was reported on';
    const message = `the permit of run ${id} cannot be renewed: ${why}; stop the work if you can, and report on it`;
    throw new AgentrtError('permit_lapsed', message);
  }

  /** Records a report from a holder who has only the token, and says how the call stands now. */
  async reportByToken(token: string, report: AttemptReport): Promise<GateOutcome | Permitted> {
    const { store, tools } = this.runtime;
    const { state, step, permit } = await this.#find(token);
    const tool = tools.get(step.tool)?.definition;
    const secrets = secretsInStep(argsToRun(step), await store.read.bodiesOf(step, [argsToRun(step)]), tool?.sensitive);
    const attempt = { stepId: step.id, stepIndex: step.index, attempt: permit.attempt, permitHash: permit.hash };
    const outcome = await this.report(state, { ...attempt, secrets }, report);
    // Only a gate with the very same tool judges the call again. Another would refuse it, or void its approval.
    return outcome.status === 'running' && tool?.hash === step.toolHash ? this.peek(outcome) : outcome;
  }

  /** `state` is the run as it was last seen. */
  async report(state: RunState, attempt: Permit['attempt'], report: AttemptReport): Promise<GateOutcome> {
    const { store, observer } = this.runtime;
    const reported = await store.applyFrom(state, (draft) => reportAttempt(draft, attempt, report), observer);
    return outcomeOf(store, reported, reported.written);
  }

  async #advance(target: CallTarget, taker: Taker | undefined, { waitMs = 0, signal }: GateWait): Promise<Progress> {
    if (typeof waitMs !== 'number' || !(waitMs >= 0)) throw invalid('waitMs must be a number from 0');
    const { store } = this.runtime;
    const taking: Taking = { taker, signal, known: 'known' in target ? target.known : undefined };
    const giveUpAt = store.clock.now() + waitMs;
    const named = 'tool' in target ? checkCall(target) : target;
    const send = async (): Promise<Progress> =>
      'tool' in named ? this.#send(named, taking) : this.#carryOn(await store.load(named.runId), taking);
    let progress = await send();
    while (progress.status === 'pending' || progress.status === 'running') {
      // Where this process runs the tool, it also makes the retries, and so waits out their pauses whatever waitMs is.
      const retryAt = taker?.kind === 'here' && progress.status === 'running' ? progress.retryAt : undefined;
      const timeoutMs = (retryAt ? Date.parse(retryAt) : giveUpAt) - store.clock.now();
      if (!retryAt && timeoutMs <= 0) break;
      const isFree = await this.wait(progress.runId, { signal, timeoutMs });
      if (!isFree && (!retryAt || signal?.aborted)) break;
      progress = await send();
    }
    return progress;
  }

  async #find(token: string): Promise<{ state: LoadedRun; step: StepRecord; permit: PermitRecord }> {
    const isToken = typeof token === 'string' && /^[0-9a-f]{32}\.[0-9a-f]{32}$/.test(token);
    const state = isToken ? await this.runtime.store.read.run(runIdIn(token)) : undefined;
    const wanted = isToken && sha256(token);
    const permit = state?.step?.permits.find(({ hash }) => hash === wanted);
    if (!state?.step || !permit) throw noSuchPermit();
    assertOwner(this.runtime, state.run);
    return { state, step: state.step, permit };
  }

  #newHolder({ taker }: Taking): string {
    const nonce = this.runtime.store.newId();
    return taker?.kind === 'here' ? newHolder(nonce) : `permit/${nonce}`;
  }

  #site(state: RunState, { taker, signal, needsApproval }: Taking): CallSite {
    const { runtime } = this;
    const ttlMs = taker?.kind === 'elsewhere' ? taker.ttlMs : runtime.leaseTtlMs;
    return { runtime, state, goal: state.run.goal, signal, ttlMs, needsApproval, nonce: nonceOf(taker) };
  }

  async #send(call: CheckedCall, taking: Taking): Promise<Progress> {
    const { store } = this.runtime;
    let stored = await store.read.run(call.runId);
    if (!stored) {
      const holder = this.#newHolder(taking);
      const { state, parsed, start } = await newGateRun(this.runtime, call, { holder, limits: this.#limits });
      const site = this.#site(state, taking);
      const admission = await admitNew(site, parsed);
      if (admission === ABORTED) throw stopped(call.runId);
      // The commit fails if another process began the run first, or a pause, a cap or a grant is not as it was read.
      for (let isStale = !taking.taker; !stored; isStale = true) {
        if (isStale) await admission.refresh();
        const progress = await this.#commit(site, start, admission, taking);
        if (progress) return progress;
        stored = await store.read.run(call.runId);
      }
    }
    assertOwner(this.runtime, stored.run);
    await assertSameCall(store, stored, call);
    // With named approvers, a stored "needs none" is not taken on trust (G11).
    const asksAgain =
      this.runtime.approversFile !== null && !stored.run.needsApproval && !isFinished(stored.run.status);
    return this.#carryOn(stored, { ...taking, needsApproval: asksAgain && Boolean(await call.needsApproval?.()) });
  }

  async #carryOn(loaded: LoadedRun, taking: Taking): Promise<Progress> {
    const { store } = this.runtime;
    for (let stored = loaded; ; stored = await store.load(loaded.run.id)) {
      const trusted = taking.known ? withKnownCall(stored, taking.known) : stored;
      const { state, claim } = await claimIfFree(this.runtime, trusted, this.#newHolder(taking));
      if (!claim) return (await this.#sameAgain(state, nonceOf(taking.taker))) ?? outcomeOf(store, state);
      if (!state.step || backoffLeftMs(state.step, store.clock.now()) > 0) return outcomeOf(store, state);
      const site = this.#site(state, taking);
      const progress = await this.#commit(site, claim, await admitOpen(site, state.step), taking);
      if (progress) return progress;
    }
  }

  /** The live permit, renewed, if it was made from this nonce. A capability is not stored, so only one with none is found. */
  async #sameAgain(state: RunState, nonce: string | undefined): Promise<Issued | undefined> {
    const { run, step } = state;
    const tool = step && this.runtime.tools.get(step.tool);
    if (nonce === undefined || step?.status !== 'executing' || !tool) return undefined;
    const bodies = await this.runtime.store.read.bodiesOf(step, [argsToRun(step)]);
    const args = unseal(argsToRun(step), bodies) as JsonObject;
    const terms = { runId: run.id, args, capability: null, context: run.context };
    const token = tokenFromNonce(nonce, terms, step.tool, step.permits.at(-2));
    const permitHash = sha256(token);
    if (permitHash !== step.permits.at(-1)?.hash) return undefined;
    const secrets = secretsInStep(argsToRun(step), bodies, tool.definition.sensitive);
    const attempt = { stepId: step.id, stepIndex: step.index, attempt: step.attempts, permitHash, secrets };
    try {
      const expiresAt = await this.renew(token);
      return { status: 'permitted', runId: run.id, permit: { ...terms, token, tool, attempt }, state, expiresAt };
    } catch (error) {
      if (codeOf(error) === 'permit_lapsed') return undefined;
      throw error;
    }
  }

  /** Takes the lease and applies the verdict, in one commit. Undefined if someone else changed the run first. */
  async #commit(
    { state, ttlMs }: CallSite,
    claim: Transition,
    admission: Admission | typeof ABORTED,
    { taker, signal }: Taking,
  ): Promise<Progress | undefined> {
    const { store, observer } = this.runtime;
    const runId = state.run.id;
    if (admission === ABORTED || signal?.aborted) throw stopped(runId);
    const change = store.plan(state, (draft) => {
      claim(draft);
      admission.transition(draft);
    });
    if (!change) throw new Error(`claiming run ${runId} changed nothing`);
    const permit = admission.permitIn(change.after);
    const expiresAt = store.clock.now() + ttlMs;
    const isOnlyPeeked = permit && !taker;
    if (!isOnlyPeeked && !(await store.commit(change, observer, ttlMs))) return undefined;
    if (permit) return { status: 'permitted', runId, permit, state: change.after, expiresAt };
    return outcomeOf(store, change.after, change.bodies);
  }
}
