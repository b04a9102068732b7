// How records map to rows.
import {
  AgentrtError,
  deepFreeze,
  type ApprovalRecord,
  type Body,
  type BudgetRecord,
  type GrantRecord,
  type PauseRecord,
  type RunRecord,
  type StepRecord,
  type StoredEvent,
} from '../core/index.ts';
import type { Cell, Row, Value } from './backend.ts';

/** A `fixed` field is written once. A `json` one is kept as JSON text. */
type Role = 'fixed' | 'changing' | 'fixed json' | 'changing json';

interface Column<Item> {
  readonly name: string;
  readonly field: keyof Item & string;
  readonly changes: boolean;
  readonly isJson: boolean;
}

function columnOf<Item>([field, role]: [keyof Item & string, Role]): Column<Item> {
  const isJson = role.endsWith('json');
  const name = field === 'index' ? 'idx' : field.replace(/[A-Z]/g, '_$&').toLowerCase() + (isJson ? '_json' : '');
  return { name, field, changes: role.startsWith('changing'), isJson };
}

const valueOf = <Item>(item: Item, { field, isJson }: Column<Item>): Value =>
  isJson ? JSON.stringify(item[field]) : (item[field] as Value);

class Table<Item extends object> {
  readonly name: string;
  readonly width: number;
  readonly columns: readonly string[];
  readonly #columns: readonly Column<Item>[];
  /** V8 keeps a copy of this in its fast form, but not an object that gains so many fields one by one. */
  readonly #blank: Record<string, unknown>;

  constructor(name: string, roles: Record<keyof Item, Role>) {
    this.name = name;
    this.#columns = (Object.entries(roles) as [keyof Item & string, Role][]).map(columnOf<Item>);
    this.width = this.#columns.length;
    this.columns = this.#columns.map((column) => column.name);
    this.#blank = Object.fromEntries(this.#columns.map(({ field }) => [field, null]));
  }

  /** The columns for a SELECT, in the order that `read` expects. */
  select(alias = this.name): string {
    return this.columns.map((column) => `${alias}.${column}`).join(', ');
  }

  values(item: Item): Value[] {
    return this.#columns.map((column) => valueOf(item, column));
  }

  /** The cells to write for `item`: all of them, or only those that differ from `before`, which spares indexes. */
  cells(item: Item, before?: Item): Cell[] {
    return this.#columns
      .filter(({ field, changes }) => !before || (changes && before[field] !== item[field]))
      .map((column) => ({ column: column.name, value: valueOf(item, column) }));
  }

  read(row: Row, offset = 0): Item {
    const item = { ...this.#blank };
    for (const { field, isJson } of this.#columns) {
      const value = row[offset++];
      item[field] = isJson ? this.#parse(field, value) : value;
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
  conversation: 'fixed',
  goal: 'fixed',
  input: 'fixed',
  context: 'fixed json',
  limits: 'fixed json',
  manifestSha256: 'fixed',
  needsApproval: 'fixed json',
  createdAt: 'fixed',
  status: 'changing',
  reason: 'changing',
  detail: 'changing',
  steps: 'changing',
  ...USAGE,
  cachedInputTokens: 'changing',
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
  args: 'fixed json',
  amended: 'changing json',
  reason: 'fixed',
  memo: 'fixed',
  toolHash: 'changing',
  effect: 'changing',
  status: 'changing',
  policy: 'changing',
  attempts: 'changing',
  permits: 'changing json',
  doubt: 'changing',
  retryAt: 'changing',
  approvalId: 'changing',
  review: 'changing json',
  grantId: 'changing',
  counted: 'changing json',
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
  capability: 'fixed json',
  presentation: 'fixed json',
  quorum: 'fixed json',
  amended: 'fixed json',
  hash: 'fixed',
  requestedAt: 'fixed',
  expiresAt: 'fixed',
  status: 'changing',
  decidedAt: 'changing',
  decidedBy: 'changing',
  note: 'changing',
  spentAt: 'changing',
  decisions: 'changing json',
});

export const grants = new Table<GrantRecord>('grants', {
  id: 'fixed',
  owner: 'fixed',
  tool: 'fixed',
  expiresAt: 'fixed',
  terms: 'fixed json',
  runId: 'fixed',
  approvalId: 'fixed',
  approvalHash: 'fixed',
  decisions: 'fixed json',
  createdAt: 'fixed',
  used: 'changing',
  lastUsedAt: 'changing',
  revokedAt: 'changing',
  revokedBy: 'changing',
});

export const pauses = new Table<PauseRecord>('pauses', {
  owner: 'fixed',
  pausedAt: 'fixed',
  pausedBy: 'fixed',
  note: 'fixed',
});

export const budgets = new Table<BudgetRecord>('budgets', {
  rootRunId: 'fixed',
  version: 'changing',
  limits: 'fixed json',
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

/** An INSERT of all of a table's columns, and of `extra` ones given as SQL. With `where`, only if that holds. */
export function insertInto<Item extends object>(
  table: Table<Item>,
  extra: Record<string, string> = {},
  where = '',
): string {
  const columns = [...table.columns, ...Object.keys(extra)].join(', ');
  const values = [marks(table.width), ...Object.values(extra)].join(', ');
  return `INSERT INTO ${table.name} (${columns}) ${where ? `SELECT ${values} WHERE ${where}` : `VALUES (${values})`}`;
}

export const HEAD_SQL = 'SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1';
