import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { codeOf, sanitize, shellWord } from '../../core/index.ts';
import { nearestProject } from '../../project/index.ts';
import { openExisting, openStore, withoutPassword } from '../../store/index.ts';
import { answeredAbout, helpFor, notify, notOneOf, parseArguments, UsageError } from '../shared/index.ts';
import { approvers } from './approvers.ts';
import { exportEvents, prune } from './audit.ts';
import type { Command } from './command.ts';
import { copy } from './copy.ts';
import { approve, cancel, reject, resolve } from './decide.ts';
import { grant, grants, revoke } from './grants.ts';
import { HELP } from './help.ts';
import { inbox } from './inbox/command.ts';
import { migrate } from './migrate.ts';
import { pause, unpause } from './pause.ts';
import { events, pending, runs, show } from './read.ts';
import { serve } from './serve.ts';
import { stats } from './stats.ts';
import { suggest } from './suggest.ts';
import { verify } from './verify.ts';
import { web } from './web.ts';

const GLOBAL = { db: 'text', json: 'switch' } as const;
export const COMMANDS = new Map<string, Command>(
  Object.entries({
    runs,
    pending,
    inbox,
    show,
    events,
    stats,
    verify,
    copy,
    migrate,
    approve,
    reject,
    resolve,
    cancel,
    export: exportEvents,
    prune,
    serve,
    web,
    approvers,
    grant,
    grants,
    revoke,
    pause,
    unpause,
    suggest,
  }),
);

function commandNamed(name: string): Command {
  const found = COMMANDS.get(name);
  if (found) return found;
  if (name === 'resume') throw new UsageError('there is no resume command: the program that owns the run resumes it');
  throw notOneOf([...COMMANDS.keys(), 'manifest'], withoutPassword(name));
}

/** These show what is in a database before anything is decided in it. */
const FINDING_THEIR_OWN = [inbox, stats, web];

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
  const command = commandNamed(name);
  const spec = { ...command.flags, ...GLOBAL };
  const { flags, words } = parseArguments(rest, spec);
  if (answeredAbout(flags, helpFor(HELP, name, Object.keys(spec)))) return 0;
  const run = await command.prepare(flags, words);

  // Deciding in the wrong database is worse than being asked to name one, so most commands assume none.
  const { db: named = process.env['AGENTRT_DB'], json = false } = { ...leading.flags, ...flags };
  if (typeof run !== 'function') return run.withoutDatabase(json).then(() => 0);
  const db = named ?? (FINDING_THEIR_OWN.includes(command) ? nearestDatabase() : undefined);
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
