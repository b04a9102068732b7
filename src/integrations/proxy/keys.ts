// MCP gives a call no lasting id, so a change is known by what it says. Its key is its hash and a generation, which
// every process works out alike from the database: an open or just finished generation is joined, and else the next
// one begins. The gate's unique run ids settle any race to begin it.
import { createHmac } from 'node:crypto';
import { canonical, isFinished, sha256, type JsonObject, type ToolDefinition } from '../../core/index.ts';
import { keyedRunId } from '../../runtime/index.ts';
import type { LoadedRun, Store } from '../../store/index.ts';
import { repliedWithError } from './answers.ts';

const MAX_HINTS = 10_000;

/** The last of the items that exist, which are numbered from 0 without gaps. `known` exists, or is -1. */
export async function lastOf<Item>(
  find: (index: number) => Promise<Item | undefined>,
  known: number,
): Promise<{ index: number; item: Item | undefined }> {
  let last = { index: known, item: known < 0 ? undefined : await find(known) };
  for (let stride = 1, missing = Infinity; missing - last.index > 1; stride *= 2) {
    const index = missing === Infinity ? last.index + stride : Math.floor((last.index + missing) / 2);
    const item = await find(index);
    if (item === undefined) missing = index;
    else last = { index, item };
  }
  return last;
}

export interface Slot {
  readonly key: string;
  /** The run that has this key already. */
  readonly joins?: LoadedRun;
}

export class Keys {
  readonly #store: Store;
  readonly #scope: string;
  readonly #salt: string;
  /** Where the last search for each call ended. It only saves look-ups (G10). */
  readonly #hints = new Map<string, number>();

  constructor(store: Store, scope: string, salt: string) {
    this.#store = store;
    this.#scope = scope;
    this.#salt = salt;
  }

  runIdOf(key: string): string {
    return keyedRunId('gate', this.#scope, key);
  }

  async slotFor(tool: ToolDefinition, args: JsonObject, replayMs: number): Promise<Slot> {
    const call = this.#hashOf(tool, args).slice(0, 32);
    const keyOf = (generation: number): string => `${call}/${generation}`;
    const find = (generation: number): Promise<LoadedRun | undefined> =>
      this.#store.read.run(this.runIdOf(keyOf(generation)));
    const { index, item } = await lastOf(find, this.#hints.get(call) ?? -1);
    if (!item) return { key: keyOf(0) };
    if (this.#hints.size >= MAX_HINTS) this.#hints.clear();
    this.#hints.set(call, index);
    return (await this.#stillAnswers(item, tool, replayMs))
      ? { key: keyOf(index), joins: item }
      : { key: keyOf(index + 1) };
  }

  // A key stays in the log for ever, where a plain hash would confirm a guess at a short secret. Other tools go
  // without the salt, so that their calls are still known under a config that was written anew.
  #hashOf({ name, sensitive }: ToolDefinition, args: JsonObject): string {
    const text = canonical([name, args]);
    return sensitive.length > 0 ? createHmac('sha256', this.#salt).update(text).digest('hex') : sha256(text);
  }

  async #stillAnswers({ run, step }: LoadedRun, tool: ToolDefinition, replayMs: number): Promise<boolean> {
    const { clock, read } = this.#store;
    if (!isFinished(run.status)) return true;
    if (clock.now() - (run.finishedAt ?? 0) >= replayMs || step?.toolHash !== tool.hash) return false;
    if (step.status === 'rejected') return true;
    return step.status === 'done' && !repliedWithError(step) && !(await read.changedAfter(run));
  }
}
