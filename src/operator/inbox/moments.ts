// The events of a step that a person would want on its timeline, in words.
import type { DecisionMembers } from '../../core/index.ts';
import type { LoggedEvent } from '../audit/fold.ts';

export interface Moment {
  readonly at: string;
  readonly kind: 'wait' | 'decision' | 'start' | 'trouble';
  readonly text: string;
  /** A person's note on their decision. */
  readonly note?: string | undefined;
  readonly approval_id?: string | undefined;
  /** The run that it waits on. */
  readonly run_id?: string | undefined;
}

const ANSWER_WORDS = {
  approve: 'approved it',
  reject: 'rejected it',
  reject_and_continue: 'rejected it, and let the agent go on',
  happened: 'found that it happened',
  did_not_happen: 'found that it did not happen',
};
const MEANS_WORDS: Record<string, string> = { ssh: 'an SSH key', passkey: 'a passkey', slack: 'Slack' };
const VOID_WORDS: Record<string, string> = {
  amended: 'the call was amended',
  late_outcome: 'the outcome arrived after all',
  tool_changed: 'the tool changed',
  verdict_changed: 'what the call would do, or its rule, changed',
  grant_expired: 'it was not used in time',
};

function decisionText({ by, answer, means = 'name', verified }: DecisionMembers, status = 'approved'): string {
  const did = answer ? ANSWER_WORDS[answer] : `${status} it`;
  const how = MEANS_WORDS[means];
  return how ? `${by} ${did}, signed through ${how}${verified ? '' : ' (not checked)'}` : `${by} ${did} (not signed)`;
}

export function momentOf({ at, type, payload }: LoggedEvent): Moment | undefined {
  switch (type) {
    case 'approval.requested':
      return { at, kind: 'wait', text: 'Asked for a decision', approval_id: payload.approval_id };
    case 'approval.signed':
      return {
        at,
        kind: 'decision',
        text: `${decisionText(payload)}; ${payload.missing} more needed`,
        note: payload.note,
      };
    case 'approval.decided':
      return { at, kind: 'decision', text: decisionText(payload, payload.status), note: payload.note };
    case 'step.amended':
      return { at, kind: 'decision', text: `${payload.by} changed its arguments` };
    case 'grant.created':
      return { at, kind: 'decision', text: 'Calls like it were allowed for a while' };
    case 'approval.reopened':
      return { at, kind: 'trouble', text: 'Too few signatures counted, so it was asked again' };
    case 'approval.voided':
      return {
        at,
        kind: 'wait',
        text: `The approval was set aside: ${VOID_WORDS[payload.cause] ?? payload.cause.replaceAll('_', ' ')}`,
      };
    case 'approval.expired':
      return { at, kind: 'trouble', text: 'Nobody decided in time' };
    case 'step.tool_started': {
      if (payload.grant_id) return { at, kind: 'start', text: 'Started under a standing grant' };
      const text = payload.attempt > 1 ? `Started again (attempt ${payload.attempt})` : 'Started';
      return payload.approval_id || payload.attempt > 1 ? { at, kind: 'start', text } : undefined;
    }
    case 'step.interrupted':
      return { at, kind: 'trouble', text: `Cut off: ${payload.cause}` };
    case 'run.waiting':
      return { at, kind: 'wait', text: 'Waited for another agent', run_id: payload.on_run_id };
    case 'run.paused':
      return { at, kind: 'wait', text: 'Held by a pause' };
    case 'run.finished':
      return payload.by && payload.reason === 'operator_cancelled'
        ? { at, kind: 'decision', text: `${payload.by} cancelled the run` }
        : undefined;
    default:
      return undefined;
  }
}
