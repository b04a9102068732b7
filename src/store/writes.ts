// Turns a change into SQL. The guard is the compare-and-set that G3, G5, G7 and G12 rest on.
import type { Change, SharedChange } from '../core/index.ts';
import type { Cell, RowWrite, Statement, Value, Write } from './backend.ts';
import { count, roomConditions, sweep, uncount } from './caps.ts';
import { addGrant, grantIsUsable, isPaused, useGrant } from './grants.ts';
import { statementFor } from './rows.ts';
import { approvals, bodies, budgets, insertInto, runs, steps, type Table } from './tables.ts';

// Writers exclude each other, so this numbers rows in commit order.
const nextSeq = (table: string): string => `(SELECT COALESCE(MAX(seq), 0) + 1 FROM ${table})`;

const NEW_RUN_COLUMNS = { seq: nextSeq('runs'), lease_expires_at: 'now_ms() + ?' };
const INSERT_APPROVAL = insertInto(approvals, { seq: nextSeq('approvals') });
const ERASE_BODIES = 'DELETE FROM bodies WHERE run_id = ?';
const ERASE_SUMMARIES = 'UPDATE steps SET summary = NULL WHERE run_id = ?';
const RENEW_LEASE = 'UPDATE runs SET lease_expires_at = now_ms() + ? WHERE id = ? AND lease_holder = ?';

/** A null `ttlMs` leaves the lease's expiry as it is. */
const leaseExpiry = (ttlMs: string): string => `COALESCE(now_ms() + ${ttlMs}, runs.lease_expires_at)`;

const keyOf = (key: Record<string, Value>): Cell[] => Object.entries(key).map(([column, value]) => ({ column, value }));

/** Inserts `item`, or updates it if there is a `before`. */
function rowFor<Item extends object>(
  table: Table<Item>,
  before: Item | undefined,
  item: Item,
  key: Record<string, Value>,
): RowWrite {
  return { table: table.name, cells: table.cells(item, before), key: before && keyOf(key) };
}

function runUpdate({ before, after }: Change, leaseTtlMs: number | null): RowWrite {
  const lease = { column: 'lease_expires_at', value: leaseTtlMs, expression: leaseExpiry };
  return { table: runs.name, cells: [...runs.cells(after.run, before.run), lease], key: keyOf({ id: after.run.id }) };
}

function runInsert({ after }: Change, leaseTtlMs: number | null, conditions: readonly Statement[]): Statement {
  const where = conditions.map(({ sql }) => sql).join(' AND ');
  return {
    sql: `${insertInto(runs, NEW_RUN_COLUMNS, where)} ON CONFLICT (id) DO NOTHING`,
    params: [...runs.values(after.run), leaseTtlMs, ...conditions.flatMap(({ params }) => params)],
  };
}

function conditionsOf(shared: SharedChange): Statement[] {
  if (shared.kind === 'check_cap') return roomConditions(shared.charge, shared.at, shared.replaces);
  return shared.kind === 'use_grant' ? [grantIsUsable(shared)] : [];
}

function statementsOf(shared: SharedChange): Statement[] {
  switch (shared.kind) {
    case 'check_cap':
      return [sweep(shared.charge)];
    case 'count':
      return count(shared.counted);
    case 'uncount':
      return uncount(shared.counted);
    case 'add_grant':
      return [addGrant(shared.grant)];
    case 'use_grant':
      return [useGrant(shared)];
  }
}

/** What must hold of its own run and family for the change to take effect, besides the run's version. */
function furtherConditions({ before, after, needsExpiredLease }: Change): Statement[] {
  const conditions: Statement[] = [];
  if (needsExpiredLease) conditions.push({ sql: 'lease_expires_at <= now_ms()', params: [] });
  if (before.budget && before.budget !== after.budget) {
    const { rootRunId, version } = before.budget;
    conditions.push({ sql: '(SELECT version FROM budgets WHERE root_run_id = ?) = ?', params: [rootRunId, version] });
  }
  return conditions;
}

/** What the change writes beside the run's row: plain rows, and statements for what is not a plain row. */
function dependentsOf(change: Change): { rows: RowWrite[]; special: Statement[] } {
  const { before, after } = change;
  const rows: RowWrite[] = [];
  const special = change.shared.flatMap(statementsOf);
  for (const step of change.steps) {
    const was = step.id === before.step?.id ? before.step : undefined;
    rows.push(rowFor(steps, was, step, { run_id: step.runId, idx: step.index }));
  }
  for (const approval of change.approvals) {
    if (approval.id === before.approval?.id)
      rows.push(rowFor(approvals, before.approval, approval, { id: approval.id }));
    else special.push({ sql: INSERT_APPROVAL, params: approvals.values(approval) });
  }
  if (after.budget) rows.push(rowFor(budgets, before.budget, after.budget, { root_run_id: after.budget.rootRunId }));
  for (const body of change.bodies) rows.push({ table: bodies.name, cells: bodies.cells(body) });
  if (change.erasesBodies)
    for (const sql of [ERASE_BODIES, ERASE_SUMMARIES]) special.push({ sql, params: [after.run.id] });
  return { rows: rows.filter(({ cells }) => cells.length > 0), special };
}

/** With `leaseTtlMs`, the commit also renews the lease. */
export function writeFor(change: Change, leaseTtlMs: number | null): Write {
  const { before, after, events } = change;
  const { id: runId, version } = before.run;
  const { rows, special } = dependentsOf(change);
  const statements = [...rows.map((row) => statementFor(row)), ...special];
  const onShared = change.shared.flatMap(conditionsOf);
  if (change.needsNoPause) onShared.push({ sql: `NOT ${isPaused('?')}`, params: [after.run.owner] });
  if (version === 0) return { guard: runInsert(change, leaseTtlMs, onShared), statements, events };

  const run = runUpdate(change, leaseTtlMs);
  const conditions = furtherConditions(change);
  const guard = statementFor(run, [{ sql: 'version = ?', params: [version] }, ...conditions, ...onShared]);
  const canMerge = conditions.length === 0 && special.length === 0 && before.budget === after.budget;
  const unpausedOwner = change.needsNoPause ? after.run.owner : null;
  return {
    guard,
    statements,
    events,
    rows: canMerge ? { runId, version, unpausedOwner, run, others: rows } : undefined,
  };
}

/** A renewal is the one write to a run without an event. It succeeds for as long as nobody has taken the lease. */
export function renewalOf(runId: string, holder: string, leaseTtlMs: number, unlessExpired: boolean): Write {
  const sql = unlessExpired ? `${RENEW_LEASE} AND lease_expires_at > now_ms()` : RENEW_LEASE;
  return { guard: { sql, params: [leaseTtlMs, runId, holder] }, statements: [], events: [] };
}
