import { clip, sanitize } from '../../core/index.ts';
import { formatTime, MAX_STATS_DAYS, statsOf, verifyChain, type Stats } from '../../operator/index.ts';
import { formatTable, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';
import { grantTable } from './grants.ts';
import { pauseLine } from './pause-line.ts';

const WHY = {
  in_doubt: 'in doubt',
  approved_not_resumed: 'approved, and nothing runs it',
  abandoned: 'no process works on it',
  paused: 'paused',
};
/** More rows than this are left to -json. */
const MAX_ROWS = 20;

function usageTable(usage: Stats['usage'], by: 'owner' | 'day'): string {
  const row = (name: string, rows: Stats['usage']): string[] => {
    const sum = (field: 'runs' | 'calls' | 'model_calls' | 'cost_usd'): number =>
      rows.reduce((total, each) => total + each[field], 0);
    const counts = [sum('runs'), sum('calls'), sum('model_calls')].map(String);
    return [clip(name, 60), ...counts, `$${sum('cost_usd').toFixed(4)}`];
  };
  const groups = new Map(usage.map((each) => [each[by], [] as Stats['usage'][number][]]));
  for (const each of usage) groups.get(each[by])?.push(each);
  return formatTable([
    [by.toUpperCase(), 'RUNS', 'TOOL CALLS', 'MODEL CALLS', 'COST'],
    ...[...groups.keys()].sort().map((name) => row(name, groups.get(name) ?? [])),
    ...(by === 'day' ? [row('total', usage)] : []),
  ]);
}

function waitingLine({ approvals, in_doubt: inDoubt, oldest_at: oldest }: Stats['waiting']): string {
  if (oldest === null) return 'nothing waits for a decision';
  const doubt = inDoubt > 0 ? `, ${inDoubt} of them IN DOUBT` : '';
  return `${approvals} call(s) wait for a decision${doubt}; the oldest since ${formatTime(oldest)}`;
}

function shortTable(columns: readonly string[], rows: readonly string[][], total = rows.length): string | false {
  const more = total > MAX_ROWS ? `\nand ${total - MAX_ROWS} more` : '';
  return total > 0 && formatTable([columns, ...rows.slice(0, MAX_ROWS)]) + more;
}

function sections({ days, usage, waiting, stuck, stuck_total, caps, grants, pauses }: Stats): (string | false)[] {
  const stuckRows = stuck.map((run) => [
    run.run_id,
    clip(run.owner, 60),
    WHY[run.why],
    formatTime(run.since),
    clip(run.goal, 60),
  ]);
  const capRows = caps.map(({ cap, group, used, max }) => [cap, clip(group ?? '-', 60), `${used} of ${max}`]);
  return [
    [...pauses.map(pauseLine), waitingLine(waiting)].join('\n'),
    shortTable(['STUCK RUN', 'OWNER', 'WHY', 'SINCE', 'GOAL'], stuckRows, stuck_total),
    `${usage.length > 0 ? 'runs that began' : 'no run began'} from ${days[0]} to ${days.at(-1)}`,
    usage.length > 0 && usageTable(usage, 'owner'),
    usage.length > 0 && usageTable(usage, 'day'),
    shortTable(['CAP', 'FOR', 'USED'], capRows),
    grants.length > 0 && grantTable(grants),
  ];
}

export const stats = command({
  flags: { days: 'count' },
  prepare({ days }, words) {
    noWords(words);
    if (days === 0 || (days ?? 0) > MAX_STATS_DAYS)
      throw new UsageError(`-days takes a whole number from 1 to ${MAX_STATS_DAYS}`);
    return async ({ store, json }) => {
      const figures = await statsOf(store, { days });
      // Printed first, since checking a long chain takes seconds.
      if (!json) print(`${sections(figures).filter(Boolean).join('\n\n')}\n`);
      const { intact, checked, failure = null } = await verifyChain(store);
      if (json) printJson({ ...figures, chain: { intact, checked, failure } });
      else if (intact) print(`the chain verifies: ${checked} event(s)`);
      else print(sanitize(`THE CHAIN DOES NOT VERIFY: ${failure}; agentrt verify says more`));
    };
  },
});
