// Tells the asker what a question's run is doing. Calls are read from the run's rows, where secrets are already masked.
import { clip, isList, isObject, isOpen, readBody, shellWord, type Json, type StepRecord } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import type { Delivery, Notice, ShownCall, WorkDone } from '../transport/index.ts';

/** A notice replaces the one before, which the asker may not have seen. So each repeats this many calls. */
const KEPT_CALLS = 100;
const NAMED_FILES = 5;
const STEPS_PER_READ = 500;
const TARGET_KEYS = ['path', 'argv', 'url', 'query', 'pattern', 'agent'];

/** What a call acts on, in a few words. */
export function targetOf(args: unknown): string {
  if (!isObject(args)) return '';
  const { from, to, edits } = args;
  if (typeof from === 'string' && typeof to === 'string') return `${clip(from, 50)} -> ${clip(to, 50)}`;
  if (isList(edits))
    return clip(
      [...new Set(edits.map((edit) => isObject(edit) && edit['path']))]
        .filter((path) => typeof path === 'string')
        .join(', '),
      100,
    );
  const named = TARGET_KEYS.map((key) => args[key]).find((value) => value !== undefined);
  const target = named ?? Object.values(args).find((value) => typeof value === 'string');
  if (isList(target))
    return clip(
      target
        .filter((word) => typeof word === 'string')
        .map(shellWord)
        .join(' '),
      100,
    );
  return typeof target === 'string' ? clip(target, 100) : '';
}

function verdictOf({ status, observation, policy, approvalId, summary }: StepRecord): string {
  const why = summary ? ` (${summary})` : '';
  if (status === 'cancelled') return 'cancelled';
  if (status === 'denied' || status === 'rejected') return status + why;
  if (policy === null) return `refused${why}`;
  const verdict = approvalId === null ? 'allowed' : 'approved';
  if (observation === 'resolved') return `interrupted, and ${status === 'done' ? 'happened' : 'did not happen'}`;
  return status === 'done' ? verdict : `${verdict}, but failed${why}`;
}

export class Reporter {
  readonly #store: Store;
  readonly #delivery: Delivery;
  readonly #runId: string;
  /** How many steps have been read, of the run and of each that it began. */
  readonly #stepsRead = new Map<string, number>();
  readonly #files = new Set<string>();
  #otherChanges = 0;
  #calls: readonly ShownCall[] = [];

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
      const { run } = await this.#store.load(runId);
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
      const steps = await this.#store.read.steps(runId, { offset, limit: STEPS_PER_READ });
      const ended = steps.filter(({ status }) => !isOpen(status));
      for (const step of ended) if (step.decision === 'tool_call') await this.#add(step, agent);
      this.#stepsRead.set(runId, (offset += ended.length));
      isMore = ended.length === STEPS_PER_READ;
    }
  }

  async #add(step: StepRecord, agent: string): Promise<void> {
    const { id, runId, tool, args, status, effect } = step;
    for (const child of tool === 'ask' ? await this.#store.read.children(runId) : []) {
      if (!this.#stepsRead.has(child.id)) await this.#readSteps(child.id, child.owner.replace(/^agent\//, ''));
    }
    const isChange = status === 'done' && effect !== 'read_only';
    const paths = isChange ? await this.#pathsIn(step) : undefined;
    for (const path of paths ?? []) this.#files.add(path);
    if (isChange && !paths) this.#otherChanges++;
    // Large arguments are stored apart, and the row then holds no path.
    const target = paths && args.large ? clip(paths.join(', '), 100) : targetOf(args.value);
    this.#calls = [...this.#calls.slice(1 - KEPT_CALLS), { id, agent, tool, target, verdict: verdictOf(step) }];
  }

  /** The files that a change says it touched. The result of a call with secrets is not looked at. */
  async #pathsIn({ runId, index, output, args }: StepRecord): Promise<string[] | undefined> {
    if (output === null || args.secret) return undefined;
    const result: Json | undefined = readBody(await this.#store.read.bodies(runId, index), output);
    const paths = isObject(result) ? result['paths'] : undefined;
    return isList(paths) ? paths.filter((path) => typeof path === 'string') : undefined;
  }
}
