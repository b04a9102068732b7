// The parts of `ask` that read and decide approvals in the database. They execute nothing.
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { codeOf, messageOf, sanitize } from '../../core/index.ts';
import { approveShown, formatApproval, getApproval, rejectShown } from '../../operator/index.ts';
import type { Project } from '../../project/index.ts';
import type { Approval } from '../../runtime/index.ts';
import { openExisting, type Store } from '../../store/index.ts';
import type { Notice } from '../../transport/index.ts';
import { notify } from '../shared/index.ts';

const QUESTION = 'Approve? [y]es, [n]o with a note for the agent, [s]top the run, or see it in [f]ull: ';

interface Terminal {
  /** Nothing once the input ends or the signal aborts. */
  ask(prompt: string): Promise<string | undefined>;
  close(): void;
}

/** The terminal itself, since stdin may have been a pipe. Nothing if this process has none. */
function openTerminal(signal: AbortSignal): Terminal | undefined {
  let input: ReadStream;
  try {
    input = new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return undefined;
  }
  const reader = createInterface({ input, signal });
  const lines = reader[Symbol.asyncIterator]();
  return {
    async ask(prompt) {
      process.stderr.write(prompt);
      const line = await lines.next();
      if (line.done) notify('');
      return line.done ? undefined : line.value.trim();
    },
    close() {
      reader.close();
      input.destroy();
    },
  };
}

/** Whether a decision was made. */
async function decide(store: Store, approval: Approval, terminal: Terminal): Promise<boolean> {
  const shown = {
    runId: approval.runId,
    approvalId: approval.id,
    hash: approval.hash,
    by: process.env['USER'] || 'operator',
  };
  for (;;) {
    const choice = (await terminal.ask(QUESTION))?.toLowerCase();
    if (choice === undefined) return false;
    if (/^f(ull)?$/.test(choice)) notify(formatApproval(approval, { full: true }));
    if (/^y(es)?$/.test(choice)) return Boolean(await approveShown(store, shown));
    if (/^s(top)?$/.test(choice)) return Boolean(await rejectShown(store, shown));
    if (/^no?$/.test(choice)) {
      const note = await terminal.ask('Note for the agent: ');
      return (
        note !== undefined && Boolean(await rejectShown(store, { ...shown, note: note || undefined, continue: true }))
      );
    }
  }
}

/**
 * Shows an approval as the database holds it, and asks for a decision on exactly that. `signal` aborts when someone
 * else has decided. Resolves to false if it showed nothing, because there is no terminal or the run is in another
 * database.
 */
export async function promptForDecision(
  { db }: Project,
  noticed: NonNullable<Notice['approval']>,
  signal: AbortSignal,
): Promise<boolean> {
  const store = await openExisting(db).catch(() => undefined);
  const approval = store && (await getApproval(store, noticed.run_id, noticed.id).catch(() => undefined));
  const isMoot = signal.aborted || (approval !== undefined && approval.status !== 'pending');
  const terminal = isMoot ? undefined : openTerminal(signal);
  try {
    if (!store || !approval || !terminal) return isMoot;
    notify(formatApproval(approval, { db: store.location }));
    if (!(await decide(store, approval, terminal)) && !signal.aborted) notify('Waiting for a decision.');
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    notify(sanitize(`not decided here: ${messageOf(error)}`));
  } finally {
    terminal?.close();
    await store?.close();
  }
  return true;
}

/** The approvals in `noticed`, without those that the database shows to be decided. */
export async function stillPending<T extends { run_id: string; approval_id: string }>(
  { db }: Project,
  noticed: readonly T[],
): Promise<T[]> {
  const store = await openExisting(db, { readOnly: true }).catch(() => undefined);
  const kept: T[] = [];
  for (const one of noticed) {
    const approval = store && (await getApproval(store, one.run_id, one.approval_id).catch(() => undefined));
    if (!approval || approval.status === 'pending') kept.push(one);
  }
  await store?.close();
  return kept;
}
