import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../store/index.ts';

const POLL_MS = 25;

/** Tells when the log has grown. However many wait, there is one look at a time, and none while nobody does. */
export class Changes {
  readonly #store: Store;
  #nextLook: Promise<number> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The number of the last event: once that is not `seen`, or the caller `givesUp`. */
  async after(seen: number | undefined, givesUp: () => boolean): Promise<number> {
    let { seq } = await this.#store.read.head();
    while (seq === seen && !givesUp()) seq = await (this.#nextLook ??= this.#look());
    return seq;
  }

  async #look(): Promise<number> {
    try {
      await sleep(POLL_MS);
      return (await this.#store.read.head()).seq;
    } finally {
      this.#nextLook = undefined;
    }
  }
}
