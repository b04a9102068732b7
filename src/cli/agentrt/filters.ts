// -owner, -tool, -status and -since, for the commands that list or decide many calls.
import { didYouMean, messageOf, PAUSED, RUN_STATUSES } from '../../core/index.ts';
import { resolveOwner } from '../../operator/index.ts';
import { parseDuration } from '../../permissions/rules/index.ts';
import type { CallFilter, RunFilter, Store } from '../../store/index.ts';
import { UsageError, type Flags } from '../shared/index.ts';

export const CALL_FILTERS = { owner: 'text', tool: 'text', since: 'text' } as const;
export const FILTERS = { ...CALL_FILTERS, status: 'text' } as const;

/** Whether each selects the calls in doubt, those that are not, or both. */
const PENDING_STATUSES = { pending: false, in_doubt: true, waiting_for_approval: undefined };

/** A local date, or a date and time. Undefined for anything else. */
export function parseTime(text: string | undefined): Date | undefined {
  const [, day, time] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/i.exec(text ?? '') ?? [];
  const at = new Date(`${day}T${time?.toUpperCase() ?? '00:00'}`);
  // Date rolls the 30th of February over into March.
  return !Number.isNaN(at.getTime()) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`) ? at : undefined;
}

function sinceOf(text: string): Date {
  try {
    return parseTime(text) ?? new Date(Date.now() - parseDuration(text));
  } catch (error) {
    throw new UsageError(`-since takes a date such as 2026-01-31, or how long ago: ${messageOf(error)}`);
  }
}

function choiceOf<Choice extends string>(typed: string, choices: readonly Choice[]): Choice {
  const found = choices.find((choice) => choice.toLowerCase() === typed.toLowerCase().replaceAll('-', '_'));
  if (found) return found;
  throw new UsageError(`-status ${typed} is unknown; ${didYouMean(typed, choices)}`);
}

export function runStatusIn(flags: Flags<typeof FILTERS>): Pick<RunFilter, 'status' | 'reason'> {
  const status = flags.status === undefined ? undefined : choiceOf(flags.status, [...RUN_STATUSES, PAUSED]);
  return status === PAUSED ? { status: 'WAITING_FOR_APPROVAL', reason: PAUSED } : { status };
}

export const inDoubtIn = ({ status }: Flags<typeof FILTERS>): boolean | undefined =>
  status === undefined
    ? undefined
    : PENDING_STATUSES[choiceOf(status, ['pending', 'in_doubt', 'waiting_for_approval'])];

export const hasFilter = (flags: Flags<typeof FILTERS>): boolean => Object.keys(FILTERS).some((name) => name in flags);

/** Checks the flags, and gives the function that makes their filter. An empty one must not select everything. */
export function filterOf({
  owner,
  tool,
  since: typed,
}: Flags<typeof CALL_FILTERS>): (store: Store) => Promise<CallFilter> {
  if (owner === '' || tool === '') throw new UsageError(`-${owner === '' ? 'owner' : 'tool'} needs a name`);
  const since = typed === undefined ? undefined : sinceOf(typed);
  return async (store) => ({ owner: owner && ((await resolveOwner(store, owner)) ?? owner), tool, since });
}
