// Many approvals on one sheet, each shown as it would be by itself.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { OVERRUN_WARNING, overrunCaps } from '../../core/cap-room.ts';
import type { Explanation } from '../../web/protocol.ts';
import { post, type RequestError } from '../common/api.ts';
import { count } from '../common/format.ts';
import { Missing, Notice } from '../common/parts.tsx';
import { AnswerDialog, type FormProps } from './answer-dialog.tsx';
import { Call, hasCut, HeadlineText } from './call.tsx';
import { lacksPasskey } from './decide.ts';
import { Facts } from './facts.tsx';

/** Those that ask for a closer look come first, and like calls stand together. */
function inReadingOrder(approvals: readonly Explanation[]): Explanation[] {
  const needsLook = (approval: Explanation): number =>
    Number(approval.is_suspect || approval.warnings.length > 0 || hasCut(approval));
  return approvals.toSorted((a, b) => needsLook(b) - needsLook(a) || a.tool.localeCompare(b.tool));
}

export function Batch({ items, onClose }: FormProps): VNode {
  const [read, setRead] = useState<{ approvals?: Explanation[]; error?: RequestError }>({});
  const [whole, setWhole] = useState<readonly Explanation[]>([]);
  const [dropped, setDropped] = useState<readonly Explanation[]>([]);
  useEffect(() => {
    post<Explanation[]>(
      'approvals',
      items.map(({ run_id, id }) => ({ run_id, id })),
    ).then(
      (approvals) => {
        setRead({ approvals: inReadingOrder(approvals) });
        setDropped(approvals.filter((approval) => approval.is_suspect));
      },
      (error: RequestError) => setRead({ error }),
    );
  }, []);

  function whyLeftOut(approval: Explanation): string | undefined {
    if (approval.status !== 'pending') return `It is ${approval.status} already.`;
    if (approval.unread !== null || approval.in_doubt) return 'It has to be decided by itself.';
    if (lacksPasskey(approval)) return 'It needs a signature, so sign in with a passkey first.';
    if (approval.quorum?.excludes_reader) return 'Your signature would not count.';
    return hasCut(approval) && !whole.includes(approval) ? 'Show all of it first.' : undefined;
  }
  const { approvals = [] } = read;
  const chosen = approvals.filter((approval) => !whyLeftOut(approval) && !dropped.includes(approval));
  const planted = approvals.filter((approval) => approval.is_suspect).length;
  const leftOut = approvals.filter(whyLeftOut).length;
  return (
    <AnswerDialog
      items={chosen}
      title={`Review ${count(approvals.length || items.length, 'call')}`}
      button={`Approve ${count(chosen.length, 'call')}`}
      isWide
      answer={() => ({ answer: 'approve' })}
      onClose={onClose}
    >
      {!read.approvals && <Missing error={read.error} />}
      {leftOut > 0 && (
        <Notice tone="warn">{count(leftOut, 'call is', 'calls are')} left out, for the reason under each.</Notice>
      )}
      {planted > 0 && (
        <Notice tone="warn">
          {count(planted, 'call has', 'calls have')} an address, account or URL that is not from the request. Such calls
          come first, and are not ticked.
        </Notice>
      )}
      {overrunCaps(chosen.flatMap(({ caps }) => caps)).map((sentence) => (
        <Notice tone="bad" title={OVERRUN_WARNING}>
          {sentence}
        </Notice>
      ))}
      {approvals.map((approval) => {
        const [why, isChosen] = [whyLeftOut(approval), chosen.includes(approval)];
        return (
          <div class="batch-item" key={approval.id}>
            <label class="check">
              <input
                type="checkbox"
                checked={isChosen}
                disabled={why !== undefined}
                onChange={() =>
                  setDropped(isChosen ? [...dropped, approval] : dropped.filter((other) => other !== approval))
                }
              />
              <span class="headline">
                <HeadlineText headline={approval.headline} />

                {why && <small class="left-out">Left out. {why}</small>}
              </span>
            </label>
            <Call
              opensTab
              approval={approval}
              onShowAll={whole.includes(approval) ? undefined : () => setWhole([...whole, approval])}
            />
            <Facts approval={approval} />
          </div>
        );
      })}
    </AnswerDialog>
  );
}
