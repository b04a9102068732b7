// What a surface away from the terminal needs: to hear of each approval that waits, and to hand a decision back.
import { AgentrtError, ANSWERS, clip, isObject, type JsonObject, type Signature } from '../../core/index.ts';
import { challengeFor, NAMESPACE } from '../../permissions/approvers/index.ts';
import type { Store } from '../../store/index.ts';
import { answerShown, statementFor, type ShownApproval } from '../decisions.ts';
import { summarizeApproval, type ApprovalSummary } from '../views.ts';
import { announce, type AnnounceOptions, type Channel } from './announce.ts';

export interface RemoteDecision {
  readonly run_id: string;
  readonly approval_id: string;
  /** The hash of the approval as it was shown. */
  readonly hash: string;
  readonly answer: 'approve' | 'reject' | 'reject_and_continue' | 'happened' | 'did_not_happen';
  /** Who decided. Without a signature, the surface vouches for it. */
  readonly by: string;
  readonly note?: string | null;
  /** With `approve`, amends the call. */
  readonly args?: JsonObject;
  /** Of what `statement` gives for the rest of this decision. */
  readonly signature?: Signature;
}

export interface Signable {
  readonly statement: string;
  /** For `ssh-keygen -Y sign -n`. */
  readonly namespace: string;
  /** For a passkey, in base64url. */
  readonly challenge: string;
}

export interface Approver {
  /** Tells `channel` of each approval that waits, now or later, until `signal` aborts. */
  announce(channel: Channel, options?: AnnounceOptions): Promise<void>;
  /** Checks the decision's shape, so it can come straight from a request. Nothing runs. */
  decide(decision: RemoteDecision): Promise<ApprovalSummary & { readonly missing: number }>;
  /** What a named approver signs to make this decision. It decides nothing. */
  statement(decision: RemoteDecision): Promise<Signable>;
}

const REQUIRED = ['run_id', 'approval_id', 'hash', 'answer', 'by'];
const OPTIONAL = ['note', 'args', 'signature'];
const OF_PASSKEY = ['authenticator_data', 'client_data_json', 'id', 'signature'];

function problemIn(decision: unknown): string | undefined {
  if (!isObject(decision)) return `a decision is an object with ${REQUIRED.join(', ')}`;
  const unknown = Object.keys(decision).find((key) => !OPTIONAL.includes(key) && !REQUIRED.includes(key));
  if (unknown !== undefined) return `${clip(unknown, 80)} is not part of a decision`;
  const missing = REQUIRED.find((key) => typeof decision[key] !== 'string');
  if (missing) return `a decision needs ${missing}, as text`;
  if (!/^[0-9a-f]{32}$/.test(decision['approval_id'] as string)) return "approval_id must be an approval's whole id";
  const { signature = '', args, answer } = decision;
  const isPasskey = isObject(signature) && Object.keys(signature).sort().join() === OF_PASSKEY.join();
  if (typeof signature !== 'string' && !isPasskey)
    return `signature is an SSH signature, or a passkey's ${OF_PASSKEY.join(', ')}`;
  if (args !== undefined && answer !== 'approve') return 'args goes only with the answer approve';
  if (ANSWERS.some((known) => known === answer)) return undefined;
  return `answer must be one of ${ANSWERS.join(', ')}`;
}

/** `approvers` is the path of the approvers file. By default it is that of each call's owner, if that is on this machine. */
export function createApprover({
  store,
  approvers,
}: {
  readonly store: Store;
  readonly approvers?: string | undefined;
}): Approver {
  function checked(decision: RemoteDecision): ShownApproval {
    const problem = problemIn(decision);
    if (problem) throw new AgentrtError('invalid_argument', problem);
    const { run_id: runId, approval_id: approvalId, hash, by, note, args, signature } = decision;
    return { runId, approvalId, hash, by, note: note ?? undefined, args, signature, approvers };
  }
  return {
    announce: (channel, options) => announce(store, channel, options),
    async decide(decision) {
      const shown = checked(decision);
      const decided = await answerShown(store, shown, decision.answer);
      return { ...summarizeApproval(decided), missing: decided.missing };
    },
    async statement(decision) {
      const statement = await statementFor(store, { ...checked(decision), answer: decision.answer });
      return { statement, namespace: NAMESPACE, challenge: challengeFor(statement) };
    },
  };
}
