// The host's side of one request.
import type { Progress } from '@modelcontextprotocol/server';

const TICK_MS = 5000;
const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}(-[!-~]{1,200})?$/;
/** What a header could hold, up to the size that W3C sets for baggage. */
const TRACE_LIST = /^[ -~\t]{1,8192}$/;

/** The W3C trace context in a request's `_meta`. Nothing else of that reaches a server, since no approval covers it. */
export function traceIn(meta: Readonly<Record<string, unknown>> = {}): Record<string, string> | undefined {
  const forms = { traceparent: TRACEPARENT, tracestate: TRACE_LIST, baggage: TRACE_LIST };
  const found = Object.entries(forms).flatMap(([key, form]) => {
    const value = meta[key];
    return typeof value === 'string' && form.test(value) ? [[key, value] as const] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

export class Caller {
  /** Aborts when the host cancels the request, or goes away. */
  readonly signal: AbortSignal;
  readonly trace: Readonly<Record<string, string>> | undefined;
  #report: ((progress: Progress) => void) | undefined;
  #ticks = 0;
  #reported = -Infinity;

  /** `report` is left out if the host asked for no progress. */
  constructor(signal: AbortSignal, trace: Caller['trace'], report?: (progress: Progress) => void) {
    this.signal = signal;
    this.trace = trace;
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
