import { AgentrtError } from '../core/index.ts';
import type { Access } from './backend.ts';

export interface Dialect {
  /** The type of a whole-number primary key. */
  readonly rowKey: string;
  /** What follows a table that is best kept in the order of its key. */
  readonly clustered: string;
}

// A migration that was released never changes: add another.
const MIGRATIONS: readonly ((dialect: Dialect) => string)[] = [
  ({ rowKey, clustered }) => `
CREATE TABLE events (
  seq ${rowKey} PRIMARY KEY, run_id TEXT NOT NULL, step_id TEXT NOT NULL, at TEXT NOT NULL, type TEXT NOT NULL,
  payload_json TEXT NOT NULL, hash TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id, seq);

CREATE TABLE runs (
  seq ${rowKey} PRIMARY KEY, id TEXT NOT NULL UNIQUE, version BIGINT NOT NULL, kind TEXT NOT NULL, owner TEXT NOT NULL,
  parent_run_id TEXT, root_run_id TEXT NOT NULL, status TEXT NOT NULL, reason TEXT, steps BIGINT NOT NULL,
  model_calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
  cost_usd DOUBLE PRECISION NOT NULL, active_ms BIGINT NOT NULL, pending_approval_id TEXT, waiting_on_run_id TEXT,
  lease_holder TEXT, lease_expires_at BIGINT, created_at BIGINT NOT NULL, finished_at BIGINT, manifest_sha256 TEXT,
  input TEXT, limits_json TEXT NOT NULL, context_json TEXT NOT NULL, detail TEXT, goal TEXT NOT NULL
);
CREATE INDEX runs_by_parent ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;
CREATE INDEX runs_waiting ON runs (owner) WHERE status = 'WAITING_FOR_APPROVAL';

CREATE TABLE steps (
  run_id TEXT NOT NULL, idx BIGINT NOT NULL, id TEXT NOT NULL, decision TEXT NOT NULL, tool TEXT NOT NULL,
  tool_hash TEXT, effect TEXT, status TEXT NOT NULL, policy TEXT, attempts BIGINT NOT NULL, doubt TEXT,
  approval_id TEXT, observation TEXT, output TEXT, summary TEXT, reason TEXT, args_json TEXT NOT NULL,
  PRIMARY KEY (run_id, idx)
) ${clustered};

CREATE TABLE approvals (
  seq ${rowKey} PRIMARY KEY, id TEXT NOT NULL UNIQUE, run_id TEXT NOT NULL, step_index BIGINT NOT NULL,
  status TEXT NOT NULL, hash TEXT NOT NULL, tool_hash TEXT, kind TEXT NOT NULL, requested_at BIGINT NOT NULL,
  expires_at BIGINT, decided_at BIGINT, decided_by TEXT, spent_at BIGINT, note TEXT, reason TEXT,
  capability_json TEXT NOT NULL, presentation_json TEXT NOT NULL
);
CREATE INDEX approvals_by_run ON approvals (run_id, seq);
CREATE INDEX approvals_pending ON approvals (seq) WHERE status = 'pending';

CREATE TABLE bodies (
  run_id TEXT NOT NULL, step_index BIGINT NOT NULL, digest TEXT NOT NULL, salt TEXT NOT NULL, content TEXT NOT NULL
);
CREATE INDEX bodies_by_step ON bodies (run_id, step_index);

CREATE TABLE budgets (
  root_run_id TEXT PRIMARY KEY, version BIGINT NOT NULL, limits_json TEXT NOT NULL, model_calls BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost_usd DOUBLE PRECISION NOT NULL
) ${clustered};

CREATE TABLE memories (agent TEXT PRIMARY KEY, version BIGINT NOT NULL, summary TEXT NOT NULL, archived BIGINT NOT NULL);
CREATE TABLE memory_entries (
  agent TEXT NOT NULL, seq BIGINT NOT NULL, message_id TEXT, entry TEXT NOT NULL,
  PRIMARY KEY (agent, seq), UNIQUE (agent, message_id)
);
`,
  ({ clustered }) => `
ALTER TABLE runs ADD COLUMN needs_approval_json TEXT NOT NULL DEFAULT 'false';
ALTER TABLE steps ADD COLUMN permits_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE steps ADD COLUMN retry_at BIGINT;
ALTER TABLE steps ADD COLUMN memo TEXT;
ALTER TABLE runs ADD COLUMN cached_input_tokens BIGINT NOT NULL DEFAULT 0;
UPDATE runs SET needs_approval_json = 'true'
  WHERE status IN ('RUNNING', 'WAITING_FOR_APPROVAL')
  AND id IN (SELECT run_id FROM approvals WHERE reason = 'the tool''s own needsApproval asks for it');
ALTER TABLE runs ADD COLUMN conversation TEXT;
CREATE INDEX runs_by_conversation ON runs (conversation, seq) WHERE conversation IS NOT NULL;
CREATE INDEX runs_running ON runs (seq) WHERE status = 'RUNNING';
CREATE INDEX approvals_unspent ON approvals (decided_at) WHERE status = 'approved' AND spent_at IS NULL;
CREATE INDEX approvals_expiring ON approvals (expires_at) WHERE status = 'pending' AND expires_at IS NOT NULL;

ALTER TABLE steps ADD COLUMN amended_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE steps ADD COLUMN review_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE steps ADD COLUMN counted_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE steps ADD COLUMN grant_id TEXT;
ALTER TABLE approvals ADD COLUMN quorum_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE approvals ADD COLUMN amended_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE approvals ADD COLUMN decisions_json TEXT NOT NULL DEFAULT '[]';

CREATE TABLE grants (
  id TEXT PRIMARY KEY, owner TEXT NOT NULL, tool TEXT NOT NULL, expires_at BIGINT NOT NULL, terms_json TEXT NOT NULL,
  run_id TEXT NOT NULL, approval_id TEXT NOT NULL, approval_hash TEXT NOT NULL, decisions_json TEXT NOT NULL,
  created_at BIGINT NOT NULL, used BIGINT NOT NULL, last_used_at BIGINT, revoked_at BIGINT, revoked_by TEXT
);
CREATE INDEX grants_by_tool ON grants (owner, tool, expires_at);

CREATE TABLE pauses (owner TEXT PRIMARY KEY, paused_at BIGINT NOT NULL, paused_by TEXT NOT NULL, note TEXT) ${clustered};

CREATE TABLE web_sessions (hash TEXT PRIMARY KEY, name TEXT, passkey_id TEXT, expires_at BIGINT NOT NULL) ${clustered};

CREATE TABLE notices (
  target TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, handle TEXT, run_version BIGINT, sent_at BIGINT,
  PRIMARY KEY (target, id)
) ${clustered};

CREATE TABLE cap_amounts (
  series TEXT NOT NULL, at BIGINT NOT NULL, permit_hash TEXT NOT NULL, amount DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (series, at, permit_hash)
) ${clustered};
CREATE TABLE cap_totals (
  series TEXT NOT NULL, per_ms BIGINT NOT NULL, swept_to BIGINT NOT NULL, total DOUBLE PRECISION NOT NULL,
  cap TEXT NOT NULL, group_name TEXT, max_total DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (series, per_ms)
) ${clustered};
`,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** The SQL that brings a database from `version` to this release's; empty when it is there already. */
export function migrationFrom(
  version: number,
  { location, access, dialect }: { location: string; access: Access; dialect: Dialect },
): string {
  const versions = `${location} has schema version ${version} and this agentrt has ${SCHEMA_VERSION}`;
  if (version > SCHEMA_VERSION) {
    throw new AgentrtError('schema_newer', `${versions}: the database is newer, so upgrade agentrt`);
  }
  if (version < SCHEMA_VERSION && access !== 'create') {
    const wayOut =
      'this agentrt is newer, so open the database once with the program that owns it, or run agentrt migrate';
    throw new AgentrtError('schema_older', `${versions}: ${wayOut}`);
  }
  return MIGRATIONS.slice(version)
    .map((migration) => migration(dialect))
    .join('');
}

export function notRunsDatabase(location: string): AgentrtError {
  return new AgentrtError('not_a_runs_database', `${location} is not an agentrt runs database; name another`);
}
