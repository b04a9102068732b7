// The parts of `ask` that read and decide approvals in the database. They execute nothing.
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { codeOf, messageOf, sanitize, type GrantTerms } from '../../core/index.ts';
import { approveShown, commandFor, getApproval, grantLines, proposeGrant, rejectShown } from '../../operator/index.ts';
import { explainApproval } from '../../operator/inbox/index.ts';
import type { Project } from '../../project/index.ts';
import type { Approval } from '../../runtime/index.ts';
import { openExisting, type Store } from '../../store/index.ts';
import type { Notice } from '../../transport/index.ts';
import { approvalRows, shortId } from '../shared/approval-rows.ts';
import { notify } from '../shared/index.ts';
import { decisionLine, signerFor } from '../shared/signer.ts';
import { dim, yellow } from '../shared/style.ts';

const CHOICES = '[n]o with a note, [s]top the run, [f]ull: ';
/** Of a call that takes more, only so many are shown until the person asks for the rest. */
const MAX_CALL_ROWS = 120;
const DEFAULT_GRANT_TIME = '1h';

/** What a person chose. It is carried out once the terminal is free again, since signing may ask for a passphrase. */
interface Choice {
  readonly answer: 'approve' | 'reject' | 'reject_and_continue';
  readonly note?: string | undefined;
  readonly grant?: GrantTerms;
  readonly key?: string | undefined;
}

/** An approval, and whether some of its call has yet to be shown. */
interface Shown {
  readonly approval: Approval;
  isCut: boolean;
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

async function show(store: Store, approval: Approval, full: boolean): Promise<Shown> {
  const explanation = await explainApproval(store, approval);
  const columns = (process.stderr.columns || 80) - 1;
  const { call, grounds } = approvalRows(explanation, { columns, full, knowsRequest: !full });
  const left = full ? 0 : call.length - MAX_CALL_ROWS;
  if (left > 0) call.splice(MAX_CALL_ROWS, left, yellow(`${left} more rows are NOT shown; type f to read them`));
  notify(['', ...call, ...grounds].join('\n'));
  return { approval, isCut: left > 0 };
}

function elsewhere({ location }: Store, { runId, id, interrupted }: Approval): string {
  const [command, named] = [commandFor(location), `${shortId(runId)} -approval ${shortId(id)}`];
  return interrupted
    ? `to run nothing: ${command} resolve ${named} -happened (or -not-happened)`
    : `or elsewhere: ${command} approve ${named}`;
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
  shown: Shown,
  terminal: Terminal,
  asksForKey: boolean,
): Promise<Choice | undefined> {
  const { approval } = shown;
  const question = approval.interrupted ? 'Approve running it AGAIN?' : 'Approve?';
  const isGrantable = (await grantFor(store, approval, DEFAULT_GRANT_TIME)) !== undefined;
  for (;;) {
    const choice = (
      await terminal.ask(`${question} [y]es, ${isGrantable ? '[a]llow for a while, ' : ''}${CHOICES}`)
    )?.toLowerCase();
    if (choice === undefined) return undefined;
    if (/^f(ull)?$/.test(choice)) Object.assign(shown, await show(store, approval, true));
    if (/^s(top)?$/.test(choice)) return { answer: 'reject' };
    if (/^no?$/.test(choice)) {
      const note = await terminal.ask('Note for the agent: ');
      return note === undefined ? undefined : { answer: 'reject_and_continue', note: note || undefined };
    }
    if (shown.isCut) {
      notify('Some of it has not been shown. Type f to read it all before you approve.');
      continue;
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
async function keepAsking(store: Store, shown: Shown, first: Terminal, signal: AbortSignal): Promise<void> {
  for (let terminal: Terminal | undefined = first; terminal; terminal = openTerminal(signal)) {
    const asksForKey = terminal !== first || !process.env['AGENTRT_KEY'];
    const choice = await choose(store, shown, terminal, asksForKey).finally(terminal.close);
    if (!choice) break;
    try {
      return await decide(store, shown.approval, choice);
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
    const shown = await show(store, approval, false);
    notify(dim(sanitize(elsewhere(store, approval))));
    await keepAsking(store, shown, terminal, signal);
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
