import { missingFrom } from '../../core/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { CallFilter, Page, Store } from '../../store/index.ts';
import { isInDoubt, pendingPage } from '../approvals.ts';
import { headlineOf, type Headline } from './headline.ts';

export interface InboxItem {
  readonly id: string;
  readonly run_id: string;
  readonly hash: string;
  readonly owner: string;
  readonly tool: string;
  readonly headline: Headline;
  /** It may have taken effect already, so it is decided by itself. */
  readonly in_doubt: boolean;
  /** A person can say whether it happened. */
  readonly can_resolve: boolean;
  /** Null where nobody has to sign. Roles are not known here, so `needed` is the least that it can take. */
  readonly signatures: { readonly given: number; readonly needed: number } | null;
  readonly requested_at: string;
  readonly expires_at: string | null;
}

export interface InboxPage {
  readonly items: readonly InboxItem[];
  readonly total: number;
  /** How many of `total` are in doubt. */
  readonly in_doubt: number;
}

export function itemOf(approval: Approval): InboxItem {
  const { id, runId, hash, owner, tool, quorum, signatures, requestedAt, expiresAt } = approval;
  return {
    id,
    run_id: runId,
    hash,
    owner,
    tool,
    headline: headlineOf(approval),
    in_doubt: isInDoubt(approval),
    can_resolve: approval.interrupted && approval.unread === null,
    signatures: quorum && { given: signatures.length, needed: missingFrom(quorum, []) },
    requested_at: requestedAt,
    expires_at: expiresAt,
  };
}

/** What waits: the calls in doubt, and then the others, each oldest first. */
export async function listInbox(store: Store, filter: CallFilter, { limit, offset }: Page): Promise<InboxPage> {
  const doubt = await pendingPage(store, { ...filter, inDoubt: true }, { limit, offset });
  const rest = { limit: limit - doubt.approvals.length, offset: Math.max(0, offset - doubt.total) };
  const others = await pendingPage(store, { ...filter, inDoubt: false }, rest);
  return {
    items: [...doubt.approvals, ...others.approvals].map(itemOf),
    total: doubt.total + others.total,
    in_doubt: doubt.total,
  };
}
