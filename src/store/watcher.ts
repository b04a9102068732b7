import { ABORTED, codeOf, raceAbort } from '../core/index.ts';
import type { Reads } from './reads.ts';

const IDS_PER_QUERY = 512;

interface Watch {
  seenVersion: number;
  readonly onChange: (version: number) => void;
}

/** Tells of commits to chosen runs: at once for this store's own, and by polling, only while anyone listens, for others'. */
export class Watcher {
  readonly #reads: Reads;
  readonly #pollMs: number;
  readonly #watches = new Map<string, Set<Watch>>();
  #looking = false;
  #wanted = false;
  #timer: NodeJS.Timeout | undefined;
  /** The chain's length at the last look, for as long as that look covered every watch. */
  #seenSeq: number | undefined;

  constructor(reads: Reads, pollMs: number) {
    this.#reads = reads;
    this.#pollMs = pollMs;
  }

  /** Calls `onChange` whenever the run is found past `version`. Returns the function that stops it. */
  watch(runId: string, version: number, onChange: (version: number) => void): () => void {
    const watch = { seenVersion: version, onChange };
    const watches = this.#watches.get(runId) ?? new Set();
    this.#watches.set(runId, watches.add(watch));
    this.#seenSeq = undefined;
    this.#timer ??= setInterval(() => void this.look(), this.#pollMs);
    return () => {
      if (watches.delete(watch) && watches.size === 0) this.#watches.delete(runId);
      if (this.#watches.size === 0) this.#stopPolling();
    };
  }

  /** Resolves to true when any of the runs is found past its version, and to false if cut short. */
  async next(versions: ReadonlyMap<string, number>, until: Parameters<typeof raceAbort>[1]): Promise<boolean> {
    const stops: (() => void)[] = [];
    const changed = new Promise((resolve) =>
      versions.forEach((version, id) => stops.push(this.watch(id, version, resolve))),
    );
    // A commit made just before the watch began would otherwise wait for the next poll.
    void this.look();
    const woken = await raceAbort(changed, until);
    for (const stop of stops) stop();
    return woken !== ABORTED;
  }

  tell(runId: string, version: number): void {
    for (const watch of this.#watches.get(runId) ?? []) {
      if (version <= watch.seenVersion) continue;
      watch.seenVersion = version;
      watch.onChange(version);
    }
  }

  /** Looks for others' commits now. Calls that come during a look share the one after it. */
  async look(): Promise<void> {
    this.#wanted = true;
    if (this.#looking) return;
    this.#looking = true;
    while (this.#wanted && this.#watches.size > 0) {
      this.#wanted = false;
      await this.#lookOnce();
    }
    this.#looking = false;
  }

  async #lookOnce(): Promise<void> {
    try {
      const { seq } = await this.#reads.head();
      if (seq === this.#seenSeq) return;
      this.#seenSeq = seq;
      const ids = [...this.#watches.keys()];
      for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
        for (const [id, version] of await this.#reads.versions(ids.slice(start, start + IDS_PER_QUERY))) {
          this.tell(id, version);
        }
      }
    } catch (error) {
      // No look will ever succeed again, so the listeners are woken to meet the error in their own next read.
      if (codeOf(error) === 'store_changed') this.close();
      // The next look tries again, and whoever writes meets the failure itself.
      this.#seenSeq = undefined;
    }
  }

  /** Wakes every listener, whose next read then reports that the store is closed. */
  close(): void {
    this.#stopPolling();
    for (const runId of this.#watches.keys()) this.tell(runId, Infinity);
  }

  #stopPolling(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
