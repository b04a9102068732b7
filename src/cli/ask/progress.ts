import { messageOf, sanitize, sanitizeLines } from '../../core/index.ts';
import { PAUSED_ACTIVITY, readCalls, type Answer, type Notice } from '../../transport/index.ts';
import { isAttended, notify } from '../shared/index.ts';
import { formatCall } from './format.ts';
import type { Invocation } from './invocation.ts';
import { liveRows } from './live-rows.ts';
import { takesEscapes } from '../shared/style.ts';

/**
 * What `ask` shows on stderr while it waits: approvals always, and at a terminal each call, what the agent is doing or
 * writing now, and a prompt.
 */
export interface Progress {
  readonly show: (notice: Notice) => void;
  readonly say: (text: string) => void;
  /** Clears what was passing, and shows the calls in `answer` that no notice did. */
  readonly end: (answer?: Answer) => Promise<void>;
}

export function createProgress({ project }: Invocation): Progress {
  const attended = isAttended();
  const live = attended && takesEscapes() ? liveRows(process.stderr) : undefined;
  const shownCallIds = new Set<string>();
  let shownApprovalId: string | undefined;
  let wasPaused = false;
  let superseded = new AbortController();
  // One thing at a time, so that nothing is written over a prompt.
  let queue = Promise.resolve();

  const say = (text: string): void => (live?.clear(), notify(text));

  function showCalls(calls: unknown): void {
    for (const call of attended ? readCalls(calls) : []) {
      if (!shownCallIds.has(call.id)) say(formatCall(call));
      shownCallIds.add(call.id);
    }
  }

  async function render({ agent, activity, calls, text, approval }: Notice, signal: AbortSignal): Promise<void> {
    showCalls(calls);
    const isPaused = activity === PAUSED_ACTIVITY;
    if (isPaused && !wasPaused) say(sanitize(`${agent} ${activity}`));
    wasPaused = isPaused;
    if (isPaused) return;
    if (!approval) return live?.draw(`${agent}: ${activity}`, typeof text === 'string' ? text : '');
    live?.clear();
    const wasAsked = attended && (await (await import('./prompt.ts')).promptForDecision(project, approval, signal));
    if (!wasAsked)
      notify(`${sanitize(`${agent} ${activity}:`)}\n${sanitizeLines(approval.text)}\nWaiting for a decision.`);
  }

  return {
    say,
    show(notice) {
      if (notice.approval && notice.approval.id === shownApprovalId) return;
      shownApprovalId = notice.approval?.id;
      superseded.abort();
      const { signal } = (superseded = new AbortController());
      queue = queue.then(() => render(notice, signal)).catch((error: unknown) => say(sanitize(messageOf(error))));
    },
    async end(answer) {
      superseded.abort();
      await queue;
      live?.clear();
      showCalls(answer?.work?.calls);
      if (answer && shownCallIds.size > 0) notify('');
    },
  };
}
