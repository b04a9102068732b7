// The claim on one question. It only saves runners from duplicating work: the run's lease is what prevents a repeated
// effect.
import { randomUUID } from 'node:crypto';
import { cutMiddle, isObject, raceAbort } from '../../core/index.ts';
import type { Notice } from '../contract.ts';
import { objectIn } from '../message.ts';
import { createWakeup, pause } from '../wait.ts';
import type { Link } from './link.ts';
import { get, maxRecordBytes, put, remove, wakeListeners } from './records.ts';
import { CLAIM_TTL_MS, subjectOf } from './subjects.ts';

const RENEW_MS = CLAIM_TTL_MS / 4;
/** Notices are delayed by this much, so that a question that is answered quickly writes none. */
const NOTICE_DELAY_MS = 50;
/** The most bytes that JSON escaping turns one byte into. */
const MAX_ESCAPE_BYTES = 6;

export interface Hold {
  readonly notify: (notice: Notice) => void;
  /** Never rejects: a claim that could not be removed expires. */
  readonly release: () => Promise<void>;
}

export async function readNotice(link: Link, agent: string, id: string): Promise<Notice | undefined> {
  const notice = objectIn((await get(link, subjectOf('claim', agent, id)))?.text ?? '')?.['notice'];
  return isObject(notice) ? (notice as unknown as Notice) : undefined;
}

function claimText(holder: string, notice: Notice | undefined, maxBytes: number): string {
  const whole = JSON.stringify({ holder, notice });
  if (!notice || Buffer.byteLength(whole) <= maxBytes) return whole;
  // The calls can go, as the answer repeats them.
  const { agent, activity, approval } = notice;
  const text = cutMiddle(approval?.text ?? '', Math.floor(maxBytes / (MAX_ESCAPE_BYTES + 1)));
  return JSON.stringify({ holder, notice: { agent, activity, approval: approval && { ...approval, text } } });
}

/** Claims a question unless another holds it, and renews the claim until it is released. */
export async function tryHold(link: Link, agent: string, id: string): Promise<Hold | undefined> {
  const subject = subjectOf('claim', agent, id);
  const holder = randomUUID();
  if (!(await put(link, subject, JSON.stringify({ holder })))) return undefined;

  const isOurs = (text: string): boolean => objectIn(text)?.['holder'] === holder;
  const released = new AbortController();
  const wakeup = createWakeup();
  let latest: Notice | undefined;
  let told: Notice | undefined;

  // The notice is stored in the claim's record, so a runner that froze and lost the claim cannot overwrite the new
  // holder's.
  async function renew(): Promise<void> {
    const [current, maxBytes] = [await get(link, subject), await maxRecordBytes(link)];
    if (released.signal.aborted || (current && !isOurs(current.text))) return;
    const notice = latest;
    if (!(await put(link, subject, claimText(holder, notice, maxBytes), current?.seq)) || notice === told) return;
    told = notice;
    await wakeListeners(link, subjectOf('changed', agent, id));
  }

  const renewing = (async () => {
    while (!released.signal.aborted && !link.closing.aborted) {
      await wakeup.wait(released.signal, RENEW_MS);
      await pause(NOTICE_DELAY_MS, released.signal);
      if (!released.signal.aborted) await renew().catch(() => {});
    }
  })();

  return {
    notify(notice) {
      latest = notice;
      wakeup.wake();
    },
    async release() {
      if (released.signal.aborted) return;
      released.abort();
      const removing = renewing.then(() => remove(link, subject, isOurs)).catch(() => {});
      await raceAbort(removing, { signal: AbortSignal.timeout(RENEW_MS) });
    },
  };
}
