import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Store } from '../../store/index.ts';
import { getApproval } from '../approvals.ts';
import { explainApproval } from './explain.ts';
import type { InboxItem } from './list.ts';

const MAX_REMEMBERED = 20_000;

/** Tells which approvals of a list call for a closer look. Tracing reads a run's whole past, so each is traced once. */
export class Suspects {
  readonly #store: Store;
  readonly #known = new Map<string, boolean>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Gives their ids. */
  async among(items: readonly InboxItem[]): Promise<string[]> {
    if (this.#known.size > MAX_REMEMBERED) this.#known.clear();
    for (const { run_id: runId, id } of items.filter((item) => !this.#known.has(item.id))) {
      await letOthersRun();
      this.#known.set(id, (await explainApproval(this.#store, await getApproval(this.#store, runId, id))).is_suspect);
    }
    return items.map(({ id }) => id).filter((id) => this.#known.get(id));
  }
}
