// Makes one target show what waits. It compares the approvals with the notices in the database, so a first start, a
// restart and a new event all take the same path.
import type { Clock } from '../core/index.ts';
import { getApproval } from '../operator/index.ts';
import { explainApproval } from '../operator/inbox/index.ts';
import type { Approval } from '../runtime/index.ts';
import { noticesIn, type NoticedApproval, type Notices, type Store } from '../store/index.ts';
import { noticeOf, summaryOf, type Channel, type Notice } from './notice.ts';

const MINUTE_MS = 60_000;
/** How long an undecided notice counts as news. The summary draws attention at most this often while it stands. */
const RECENT_MS = 10 * MINUTE_MS;
const MAX_RECENT_UNDECIDED = 5;
const MAX_PER_MINUTE = 10;
/** The summary waits this long for the rest of a burst. */
const GATHER_MS = 2000;
/** More than one, so that a notice which cannot be sent does not hold up the others. */
const MAX_FAILURES_PER_PASS = 3;

export interface NotifierOptions {
  readonly origin: string;
  /** Tells this database's summary from another's at the same target. */
  readonly summaryId: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

export class Notifier {
  readonly #store: Store;
  readonly #notices: Notices;
  readonly #channel: Channel;
  readonly #options: NotifierOptions;
  #sentAt: number[] = [];
  #summaryAt = -Infinity;
  /** Since when there have been approvals with no room for a notice of their own. */
  #heldSince: number | undefined;

  constructor(store: Store, channel: Channel, options: NotifierOptions) {
    this.#store = store;
    this.#notices = noticesIn(store, channel.key);
    this.#channel = channel;
    this.#options = options;
  }

  /** Brings the target up to date. Gives the time by which to call it again, if nothing changes before. */
  async pass(): Promise<number> {
    const { clock, signal } = this.#options;
    const failures: unknown[] = [];
    const attempt = async (work: () => Promise<void>): Promise<void> => {
      if (signal.aborted || failures.length >= MAX_FAILURES_PER_PASS) return;
      await work().catch((error: unknown) => failures.push(error));
    };

    const room = await this.#room();
    const untold = await this.#notices.untold(room + 1);
    for (const item of untold.slice(0, room)) await attempt(() => this.#announce(item));
    for (const item of await this.#notices.outdated()) await attempt(() => this.#follow(item));
    await this.#notices.forgetEnded();

    this.#heldSince = untold.length > room ? (this.#heldSince ?? clock.now()) : undefined;
    await attempt(() => (this.#summaryDueAt() <= clock.now() ? this.#summarise() : this.#withdrawEmptySummary()));
    if (failures.length > 0) throw failures[0];
    return this.#summaryDueAt();
  }

  #summaryDueAt(): number {
    return Math.max((this.#heldSince ?? Infinity) + GATHER_MS, this.#summaryAt + MINUTE_MS);
  }

  /** How many approvals may get a notice of their own now. */
  async #room(): Promise<number> {
    const now = this.#options.clock.now();
    this.#sentAt = this.#sentAt.filter((at) => at > now - MINUTE_MS);
    const undecided = await this.#notices.standingSince(now - RECENT_MS);
    return Math.max(0, Math.min(MAX_RECENT_UNDECIDED - undecided, MAX_PER_MINUTE - this.#sentAt.length));
  }

  async #noticeOf(approval: Approval): Promise<Notice> {
    const notice = noticeOf(approval, this.#options.origin);
    if (!this.#channel.showsCall || approval.status !== 'pending') return notice;
    return { ...notice, origins: (await explainApproval(this.#store, approval)).origins };
  }

  async #announce(item: NoticedApproval): Promise<void> {
    const approval = await getApproval(this.#store, item.runId, item.id);
    if (approval.status !== 'pending') return;
    await this.#notices.begin(item.id);
    const handle = await this.#channel.show(await this.#noticeOf(approval));
    const now = this.#options.clock.now();
    this.#sentAt.push(now);
    await this.#notices.sent({ ...item, handle }, now);
  }

  /** Withdraws the notice of an approval that has ended, and updates that of one which has only changed. */
  async #follow(item: NoticedApproval): Promise<void> {
    const approval = await getApproval(this.#store, item.runId, item.id);
    const notice = await this.#noticeOf(approval);
    if (approval.status !== 'pending') {
      await this.#channel.withdraw(notice, item.handle);
      await this.#notices.forget(item.id);
    } else if (item.handle !== null) {
      const handle = this.#channel.showsCall ? await this.#channel.update(notice, item.handle) : item.handle;
      await this.#notices.sent({ ...item, handle }, null);
    }
  }

  async #summarise(): Promise<void> {
    const { clock, summaryId, origin } = this.#options;
    const [waiting, last] = [await this.#notices.waiting(), await this.#notices.summary()];
    const notice = summaryOf(summaryId, waiting, origin);
    const now = clock.now();
    if (last?.handle && (last.sentAt ?? -Infinity) > now - RECENT_MS) {
      const handle = await this.#channel.update(notice, last.handle);
      await this.#notices.summarySent({ ...last, handle }, waiting.lastSeq);
    } else {
      if (last) await this.#channel.withdraw(notice, last.handle);
      await this.#notices.begin();
      await this.#notices.summarySent({ handle: await this.#channel.show(notice), sentAt: now }, waiting.lastSeq);
    }
    this.#summaryAt = now;
    this.#heldSince = undefined;
  }

  async #withdrawEmptySummary(): Promise<void> {
    const last = await this.#notices.summary();
    if (!last || (await this.#notices.hasSummarised())) return;
    const waiting = await this.#notices.waiting();
    await this.#channel.withdraw(summaryOf(this.#options.summaryId, waiting, this.#options.origin), last.handle);
    await this.#notices.forget();
  }
}
