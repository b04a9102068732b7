import { messageOf, PAUSED, sanitize, type GrantTerms } from '../../core/index.ts';
import {
  approveShown,
  cancel as cancelRun,
  checkAttribution,
  formatApproval,
  getRun,
  isPaused,
  pendingApproval,
  rejectShown,
  reopenIfUnsigned,
  resolveId,
  resolveShown,
  showRun,
  summarizeApproval,
  textObserver,
  type Decided,
  type RunSummary,
  type ShownDecision,
  type Attribution,
} from '../../operator/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { notify, print, printJson, UsageError, type Flags } from '../shared/index.ts';
import { decisionLine, defaultName, signerFor } from '../shared/signer.ts';
import { applySettings, parseSetting } from './amend.ts';
import { decidingAll } from './batch.ts';
import { command, noWords, runWord, type Invocation } from './command.ts';
import { confirm } from './consent.ts';
import { FILTERS, hasFilter } from './filters.ts';

const MIN_PREFIX = 12;
export const ATTRIBUTION = { by: 'text', note: 'text' } as const;
export const DECIDING = {
  ...ATTRIBUTION,
  approval: 'text',
  yes: 'switch',
  full: 'switch',
  key: 'text',
  approvers: 'text',
} as const;
const MANY = { ...DECIDING, ...FILTERS, all: 'switch' } as const;

function longEnough(id: string): string {
  if (id.length < MIN_PREFIX && /^[0-9a-f]*$/i.test(id)) {
    throw new UsageError(`"${id}" is too short to decide on: give at least ${MIN_PREFIX} characters of the id`);
  }
  return id;
}

export function attributionOf({ by = defaultName(), note }: Flags<typeof ATTRIBUTION>): Attribution {
  try {
    checkAttribution({ by, note });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return { by, note, observer: textObserver({ write: (text) => notify(text, '') }) };
}

function printRun({ id, status, reason, pending_approval_id: pendingId }: RunSummary): void {
  print(sanitize(`run ${id}: ${status}${reason ? ` (${reason})` : ''}`));
  if (status === 'WAITING_FOR_APPROVAL' && pendingId === null && reason !== PAUSED)
    print('the run stays waiting until the consumer resumes it');
}

/** What is to be decided about an approval, besides the approval itself. */
interface Plan {
  /** Shown after the approval, before consent. */
  readonly lines?: readonly string[];
  readonly grant?: GrantTerms;
  readonly decide: (decision: ShownDecision) => Promise<Decided>;
}

type Planner = (store: Store, shown: Approval) => Plan | Promise<Plan>;

/** Decides on the hash that was shown. */
async function carryOut(
  verb: string,
  flags: Flags<typeof DECIDING>,
  store: Store,
  shown: Approval,
  plan: Plan,
): Promise<Decided> {
  if (flags.key !== undefined && !shown.quorum)
    notify('warning: this approval was asked for with no approvers file, so nothing is signed');
  const signer = await signerFor(store, shown, flags, verb !== 'reject');
  const attribution = attributionOf({ ...flags, by: signer.by });
  // A signed decision's event is long, and says nothing more to whoever made it.
  const observer = signer.key === undefined ? attribution.observer : undefined;
  return plan.decide({
    ...attribution,
    ...signer,
    observer,
    runId: shown.runId,
    approvalId: shown.id,
    hash: shown.hash,
  });
}

function grantLine({ missing, grantId }: Decided): string {
  if (grantId !== null) return `grant ${grantId}: active; end it with: agentrt revoke ${grantId}`;
  if (missing > 0) return 'the grant begins once the others also use agentrt grant on this run';
  return 'there is NO standing grant, since not all who signed chose the same one';
}

/** Selects the approval, shows it, gets consent, and decides. */
export function deciding(
  verb: string,
  flags: Flags<typeof DECIDING>,
  words: readonly string[],
  planner: Planner,
): (invocation: Invocation) => Promise<void> {
  const typed = longEnough(runWord(words));
  const named = flags.approval === undefined ? undefined : longEnough(flags.approval);
  attributionOf(flags);
  const { full } = flags;
  return async ({ store, db, json }) => {
    const runId = await resolveId(store, 'run', typed);
    await reopenIfUnsigned(store, runId);
    const shown = await pendingApproval(store, runId, named && (await resolveId(store, 'approval', named)));
    const plan = await planner(store, shown);
    if (!json) print([formatApproval(shown, { db, full }), ...(plan.lines ?? []).map(sanitize)].join('\n'));
    if (!named && !flags.yes) await confirm(sanitize(`${verb} approval ${shown.id} of run ${runId}?`), json);
    const approval = await carryOut(verb, flags, store, shown, plan);
    const run = await getRun(store, runId);
    const { missing, grantId } = approval;
    const grant = plan.grant && { id: grantId, ...plan.grant };
    if (json) return printJson({ run, approval: summarizeApproval(approval, { full }), missing, grant });
    print(sanitize(decisionLine(approval)));
    const isRepeat = approval.id === shown.id && missing > 0 && approval.signatures.length === shown.signatures.length;
    if (isRepeat) print('you had signed already, and one person counts once');
    if (approval.id !== shown.id)
      print(
        'its owner now checks the amended call against its schema, rules and caps, which may ask for more or fewer',
      );
    if (grant) print(grantLine(approval));
    printRun(run);
    if (approval.status === 'approved' && (await isPaused(store, run.owner)))
      print('it is paused, so it does not start yet; see agentrt pending');
  };
}

function decidingOneOrAll(
  verb: string,
  flags: Flags<typeof MANY>,
  words: readonly string[],
  planner: Planner,
): (invocation: Invocation) => Promise<void> {
  if (!flags.all && hasFilter(flags)) throw new UsageError('-owner, -tool, -status and -since go with -all');
  if (!flags.all) return deciding(verb, flags, words, planner);
  noWords(words);
  if (flags.approval !== undefined) throw new UsageError('-all takes no -approval');
  attributionOf(flags);
  return decidingAll(verb, flags, async (store, shown) =>
    carryOut(verb, flags, store, shown, await planner(store, shown)),
  );
}

export const approve = command({
  flags: { ...MANY, set: 'list' },
  writes: true,
  prepare(flags, words) {
    if (flags.all && flags.set) throw new UsageError('-set amends one call, so it does not go with -all');
    const settings = (flags.set ?? []).map(parseSetting);
    return decidingOneOrAll('approve', flags, words, (store, shown) => {
      const { args, lines } = applySettings(shown.args, settings);
      return { lines, decide: (decision) => approveShown(store, { ...decision, args: flags.set && args }) };
    });
  },
});

export const reject = command({
  flags: { ...MANY, continue: 'switch' },
  writes: true,
  prepare: (flags, words) =>
    decidingOneOrAll('reject', flags, words, (store) => ({
      decide: (decision) => rejectShown(store, { ...decision, continue: flags.continue }),
    })),
});

export const resolve = command({
  flags: { ...DECIDING, happened: 'switch', 'not-happened': 'switch' },
  writes: true,
  prepare(flags, words) {
    const { happened = false, 'not-happened': notHappened = false } = flags;
    if (happened === notHappened) throw new UsageError('pass either -happened or -not-happened');
    // Stating what happened is itself the deliberate act, and it runs nothing.
    return deciding('resolve', { ...flags, yes: true }, words, (store) => ({
      decide: (decision) => resolveShown(store, { ...decision, happened }),
    }));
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
