import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Stats } from '../../web/protocol.ts';
import { dollars, number } from '../common/format.ts';
import { useLive } from '../common/live.ts';
import { Age, Missing } from '../common/parts.tsx';
import { withQuery } from '../common/route.ts';
import { Caps, Chain, Grants, Pauses, Stuck } from './cards.tsx';
import { Chart, chartedOwners } from './chart.tsx';

const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

function Figures({ stats }: { stats: Stats }): VNode {
  const { approvals, in_doubt: inDoubt, oldest_at: oldest } = stats.waiting;
  const owners = chartedOwners(stats);
  return (
    <>
      <div class="tiles">
        <a class="card" href="#/">
          <strong>{number(approvals)}</strong> waiting
        </a>
        <a class={`card ${inDoubt > 0 ? 'warn' : ''}`} href="#/">
          <strong>{number(inDoubt)}</strong> in doubt
        </a>
        <a class="card" href="#/">
          <strong>{oldest === null ? 'None' : <Age at={oldest} />}</strong> longest wait
        </a>
        <a class="card" href="#/runs">
          <strong>{number(stats.usage.reduce((sum, { runs }) => sum + runs, 0))}</strong> runs
        </a>
      </div>
      <div class="cards">
        <Chart title="Model cost" measure="cost_usd" format={dollars} {...{ stats, owners }} />
        <Chart title="Tool calls" measure="calls" format={number} {...{ stats, owners }} />
        <Stuck stats={stats} />
        <Grants />
        <Caps stats={stats} />
        <Pauses stats={stats} />
        <Chain />
      </div>
    </>
  );
}

export function Overview(): VNode {
  const [days, setDays] = useState('14');
  const { data: stats, error } = useLive<Stats>(withQuery('stats', { days, timeZone }), {
    gapMs: 1000,
    everyMs: 15_000,
  });
  return (
    <div class="page wide">
      <div class="title">
        <h1>Overview</h1>
        <select aria-label="Period" value={days} onChange={({ currentTarget }) => setDays(currentTarget.value)}>
          {['7', '14', '30', '90'].map((each) => (
            <option value={each}>Last {each} days</option>
          ))}
        </select>
      </div>
      {stats ? <Figures stats={stats} /> : <Missing error={error} />}
    </div>
  );
}
