import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Explanation } from '../../web/protocol.ts';
import { sentence } from '../common/format.ts';
import { Icon } from '../common/icon.tsx';
import { useKeys } from '../common/keys.ts';
import { useLive } from '../common/live.ts';
import { Age, Missing, Notice } from '../common/parts.tsx';
import { approvalLink, goTo, runLink } from '../common/route.ts';
import { NotRunning } from '../runs/not-running.tsx';
import { Actions } from './actions.tsx';
import { Call, hasCut, HeadlineText } from './call.tsx';
import { Facts } from './facts.tsx';

const ENDINGS = {
  approved: ['good', 'Approved'],
  resolved: ['good', 'Settled'],
  rejected: ['bad', 'Rejected'],
  expired: ['plain', 'Nobody decided in time, so it expired'],
  voided: ['plain', 'No longer asked: the call changed, or its run has moved on'],
} as const;

function Standing({ approval }: { approval: Explanation }): VNode | null {
  const {
    status,
    decided_by: by,
    decided_at: at,
    note,
    unread,
    interrupted_because: because,
    next_approval_id: next,
  } = approval;
  if (status !== 'pending') {
    const [tone, words] = ENDINGS[status];
    const isDecided = tone !== 'plain' && by !== null;
    return (
      <>
        <Notice
          tone={tone}
          icon={tone === 'bad' ? 'cross' : undefined}
          title={`${words}${isDecided ? ` by ${sanitize(by)}` : ''}.`}
        >
          {isDecided && at && (
            <>
              That was <Age at={at} /> ago.{' '}
            </>
          )}
          {note && <q>{sanitize(note)}</q>}{' '}
          {next && <a href={approvalLink({ run_id: approval.run_id, id: next })}>See what its run asks now</a>}
        </Notice>
        <NotRunning waitsFor={approval.waits_for} owner={approval.owner} approvedAt={at} />
      </>
    );
  }
  if (unread !== null) {
    return (
      <Notice tone="bad" title="This cannot be decided.">
        {sentence(sanitize(unread))} Open its run, and cancel that.
      </Notice>
    );
  }
  if (!approval.in_doubt) return null;
  return (
    <Notice tone="warn" title="This may already have happened.">
      {because === null
        ? 'The same call was sent before, and nobody knows how that went.'
        : `${sentence(sanitize(because))} Look where it would have had its effect, and say what you found. Neither answer runs anything.`}
    </Notice>
  );
}

export function ApprovalView({ runId, id, takesKeys }: { runId: string; id: string; takesKeys: boolean }): VNode {
  const { data: approval, error } = useLive<Explanation>(`approvals/${runId}/${id}`);
  const [isWhole, setWhole] = useState(false);
  const onShowAll = approval && !isWhole && hasCut(approval) ? () => setWhole(true) : undefined;
  const link = runLink(runId, { step: approval?.step_index });
  useKeys({ o: () => goTo(link), f: onShowAll });
  return (
    <article class="approval" aria-label="The approval">
      <div class="approval-body" tabIndex={0}>
        <a class="back" href="#/">
          <Icon name="back" /> Inbox
        </a>
        {approval ? (
          <>
            <header>
              <h2 class="headline">
                <HeadlineText headline={approval.headline} />
              </h2>
              <p class="muted">
                Asked <Age at={approval.requested_at} /> ago ·{' '}
                <a href={link}>
                  Step {approval.step_index} of run {runId.slice(0, 8)}
                </a>
              </p>
            </header>
            <div class="standing" role="status">
              <Standing approval={approval} />
            </div>
            <Call approval={approval} onShowAll={onShowAll} />
            <Facts approval={approval} />
          </>
        ) : (
          <Missing error={error} />
        )}
      </div>
      {approval?.status === 'pending' && approval.unread === null && (
        <Actions {...{ approval, onShowAll, takesKeys }} />
      )}
    </article>
  );
}
