import type { VNode } from 'preact';
import { clip, sanitize } from '../../core/text.ts';
import type { RunsPage, RunSummary } from '../../web/protocol.ts';
import { count, dollars, number, ownerName } from '../common/format.ts';
import { Icon } from '../common/icon.tsx';
import { useKeys } from '../common/keys.ts';
import { useLive } from '../common/live.ts';
import { Age, Empty, Missing, Search } from '../common/parts.tsx';
import { goTo, runLink, withQuery } from '../common/route.ts';
import { RunStatus, STATUS_WORDS } from './status.tsx';

const PAGE = 50;

export const RunRow = ({ run }: { run: RunSummary }): VNode => (
  <a class="run-row" href={runLink(run.id)}>
    <span class="goal">{sanitize(clip(run.goal.replace(/\s+/g, ' '), 200))}</span>
    <RunStatus run={run} />
    <span class="about">
      <bdi class="actor">{sanitize(ownerName(run.owner))}</bdi> · {count(run.steps, 'step')}
      {run.cost_usd > 0 && ` · ${dollars(run.cost_usd)}`} · <Age at={run.created_at} /> ago
    </span>
  </a>
);

function moveFocus(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('.run-row')];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
}

export function Runs({ query }: { query: URLSearchParams }): VNode {
  const filter = { text: query.get('text') ?? '', owner: query.get('owner') ?? '', status: query.get('status') ?? '' };
  const offset = Number(query.get('offset')) || 0;
  const { data: page, error } = useLive<RunsPage>(withQuery('runs', { ...filter, offset, limit: PAGE }), {
    gapMs: 100,
  });
  const choose = (changed: Partial<typeof filter>): void =>
    goTo(withQuery('#/runs', { ...filter, ...changed }), { replace: true });
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });
  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <div class="page">
      <h1>Runs</h1>
      <div class="filters">
        <Search label="Search by goal, agent or id" value={filter.text} onSearch={(text) => choose({ text })} />
        <select
          aria-label="Status"
          value={filter.status}
          onChange={({ currentTarget }) => choose({ status: currentTarget.value })}
        >
          <option value="">Any status</option>
          {Object.entries(STATUS_WORDS).map(([status, words]) => (
            <option value={status}>{words}</option>
          ))}
        </select>
        {filter.owner && (
          <button onClick={() => choose({ owner: '' })}>
            Only {sanitize(ownerName(filter.owner))} <Icon name="cross" />
          </button>
        )}
      </div>
      {!page && <Missing error={error} />}
      {page?.total === 0 && (
        <Empty icon={isFiltered ? 'search' : 'tray'} title={isFiltered ? 'No run fits' : 'No runs yet'}>
          {isFiltered ? (
            <a href="#/runs">Clear the filters</a>
          ) : (
            'Each question to an agent, and each call to a gate, is a run.'
          )}
        </Empty>
      )}
      {page && page.total > 0 && (
        <>
          <ul class="card flush">
            {page.runs.map((run) => (
              <li key={run.id}>
                <RunRow run={run} />
              </li>
            ))}
          </ul>
          <nav class="pager" aria-label="Pages">
            {offset > 0 && <a href={withQuery('#/runs', { ...filter, offset: Math.max(0, offset - PAGE) })}>Newer</a>}
            <span>
              {number(offset + 1)} to {number(offset + page.runs.length)} of {number(page.total)}
            </span>
            {offset + PAGE < page.total && (
              <a href={withQuery('#/runs', { ...filter, offset: offset + PAGE })}>Older</a>
            )}
          </nav>
        </>
      )}
    </div>
  );
}
