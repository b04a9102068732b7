import { undoRun, type Undone } from '../../agents/index.ts';
import { AgentrtError, codeOf, messageOf, sanitize } from '../../core/index.ts';
import { formatApproval, resolveId } from '../../operator/index.ts';
import { openExisting } from '../../store/index.ts';
import { isAttended, notify, print, printJson, UsageError } from '../shared/index.ts';
import { EXIT, type Invocation } from './invocation.ts';
import { promptForDecision } from './prompt.ts';
import { timeoutMsOf } from './question.ts';

const USAGE_CODES = ['run_not_found', 'ambiguous_id', 'invalid_argument'];

function show({ restored, refused, notUndone, problem }: Undone): void {
  const lines = [
    ...restored.map((path) => `put back     ${path}`),
    ...refused.map(({ path, reason }) => `left         ${path}: ${reason}`),
    ...notUndone.map((text) => `cannot undo  ${text}`),
  ];
  if (problem === undefined && restored.length + refused.length === 0) lines.unshift('There is no file to put back.');
  for (const line of lines) print(sanitize(line));
}

export async function undo(invocation: Invocation, [typed = '']: string[]): Promise<number> {
  const { project, flags } = invocation;
  const timeoutMs = timeoutMsOf(invocation);
  const leave = new AbortController();
  const late = new AgentrtError('timed_out', 'nobody decided in time; run the same command again once someone has');
  if (timeoutMs) setTimeout(() => leave.abort(late), timeoutMs).unref();
  const store = await openExisting(project.db);
  try {
    const undone = await undoRun(project, store, await resolveId(store, 'run', typed), {
      signal: leave.signal,
      async onApproval(approval, decided) {
        const noticed = { id: approval.id, run_id: approval.runId, text: '' };
        if (isAttended() && (await promptForDecision(project, noticed, decided))) return;
        notify(`${formatApproval(approval, { db: store.location })}\nWaiting for a decision.`);
      },
    });
    const { restored, refused, notUndone, runId, problem } = undone;
    if (flags.json) printJson({ restored, refused, not_undone: notUndone, run_id: runId, error: problem });
    else show(undone);
    if (problem !== undefined) notify(sanitize(`error: nothing was put back: ${problem}`));
    return problem === undefined && refused.length === 0 ? EXIT.answered : EXIT.noAnswer;
  } catch (error) {
    throw USAGE_CODES.includes(codeOf(error) ?? '') ? new UsageError(messageOf(error)) : error;
  } finally {
    await store.close();
  }
}
