// Writes that arrive in one turn of the event loop, or during a commit, share a transaction and its sync.
import { RefusedWrite, sizeOf, valuesOf, type Backend, type Outcome, type Result, type Write } from './backend.ts';

const MAX_WRITES_PER_COMMIT = 256;
/**
 * In characters. PostgreSQL gets a whole commit as one string, whose length is limited. A larger write is sent alone.
 */
const MAX_SIZE_PER_COMMIT = 16 * 1024 * 1024;

interface Queued {
  readonly write: Write;
  readonly resolve: (events: Result) => void;
  readonly reject: (error: unknown) => void;
}

const nextTurn = (): Promise<unknown> => new Promise(setImmediate);

/** The drivers would store some other values as something else: SQLite turns NaN into NULL, and PostgreSQL keeps it. */
const isStorable = (value: unknown): boolean => value === null || typeof value === 'string' || Number.isFinite(value);

const nameOf = (value: unknown): string =>
  typeof value === 'number' ? String(value) : `a value of type ${typeof value}`;

export class CommitQueue {
  readonly #backend: Backend;
  readonly #waiting: Queued[] = [];
  #flushing: Promise<void> | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** Gives the write's events once they are on disk, or undefined if its guard failed. */
  add(write: Write): Promise<Result> {
    return new Promise((resolve, reject) => {
      const unfit = valuesOf(write).filter((value) => !isStorable(value));
      if (unfit.length > 0) throw new RefusedWrite(this.#backend.location, `it holds ${nameOf(unfit[0])}`);
      this.#waiting.push({ write, resolve, reject });
      this.#flushing ??= this.#flush();
    });
  }

  async drained(): Promise<void> {
    await this.#flushing;
  }

  async #flush(): Promise<void> {
    await nextTurn();
    while (this.#waiting.length > 0) {
      let report = await this.#commitNext();
      // The next commit is sent before the last one's callers are woken, so that they run while the server works.
      while (this.#waiting.length > 0) {
        const next = this.#commitNext();
        await nextTurn();
        report();
        report = await next;
      }
      report();
      await nextTurn();
    }
    this.#flushing = undefined;
  }

  #takeBatch(): Queued[] {
    const { maxWrites = MAX_WRITES_PER_COMMIT } = this.#backend;
    let size = 0;
    const end = this.#waiting.findIndex(
      ({ write }, index) => ((size += sizeOf(write)) > MAX_SIZE_PER_COMMIT && index > 0) || index === maxWrites,
    );
    return this.#waiting.splice(0, end === -1 ? Infinity : end);
  }

  /** Never rejects. Gives a function that settles the promises of the batch's writes. */
  async #commitNext(): Promise<() => void> {
    const batch = this.#takeBatch();
    const outcomes = await this.#commit(batch.map(({ write }) => write));
    // One refused write undoes its whole transaction. Sending each again by itself fails only the one at fault.
    for (const [index, { write }] of batch.entries()) {
      if (batch.length > 1 && outcomes[index] instanceof RefusedWrite) [outcomes[index]] = await this.#commit([write]);
    }
    return () =>
      batch.forEach(({ resolve, reject }, index) => {
        const outcome = outcomes[index];
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      });
  }

  async #commit(writes: readonly Write[]): Promise<Outcome[]> {
    try {
      return await this.#backend.commit(writes);
    } catch (error) {
      return writes.map(() => error as Error);
    }
  }
}
