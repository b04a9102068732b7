// How records map to rows.
import {
  AgentrtError,
  deepFreeze,
  type ApprovalRecord,
  type Body,
  type BudgetRecord,
  type RunRecord,
  type StepRecord,
  type StoredEvent,
} from '../core/index.ts';
import type { Row, Value } from './backend.ts';

/** `fixed` is written once; so is `json`, which is kept as JSON text. */
type Role = 'fixed' | 'json' | 'changing';

class Table<Item extends object> {
  readonly name: string;
  readonly width: number;
  readonly columns: readonly string[];
  readonly #fields: readonly [keyof Item & string, Role][];
  /** V8 keeps a copy of this in its fast form, but not an object that gains so many fields one by one. */
  readonly #blank: Record<string, unknown>;
  readonly #changing: readonly { field: keyof Item; column: string }[];
  /** By what follows the columns, and then by the set of those that change, one bit each. */
  readonly #updates = new Map<string, Map<number, string>>();

  constructor(name: string, roles: Record<keyof Item, Role>) {
    const fields = Object.entries(roles) as [keyof Item & string, Role][];
    const column = ([field, role]: [string, Role]): string =>
      field === 'index' ? 'idx' : field.replace(/[A-Z]/g, '_$&').toLowerCase() + (role === 'json' ? '_json' : '');
    const changing = fields.filter(([, role]) => role === 'changing');
    this.name = name;
    this.width = fields.length;
    this.columns = fields.map(column);
    this.#fields = fields;
    this.#blank = Object.fromEntries(fields.map(([field]) => [field, null]));
    this.#changing = changing.map((entry) => ({ field: entry[0], column: column(entry) }));
  }

  /** The columns for a SELECT, in the order that `read` expects. */
  select(alias = this.name): string {
    return this.columns.map((column) => `${alias}.${column}`).join(', ');
  }

  values(item: Item): Value[] {
    return this.#fields.map(([field, role]) =>
      role === 'json' ? JSON.stringify(item[field]) : (item[field] as Value),
    );
  }

  /**
   * An UPDATE that sets only what differs, which spares the database the other columns and their indexes, and goes on
   * with `rest`. The same text is the same string, which is quick to look up.
   */
  update(before: Item, after: Item, rest: string): { sql: string; params: Value[] } {
    let set = 0;
    const params: Value[] = [];
    this.#changing.forEach(({ field }, bit) => {
      if (before[field] === after[field]) return;
      set |= 1 << bit;
      params.push(after[field] as Value);
    });
    const known = this.#updates.get(rest) ?? new Map<number, string>();
    let sql = known.get(set);
    if (sql === undefined) {
      const columns = this.#changing.filter((_, bit) => set & (1 << bit));
      sql = `UPDATE ${this.name} SET ${columns.map(({ column }) => `${column} = ?`).join(', ')}${rest}`;
      this.#updates.set(rest, known.set(set, sql));
    }
    return { sql, params };
  }

  read(row: Row, offset = 0): Item {
    const item = { ...this.#blank };
    for (const [field, role] of this.#fields) {
      const value = row[offset++];
      item[field] = role === 'json' ? this.#parse(field, value) : value;
    }
    return item as Item;
  }

  /** For the side of an outer join. */
  readIfPresent(row: Row, offset: number): Item | undefined {
    return row[offset] === null ? undefined : this.read(row, offset);
  }

  #parse(field: string, value: Value | undefined): unknown {
    try {
      return deepFreeze(JSON.parse(String(value)));
    } catch (cause) {
      const message = `a row of ${this.name} is damaged: its ${field} is not JSON; restore the database from a backup`;
      throw new AgentrtError('store_corrupt', message, { cause });
    }
  }
}

export type { Table };

const USAGE = {
  modelCalls: 'changing',
  inputTokens: 'changing',
  outputTokens: 'changing',
  costUsd: 'changing',
} as const;

export const runs = new Table<RunRecord>('runs', {
  id: 'fixed',
  version: 'changing',
  kind: 'fixed',
  owner: 'fixed',
  parentRunId: 'fixed',
  rootRunId: 'fixed',
  goal: 'fixed',
  input: 'fixed',
  context: 'json',
  limits: 'json',
  manifestSha256: 'fixed',
  createdAt: 'fixed',
  status: 'changing',
  reason: 'changing',
  detail: 'changing',
  steps: 'changing',
  ...USAGE,
  activeMs: 'changing',
  pendingApprovalId: 'changing',
  waitingOnRunId: 'changing',
  finishedAt: 'changing',
  leaseHolder: 'changing',
});

export const steps = new Table<StepRecord>('steps', {
  runId: 'fixed',
  index: 'fixed',
  id: 'fixed',
  decision: 'fixed',
  tool: 'fixed',
  args: 'json',
  reason: 'fixed',
  toolHash: 'changing',
  effect: 'changing',
  status: 'changing',
  policy: 'changing',
  attempts: 'changing',
  doubt: 'changing',
  approvalId: 'changing',
  observation: 'changing',
  output: 'changing',
  summary: 'changing',
});

export const approvals = new Table<ApprovalRecord>('approvals', {
  id: 'fixed',
  runId: 'fixed',
  stepIndex: 'fixed',
  toolHash: 'fixed',
  kind: 'fixed',
  reason: 'fixed',
  capability: 'json',
  presentation: 'json',
  hash: 'fixed',
  requestedAt: 'fixed',
  expiresAt: 'fixed',
  status: 'changing',
  decidedAt: 'changing',
  decidedBy: 'changing',
  note: 'changing',
  spentAt: 'changing',
});

export const budgets = new Table<BudgetRecord>('budgets', {
  rootRunId: 'fixed',
  version: 'changing',
  limits: 'json',
  ...USAGE,
});

export const bodies = new Table<Omit<Body, 'value'>>('bodies', {
  runId: 'fixed',
  stepIndex: 'fixed',
  digest: 'fixed',
  salt: 'fixed',
  content: 'fixed',
});

export const events = new Table<StoredEvent>('events', {
  seq: 'fixed',
  runId: 'fixed',
  stepId: 'fixed',
  at: 'fixed',
  type: 'fixed',
  payloadJson: 'fixed',
  hash: 'fixed',
});

export const marks = (count: number): string => Array<string>(count).fill('?').join(', ');

/** An INSERT of all of a table's columns, and of `extra` ones given as SQL. */
export function insertInto<Item extends object>(table: Table<Item>, extra: Record<string, string> = {}): string {
  const columns = [...table.columns, ...Object.keys(extra)].join(', ');
  return `INSERT INTO ${table.name} (${columns}) VALUES (${[marks(table.width), ...Object.values(extra)].join(', ')})`;
}

export const HEAD_SQL = 'SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1';
