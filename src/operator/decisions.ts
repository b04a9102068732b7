// What an operator can decide. None of it needs the agent, its tools or its policy, and none of it runs anything.
import {
  AgentrtError,
  cancelRun,
  cancelUnlessInDoubt,
  canonical,
  isObject,
  decideApproval,
  isFinished,
  notPending,
  type OperatorAnswer,
  type Observer,
  type RunState,
  type Transition,
} from '../core/index.ts';
import { readApproval, refuseMisspelt, type Approval } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { getApproval } from './approvals.ts';
import { storeUnattended, unattendedIdOf } from './unattended.ts';

const MAX_LABEL_CHARACTERS = 200;
const MAX_NOTE_CHARACTERS = 4000;

export interface Attribution {
  /** A label, recorded as given and never verified. */
  readonly by: string;
  readonly note?: string | undefined;
  readonly observer?: Observer | undefined;
}

/** Names an approval and the hash that it had when it was shown. */
export interface ShownDecision extends Attribution {
  readonly runId: string;
  readonly approvalId: string;
  readonly hash: string;
}

/** Throws `invalid_argument` for a label or note that could not be recorded exactly. */
export function checkAttribution({ by, note = '' }: Attribution): void {
  const fits = (text: unknown, most: number): boolean =>
    typeof text === 'string' && text.length <= most && !/[\0\p{Cs}]/u.test(text);
  if (by === '' || !fits(by, MAX_LABEL_CHARACTERS)) {
    throw new AgentrtError('invalid_argument', `by must name who decides, in 1 to ${MAX_LABEL_CHARACTERS} characters`);
  }
  if (!fits(note, MAX_NOTE_CHARACTERS)) {
    throw new AgentrtError('invalid_argument', `a note is text of at most ${MAX_NOTE_CHARACTERS} characters`);
  }
}

/** Someone who passes `args` means to approve those, so they must not be ignored if the call has others. */
function refuseOtherArguments(decision: ShownDecision, { id, args }: Approval): void {
  if (!('args' in decision) || decision.args === undefined) return;
  if (isObject(decision.args) && canonical(decision.args) === canonical(args)) return;
  const wayOut = 'leave args out, or reject the call and have it sent again';
  throw new AgentrtError('invalid_argument', `approval ${id} covers the arguments that were shown; ${wayOut}`);
}

/** The run, with the approval stored if it was shown for an unattended call. */
async function loadToDecide(store: Store, { runId, approvalId, observer }: ShownDecision): Promise<RunState> {
  const state = await store.load(runId);
  if (unattendedIdOf(store, state) !== approvalId) return state;
  await storeUnattended(store, state, observer);
  return store.load(runId);
}

async function decide(store: Store, decision: ShownDecision, answer: OperatorAnswer): Promise<Approval> {
  refuseMisspelt(decision, ['args', 'continue']);
  checkAttribution(decision);
  const { runId, approvalId, observer } = decision;
  const state = await loadToDecide(store, decision);
  const { run, step, approval: latest } = state;
  // Read again in full: the hash covers large values only by their digests.
  const stored = await (step && latest?.id === approvalId
    ? readApproval(store, { run, step, approval: latest })
    : getApproval(store, runId, approvalId));
  if (stored.status !== 'pending' && stored.status !== 'expired') throw notPending(approvalId, stored.status);
  if (stored.unread !== null && stored.hash === decision.hash) {
    throw new AgentrtError(
      'approval_altered',
      `approval ${approvalId} cannot be decided: ${stored.unread}; cancel run ${runId}`,
    );
  }
  if (answer === 'approve') refuseOtherArguments(decision, stored);
  const { approval } = await store.applyFrom(
    state,
    (draft) => decideApproval(draft, { ...decision, answer }),
    observer,
  );
  if (!approval || approval.status === 'expired') throw notPending(approvalId, 'expired');
  const decidedAt = new Date(approval.decidedAt ?? 0).toISOString();
  return { ...stored, status: approval.status, decidedAt, decidedBy: approval.decidedBy, note: approval.note };
}

/** Grants the call. The run stays waiting until its driver or gate resumes it. */
export function approveShown(store: Store, decision: ShownDecision): Promise<Approval> {
  return decide(store, decision, 'approve');
}

/** Refuses the call and cancels the run; with `continue`, the agent gets the note and carries on instead. */
export function rejectShown(
  store: Store,
  decision: ShownDecision & { readonly continue?: boolean },
): Promise<Approval> {
  return decide(store, decision, decision.continue ? 'reject_and_continue' : 'reject');
}

/** Records whether an interrupted side effect happened: its step ends as done or as failed. */
export async function resolveShown(
  store: Store,
  decision: ShownDecision & { readonly happened: boolean },
): Promise<Approval> {
  if (typeof decision.happened !== 'boolean')
    throw new AgentrtError('invalid_argument', 'happened must be true or false');
  return decide(store, decision, decision.happened ? 'happened' : 'did_not_happen');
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
  const cancelRoot: Transition = (draft) => cancelRun(draft, attribution);
  if (!isRepeat) await end(runId, cancelRoot);

  let endedAny = !isRepeat;
  const family = await store.read.children(runId);
  for (const { id } of family) {
    await storeUnattended(store, await store.load(id), attribution.observer);
    let ends = false;
    await end(id, (draft) => {
      const asksAboutDoubt = draft.approval?.status === 'pending' && draft.step.doubt !== null;
      ends = !isFinished(draft.run.status) && !asksAboutDoubt;
      if (ends) cancelRun(draft, attribution);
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
  await store.apply(runId, (draft) => cancelUnlessInDoubt(draft, { reason, detail: note, by }));
}
