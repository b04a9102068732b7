// The totals of caps (G12). `cap_amounts` has a row for each amount that counts. `cap_totals` keeps, for each series and
// length of window, the sum of those later than `swept_to`, so a check reads only the rows that have left the window since.
import type { Charge, CountedAmount } from '../core/index.ts';
import type { Backend, Statement } from './backend.ts';

type Window = Pick<Charge, 'series' | 'perMs' | 'cutoff'>;

const sumOf = (where: string): string => `(SELECT COALESCE(SUM(amount), 0) FROM cap_amounts a WHERE ${where})`;

/** The sum of the amounts in a window. A window that has no total yet is added up once. */
function used({ series, perMs, cutoff }: Window): Statement {
  const left = sumOf('a.series = t.series AND a.at > t.swept_to AND a.at <= ?');
  return {
    sql: `COALESCE((SELECT total - ${left} FROM cap_totals t WHERE series = ? AND per_ms = ?), ${sumOf('a.series = ? AND a.at > ?')})`,
    params: [cutoff, series, perMs, series, cutoff],
  };
}

/** What a retry takes out of a window, by taking the place of an earlier amount. */
export const creditFor = (replaced: CountedAmount | undefined, { cutoff }: Window): number =>
  replaced && replaced.at > cutoff ? replaced.amount : 0;

/** Holds if the charge fits, and nobody has moved the window past an amount that this was worked out with. */
export function roomConditions(charge: Charge, at: number, replaced: CountedAmount | undefined): Statement[] {
  const { sql, params } = used(charge);
  const credit = creditFor(replaced, charge);
  return [
    { sql: `${sql} <= ?`, params: [...params, charge.max - charge.amount + credit] },
    {
      sql: 'NOT EXISTS (SELECT 1 FROM cap_totals WHERE series = ? AND per_ms = ? AND swept_to >= ?)',
      params: [charge.series, charge.perMs, Math.min(at, credit > 0 ? (replaced?.at ?? at) : at)],
    },
  ];
}

/** Takes what has left the window out of its total. The cap's words and limit are stored only to be shown. */
export function sweep(charge: Charge): Statement {
  const { sql, params } = used(charge);
  return {
    sql: `INSERT INTO cap_totals (series, per_ms, swept_to, cap, group_name, max_total, total) VALUES (?, ?, ?, ?, ?, ?, ${sql})
          ON CONFLICT (series, per_ms) DO UPDATE SET swept_to = excluded.swept_to, total = excluded.total,
            cap = excluded.cap, group_name = excluded.group_name, max_total = excluded.max_total
          WHERE cap_totals.swept_to < excluded.swept_to`,
    params: [charge.series, charge.perMs, charge.cutoff, charge.cap, charge.group, charge.max, ...params],
  };
}

const ADD_TO_TOTALS = 'UPDATE cap_totals SET total = total + ? WHERE series = ? AND swept_to < ?';

export function count({ series, at, permitHash, amount }: CountedAmount): Statement[] {
  return [
    {
      sql: 'INSERT INTO cap_amounts (series, at, permit_hash, amount) VALUES (?, ?, ?, ?)',
      params: [series, at, permitHash, amount],
    },
    { sql: ADD_TO_TOTALS, params: [amount, series, at] },
  ];
}

export function uncount({ series, at, permitHash, amount }: CountedAmount): Statement[] {
  return [
    {
      sql: 'DELETE FROM cap_amounts WHERE series = ? AND at = ? AND permit_hash = ?',
      params: [series, at, permitHash],
    },
    { sql: ADD_TO_TOTALS, params: [-amount, series, at] },
  ];
}

export class CapReads {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** What counts in the window. Its `cutoff` is later than the one given if another process has moved it further. */
  async used(window: Window): Promise<{ used: number; cutoff: number }> {
    const { sql, params } = used(window);
    const [[sum, sweptTo] = []] = await this.#backend.query(
      `SELECT ${sql}, (SELECT swept_to FROM cap_totals WHERE series = ? AND per_ms = ?)`,
      [...params, window.series, window.perMs],
    );
    return { used: Number(sum), cutoff: Math.max(window.cutoff, Number(sweptTo ?? -Infinity)) };
  }

  /** The windows that hold something at `now`, fullest first. Amounts are in millionths. */
  async inUse(now: number): Promise<(Pick<Charge, 'cap' | 'group' | 'max'> & { used: number })[]> {
    const left = sumOf('a.series = t.series AND a.at > t.swept_to AND a.at <= ? - t.per_ms');
    const rows = await this.#backend.query(
      `SELECT cap, group_name, max_total, used FROM (
         SELECT cap, group_name, max_total, total - ${left} AS used FROM cap_totals t
       ) windows WHERE used > 0 ORDER BY used / NULLIF(max_total, 0) DESC, cap, group_name`,
      [now],
    );
    return (rows as [string, string | null, number, number][]).map(([cap, group, max, used]) => ({
      cap,
      group,
      max,
      used,
    }));
  }

  /** The time by which `amount` will have left the window. Undefined if it does not hold that much. */
  async timeToFree({ series, perMs, cutoff }: Window, amount: number): Promise<number | undefined> {
    const [row] = await this.#backend.query(
      `SELECT at FROM (
         SELECT at, SUM(amount) OVER (ORDER BY at) AS freed FROM cap_amounts WHERE series = ? AND at > ?
       ) oldest_first WHERE freed >= ? LIMIT 1`,
      [series, cutoff, amount],
    );
    return row && Number(row[0]) + perMs;
  }
}
