import type { VNode } from 'preact';
import { sanitize } from '../../core/text.ts';
import type { Explanation } from '../../web/protocol.ts';
import { Notice, useMsSince } from '../common/parts.tsx';

/** An owner that is running picks up a decision well within this. */
const PICK_UP_MS = 3000;

export const HowToResume = ({ owner }: { owner: string }): VNode =>
  owner.startsWith('agent/') ? (
    <>
      Start its agent in the project, with <code>ask up {sanitize(owner.slice('agent/'.length))}</code> or{' '}
      <code>agent-runner</code>.
    </>
  ) : (
    <>It goes on when the program that owns it ({sanitize(owner)}) sends the call again, or resumes the run.</>
  );

/** For a call that may start, and has not. */
export function NotRunning(props: {
  waitsFor: Explanation['waits_for'];
  owner: string;
  approvedAt: string | null;
}): VNode | null {
  const { waitsFor, owner, approvedAt } = props;
  const waitedMs = useMsSince(approvedAt);
  if (waitsFor === 'unpause') {
    return (
      <Notice tone="warn" icon="pause" title="Held by a pause.">
        It starts when that ends.
      </Notice>
    );
  }
  if (waitsFor === null || (approvedAt !== null && waitedMs < PICK_UP_MS)) return null;
  return (
    <Notice
      tone="warn"
      icon="clock"
      title={`${approvedAt === null ? 'It may start' : 'Approved'}, but nothing is running to carry it out.`}
    >
      <HowToResume owner={owner} />
    </Notice>
  );
}
