import { AgentrtError, messageOf, sanitize } from '../../core/index.ts';
import {
  approveShown,
  cancel as cancelRun,
  checkAttribution,
  formatApproval,
  getRun,
  pendingApproval,
  rejectShown,
  resolveId,
  resolveShown,
  showRun,
  summarizeApproval,
  textObserver,
  type RunSummary,
  type ShownDecision,
  type Attribution,
} from '../../operator/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { notify, print, printJson, UsageError, type Flags } from '../shared/index.ts';
import { command, runWord, type Invocation } from './command.ts';

const MIN_PREFIX = 12;
const ATTRIBUTION = { by: 'text', note: 'text' } as const;
const DECIDING = { ...ATTRIBUTION, approval: 'text', yes: 'switch', full: 'switch' } as const;

function longEnough(id: string): string {
  if (id.length < MIN_PREFIX && /^[0-9a-f]*$/i.test(id)) {
    throw new UsageError(`"${id}" is too short to decide on: give at least ${MIN_PREFIX} characters of the id`);
  }
  return id;
}

export function attributionOf({
  by = process.env['USER'] || 'operator',
  note,
}: Flags<typeof ATTRIBUTION>): Attribution {
  try {
    checkAttribution({ by, note });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return { by, note, observer: textObserver({ write: (text) => notify(text, '') }) };
}

async function confirm(question: string, json: boolean): Promise<void> {
  const noConsent = new UsageError('nobody confirmed: pass -approval <id> or -yes, or answer at a terminal');
  // Loaded on demand, which keeps the commands that only read quick.
  const [{ isatty }, { createInterface }] = await Promise.all([import('node:tty'), import('node:readline')]);
  if (json || !isatty(0)) throw noConsent;
  notify(`${question} [y/N] `, '');
  const lines = createInterface({ input: process.stdin, terminal: false });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (first.done) {
    notify('');
    throw noConsent;
  }
  if (!/^y(es)?$/i.test(first.value.trim())) throw new AgentrtError('declined', 'declined; nothing was decided');
}

function printRun({ id, status, reason }: RunSummary): void {
  print(sanitize(`run ${id}: ${status}${reason ? ` (${reason})` : ''}`));
  if (status === 'WAITING_FOR_APPROVAL') print('the run stays waiting until the consumer resumes it');
}

/** Selects the approval, shows it, gets consent, and decides on the hash that was shown. */
function deciding(
  verb: string,
  flags: Flags<typeof DECIDING>,
  words: readonly string[],
  decide: (store: Store, decision: ShownDecision) => Promise<Approval>,
): (invocation: Invocation) => Promise<void> {
  const typed = longEnough(runWord(words));
  const named = flags.approval === undefined ? undefined : longEnough(flags.approval);
  const attribution = attributionOf(flags);
  const { full } = flags;
  return async ({ store, db, json }) => {
    const runId = await resolveId(store, 'run', typed);
    const shown = await pendingApproval(store, runId, named && (await resolveId(store, 'approval', named)));
    if (!json) print(formatApproval(shown, { db, full }));
    if (!named && !flags.yes) await confirm(sanitize(`${verb} approval ${shown.id} of run ${runId}?`), json);
    const approval = await decide(store, { ...attribution, runId, approvalId: shown.id, hash: shown.hash });
    const run = await getRun(store, runId);
    if (json) return printJson({ run, approval: summarizeApproval(approval, { full }) });
    print(sanitize(`approval ${approval.id}: ${approval.status} by ${attribution.by}`));
    printRun(run);
  };
}

export const approve = command({
  flags: DECIDING,
  writes: true,
  prepare: (flags, words) => deciding('approve', flags, words, approveShown),
});

export const reject = command({
  flags: { ...DECIDING, continue: 'switch' },
  writes: true,
  prepare: (flags, words) =>
    deciding('reject', flags, words, (store, decision) =>
      rejectShown(store, { ...decision, continue: flags.continue }),
    ),
});

export const resolve = command({
  flags: { ...DECIDING, happened: 'switch', 'not-happened': 'switch' },
  writes: true,
  prepare(flags, words) {
    const { happened = false, 'not-happened': notHappened = false } = flags;
    if (happened === notHappened) throw new UsageError('pass either -happened or -not-happened');
    // Stating what happened is itself the deliberate act, and it runs nothing.
    return deciding('resolve', { ...flags, yes: true }, words, (store, decision) =>
      resolveShown(store, { ...decision, happened }),
    );
  },
});

export const cancel = command({
  flags: ATTRIBUTION,
  writes: true,
  prepare(flags, words) {
    const typed = longEnough(runWord(words));
    const attribution = attributionOf(flags);
    return async ({ store, json }) => {
      const runId = await resolveId(store, 'run', typed);
      await cancelRun(store, { ...attribution, runId });
      const run = await getRun(store, runId);
      if (json) return printJson({ run });
      printRun(run);
      const [last] = (await showRun(store, runId, { offset: Math.max(0, run.steps - 1), limit: 1 })).steps;
      if (last?.in_doubt)
        print(sanitize(`its call to ${last.tool} may have taken effect; cancelling does not undo it`));
    };
  },
});
