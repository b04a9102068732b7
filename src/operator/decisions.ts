// What an operator can decide. None of it needs the agent, its tools or its policy, and none of it runs anything.
import {
  AgentrtError,
  ANSWERS,
  cancelRun,
  cancelUnlessInDoubt,
  decideApproval,
  foldName,
  grantIdOf,
  isFinished,
  missingFrom,
  notPending,
  signersOf,
  statementOf,
  votesFor,
  type GrantTerms,
  type OperatorAnswer,
  type RunState,
  type Transition,
} from '../core/index.ts';
import { readApproval, refuseMisspelt, type Approval } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { amendmentOf } from './amend.ts';
import { getApproval } from './approvals.ts';
import { actorOf, checkAttribution, type Attribution } from './attribution.ts';
import { ownersFile, reopenIfUnsigned, sign, type Signing, type Unsigned } from './authority.ts';
import { checkGrant } from './grants.ts';
import { storeUnattended, unattendedIdOf } from './unattended.ts';

/** Names an approval and the hash that it had when it was shown. */
export interface ShownDecision extends Attribution, Signing {
  readonly runId: string;
  readonly approvalId: string;
  readonly hash: string;
  /** @internal The Slack id of the person, if they answered there. `key` is then one that is listed for Slack. */
  readonly slack?: string | undefined;
}

export interface ShownApproval extends ShownDecision {
  /** Amends the call: all the arguments that are to run, with any masked ones as they were shown. */
  readonly args?: unknown;
  /** Also makes a standing grant, on the terms that `proposeGrant` gave. */
  readonly grant?: GrantTerms | undefined;
}

/** The approval after a decision. After an amendment it is a new one. */
export interface Decided extends Approval {
  /** How many more people must give the same answer. While that is above 0, it is still `pending`. */
  readonly missing: number;
  /** The standing grant that this decision completed, if any. */
  readonly grantId: string | null;
}

/** The run, with the approval stored if it was shown for an unattended call, or reopened if it lacks its signatures. */
async function loadToDecide(store: Store, { runId, approvalId, observer }: ShownDecision): Promise<RunState> {
  const state = await store.load(runId);
  if (state.approval?.id === approvalId && state.approval.status === 'approved') {
    await reopenIfUnsigned(store, runId);
    return store.load(runId);
  }
  if (unattendedIdOf(store, state) !== approvalId) return state;
  await storeUnattended(store, state, observer);
  return store.load(runId);
}

interface Prepared extends Unsigned {
  readonly state: RunState;
  readonly amend: Transition | undefined;
}

/** Checks all but the signature, and works out what is to be signed. */
async function prepare(store: Store, decision: ShownApproval, answer: OperatorAnswer): Promise<Prepared> {
  refuseMisspelt(decision, ['args', 'continue', 'grant', 'signature']);
  checkAttribution(decision);
  const { runId, approvalId, hash } = decision;
  const state = await loadToDecide(store, decision);
  const { run, step, approval: latest } = state;
  // Read again in full: the hash covers large values only by their digests.
  const stored = await (step && latest?.id === approvalId
    ? readApproval(store, { run, step, approval: latest })
    : getApproval(store, runId, approvalId));
  if (stored.status !== 'pending' && stored.status !== 'expired') throw notPending(approvalId, stored.status);
  if (stored.unread !== null && stored.hash === hash) {
    throw new AgentrtError(
      'approval_altered',
      `approval ${approvalId} cannot be decided: ${stored.unread}; cancel run ${runId}`,
    );
  }
  const by = stored.quorum ? foldName(decision.by) : decision.by;
  const { args, grant }: Partial<ShownApproval> = answer === 'approve' && stored.status === 'pending' ? decision : {};
  const amend = step && args !== undefined ? await amendmentOf(store, step, stored, { args, hash, by }) : undefined;
  if (amend && grant) throw new AgentrtError('invalid_argument', 'a call cannot be amended and granted at once');
  const amended = amend && store.plan(state, amend)?.after.approval;
  return {
    state,
    step,
    amend,
    quorum: stored.quorum,
    identity: await store.signingIdentity(),
    subject: amended ?? { id: approvalId, runId, hash },
    record: {
      by,
      answer,
      note: decision.note || null,
      grant: grant ? checkGrant(store, step, stored, grant) : null,
      ...(decision.slack !== undefined && { slack: decision.slack }),
    },
  };
}

