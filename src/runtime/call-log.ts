// What an integration may read of the calls that were sent to its gate.
import {
  isFinished,
  succeededAfterAll,
  unseal,
  type Effect,
  type EventPayloads,
  type Json,
  type RunState,
  type StepRecord,
} from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { gateRunId } from './gate-call.ts';
import { outcomeOf, type GateOutcome } from './outcome.ts';

export interface CallRecord extends Pick<StepRecord, 'tool' | 'toolHash' | 'status' | 'attempts'> {
  readonly runId: string;
  readonly context: Json;
  /** Null while its run is unfinished. */
  readonly finishedAgoMs: number | null;
  /** The gate has asked a person about it, whatever came of that. */
  readonly wasAsked: boolean;
  /** It took effect, or may have, and no result of it can be given. */
  readonly hasUntoldEffect: boolean;
}

const ATTEMPT_EVENTS: (keyof EventPayloads)[] = ['step.tool_started', 'step.tool_finished'];

export class CallLog {
  readonly #store: Store;
  readonly #owner: string;

  /** `owner` is the gate's name. */
  constructor(store: Store, owner: string) {
    this.#store = store;
    this.#owner = owner;
  }

  async byKey(scope: string, key: string): Promise<CallRecord | undefined> {
    return this.#recordOf(await this.#store.read.run(gateRunId(scope, key)));
  }

  /** `id` is that of the call's run, or of one of its approvals. */
  async byId(id: string): Promise<CallRecord | undefined> {
    const [approval] = await this.#store.read.approvals({ id }, { limit: 1, offset: 0 });
    return this.#recordOf(await this.#store.read.run(approval?.run.id ?? id));
  }

  async outcomeOf(runId: string): Promise<GateOutcome> {
    return outcomeOf(this.#store, await this.#store.load(runId));
  }

  /** The calls that wait, for a decision or to be carried out after one. */
  async waiting(): Promise<CallRecord[]> {
    const everything = { limit: Number.MAX_SAFE_INTEGER, offset: 0 };
    const found = await this.#store.read.approvals({ waitingFor: this.#owner }, everything);
    return found.flatMap((state) => this.#recordOf(state) ?? []);
  }

  /** The changes that are under way or in doubt at any gate whose name begins with `prefix`, with unmasked arguments. */
  async unsettledAt(prefix: string): Promise<{ runId: string; tool: string; args: Json }[]> {
    const { read } = this.#store;
    const calls = [];
    for (const { run, step } of await read.unsettledChanges()) {
      if (!step || run.kind !== 'gate' || !run.owner.startsWith(prefix)) continue;
      const bodies = await read.bodiesOf(step, [step.args, step.amended]);
      try {
        for (const args of step.amended ? [step.args, step.amended] : [step.args])
          calls.push({ runId: run.id, tool: step.tool, args: unseal(args, bodies) });
      } catch {
        // Its arguments were altered or lost, which must not stop other calls.
      }
    }
    return calls;
  }

  /** How many calls wait for a decision. */
  pendingCount(): Promise<number> {
    return this.#store.read.approvalCount({ waitingFor: this.#owner, pendingAt: this.#store.clock.now() });
  }

  /** Whether an attempt with one of these effects began or ended after the last event of this run. */
  hasAttemptAfter(runId: string, effects: readonly Effect[], exceptKeyPrefix: string): Promise<boolean> {
    const filter = { owner: this.#owner, types: ATTEMPT_EVENTS, effects, exceptKeyPrefix };
    return this.#store.read.hasEventAfter(runId, filter);
  }

  #recordOf(state: RunState | undefined): CallRecord | undefined {
    if (state?.run.kind !== 'gate' || state.run.owner !== this.#owner || !state.step) return undefined;
    const { id: runId, context, status: runStatus, finishedAt } = state.run;
    const { tool, toolHash, status, attempts, approvalId, doubt, observation } = state.step;
    const finishedAgoMs = isFinished(runStatus) ? this.#store.clock.now() - (finishedAt ?? 0) : null;
    const wasAsked = approvalId !== null;
    const wasFoundToHappen = status === 'done' && observation === 'resolved';
    const hasUntoldEffect = doubt !== null || wasFoundToHappen || succeededAfterAll(state.step);
    return { runId, context, tool, toolHash, status, attempts, finishedAgoMs, wasAsked, hasUntoldEffect };
  }
}
