// What a tap on a button does. Slack says who tapped, and the approvers file says who that is (G11).
import { clip, codeOf, isList, isObject, messageOf, sanitize } from '../../core/index.ts';
import { approveShown, getApproval, hasApproved, rejectShown, reopenIfUnsigned } from '../../operator/index.ts';
import { readApprovers } from '../../permissions/approvers/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { noticeOf } from '../notice.ts';
import type { Place, SlackApi } from './api.ts';
import { messageFor, obstacleTo, outcomeOf } from './message.ts';

const NOTHING = 'Your tap changed nothing.';

export interface Tap {
  readonly answer: 'approve' | 'reject';
  readonly user: string;
  readonly place: Place;
  readonly shown: { readonly runId: string; readonly approvalId: string; readonly hash: string };
}

export interface TapContext {
  readonly store: Store;
  readonly api: SlackApi;
  readonly origin: string;
  /** The paths of the approvers file, and of the key that it lists for Slack. */
  readonly approvers: string;
  readonly key: string;
  readonly report: (text: string) => void;
}

const memberOf = (value: unknown, name: string): unknown => (isObject(value) ? value[name] : undefined);

/** Undefined for a payload that is about anything but one of our buttons. */
export function tapIn(payload: unknown): Tap | undefined {
  const [actions, container] = [memberOf(payload, 'actions'), memberOf(payload, 'container')];
  const action = memberOf(payload, 'type') === 'block_actions' && isList(actions) ? actions[0] : undefined;
  const [answer, value] = [memberOf(action, 'action_id'), memberOf(action, 'value')];
  const user = memberOf(memberOf(payload, 'user'), 'id');
  const [channel, ts] = [memberOf(container, 'channel_id'), memberOf(container, 'message_ts')];
  if (answer !== 'approve' && answer !== 'reject') return undefined;
  if (typeof user !== 'string' || typeof channel !== 'string' || typeof ts !== 'string') return undefined;
  const [, runId, approvalId, hash] = /^([0-9a-f]{32}) ([0-9a-f]{32}) ([0-9a-f]{64})$/.exec(String(value)) ?? [];
  if (!runId || !approvalId || !hash) return undefined;
  return { answer, user, place: { channel, ts }, shown: { runId, approvalId, hash } };
}

/** Gives what to tell the person, if the message itself will not show it. */
async function decide(approval: Approval, tap: Tap, context: TapContext): Promise<string | undefined> {
  const { store, approvers, key, report } = context;
  const { answer, user, shown } = tap;
  const by = [...readApprovers(approvers).values()].find(({ slack }) => slack === user)?.name;
  if (by === undefined) return `Your Slack id, ${user}, is not in the approvers file. ${NOTHING}`;
  const obstacle = obstacleTo(answer, approval);
  if (obstacle) return `${obstacle} ${NOTHING}`;
  // A second decision would replace the first, which may have been signed with the person's own key.
  if (answer === 'approve' && (await hasApproved(store, shown.runId, by))) return `You have signed already. ${NOTHING}`;

  const decision = { ...shown, by, slack: user, key, approvers };
  const { status, missing } = await (answer === 'approve' ? approveShown : rejectShown)(store, decision);
  report(`approval ${approval.id}: ${missing > 0 ? 'signed' : status} by ${by} in Slack`);
  return missing > 0 ? `You have signed. ${missing} more must sign before it runs.` : undefined;
}

async function answerTo(tap: Tap, context: TapContext): Promise<string | undefined> {
  const { store, api, origin, report } = context;
  const { runId, approvalId } = tap.shown;
  try {
    await reopenIfUnsigned(store, runId);
    const approval = await getApproval(store, runId, approvalId);
    if (approval.status === 'pending') return await decide(approval, tap, context);
    // The message may be one that a crash left unrecorded, which nothing else would close.
    await api
      .update(tap.place, messageFor(noticeOf(approval, origin), false))
      .catch((error: unknown) => report(`Slack: cannot close a message: ${messageOf(error)}`));
    return `${outcomeOf(approval)} ${NOTHING}`;
  } catch (error) {
    switch (codeOf(error)) {
      case 'approval_not_pending':
      case 'approval_expired':
        return `It no longer waits. ${NOTHING}`;
      case 'approval_changed':
        return `It changed after this message was sent, so read it in the inbox. ${NOTHING}`;
      case 'run_not_found':
      case 'approval_not_found':
        return `The server's database has no such approval. ${NOTHING}`;
      case 'not_authorized':
        return `That was refused: ${messageOf(error).replaceAll(context.approvers, 'the approvers file')}.`;
      default:
        // Such an error names the server's files, which are not Slack's to know.
        report(`Slack: a tap on approval ${approvalId} failed: ${messageOf(error)}`);
        return "The server could not handle your tap, and its output says why. See the inbox for the call's state.";
    }
  }
}

/** A tap is answered once, and never tried again. It never rejects. */
export async function takeTap(tap: Tap, context: TapContext): Promise<void> {
  const answer = await answerTo(tap, context);
  if (answer === undefined) return;
  await context.api
    .tell(tap.place.channel, tap.user, clip(sanitize(answer), 500))
    .catch((error: unknown) => context.report(`Slack: cannot answer a tap: ${messageOf(error)}`));
}
