import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Store } from '../../store/index.ts';

const APPROVALS_PER_READ = 200;

export interface WaitingCount {
  readonly owner: string;
  readonly tool: string;
  readonly count: number;
}

/** How many approvals wait for each owner and tool, which is what there is to filter by. Each approval is looked up once. */
export class WaitingCounts {
  readonly #store: Store;
  #calls = new Map<number, Omit<WaitingCount, 'count'> | undefined>();

  constructor(store: Store) {
    this.#store = store;
  }

  async current(): Promise<WaitingCount[]> {
    const calls = new Map((await this.#store.read.pendingSeqs()).map((seq) => [seq, this.#calls.get(seq)]));
    const unknown = [...calls.keys()].filter((seq) => !calls.get(seq));
    for (let at = 0; at < unknown.length; at += APPROVALS_PER_READ) {
      await letOthersRun();
      const some = unknown.slice(at, at + APPROVALS_PER_READ);
      for (const [seq, owner, tool] of await this.#store.read.pendingCalls(Math.min(...some), Math.max(...some))) {
        calls.set(seq, { owner, tool });
      }
    }
    this.#calls = calls;

    const counts = new Map<string, WaitingCount>();
    for (const call of calls.values()) {
      const key = `${call?.owner}\0${call?.tool}`;
      if (call) counts.set(key, { owner: call.owner, tool: call.tool, count: (counts.get(key)?.count ?? 0) + 1 });
    }
    return [...counts.values()];
  }
}
