// Turns a change into SQL. The guard is the compare-and-set that G3, G5 and G7 rest on.
import type { Change } from '../core/index.ts';
import type { Statement, Value, Write } from './backend.ts';
import { approvals, bodies, budgets, insertInto, runs, steps, type Table } from './tables.ts';

// Writers exclude each other, so this numbers rows in commit order.
const nextSeq = (table: string): string => `(SELECT COALESCE(MAX(seq), 0) + 1 FROM ${table})`;

const INSERT_RUN = `${insertInto(runs, { seq: nextSeq('runs'), lease_expires_at: 'now_ms() + ?' })} ON CONFLICT (id) DO NOTHING`;
const INSERT_STEP = insertInto(steps);
const INSERT_APPROVAL = insertInto(approvals, { seq: nextSeq('approvals') });
const INSERT_BUDGET = insertInto(budgets);
const INSERT_BODY = insertInto(bodies);
const ERASE_BODIES = 'DELETE FROM bodies WHERE run_id = ?';
const ERASE_SUMMARIES = 'UPDATE steps SET summary = NULL WHERE run_id = ?';
const RENEW_LEASE = 'UPDATE runs SET lease_expires_at = now_ms() + ? WHERE id = ? AND lease_holder = ?';

function guardFor({ before, after, needsExpiredLease }: Change, leaseTtlMs: number | null): Statement {
  const { run } = after;
  if (before.run.version === 0) return { sql: INSERT_RUN, params: [...runs.values(run), leaseTtlMs] };
  let rest = `, lease_expires_at = COALESCE(now_ms() + ?, lease_expires_at) WHERE id = ? AND version = ?`;
  const compared = [leaseTtlMs, run.id, before.run.version];
  if (needsExpiredLease) rest += ' AND lease_expires_at <= now_ms()';
  if (before.budget && before.budget !== after.budget) {
    rest += ' AND (SELECT version FROM budgets WHERE root_run_id = ?) = ?';
    compared.push(before.budget.rootRunId, before.budget.version);
  }
  const { sql, params } = runs.update(before.run, run, rest);
  return { sql, params: [...params, ...compared] };
}

/** With `leaseTtlMs`, the commit also renews the lease. */
export function writeFor(change: Change, leaseTtlMs: number | null): Write {
  const { before, after } = change;
  const statements: Statement[] = [];
  const add = (sql: string, params: Value[]): void => void statements.push({ sql, params });
  function put<Item extends object>(
    table: Table<Item>,
    insert: string,
    [was, is]: [Item | undefined, Item],
    where: string,
    key: Value[],
  ): void {
    if (!was) return add(insert, table.values(is));
    const { sql, params } = table.update(was, is, where);
    if (params.length > 0) add(sql, [...params, ...key]);
  }
  for (const step of change.steps) {
    const was = step.id === before.step?.id ? before.step : undefined;
    put(steps, INSERT_STEP, [was, step], ' WHERE run_id = ? AND idx = ?', [step.runId, step.index]);
  }
  for (const approval of change.approvals) {
    const was = approval.id === before.approval?.id ? before.approval : undefined;
    put(approvals, INSERT_APPROVAL, [was, approval], ' WHERE id = ?', [approval.id]);
  }
  if (after.budget)
    put(budgets, INSERT_BUDGET, [before.budget, after.budget], ' WHERE root_run_id = ?', [after.budget.rootRunId]);
  for (const body of change.bodies) add(INSERT_BODY, bodies.values(body));
  if (change.erasesBodies) for (const sql of [ERASE_BODIES, ERASE_SUMMARIES]) add(sql, [after.run.id]);
  // A takeover's guard can fail and later pass with no event between, so only a receipt can stop a stray copy of it.
  const unique = !change.needsExpiredLease && (change.bodies.length > 0 || after.step?.id !== before.step?.id);
  const standsAlone =
    before.run.version > 0 &&
    !change.needsExpiredLease &&
    !change.erasesBodies &&
    before.budget === after.budget &&
    !statements.some(({ sql }) => sql === INSERT_APPROVAL);
  const basis = standsAlone ? ([before.run.id, before.run.version] as const) : undefined;
  return { guard: guardFor(change, leaseTtlMs), statements, events: change.events, unique, basis };
}

/** A renewal is the one write to a run without an event. It succeeds for as long as nobody has taken the lease. */
export function renewalOf(runId: string, holder: string, leaseTtlMs: number): Write {
  return { guard: { sql: RENEW_LEASE, params: [leaseTtlMs, runId, holder] }, statements: [], events: [] };
}
