// How people decide an approval. Nothing here runs a call, and the process that does checks every signature again (G11).
import { decisionsIn, grantIdOf, signersOf, votesFor } from '../decisions.ts';
import type { DecisionRecord, GrantTerms, OperatorAnswer, Verify } from '../decisions.ts';
import { AgentrtError } from '../errors.ts';
import type { ActorMembers, DecisionMembers } from '../events.ts';
import { missingFrom, type Quorum } from '../quorum.ts';
import type { ApprovalRecord, ApprovalStatus } from '../records.ts';
import { assertIntact, expireApproval, statusAt } from './approvals.ts';
import { releaseStep } from './caps.ts';
import type { Draft } from './draft.ts';
import { endStep } from './steps.ts';

export interface OperatorDecision {
  readonly approvalId: string;
  /** The hash of the approval as it was shown. */
  readonly hash: string;
  readonly record: DecisionRecord;
  readonly actor: ActorMembers;
  /** The text that the record's signature covers, if it has one. */
  readonly statement?: string | undefined;
  readonly verify: Verify;
}

/** Rejecting is safe. Every other answer lets work go on. */
export const needsAuthority = (answer: OperatorAnswer): boolean => !answer.startsWith('reject');

export function notPending(id: string, status: ApprovalStatus): AgentrtError {
  const code = status === 'expired' ? 'approval_expired' : 'approval_not_pending';
  return new AgentrtError(code, `approval ${id} is not pending: it is already ${status}`);
}

/** The run's pending approval, provided that it is the one that was shown. */
export function approvalToDecide(draft: Draft, approvalId: string, hash: string): ApprovalRecord {
  const { approval } = draft;
  if (approval?.id === approvalId && approval.status !== 'pending') throw notPending(approvalId, approval.status);
  if (approval?.id !== approvalId || approval.hash !== hash || draft.run.status !== 'WAITING_FOR_APPROVAL') {
    const wayOut = 'run the command again and read it before deciding';
    throw new AgentrtError('approval_changed', `approval ${approvalId} changed after it was shown; ${wayOut}`);
  }
  assertIntact(draft.run, draft.step, approval);
  return approval;
}

export function meansOf({ slack, signature }: Pick<DecisionRecord, 'slack' | 'signature'>): DecisionMembers['means'] {
  if (slack !== undefined) return 'slack';
  return signature === null ? 'name' : typeof signature === 'string' ? 'ssh' : 'passkey';
}

function membersOf({ approvalId, hash, record, actor, statement }: OperatorDecision): DecisionMembers {
  const { answer, note, slack, signature } = record;
  const signed = signature !== null && { statement, signature };
  return {
    approval_id: approvalId,
    hash,
    answer,
    ...actor,
    means: meansOf(record),
    slack,
    note: note ?? undefined,
    ...signed,
  };
}

/** Records the answer that ends the wait. `signers` made up its quorum, if it has one. */
export function markDecided(
  draft: Draft,
  approval: ApprovalRecord,
  members: DecisionMembers & { readonly answer: OperatorAnswer; readonly quorum?: Quorum },
  signers?: readonly string[],
): void {
  const { answer, by, note = null } = members;
  const status = answer === 'approve' ? 'approved' : needsAuthority(answer) ? 'resolved' : 'rejected';
  draft.putApproval({ ...approval, status, decidedAt: draft.now, decidedBy: signers?.join(', ') ?? by, note });
  draft.updateRun({ pendingApprovalId: null });
  const happened = status === 'resolved' ? answer === 'happened' : undefined;
  draft.emit('approval.decided', { status, ...members, happened, signers }, draft.step.id);
}

function addGrant(draft: Draft, approval: ApprovalRecord, terms: GrantTerms, decisions: DecisionRecord[]): void {
  const id = grantIdOf(approval.id, terms);
  const { owner, tool, expires_at: expires } = terms;
  const origin = { runId: approval.runId, approvalId: approval.id, approvalHash: approval.hash, decisions };
  const use = { createdAt: draft.now, used: 0, lastUsedAt: null, revokedAt: null, revokedBy: null };
  draft.shared.push({
    kind: 'add_grant',
    grant: { id, owner, tool, expiresAt: Date.parse(expires), terms, ...origin, ...use },
  });
  draft.emit('grant.created', { grant_id: id, approval_id: approval.id, terms }, draft.step.id);
}

/** Ends the step, for any answer but `approve`. */
function endByAnswer(draft: Draft, { record: { answer, note }, actor }: OperatorDecision): void {
  if (needsAuthority(answer)) {
    const happened = answer === 'happened';
    const value = `an operator found that the interrupted call ${happened ? 'happened' : 'did not happen'}${note ? `: ${note}` : ''}`;
    if (!happened) releaseStep(draft);
    return endStep(draft, { status: happened ? 'done' : 'failed', kind: 'resolved', value });
  }
  const ending = { status: 'CANCELLED', reason: 'approval_rejected', detail: note, actor } as const;
  const warning = draft.step.doubt === null ? '' : ' (an earlier attempt may have taken effect)';
  const value = `${note ?? 'an operator rejected this call'}${warning}`;
  endStep(draft, { status: 'rejected', kind: 'rejected', value }, answer === 'reject' ? { ending } : {});
}

/** Records a person's answer, or the approval's expiry if that came first. It stays pending while its quorum is short. */
export function decideApproval(draft: Draft, decision: OperatorDecision): void {
  const { record, verify } = decision;
  const { answer, grant } = record;
  const shown = approvalToDecide(draft, decision.approvalId, decision.hash);
  if (statusAt(shown, draft.now) === 'expired') return expireApproval(draft);
  if ((answer === 'happened' || answer === 'did_not_happen') && draft.step.doubt === null) {
    const message = `approval ${shown.id} is not about an interrupted side effect; approve or reject it`;
    throw new AgentrtError('not_interrupted', message);
  }

  const quorum = needsAuthority(answer) ? shown.quorum : null;
  const decisions = [...decisionsIn(shown.decisions).filter(({ by }) => by !== record.by), record];
  const approval = quorum ? { ...shown, decisions } : shown;
  const missingAmong = (votes: readonly DecisionRecord[]): number =>
    quorum ? missingFrom(quorum, signersOf(approval, votes, verify)) : 0;
  const votes = votesFor(decisions, answer);
  const missing = missingAmong(votes);
  if (missing > 0) {
    draft.putApproval(approval);
    return draft.emit('approval.signed', { ...membersOf(decision), missing }, draft.step.id);
  }

  const signers = quorum ? signersOf(approval, votes, verify).map(({ name }) => name) : undefined;
  markDecided(draft, approval, { ...membersOf(decision), answer }, signers);
  if (answer !== 'approve') return endByAnswer(draft, decision);
  const granters = grant ? votesFor(decisions, answer, grant) : [];
  if (grant && missingAmong(granters) === 0) addGrant(draft, approval, grant, granters);
}
