import { clip, messageOf, sanitize, sanitizeLines } from '../../core/index.ts';
import type { Notice } from '../../transport/index.ts';
import { isAttended, notify } from '../shared/index.ts';
import type { Invocation } from './invocation.ts';

/** What `ask` shows on stderr while it waits: approvals always, and at a terminal a line of activity and a prompt. */
export interface Progress {
  readonly show: (notice: Notice) => void;
  readonly say: (text: string) => void;
  readonly end: () => Promise<void>;
}

export function createProgress({ project }: Invocation): Progress {
  const canRedraw = isAttended() && process.env['TERM'] !== 'dumb';
  let hasLine = false;
  let shownApprovalId: string | undefined;
  let superseded = new AbortController();
  // One thing at a time, so that nothing is written over a prompt.
  let queue = Promise.resolve();

  const clear = (): void => {
    if (hasLine) process.stderr.write('\r\x1b[K');
    hasLine = false;
  };
  const say = (text: string): void => (clear(), notify(text));

  async function render({ agent, activity, approval }: Notice, signal: AbortSignal): Promise<void> {
    clear();
    if (approval) {
      notify(sanitize(`${agent} ${activity}:`));
      const wasAsked =
        isAttended() && (await (await import('./prompt.ts')).promptForDecision(project, approval, signal));
      if (!wasAsked) notify(`${sanitizeLines(approval.text)}\nWaiting for a decision.`);
    } else if (canRedraw) {
      // ASCII alone, so that its width is known and it never wraps.
      process.stderr.write(
        clip(sanitize(`${agent}: ${activity}`).replace(/[^ -~]/gu, '?'), (process.stderr.columns || 80) - 2),
      );
      hasLine = true;
    }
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
    async end() {
      superseded.abort();
      await queue;
      clear();
    },
  };
}
