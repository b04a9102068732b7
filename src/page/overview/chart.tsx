import type { VNode } from 'preact';
import { sanitize } from '../../core/text.ts';
import type { Stats } from '../../web/protocol.ts';
import { ownerName } from '../common/format.ts';

/** As many as the style sheet has colours for, less one for all the others. */
const MAX_OWNERS = 6;
const OTHERS = 'all others';

const dayName = (day: string): string =>
  new Date(`${day}T12:00`).toLocaleDateString([], { month: 'short', day: 'numeric' });
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The busiest first. Both charts share it, so that an agent has one colour. */
export function chartedOwners({ usage }: Stats): string[] {
  const [cost, calls] = [sum(usage.map((each) => each.cost_usd)) || 1, sum(usage.map((each) => each.calls)) || 1];
  const shares = new Map<string, number>();
  for (const each of usage)
    shares.set(each.owner, (shares.get(each.owner) ?? 0) + each.cost_usd / cost + each.calls / calls);
  return [...shares]
    .sort(([, a], [, b]) => b - a)
    .map(([owner]) => owner)
    .slice(0, MAX_OWNERS);
}

/** The least round number that is no less than `value`. */
function roundedUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 5, 6, 8].find((times) => times * power >= value) ?? 10);
}

interface Props {
  readonly title: string;
  readonly stats: Stats;
  readonly owners: readonly string[];
  readonly measure: 'calls' | 'cost_usd';
  readonly format: (value: number) => string;
}

/** A bar for each day, stacked by agent, with the same figures as a table. */
export function Chart({ title, stats: { days, usage }, owners, measure, format }: Props): VNode {
  const all = [...owners.map(ownerName), OTHERS].map((name, colour) => ({
    name: sanitize(name),
    colour,
    values: days.map(() => 0),
  }));
  for (const each of usage) {
    const { values = [] } = all.at(owners.indexOf(each.owner)) ?? {};
    const at = days.indexOf(each.day);
    values[at] = (values[at] ?? 0) + each[measure];
  }
  const series = all.filter(({ values }) => sum(values) > 0);
  const totals = days.map((_, at) => sum(series.map(({ values }) => values[at] ?? 0)));
  const top = roundedUp(Math.max(...totals));
  return (
    <section class="card chart">
      <header>
        <h2>{title}</h2>
        <strong>{format(sum(totals))}</strong>
      </header>
      {series.length === 0 ? (
        <p class="muted">None in these days.</p>
      ) : (
        <>
          <div class="plot" role="img" aria-label={`${title} by day and agent. The table below has the figures.`}>
            <small class="scale">{format(top)}</small>
            <div class="bars">
              {days.map((day, at) => (
                <div class="bar" title={`${dayName(day)}: ${format(totals[at] ?? 0)}`}>
                  {series.map(({ colour, values }) => (
                    <i class={`colour-${colour}`} style={{ height: `${(100 * (values[at] ?? 0)) / top}%` }} />
                  ))}
                </div>
              ))}
            </div>
            <div class="axis">
              {[days[0], days[days.length >> 1], days.at(-1)].map((day) => (
                <small>{dayName(day ?? '')}</small>
              ))}
            </div>
          </div>
          <ul class="legend">
            {series.map(({ name, colour, values }) => (
              <li>
                <i class={`colour-${colour}`} /> <bdi>{name}</bdi> <span class="muted">{format(sum(values))}</span>
              </li>
            ))}
          </ul>
          <details>
            <summary>{title} as a table</summary>
            <table>
              <thead>
                <tr>
                  {['Day', 'Agent', title].map((name) => (
                    <th>{name}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {usage
                  .filter((each) => each[measure] > 0)
                  .map((each) => (
                    <tr>
                      <td>{dayName(each.day)}</td>
                      <td>{sanitize(ownerName(each.owner))}</td>
                      <td>{format(each[measure])}</td>
                    </tr>
                  ))}
              </tbody>
            </table>
          </details>
        </>
      )}
    </section>
  );
}
