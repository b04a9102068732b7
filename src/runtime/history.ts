// A run's ended steps, as its agent sees them, with the tallies that the limits on failures and loops need.
import {
  AgentrtError,
  canonical,
  DEFAULT_LIMITS,
  isObject,
  isOpen,
  readBody,
  sha256,
  unseal,
  unsealMasked,
  type Bodies,
  type Breach,
  type JsonObject,
  type Limits,
  type RunState,
  type Step,
  type StepRecord,
} from '../core/index.ts';
import type { Store } from '../store/index.ts';

const PAGE = 500;

/** A step's output as its two public halves. Both are null once it is erased. */
export function outputOf({ output, observation }: StepRecord, bodies: Bodies): Pick<Step, 'result' | 'message'> {
  const value = (output === null ? null : readBody(bodies, output)) ?? null;
  return observation === 'result'
    ? { result: value, message: null }
    : { result: null, message: value as string | null };
}

export class History {
  readonly #steps: Step[] = [];
  #failuresInARow = 0;
  /** The index after the last step of the latest turn. */
  #turnEnd = 0;
  /** How often each call has given each result since the last change made by another call. */
  #repeats = new Map<string, number>();
  #latestRepeats = 0;
  #latestHidArguments = false;

  /** A frozen list for the agent. Only references are copied. */
  get steps(): readonly Step[] {
    return Object.freeze(this.#steps.slice());
  }

  /** Adds the steps that have ended since the last call. `atHand` spares reading back a step just committed. */
  async catchUp(store: Store, { run, step }: RunState, atHand: Bodies): Promise<void> {
    const ended = step && isOpen(step.status) ? run.steps - 1 : run.steps;
    if (step?.index === this.#steps.length && step.output !== null) {
      const digests = [step.output, step.args.large, step.args.secret, step.amended?.large, step.memo ?? undefined];
      if (digests.every((digest) => digest === undefined || atHand.has(digest))) this.#add(step, atHand);
    }
    while (this.#steps.length < ended) {
      const offset = this.#steps.length;
      const limit = Math.min(PAGE, ended - offset);
      const records = await store.read.steps(run.id, { offset, limit });
      if (records.length < limit)
        throw new AgentrtError(
          'store_corrupt',
          `steps of run ${run.id} are missing; restore the database from a backup`,
        );
      const bodies = await store.read.bodies(run.id, offset, offset + limit - 1);
      for (const record of records) this.#add(record, bodies);
    }
  }

  breach({
    maxFailures = DEFAULT_LIMITS.maxFailures,
    maxRepeats = DEFAULT_LIMITS.maxRepeats,
  }: Limits): Breach | undefined {
    const latest = this.#steps.at(-1);
    if (this.#failuresInARow >= maxFailures) {
      // A detail goes on the chain, and the message about refused arguments may quote a secret among them.
      const last = this.#latestHidArguments ? latest?.observation.replace('_', ' ') : latest?.message;
      const detail = `${this.#failuresInARow} steps in a row failed (maxFailures), the last with: ${last}`;
      return { reason: 'repeated_failures', detail };
    }
    if (this.#latestRepeats < maxRepeats) return undefined;
    const detail = `the same call to ${latest?.tool} gave the same result ${this.#latestRepeats} times with no change in between (maxRepeats)`;
    return { reason: 'loop_detected', detail };
  }

  #add(record: StepRecord, bodies: Bodies): void {
    const { index, tool, reason, status, observation, effect, output } = record;
    const args = unseal(record.args, bodies) as JsonObject;
    const memo = record.memo !== null && { memo: readBody(bodies, record.memo) };
    // An approver may have put in a secret that the agent never had.
    const amended = record.amended && { amendedArgs: unsealMasked(record.amended, bodies) };
    this.#steps.push(
      Object.freeze({
        index,
        tool,
        args,
        ...amended,
        reason,
        status,
        observation,
        ...outputOf(record, bodies),
        ...memo,
      }) as Step,
    );

    this.#latestHidArguments = record.policy === null && record.args.secret !== undefined;
    // The calls of one turn were all chosen before any of them failed, so they count once.
    const isCounted = index < this.#turnEnd && this.#failuresInARow > 0;
    this.#failuresInARow = status === 'done' ? 0 : this.#failuresInARow + (isCounted ? 0 : 1);
    if (memo && isObject(memo.memo) && typeof memo.memo['turnSteps'] === 'number')
      this.#turnEnd = index + memo.memo['turnSteps'];
    this.#latestRepeats = 0;
    // Failures in a row have a limit of their own.
    if (this.#failuresInARow > 1) return;
    const fingerprint = sha256(canonical([tool, args]) + bodies.get(output ?? '')?.content);
    this.#latestRepeats = (this.#repeats.get(fingerprint) ?? 0) + 1;
    if (status === 'done' && effect !== 'read_only') this.#repeats = new Map();
    this.#repeats.set(fingerprint, this.#latestRepeats);
  }
}
