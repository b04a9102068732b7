// `approve -all` and `reject -all`: one decision for each approval, on the hash that it had when it was listed.
import {
  AgentrtError,
  codeOf,
  messageOf,
  OVERRUN_WARNING,
  overrunCaps,
  sanitize,
  type CapRoom,
} from '../../core/index.ts';
import { formatApproval, isInDoubt, listPending, summarizeApproval, type Decided } from '../../operator/index.ts';
import { capsOf } from '../../operator/inbox/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { notify, print, printJson, UsageError, type Flags } from '../shared/index.ts';
import { decisionLine } from '../shared/signer.ts';
import type { Invocation } from './command.ts';
import { confirm } from './consent.ts';
import { filterOf, inDoubtIn, type FILTERS } from './filters.ts';

export const MAX_BATCH = 1000;
/** Each further decision would fail in the same way. */
export const ENDS_THE_BATCH = /^(store_|signing_failed|invalid_approvers)/;

async function warnOfCaps(store: Store, approvals: readonly Approval[]): Promise<void> {
  const rooms: CapRoom[] = [];
  for (const approval of approvals) rooms.push(...(await capsOf(store, approval)));
  for (const sentence of overrunCaps(rooms)) notify(`warning: ${OVERRUN_WARNING} ${sentence}`);
}

export function decidingAll(
  verb: string,
  flags: Flags<typeof FILTERS & { yes: 'switch'; full: 'switch' }>,
  decide: (store: Store, shown: Approval) => Promise<Decided>,
): (invocation: Invocation) => Promise<void> {
  const filterIn = filterOf(flags);
  if (inDoubtIn(flags)) throw new UsageError('a call in doubt is decided by itself, and never with -all');
  const { full } = flags;
  return async ({ store, db, json }) => {
    const { approvals, total } = await listPending(store, { ...(await filterIn(store)), limit: MAX_BATCH });
    if (total > MAX_BATCH)
      throw new UsageError(
        `${total} calls wait, and a batch takes ${MAX_BATCH}; choose some with -owner, -tool or -since`,
      );
    const [listed, skipped] = [approvals.filter((one) => !isInDoubt(one)), approvals.filter(isInDoubt)];
    if (!json) for (const shown of listed) print(`run ${shown.runId}\n${formatApproval(shown, { db, full })}\n`);
    if (verb === 'approve') await warnOfCaps(store, listed);
    if (listed.length > 0 && !flags.yes) await confirm(`${verb} all ${listed.length} of these?`, json, '-yes');

    const decided: Decided[] = [];
    const failed: { id: string; run_id: string; code: string | undefined; message: string }[] = [];
    for (const shown of listed) {
      try {
        const approval = await decide(store, shown);
        decided.push(approval);
        if (!json) print(sanitize(decisionLine(approval)));
      } catch (error) {
        failed.push({ id: shown.id, run_id: shown.runId, code: codeOf(error), message: messageOf(error) });
        if (!json) notify(sanitize(`run ${shown.runId}: ${messageOf(error)}`));
        if (ENDS_THE_BATCH.test(codeOf(error) ?? 'store_')) break;
      }
    }
    if (json) {
      const summaries = decided.map((approval) => ({
        ...summarizeApproval(approval, { full }),
        missing: approval.missing,
      }));
      printJson({ approvals: summaries, failed, in_doubt: skipped.map(({ id, runId }) => ({ id, run_id: runId })) });
    } else {
      const others = approvals.length === 0 ? (await listPending(store, { limit: 1 })).total : 0;
      if (listed.length === 0)
        print(`nothing to ${verb}${others > 0 ? `; ${others} call(s) wait, but none fits the filters` : ''}`);
      for (const { runId, tool } of skipped)
        print(sanitize(`left run ${runId}: its call to ${tool} may have taken effect, so decide it by itself`));
    }
    if (failed.length > 0)
      throw new AgentrtError('declined', `${listed.length - decided.length} of ${listed.length} were not decided`);
  };
}
