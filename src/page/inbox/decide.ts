// Sends decisions, signed by one touch where they need it, and says what came of them.
import type { Challenge, Decision, InboxItem, OperatorAnswer, Outcome, Problem } from '../../web/protocol.ts';
import { signWithPasskey } from '../account/passkeys.ts';
import { messageOf, post, visitor } from '../common/api.ts';
import { count, sentence } from '../common/format.ts';
import { outage, readAgain } from '../common/live.ts';
import { Shared, useShared } from '../common/shared.ts';
import { toast } from '../common/toasts.tsx';

/** Longer than a double click, whose second half would else land on whatever has moved under the pointer. */
export const SETTLE_MS = 400;

const DONE: Record<OperatorAnswer, string> = {
  approve: 'Approved',
  reject: 'Rejected',
  reject_and_continue: 'Rejected',
  happened: 'Recorded that it happened',
  did_not_happen: 'Recorded that it did not happen',
};

export type Answer = Pick<Decision, 'answer' | 'note' | 'args' | 'grant'>;

const isBusy = new Shared(false);
/** The ids of the approvals that this page has just answered. */
export const answered = new Shared<readonly string[]>([]);

export function useCanDecide(): boolean {
  const [busy, down] = [useShared(isBusy), useShared(outage)];
  return !busy && !down;
}

/** Only a rejection can do without. */
export const lacksPasskey = ({ signatures }: InboxItem): boolean =>
  signatures !== null && !visitor.value?.session?.passkey_id;

/** Those that can no longer be made are left unsigned, and fail by themselves. */
async function signed(decisions: Decision[], passkeyId: string): Promise<Decision[]> {
  const { challenge, parts } = await post<Challenge>('challenge', decisions);
  if (parts.every((part) => 'problem' in part)) return decisions;
  const assertion = await signWithPasskey(challenge, passkeyId);
  return decisions.map((decision, at) => {
    const part = parts[at];
    if (!part || 'problem' in part) return decision;
    return { ...decision, signature: part.batch.length > 0 ? { ...assertion, batch: part.batch } : assertion };
  });
}

function wordsFor({ code, message }: Problem): string {
  if (code === 'approval_not_pending') return 'Someone else decided first.';
  return code === 'approval_changed'
    ? 'It changed after it was shown. Read it again.'
    : sentence(message.replace('; nothing was decided', ''));
}

function report(items: readonly InboxItem[], { answer, args }: Answer, outcomes: readonly Outcome[]): void {
  const problems = outcomes.flatMap((outcome) => ('problem' in outcome ? outcome.problem : []));
  const missing = outcomes.flatMap((outcome) => ('missing' in outcome && outcome.missing > 0 ? outcome.missing : []));
  const done = outcomes.length - problems.length - missing.length;
  const [problem] = problems;
  if (problem && problems.length === outcomes.length) throw new Error(wordsFor(problem));
  if (items.length === 1) {
    const { action, target } = (items[0] as InboxItem).headline;
    return toast(
      'good',
      missing[0]
        ? `Signed. It needs ${count(missing[0], 'more signature')}.`
        : `${DONE[answer]}${args ? ' as amended' : ''}: ${action} ${args ? '' : target}`,
    );
  }
  const parts = [
    done > 0 && `${DONE[answer]} ${count(done, 'call')}.`,
    missing.length > 0 && `Signed ${missing.length}, which others must sign too.`,
    problem && `${count(problems.length, 'call was', 'calls were')} not decided. ${wordsFor(problem)}`,
  ];
  toast(problem ? 'warn' : 'good', parts.filter(Boolean).join(' '));
}

/** Gives each item the same answer, on the hash that it was shown with. Throws if none was recorded. */
export async function decide(items: readonly InboxItem[], answer: Answer): Promise<void> {
  if (isBusy.value) throw new Error('Another decision is under way.');
  isBusy.set(true);
  try {
    const passkeyId = visitor.value?.session?.passkey_id;
    const decisionOn = ({ run_id, id, hash }: InboxItem): Decision => ({ run_id, approval_id: id, hash, ...answer });
    const toSign = passkeyId ? items.filter(({ signatures }) => signatures !== null) : [];
    const ordered = [...toSign, ...items.filter((item) => !toSign.includes(item))];
    const first = passkeyId && toSign.length > 0 ? await signed(toSign.map(decisionOn), passkeyId) : [];
    const outcomes = await post<Outcome[]>('decisions', [...first, ...ordered.slice(first.length).map(decisionOn)]);
    report(ordered, answer, outcomes);
    answered.set(ordered.filter((_, at) => outcomes[at] && !('problem' in outcomes[at])).map(({ id }) => id));
  } finally {
    readAgain();
    setTimeout(() => isBusy.set(false), SETTLE_MS);
  }
}

/** For a button that has no form to show a problem in. */
export function decideNow(item: InboxItem, answer: OperatorAnswer): void {
  decide([item], { answer }).catch((error: unknown) => toast('bad', messageOf(error)));
}
