import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { codeOf, sanitize, shellWord } from '../../core/index.ts';
import { nearestProject } from '../../project/index.ts';
import { openExisting, openStore, withoutPassword } from '../../store/index.ts';
import { answeredAbout, helpFor, notify, notOneOf, parseArguments, UsageError } from '../shared/index.ts';
import type { Command } from './command.ts';
import { HELP } from './help.ts';

const GLOBAL = { db: 'text', json: 'switch' } as const;
/** Loading code is most of a quick command's time, so each loads only its own. */
export const COMMANDS = new Map<string, () => Promise<Command>>(
  Object.entries({
    runs: async () => (await import('./read.ts')).runs,
    pending: async () => (await import('./read.ts')).pending,
    inbox: async () => (await import('./inbox/command.ts')).inbox,
    show: async () => (await import('./read.ts')).show,
    events: async () => (await import('./read.ts')).events,
    stats: async () => (await import('./stats.ts')).stats,
    verify: async () => (await import('./verify.ts')).verify,
    copy: async () => (await import('./copy.ts')).copy,
    migrate: async () => (await import('./migrate.ts')).migrate,
    approve: async () => (await import('./decide.ts')).approve,
    reject: async () => (await import('./decide.ts')).reject,
    resolve: async () => (await import('./decide.ts')).resolve,
    cancel: async () => (await import('./decide.ts')).cancel,
    export: async () => (await import('./audit.ts')).exportEvents,
    prune: async () => (await import('./audit.ts')).prune,
    serve: async () => (await import('./serve.ts')).serve,
    web: async () => (await import('./web.ts')).web,
    approvers: async () => (await import('./approvers.ts')).approvers,
    grant: async () => (await import('./grants.ts')).grant,
    grants: async () => (await import('./grants.ts')).grants,
    revoke: async () => (await import('./grants.ts')).revoke,
    pause: async () => (await import('./pause.ts')).pause,
    unpause: async () => (await import('./pause.ts')).unpause,
    suggest: async () => (await import('./suggest.ts')).suggest,
  }),
);

function commandNamed(name: string): Promise<Command> {
  const load = COMMANDS.get(name);
  if (load) return load();
  if (name === 'resume') throw new UsageError('there is no resume command: the program that owns the run resumes it');
  throw notOneOf([...COMMANDS.keys(), 'manifest'], withoutPassword(name));
}

/** These show what is in a database before anything is decided in it. */
const FINDING_THEIR_OWN = ['inbox', 'stats', 'web'];

function nearestDatabase(): string | undefined {
  const { db } = nearestProject();
  if (!existsSync(db)) return undefined;
  notify(`using ${sanitize(db)}`);
  return db;
}

function databaseHint(): string {
  const { db } = nearestProject();
  if (!existsSync(db)) return 'this project has none until an agent has run in it';
  return `this project has one: -db ${shellWord(relative('.', db))}`;
}

export async function main(argv: string[]): Promise<number> {
  const leading = parseArguments(argv, GLOBAL, { stopAtWord: true });
  const [name = '', ...rest] = leading.words;
  const [topic = ''] = rest;
  if (name === 'help' && COMMANDS.has(topic)) return main([topic, '-help']);
  if (answeredAbout(leading.flags, HELP, leading.words)) return 0;
  const command = await commandNamed(name);
  const spec = { ...command.flags, ...GLOBAL };
  const { flags, words } = parseArguments(rest, spec);
  if (answeredAbout(flags, helpFor(HELP, name, Object.keys(spec)))) return 0;
  const run = await command.prepare(flags, words);

  // Deciding in the wrong database is worse than being asked to name one, so most commands assume none.
  const { db: named = process.env['AGENTRT_DB'], json = false } = { ...leading.flags, ...flags };
  if (typeof run !== 'function') return run.withoutDatabase(json).then(() => 0);
  const db = named ?? (FINDING_THEIR_OWN.includes(name) ? nearestDatabase() : undefined);
  if (!db) throw new UsageError(`name the database with -db or AGENTRT_DB; ${databaseHint()}`);
  const store = await openExisting(db, { readOnly: !command.writes }).catch((error: unknown) => {
    if (command.migrates && codeOf(error) === 'schema_older') return openStore(db);
    throw error;
  });
  try {
    await run({ store, db, json });
  } finally {
    await store.close();
  }
  return 0;
}

export function exitCodeFor(error: unknown): number {
  return codeOf(error) === 'usage' ? 2 : 1;
}
