import { setImmediate as letOthersRun } from 'node:timers/promises';
import { EMPTY_HEAD, messageOf } from '../../core/index.ts';
import type { Store } from '../../store/index.ts';
import { verifyChain } from '../verify.ts';

const EVENTS_PER_SLICE = 1000;

export interface ChainState {
  readonly status: 'checking' | 'intact' | 'broken' | 'unreadable';
  readonly checked: number;
  readonly total: number;
  /** The hash of the last event that checked out. */
  readonly hash: string;
  /** When the check last began from the first event. */
  readonly began_at: string;
  readonly problem: string | null;
}

/** Checks the chain in slices, so that a server stays quick meanwhile, and after that only what is new. */
export class ChainStatus {
  readonly #store: Store;
  #last = EMPTY_HEAD;
  /** The furthest event that ever checked out. A later check from the start must find it unchanged. */
  #kept = EMPTY_HEAD;
  #total = 0;
  #beganAt = '';
  #failure: Pick<ChainState, 'status' | 'problem'> | undefined;
  #checking: Promise<void> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Goes on with the check, and says how far it is. A short one is waited for. */
  async current({ fromStart = false } = {}): Promise<ChainState> {
    if (!this.#checking && (fromStart || this.#beganAt === '')) {
      [this.#last, this.#failure, this.#beganAt] = [EMPTY_HEAD, undefined, new Date().toISOString()];
    }
    if (this.#failure?.status !== 'broken')
      this.#checking ??= this.#check().finally(() => (this.#checking = undefined));
    await Promise.race([this.#checking, new Promise((resolve) => setTimeout(resolve, 100))]);
    const { seq: checked, hash } = this.#last;
    const outcome = this.#failure ?? { status: this.#checking ? 'checking' : 'intact', problem: null };
    return { ...outcome, checked, total: this.#total, hash, began_at: this.#beganAt };
  }

  async #check(): Promise<void> {
    try {
      this.#failure = undefined;
      this.#total = Math.max((await this.#store.read.head()).seq, this.#kept.seq);
      do {
        const from = this.#last.seq + 1;
        const to = Math.min(this.#last.seq + EVENTS_PER_SLICE, this.#total);
        const head = this.#kept.seq >= from && this.#kept.seq <= to ? this.#kept : this.#last;
        const { last, failure } = await verifyChain(this.#store, { from, to, head });
        if (failure !== undefined) return void (this.#failure = { status: 'broken', problem: failure });
        this.#last = last;
        if (last.seq > this.#kept.seq) this.#kept = last;
        await letOthersRun();
      } while (this.#last.seq < this.#total);
    } catch (error) {
      this.#failure = { status: 'unreadable', problem: messageOf(error) };
    }
  }
}
