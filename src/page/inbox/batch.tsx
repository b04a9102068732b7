// Many approvals on one sheet, each shown as it would be by itself.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Explanation } from '../../web/protocol.ts';
import { post, type RequestError } from '../common/api.ts';
import { count } from '../common/format.ts';
import { Missing, Notice } from '../common/parts.tsx';
import { AnswerDialog, type FormProps } from './answer-dialog.tsx';
import { Call, hasCut, HeadlineText } from './call.tsx';
import { lacksPasskey } from './decide.ts';

const isPlanted = ({ origins }: Explanation): boolean =>
  origins.some(({ source, kind }) => source === 'result' && kind !== 'path');

/** Those that ask for a closer look come first, and like calls stand together. */
function inReadingOrder(approvals: readonly Explanation[]): Explanation[] {
  const needsLook = (approval: Explanation): number =>
    Number(isPlanted(approval) || approval.warnings.length > 0 || hasCut(approval));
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
      (approvals) => setRead({ approvals: inReadingOrder(approvals) }),
      (error: RequestError) => setRead({ error }),
    );
  }, []);

  function whyLeftOut(approval: Explanation): string | undefined {
    if (approval.status !== 'pending') return `It is ${approval.status} already.`;
    if (approval.unread !== null || approval.in_doubt) return 'It has to be decided by itself.';
    if (lacksPasskey(approval)) return 'It needs a signature, so sign in with a passkey first.';
    return hasCut(approval) && !whole.includes(approval) ? 'Show all of it first.' : undefined;
  }
  const { approvals = [] } = read;
  const chosen = approvals.filter((approval) => !whyLeftOut(approval) && !dropped.includes(approval));
  const planted = approvals.filter(isPlanted).length;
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
          come first.
        </Notice>
      )}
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
                {approval.quorum && <small>Needs {sanitize(approval.quorum.needs)}</small>}
                {why && <small class="left-out">Left out. {why}</small>}
              </span>
            </label>
            <Call
              approval={approval}
              onShowAll={whole.includes(approval) ? undefined : () => setWhole([...whole, approval])}
            />
          </div>
        );
      })}
    </AnswerDialog>
  );
}
