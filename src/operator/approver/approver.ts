// What a surface away from the terminal needs: to hear of each approval that waits, and to hand a decision back.
import { AgentrtError, clip, isObject } from '../../core/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { approveShown, rejectShown, resolveShown, type ShownDecision } from '../decisions.ts';
import { summarizeApproval, type ApprovalSummary } from '../views.ts';
import { announce, type AnnounceOptions, type Channel } from './announce.ts';

const ANSWERS = {
  approve: approveShown,
  reject: rejectShown,
  reject_and_continue: (store, shown) => rejectShown(store, { ...shown, continue: true }),
  happened: (store, shown) => resolveShown(store, { ...shown, happened: true }),
  did_not_happen: (store, shown) => resolveShown(store, { ...shown, happened: false }),
} satisfies Record<string, (store: Store, shown: ShownDecision) => Promise<Approval>>;

export interface RemoteDecision {
  readonly run_id: string;
  readonly approval_id: string;
  /** The hash of the approval as it was shown. */
  readonly hash: string;
  readonly answer: 'approve' | 'reject' | 'reject_and_continue' | 'happened' | 'did_not_happen';
  /** Who decided. The surface vouches for it. */
  readonly by: string;
  readonly note?: string | null;
}

export interface Approver {
  /** Tells `channel` of each approval that waits, now or later, until `signal` aborts. */
  announce(channel: Channel, options?: AnnounceOptions): Promise<void>;
  /** Checks the decision's shape, so it can come straight from a request. Nothing runs. */
  decide(decision: RemoteDecision): Promise<ApprovalSummary>;
}

const REQUIRED = ['run_id', 'approval_id', 'hash', 'answer', 'by'];

function problemIn(decision: unknown): string | undefined {
  if (!isObject(decision)) return `a decision is an object with ${REQUIRED.join(', ')}`;
  const unknown = Object.keys(decision).find((key) => key !== 'note' && !REQUIRED.includes(key));
  if (unknown !== undefined) return `${clip(unknown, 80)} is not part of a decision`;
  const missing = REQUIRED.find((key) => typeof decision[key] !== 'string');
  if (missing) return `a decision needs ${missing}, as text`;
  if (!/^[0-9a-f]{32}$/.test(decision['approval_id'] as string)) return "approval_id must be an approval's whole id";
  if (Object.hasOwn(ANSWERS, decision['answer'] as string)) return undefined;
  return `answer must be one of ${Object.keys(ANSWERS).join(', ')}`;
}

export function createApprover({ store }: { readonly store: Store }): Approver {
  return {
    announce: (channel, options) => announce(store, channel, options),
    async decide(decision) {
      const problem = problemIn(decision);
      if (problem) throw new AgentrtError('invalid_argument', problem);
      const { run_id: runId, approval_id: approvalId, hash, answer, by, note } = decision;
      return summarizeApproval(await ANSWERS[answer](store, { runId, approvalId, hash, by, note: note ?? undefined }));
    },
  };
}
