// Writes that arrive in one turn of the event loop, or during a commit, share a transaction and its sync.
import { sizeOf, type Backend, type Result, type Write } from './backend.ts';

const MAX_WRITES_PER_COMMIT = 256;
/** A commit to PostgreSQL is one text, and a text has a longest length. A write that is larger goes alone. */
const MAX_SIZE_PER_COMMIT = 16 * 1024 * 1024;

interface Queued {
  readonly write: Write;
  readonly resolve: (events: Result) => void;
  readonly reject: (error: unknown) => void;
}

const nextTurn = (): Promise<unknown> => new Promise(setImmediate);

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
      // A backlog is sent on before the writers of the last commit are woken, so that they and the server work at once.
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

  /** Never rejects. Gives the function that tells the writers what came of it. */
  async #commitNext(): Promise<() => void> {
    const batch = this.#takeBatch();
    try {
      const outcomes = await this.#backend.commit(batch.map(({ write }) => write));
      return () =>
        batch.forEach(({ resolve, reject }, index) => {
          const outcome = outcomes[index];
          if (outcome instanceof Error) reject(outcome);
          else resolve(outcome);
        });
    } catch (error) {
      return () => batch.forEach(({ reject }) => reject(error));
    }
  }
}
