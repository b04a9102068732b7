// The memory of agents that have runners on several machines. It is no part of any run, and so is not on the chain.
import type { Backend, Statement, Write } from './backend.ts';

export interface MemoryEntry {
  /** Null for what a person wrote. */
  readonly messageId: string | null;
  readonly text: string;
}

export interface Summary {
  /** 0 until the agent has a memory. */
  readonly version: number;
  readonly text: string;
  /** How many of the oldest entries it covers. Entries are numbered from 1 without gaps, and never change. */
  readonly archived: number;
}

const BEGIN = 'INSERT INTO memories VALUES (?, 1, ?, ?) ON CONFLICT (agent) DO NOTHING';
const REPLACE = `
  INSERT INTO memories VALUES (?, 1, ?, ?) ON CONFLICT (agent)
  DO UPDATE SET version = memories.version + 1, summary = excluded.summary, archived = excluded.archived
  WHERE memories.version = ?`;
const ADD = `
  INSERT INTO memory_entries VALUES (?, (SELECT COALESCE(MAX(seq), 0) + 1 FROM memory_entries WHERE agent = ?), ?, ?)
  ON CONFLICT (agent, message_id) DO NOTHING`;

/** PostgreSQL's text cannot hold a NUL. */
const storable = (text: string): string => text.toWellFormed().replaceAll('\0', '\ufffd');

const addition = (agent: string, { messageId, text }: MemoryEntry): Statement => ({
  sql: ADD,
  params: [agent, agent, messageId, storable(text)],
});

export class Memories {
  readonly #backend: Backend;
  readonly #commit: (write: Write) => Promise<unknown>;

  constructor(backend: Backend, commit: (write: Write) => Promise<unknown>) {
    this.#backend = backend;
    this.#commit = commit;
  }

  async summary(agent: string): Promise<Summary> {
    const sql = 'SELECT version, summary, archived FROM memories WHERE agent = ?';
    const [[version, text, archived] = [0, '', 0]] = await this.#backend.query(sql, [agent]);
    return { version: Number(version), text: String(text), archived: Number(archived) };
  }

  /** The texts of all entries but the oldest `skipped`. */
  async entries(agent: string, skipped: number): Promise<string[]> {
    const sql = 'SELECT entry FROM memory_entries WHERE agent = ? AND seq > ? ORDER BY seq';
    return (await this.#backend.query(sql, [agent, skipped])).map(([text]) => String(text));
  }

  /** Gives an agent its first memory. Does nothing if it has one. */
  async begin(
    agent: string,
    { text, archived }: Omit<Summary, 'version'>,
    entries: readonly MemoryEntry[],
  ): Promise<void> {
    const statements = entries.map((entry) => addition(agent, entry));
    await this.#commit({ guard: { sql: BEGIN, params: [agent, storable(text), archived] }, statements, events: [] });
  }

  /** Does nothing if the message has an entry. */
  async add(agent: string, entry: MemoryEntry): Promise<void> {
    const statements = [{ sql: BEGIN, params: [agent, '', 0] }];
    await this.#commit({ guard: addition(agent, entry), statements, events: [] });
  }

  /** Replaces the summary of that `version`. False if it is no longer the latest. */
  async replace(agent: string, { version, text, archived }: Summary): Promise<boolean> {
    const guard = { sql: REPLACE, params: [agent, storable(text), archived, version] };
    return (await this.#commit({ guard, statements: [], events: [] })) !== undefined;
  }
}
