// Makes the inbox's decisions: one for each approval, on the hash that it had when it was shown.
import { codeOf, messageOf, type GrantTerms, type Json, type OperatorAnswer } from '../../../core/index.ts';
import { approveShown, getApproval, rejectShown, resolveShown, type Decided } from '../../../operator/index.ts';
import { explainApproval, type InboxItem } from '../../../operator/inbox/index.ts';
import { shortId } from '../../shared/approval-rows.ts';
import { notify } from '../../shared/index.ts';
import { signerFor } from '../../shared/signer.ts';
import { ENDS_THE_BATCH } from '../batch.ts';
import { askLine, type Backdrop, type Session } from './session.ts';

/** An owner that is running picks up an approval well within this. */
const PICK_UP_MS = 3000;

export interface Choice {
  readonly answer: OperatorAnswer;
  readonly note?: string | undefined;
  readonly args?: Json;
  readonly grant?: GrantTerms;
}

const DONE: Record<OperatorAnswer, string> = {
  approve: 'approved',
  reject: 'rejected, and stopped',
  reject_and_continue: 'rejected',
  happened: 'recorded as happened',
  did_not_happen: 'recorded as not happened',
};

const isRejection = ({ answer }: Choice): boolean => answer.startsWith('reject');

async function decideOne({ store, signer }: Session, item: InboxItem, choice: Choice): Promise<Decided> {
  const { answer, note, args, grant } = choice;
  const { id: approvalId, run_id: runId, hash } = item;
  const signing = await signerFor(store, await getApproval(store, runId, approvalId), signer, !isRejection(choice));
  const shown = { runId, approvalId, hash, note, ...signing };
  if (answer === 'approve') return approveShown(store, { ...shown, args, grant });
  if (isRejection(choice)) return rejectShown(store, { ...shown, continue: answer === 'reject_and_continue' });
  return resolveShown(store, { ...shown, happened: answer === 'happened' });
}

function outcomeOf({ answer, args, grant }: Choice, { missing, grantId }: Decided): string {
  const amended = args === undefined ? '' : 'amended and ';
  if (missing > 0) return `${amended}signed; ${missing} more must sign`;
  if (grantId !== null) return `approved, with the standing grant ${shortId(grantId)}`;
  return grant ? 'approved, with NO standing grant, since not all who signed chose it' : amended + DONE[answer];
}

/** From a little later, and for as long as the approved call has not started, the list says so. */
function watchForStart(session: Session, approved: Decided): void {
  const { store, screen, unstarted } = session;
  const { runId, id, tool } = approved;
  const look = async (): Promise<void> => {
    const { waits_for: waitsFor } = await explainApproval(store, await getApproval(store, runId, id));
    const why = waitsFor === 'unpause' ? 'changes are paused' : 'nothing is running to carry it out';
    if (waitsFor === null) unstarted.delete(id);
    else {
      unstarted.set(id, `Approved, but ${why}: ${tool}, run ${shortId(runId)}`);
      watchForStart(session, approved);
    }
    screen.wake();
  };
  setTimeout(() => void look().catch(() => {}), PICK_UP_MS).unref();
}

async function decideEach(session: Session, items: readonly InboxItem[], choice: Choice): Promise<number> {
  const counts = new Map<string, number>();
  const problems: string[] = [];
  /** One of each owner stands for all of its calls. */
  const approved = new Map<string, Decided>();
  let count = 0;
  for (const item of items) {
    if (session.screen.closed.aborted) break;
    try {
      const decided = await decideOne(session, item, choice);
      const outcome = outcomeOf(choice, decided);
      counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      session.record.push(`run ${shortId(item.run_id)}: ${outcome}: ${item.headline.text}`);
      if (decided.status === 'approved') approved.set(decided.owner, decided);
      // The list learns of it only at its next look, and the person may be quicker than that.
      if (decided.status !== 'pending')
        session.inbox = { ...session.inbox, items: session.inbox.items.filter(({ id }) => id !== item.id) };
      count++;
    } catch (error) {
      problems.push(messageOf(error));
      if (codeOf(error) === 'signing_failed' || codeOf(error) === 'not_authorized') session.isKeyDoubted = true;
      if (ENDS_THE_BATCH.test(codeOf(error) ?? 'store_')) break;
    }
  }
  const counted = (number: number): string => (items.length > 1 ? `${number} ` : '');
  const said = [...counts].map(([outcome, number]) => counted(number) + outcome);
  if (problems.length > 0) said.push(`${counted(items.length - count)}NOT decided: ${problems[0]}`);
  session.message = said.join('; ');
  for (const decided of approved.values()) watchForStart(session, decided);
  return count;
}

/** Asks for a key if there is none, or the last one failed. False if the person backs out. */
async function hasKey(session: Session, backdrop: Backdrop): Promise<boolean> {
  const known = session.signer.key ?? (process.env['AGENTRT_KEY'] || undefined);
  if (known !== undefined && !session.isKeyDoubted) return true;
  const question = `Your SSH key to sign with ${known ? `[${known}]` : '(-key or AGENTRT_KEY skips this)'}:`;
  const typed = await askLine(session, backdrop, question);
  const key = typed === '' ? known : typed;
  if (key === undefined) return false;
  [session.signer, session.isKeyDoubted] = [{ ...session.signer, key }, false];
  return true;
}

/** False if nothing was decided. */
export async function decide(
  session: Session,
  backdrop: Backdrop,
  items: readonly InboxItem[],
  choice: Choice,
): Promise<boolean> {
  const { screen } = session;
  const isNamed = items.some(({ signatures }) => signatures !== null);
  if (isNamed && !isRejection(choice) && !(await hasKey(session, backdrop))) return false;
  backdrop(['Deciding']);
  const work = (): Promise<number> => decideEach(session, items, choice);
  const signs = isNamed && (!isRejection(choice) || session.signer.key !== undefined);
  const count = await (signs ? screen.lend(() => (notify('Signing with your SSH key.'), work())) : work());
  screen.forgetKeys();
  return count > 0;
}

const ASKED = {
  n: ['reject_and_continue', 'Reject', 'Note for the agent'],
  s: ['reject', 'Stop the run of', 'Note'],
  h: ['happened', 'Record that it HAPPENED:', 'Note'],
  d: ['did_not_happen', 'Record that it did NOT happen:', 'Note'],
} as const;

/** For the keys whose decision takes a note. Enter confirms, so that no slip of one key decides. */
export async function decideWithNote(
  session: Session,
  backdrop: Backdrop,
  items: readonly InboxItem[],
  key: keyof typeof ASKED,
): Promise<boolean> {
  const [answer, verb, label] = ASKED[key];
  const [only] = items.length === 1 ? items : [];
  const what = only ? `${only.headline.who}'s call to ${only.tool}` : `${items.length} calls`;
  const warning = only?.in_doubt && isRejection({ answer }) ? ' It may have happened, and stays in doubt.' : '';
  const note = await askLine(session, backdrop, `${verb} ${what}.${warning} ${label}, then Enter; Esc goes back:`);
  return note !== undefined && decide(session, backdrop, items, { answer, note: note || undefined });
}