/** Gives any of the answers. */
export async function answerShown(store: Store, decision: ShownApproval, answer: OperatorAnswer): Promise<Decided> {
  const prepared = await prepare(store, decision, answer);
  const { state, amend, subject } = prepared;
  const { record, statement, isVerified, verify } = await sign(prepared, decision);
  const made = {
    approvalId: subject.id,
    hash: subject.hash,
    record,
    actor: actorOf(record.by, isVerified),
    statement,
    verify,
  };
  const transition: Transition = (draft) => {
    amend?.(draft);
    decideApproval(draft, made);
  };
  const { run, step, approval } = await store.applyFrom(state, transition, decision.observer);
  if (!step || !approval || approval.status === 'expired') throw notPending(decision.approvalId, 'expired');
  const { quorum, status, decisions } = approval;
  const missing =
    quorum && status === 'pending' ? missingFrom(quorum, signersOf(approval, votesFor(decisions, answer), verify)) : 0;
  const grant = record.grant && (await store.shared.grant(grantIdOf(approval.id, record.grant)));
  return { ...(await readApproval(store, { run, step, approval })), missing, grantId: grant?.id ?? null };
}

/** The text to sign for a decision whose key is elsewhere. Give the signature with the very same decision. */
export async function statementFor(
  store: Store,
  decision: ShownApproval & { readonly answer: OperatorAnswer },
): Promise<string> {
  if (!ANSWERS.includes(decision.answer))
    throw new AgentrtError('invalid_argument', `answer must be one of ${ANSWERS.join(', ')}`);
  const { identity, subject, record } = await prepare(store, decision, decision.answer);
  return statementOf(identity, subject, record);
}

/** The approvers file of the run's owner, if it has one that can be read from here. */
export const approversFileOf = async (store: Store, runId: string): Promise<string | undefined> =>
  ownersFile((await store.load(runId)).step);

/** Approves the call, or signs toward its quorum. The run stays waiting until its driver or gate resumes it. */
export function approveShown(store: Store, decision: ShownApproval): Promise<Decided> {
  return answerShown(store, decision, 'approve');
}

/** Refuses the call and cancels the run; with `continue`, the agent gets the note and carries on instead. */
export function rejectShown(store: Store, decision: ShownDecision & { readonly continue?: boolean }): Promise<Decided> {
  return answerShown(store, decision, decision.continue ? 'reject_and_continue' : 'reject');
}

/** Records whether an interrupted side effect happened: its step ends as done or as failed. */
export async function resolveShown(
  store: Store,
  decision: ShownDecision & { readonly happened: boolean },
): Promise<Decided> {
  if (typeof decision.happened !== 'boolean')
    throw new AgentrtError('invalid_argument', 'happened must be true or false');
  return answerShown(store, decision, decision.happened ? 'happened' : 'did_not_happen');
}

/**
 * Ends an unfinished run, and its unfinished descendants. Each is a commit, so one that was cut short can be repeated.
 * A descendant whose call is listed as in doubt stays, as only a decision about that very call may end it (G4).
 */
export async function cancel(
  store: Store,
  { runId, ...attribution }: Attribution & { readonly runId: string },
): Promise<void> {
  checkAttribution(attribution);
  const end = (id: string, transition: Transition): Promise<unknown> =>
    store.apply(id, transition, attribution.observer);
  const root = await store.load(runId);
  const isRepeat = root.run.reason === 'operator_cancelled';
  const cancelRoot: Transition = (draft) => cancelRun(draft, actorOf(attribution.by), attribution.note);
  if (!isRepeat) await end(runId, cancelRoot);

  let endedAny = !isRepeat;
  const family = await store.read.children(runId);
  for (const { id } of family) {
    await storeUnattended(store, await store.load(id), attribution.observer);
    let ends = false;
    await end(id, (draft) => {
      const asksAboutDoubt = draft.approval?.status === 'pending' && draft.step.doubt !== null;
      ends = !isFinished(draft.run.status) && !asksAboutDoubt;
      if (ends) cancelRun(draft, actorOf(attribution.by), attribution.note);
    });
    endedAny ||= ends;
    family.push(...(await store.read.children(id)));
  }
  // Where it found nothing to do, this says that the run has finished.
  if (!endedAny) await end(runId, cancelRoot);
}

/** Cancels one run on a program's authority, unless it has finished or its call is in doubt. */
export async function withdraw(
  store: Store,
  { runId, by, note, reason }: Attribution & { readonly runId: string; readonly reason: string },
): Promise<void> {
  await store.apply(runId, (draft) => cancelUnlessInDoubt(draft, { reason, detail: note, actor: actorOf(by) }));
}
