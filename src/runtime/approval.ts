import {
  decisionsIn,
  expiryOf,
  INTERRUPTED,
  isIntact,
  messageOf,
  statusAt,
  unsealMasked,
  type ApprovalStatus,
  type Body,
  type Json,
  type OperatorAnswer,
  type Quorum,
  type Sealed,
} from '../core/index.ts';
import type { BoundRecords, Store } from '../store/index.ts';

/** An approval as it is shown: whole, with sensitive fields masked. */
export interface Approval {
  readonly id: string;
  readonly runId: string;
  readonly stepId: string;
  /** A decision names this, and so is bound to what was shown. */
  readonly hash: string;
  readonly status: ApprovalStatus;
  readonly kind: string;
  readonly tool: string;
  /** The rule that asked for it. */
  readonly reason: string | null;
  /** The driver or gate whose call it is. */
  readonly owner: string;
  /** Why the agent says that it makes the call. Nothing checks it, and the hash does not cover it. */
  readonly agentReason: string | null;
  /** What will run. */
  readonly args: Json;
  /** What was first asked for, if an approver has amended the call; else null. */
  readonly originalArgs: Json;
  /** Who must sign. Null where there is no approvers file. */
  readonly quorum: Quorum | null;
  /** The answers that the database holds toward that quorum, and whether each `grants` too. They are checked when the call is about to run. */
  readonly signatures: readonly { readonly by: string; readonly answer: OperatorAnswer; readonly grants: boolean }[];
  readonly context: Json;
  readonly capability: Json;
  readonly presentation: Json;
  /** True when an earlier attempt may have taken effect. */
  readonly interrupted: boolean;
  /** True when the same call, sent before, may have taken effect. */
  readonly repeatsDoubt: boolean;
  /** RFC 3339, as are the other times. */
  readonly requestedAt: string;
  readonly expiresAt: string | null;
  readonly decidedAt: string | null;
  readonly decidedBy: string | null;
  readonly note: string | null;
  /** Why it could not be read whole, if so. Such an approval cannot be decided. */
  readonly unread: string | null;
}

const time = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

/** `unstored` are the bodies of an approval that has not been committed yet. */
export async function readApproval(
  store: Store,
  { approval, run, step }: BoundRecords,
  unstored: readonly Body[] = [],
): Promise<Approval> {
  const bodies = new Map(
    await store.read.bodiesOf(step, [step.args, approval.amended, approval.capability, approval.presentation]),
  );
  for (const body of unstored) bodies.set(body.digest, body);
  let unread = isIntact(run, step, approval) ? null : 'its stored fields do not match its hash';
  const open = (value: Sealed): Json => {
    try {
      return unsealMasked(value, bodies);
    } catch (error) {
      unread ??= messageOf(error);
      return value.value;
    }
  };
  return {
    id: approval.id,
    runId: run.id,
    stepId: step.id,
    hash: approval.hash,
    status: statusAt(approval, store.clock.now()),
    kind: approval.kind,
    tool: step.tool,
    reason: approval.reason,
    owner: run.owner,
    agentReason: step.reason,
    args: open(approval.amended ?? step.args),
    originalArgs: approval.amended && open(step.args),
    quorum: approval.quorum,
    signatures: decisionsIn(approval.decisions).map(({ by, answer, grant }) => ({
      by,
      answer,
      grants: Boolean(grant),
    })),
    context: run.context,
    capability: open(approval.capability),
    presentation: open(approval.presentation),
    interrupted: approval.kind === INTERRUPTED,
    repeatsDoubt: step.review?.repeatsDoubt === true,
    requestedAt: new Date(approval.requestedAt).toISOString(),
    expiresAt: time(expiryOf(approval)),
    decidedAt: time(approval.decidedAt),
    decidedBy: approval.decidedBy,
    note: approval.note,
    unread,
  };
}
