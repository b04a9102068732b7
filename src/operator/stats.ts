// The figures of the overview.
import { AgentrtError, clip } from '../core/index.ts';
import { fromUnits } from '../permissions/rules/index.ts';
import type { Store, StuckReason } from '../store/index.ts';
import { listPending } from './approvals.ts';
import { listGrants, type GrantSummary } from './grants.ts';
import { listPauses, type PauseSummary } from './pause.ts';

export const MAX_STATS_DAYS = 366;
const MAX_STUCK = 100;
const DAY_MS = 86_400_000;
/** An owner that is running picks up a decision well within this. */
const PICK_UP_MS = 5000;

export interface StatsOptions {
  /** How many days, ending with today. */
  readonly days?: number | undefined;
  /** An IANA name, such as `Europe/Paris`. By default the machine's. */
  readonly timeZone?: string | undefined;
}

/** All that a run used counts on the day when it began. */
interface DayUsage {
  readonly day: string;
  readonly owner: string;
  runs: number;
  /** Tool calls, also those that were refused or still wait. */
  calls: number;
  model_calls: number;
  cost_usd: number;
}

export interface Stats {
  /** As YYYY-MM-DD, oldest first. */
  readonly days: readonly string[];
  /** By day and then owner, for those that had a run. */
  readonly usage: readonly Readonly<DayUsage>[];
  /** `approvals` includes the calls in doubt. */
  readonly waiting: { readonly approvals: number; readonly in_doubt: number; readonly oldest_at: string | null };
  /** At most 100. `abandoned` is a run that waits for nobody's decision, and that no process works on. */
  readonly stuck: readonly {
    readonly run_id: string;
    readonly owner: string;
    readonly goal: string;
    readonly why: StuckReason;
    readonly since: string;
  }[];
  readonly stuck_total: number;
  /** Fullest first. The words and `max` are those of the cap when it last counted a call. */
  readonly caps: readonly {
    readonly cap: string;
    readonly group: string | null;
    readonly used: number;
    readonly max: number;
  }[];
  readonly grants: readonly GrantSummary[];
  readonly pauses: readonly PauseSummary[];
}

/** Gives the function from a time to its date in that zone. */
function calendarOf(timeZone: string | undefined): (time: number) => string {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' });
  } catch {
    const message = `"${clip(String(timeZone), 80)}" is not a time zone; name one as in Europe/Paris`;
    throw new AgentrtError('invalid_argument', message);
  }
  return (time) => format.format(time).replace(/(\d+)\/(\d+)\/(\d+)/, '$3-$1-$2');
}

function daysUpTo(today: string, count: number): string[] {
  const dayAt = (back: number): string => new Date(Date.parse(today) - back * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: count }, (_, index) => dayAt(count - 1 - index));
}

async function usageOn(store: Store, days: readonly string[], dayOf: (time: number) => string): Promise<DayUsage[]> {
  const byDay = new Map(days.map((day) => [day, new Map<string, DayUsage>()]));
  // No zone's day begins a whole day before UTC's.
  for (const quarter of await store.stats.usage(Date.parse(days[0] ?? '') - DAY_MS)) {
    const { owner } = quarter;
    const day = dayOf(quarter.startsAt);
    const sum = byDay.get(day)?.get(owner) ?? { day, owner, runs: 0, calls: 0, model_calls: 0, cost_usd: 0 };
    sum.runs += quarter.runs;
    sum.calls += quarter.calls;
    sum.model_calls += quarter.modelCalls;
    sum.cost_usd = Math.round((sum.cost_usd + quarter.costUsd) * 1e9) / 1e9;
    byDay.get(day)?.set(owner, sum);
  }
  return [...byDay.values()].flatMap((owners) => [...owners.values()].sort((a, b) => (a.owner < b.owner ? -1 : 1)));
}

export async function statsOf(store: Store, { days: count = 14, timeZone }: StatsOptions = {}): Promise<Stats> {
  if (!Number.isInteger(count) || count < 1 || count > MAX_STATS_DAYS)
    throw new AgentrtError('invalid_argument', `days must be a whole number from 1 to ${MAX_STATS_DAYS}`);
  const now = Math.floor(store.clock.now());
  const dayOf = calendarOf(timeZone);
  const days = daysUpTo(dayOf(now), count);
  const pending = await listPending(store, { limit: 1 });
  const inDoubt = await listPending(store, { limit: 1, inDoubt: true });
  const stuck = await store.stats.stuck(now, now - PICK_UP_MS, MAX_STUCK);
  const caps = await store.caps.inUse(now);
  return {
    days,
    usage: await usageOn(store, days, dayOf),
    waiting: {
      approvals: pending.total,
      in_doubt: inDoubt.total,
      oldest_at: pending.approvals[0]?.requestedAt ?? null,
    },
    stuck: stuck.runs.map(({ runId, goal, ...run }) => ({ run_id: runId, ...run, goal: clip(goal, 300) })),
    stuck_total: stuck.total,
    caps: caps.map(({ cap, group, used, max }) => ({ cap, group, used: fromUnits(used), max: fromUnits(max) })),
    grants: await listGrants(store),
    pauses: await listPauses(store),
  };
}
