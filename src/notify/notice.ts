// What a notice says. It passes through others' servers and shows on a locked screen, so it holds only the names of an
// agent and a tool, and counts.
import { clip, sanitize } from '../core/index.ts';
import { ownerName, type Origin } from '../operator/inbox/index.ts';
import type { Approval } from '../runtime/index.ts';

const MAX_NAME_CHARACTERS = 50;

export interface Notice {
  /** The same for a notice and all that replace it. */
  readonly id: string;
  readonly title: string;
  /** Only our own words and numbers, so it needs no escaping anywhere. */
  readonly body: string;
  readonly link: string;
  readonly isUrgent: boolean;
  /** Absent from the summary. Only Slack shows more of it than the title does. */
  readonly approval?: Approval;
  /** Where the values of its call came from, for a channel that shows the call. */
  readonly origins?: readonly Origin[];
}

/** A place where notices show. Each method may throw, and is then called again later. */
export interface Channel {
  /** Names it in the database, so it holds no secret. */
  readonly key: string;
  /** Names it in a report. */
  readonly label: string;
  /** Whether a notice shows the call and its signatures, and so can be out of date while its approval waits. */
  readonly showsCall?: boolean;
  /** Draws attention to a notice, and gives the handle by which to find it again. */
  show(notice: Notice): Promise<string>;
  /** Replaces a notice as quietly as it can, and gives its handle. */
  update(notice: Notice, handle: string): Promise<string>;
  /** `handle` is null if `show` never answered. It is no error if the notice is gone. */
  withdraw(notice: Notice, handle: string | null): Promise<void>;
}

/** How long a target gets to answer. */
export const TIMEOUT_MS = 10_000;

const nameOf = (text: string): string => clip(sanitize(text), MAX_NAME_CHARACTERS);

export function noticeOf(approval: Approval, origin: string): Notice {
  const { id, runId, interrupted, repeatsDoubt } = approval;
  const [owner, tool] = [ownerName(approval.owner), approval.tool].map(nameOf);
  const waits = `It waits for a decision.${repeatsDoubt ? ' The same call may have happened before.' : ''}`;
  return {
    id,
    title: interrupted ? `In doubt: ${owner} called ${tool}` : `${owner} wants to call ${tool}`,
    body: interrupted ? 'It may have happened. Someone must find out, and say so.' : waits,
    link: `${origin}/#/approvals/${encodeURIComponent(runId)}/${encodeURIComponent(id)}`,
    isUrgent: interrupted || repeatsDoubt,
    approval,
  };
}

export function summaryOf(id: string, { total, inDoubt }: { total: number; inDoubt: number }, origin: string): Notice {
  const doubt = inDoubt === 1 ? '1 is about a call in doubt. ' : `${inDoubt} are about calls in doubt. `;
  return {
    id,
    title: total === 1 ? '1 approval waits' : `${total.toLocaleString('en')} approvals wait`,
    body: `${inDoubt > 0 ? doubt : ''}Too many came to announce each one.`,
    link: `${origin}/`,
    isUrgent: inDoubt > 0,
  };
}
