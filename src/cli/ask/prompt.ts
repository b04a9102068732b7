// The parts of `ask` that read and decide approvals in the database. They execute nothing.
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { codeOf, messageOf, sanitize, type GrantTerms } from '../../core/index.ts';
import {
  approveShown,
  commandFor,
  formatApproval,
  getApproval,
  grantLines,
  proposeGrant,
  rejectShown,
} from '../../operator/index.ts';
import type { Project } from '../../project/index.ts';
import type { Approval } from '../../runtime/index.ts';
import { openExisting, type Store } from '../../store/index.ts';
import type { Notice } from '../../transport/index.ts';
import { notify } from '../shared/index.ts';
import { decisionLine, signerFor } from '../shared/signer.ts';

const CHOICES = '[n]o with a note for the agent, [s]top the run, or see it in [f]ull: ';
const DEFAULT_GRANT_TIME = '1h';

/** What a person chose. It is carried out once the terminal is free again, since signing may ask for a passphrase. */
interface Choice {
  readonly answer: 'approve' | 'reject' | 'reject_and_continue';
  readonly note?: string | undefined;
  readonly grant?: GrantTerms;
  readonly key?: string | undefined;
}

interface Terminal {
  /** Nothing once the input ends or the signal aborts. */
  ask(prompt: string): Promise<string | undefined>;
  readonly close: () => void;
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

/** Undefined if there can be no standing grant for the call. */
function grantFor(store: Store, { runId, id: approvalId }: Approval, time: string): Promise<GrantTerms | undefined> {
  return proposeGrant(store, { runId, approvalId, for: time }).catch(() => undefined);
}

/** Shows the rule before it is saved. Undefined if the person backs out. */
async function chooseGrant(store: Store, approval: Approval, terminal: Terminal): Promise<GrantTerms | undefined> {
  const time = await terminal.ask(`For how long? [${DEFAULT_GRANT_TIME}] `);
  const terms = time === undefined ? undefined : await grantFor(store, approval, time || DEFAULT_GRANT_TIME);
  if (!terms) return time === undefined ? undefined : void notify('Write a number and its unit, as in 30m, 8h or 7d.');
  notify(grantLines(terms).map(sanitize).join('\n'));
  return /^y(es)?$/i.test((await terminal.ask('Approve, and save this? [y/N] ')) ?? '') ? terms : undefined;
}

async function choose(
  store: Store,
  approval: Approval,
  terminal: Terminal,
  asksForKey: boolean,
): Promise<Choice | undefined> {
  const isGrantable = (await grantFor(store, approval, DEFAULT_GRANT_TIME)) !== undefined;
  for (;;) {
    const choice = (
      await terminal.ask(`Approve? [y]es, ${isGrantable ? '[a]llow for a while, ' : ''}${CHOICES}`)
    )?.toLowerCase();
    if (choice === undefined) return undefined;
    if (/^f(ull)?$/.test(choice)) notify(formatApproval(approval, { full: true }));
    if (/^s(top)?$/.test(choice)) return { answer: 'reject' };
    if (/^no?$/.test(choice)) {
      const note = await terminal.ask('Note for the agent: ');
      return note === undefined ? undefined : { answer: 'reject_and_continue', note: note || undefined };
    }
    const grant = isGrantable && /^a(llow)?$/.test(choice) ? await chooseGrant(store, approval, terminal) : undefined;
    if (!grant && !/^y(es)?$/.test(choice)) continue;
    if (!approval.quorum || !asksForKey) return { answer: 'approve', grant };
    const usual = process.env['AGENTRT_KEY'];
    const key =
      (await terminal.ask(
        `Your SSH key to sign with ${usual ? `[${sanitize(usual)}]` : '(set AGENTRT_KEY to skip this)'}: `,
      )) || usual;
    if (key) return { answer: 'approve', grant, key };
  }
}

async function decide(store: Store, approval: Approval, { answer, note, grant, key }: Choice): Promise<void> {
  const signer = await signerFor(store, approval, { key }, answer === 'approve');
  const shown = { runId: approval.runId, approvalId: approval.id, hash: approval.hash, note, ...signer };
  if (answer !== 'approve')
    return void (await rejectShown(store, { ...shown, continue: answer === 'reject_and_continue' }));
  const decided = await approveShown(store, { ...shown, grant });
  if (decided.missing > 0) notify(`${sanitize(decisionLine(decided))}\nWaiting for a decision.`);
  if (decided.grantId !== null)
    notify(`Saved. End it with: ${sanitize(commandFor(store.location))} revoke ${decided.grantId}`);
}

/** Asks until there is a decision, or no more input. A slip in signing asks again. */
async function keepAsking(store: Store, approval: Approval, first: Terminal, signal: AbortSignal): Promise<void> {
  for (let terminal: Terminal | undefined = first; terminal; terminal = openTerminal(signal)) {
    const asksForKey = terminal !== first || !process.env['AGENTRT_KEY'];
    const choice = await choose(store, approval, terminal, asksForKey).finally(terminal.close);
    if (!choice) break;
    try {
      return await decide(store, approval, choice);
    } catch (error) {
      if (codeOf(error) !== 'signing_failed' && codeOf(error) !== 'not_authorized') throw error;
      notify(sanitize(messageOf(error)));
    }
    if (signal.aborted) return;
  }
  if (!signal.aborted) notify('Waiting for a decision.');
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
    await keepAsking(store, approval, terminal, signal);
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
