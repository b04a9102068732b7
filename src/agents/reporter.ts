// Tells the asker what a question's run is doing. Calls are read from the run's rows, where secrets are already masked.
import {
  pathList,
  targetOf,
  argsToRun,
  clip,
  isList,
  isObject,
  isOpen,
  type JsonObject,
  type StepRecord,
} from '../core/index.ts';
import { childrenOf, runRecordOf, stepOutputOf, stepRecordsOf } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import type { Delivery, Notice, ShownCall, WorkDone } from '../transport/index.ts';
import { verdictOf } from './call-words.ts';

/** A notice replaces the one before, which the asker may not have seen. So each repeats this many calls. */
const KEPT_CALLS = 100;
const NAMED_FILES = 5;
const STEPS_PER_READ = 500;
const MAX_REASON_CHARACTERS = 300;

export class Reporter {
  readonly #store: Store;
  readonly #delivery: Delivery;
  readonly #runId: string;
  /** How many steps have been read, of the run and of each that it began. */
  readonly #stepsRead = new Map<string, number>();
  readonly #files = new Set<string>();
  #otherChanges = 0;
  #calls: readonly ShownCall[] = [];
  #latestReason: string | null = null;

  constructor(store: Store, delivery: Delivery, runId: string) {
    this.#store = store;
    this.#delivery = delivery;
    this.#runId = runId;
  }

  /** `notice` may be that of an agent which this one asked. Its calls then follow this run's. */
  say(notice: Partial<Notice> & Pick<Notice, 'activity'>): void {
    const calls = [...this.#calls, ...(isList(notice.calls) ? notice.calls : [])].slice(-KEPT_CALLS);
    this.#delivery.notify({ agent: this.#delivery.question.to, ...notice, ...(calls.length > 0 && { calls }) });
  }

  /** Takes in the calls that have ended since the last time. */
  catchUp(): Promise<void> {
    return this.#readSteps(this.#runId, this.#delivery.question.to);
  }

  async workDone(): Promise<WorkDone> {
    await this.catchUp();
    const usage = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0, cost_usd: 0 };
    for (const runId of this.#stepsRead.keys()) {
      const run = await runRecordOf(this.#store, runId);
      usage.input_tokens += run.inputTokens;
      usage.cached_input_tokens += run.cachedInputTokens;
      usage.output_tokens += run.outputTokens;
      usage.cost_usd += run.costUsd;
    }
    const files = [...this.#files].slice(0, NAMED_FILES).map((path) => clip(path, 100));
    return { calls: this.#calls, files, files_changed: this.#files.size, other_changes: this.#otherChanges, ...usage };
  }

  async #readSteps(runId: string, agent: string): Promise<void> {
    for (let offset = this.#stepsRead.get(runId) ?? 0, isMore = true; isMore;) {
      const steps = await stepRecordsOf(this.#store, runId, offset, STEPS_PER_READ);
      const ended = steps.filter(({ status }) => !isOpen(status));
      for (const step of ended)
        if (step.decision === 'tool_call' || step.decision === 'retry') await this.#add(step, agent);
      this.#stepsRead.set(runId, (offset += ended.length));
      isMore = ended.length === STEPS_PER_READ;
    }
  }

  async #add(step: StepRecord, agent: string): Promise<void> {
    const { id, runId, tool, status, effect, reason } = step;
    const args = argsToRun(step);
    for (const child of tool === 'ask' ? await childrenOf(this.#store, runId) : [])
      await this.#readSteps(child.id, child.owner.replace(/^agent\//, ''));

    const isChange = status === 'done' && effect !== 'read_only';
    const { paths, exit_code: exitCode } = isChange ? await this.#resultOf(step) : {};
    if (isList(paths)) for (const path of paths.filter((one) => typeof one === 'string')) this.#files.add(path);
    else if (isChange) this.#otherChanges++;

    const call: ShownCall = {
      id,
      agent,
      tool: tool || 'reply',
      // Large arguments are stored apart, and the row may then hold no path.
      target: isList(paths) && args.large ? pathList(paths) : targetOf(args.value),
      verdict: verdictOf(step, exitCode),
      ...(reason && reason !== this.#latestReason && { reason: clip(reason, MAX_REASON_CHARACTERS) }),
    };
    this.#latestReason = reason;
    this.#calls = [...this.#calls.slice(1 - KEPT_CALLS), call];
  }

  /** The result of a call with secrets is not looked at. */
  async #resultOf(step: StepRecord): Promise<JsonObject> {
    const result = step.args.secret ? undefined : await stepOutputOf(this.#store, step);
    return isObject(result) ? (result as JsonObject) : {};
  }
}
