// The host's side of one request.
import type { Progress } from '@modelcontextprotocol/server';

const TICK_MS = 5000;

export class Caller {
  /** Aborts when the host cancels the request, or goes away. */
  readonly signal: AbortSignal;
  #report: ((progress: Progress) => void) | undefined;
  #ticks = 0;
  #reported = -Infinity;

  /** `report` is left out if the host asked for no progress. */
  constructor(signal: AbortSignal, report?: (progress: Progress) => void) {
    this.signal = signal;
    this.#report = report;
  }

  /** Passes on a server's progress, counted from where the waiting left off. */
  get relay(): ((progress: Progress) => void) | undefined {
    if (!this.#report) return undefined;
    return ({ progress, total, message }) =>
      this.#tell({ progress: progress + this.#ticks, total: total && total + this.#ticks, message });
  }

  /** Tells the host, until `waiting` settles, that the request is alive. */
  async during<Result>(waiting: Promise<Result>, message: string): Promise<Result> {
    const tick = (): void => this.#tell({ progress: this.#ticks++, message });
    const timer = setInterval(tick, TICK_MS);
    tick();
    return waiting.finally(() => clearInterval(timer));
  }

  /** No progress may follow the response, although the call may go on. */
  answered(): void {
    this.#report = undefined;
  }

  // The protocol requires progress to grow, and a read that is tried again starts over.
  #tell(progress: Progress): void {
    if (progress.progress <= this.#reported) return;
    this.#reported = progress.progress;
    this.#report?.(progress);
  }
}
