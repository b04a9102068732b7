import { existsSync } from 'node:fs';
import { closest, codeOf, sanitize } from '../../core/index.ts';
import { nearestProject } from '../../project/index.ts';
import { openExisting, openStore, withoutPassword } from '../../store/index.ts';
import { answeredAbout, notify, parseArguments, UsageError } from '../shared/index.ts';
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
const USUAL_DB = '.agentrt/runs.db';
const COMMANDS = new Map<string, Command>(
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

function commandNamed(name: string | undefined): Command {
  if (name === undefined) throw new UsageError('name a command');
  const found = COMMANDS.get(name);
  if (found) return found;
  if (name === 'manifest') throw new UsageError('manifest comes first, before any flag');
  if (name === 'resume') throw new UsageError('there is no resume command: the program that owns the run resumes it');
  const guess = closest(name, [...COMMANDS.keys(), 'manifest']);
  throw new UsageError(`unknown command "${withoutPassword(name)}"${guess ? ` (did you mean ${guess}?)` : ''}`);
}

/** These show what is in a database before anything is decided in it. */
const FINDING_THEIR_OWN = [inbox, stats, web];

function nearestDatabase(): string | undefined {
  const { db } = nearestProject();
  if (!existsSync(db)) return undefined;
  notify(`using ${sanitize(db)}`);
  return db;
}

export async function main(argv: string[]): Promise<number> {
  const leading = parseArguments(argv, GLOBAL, { stopAtWord: true });
  const [name, ...rest] = leading.words;
  if (answeredAbout(name === 'help' ? { help: true } : leading.flags, HELP)) return 0;
  const command = commandNamed(name);
  const { flags, words } = parseArguments(rest, { ...command.flags, ...GLOBAL });
  if (answeredAbout(flags, HELP)) return 0;
  const run = await command.prepare(flags, words);

  // Deciding in the wrong database is worse than being asked to name one, so most commands assume none.
  const { db: named = process.env['AGENTRT_DB'], json = false } = { ...leading.flags, ...flags };
  if (typeof run !== 'function') return run.withoutDatabase(json).then(() => 0);
  const db = named ?? (FINDING_THEIR_OWN.includes(command) ? nearestDatabase() : undefined);
  if (!db) {
    const hint = existsSync(USUAL_DB) ? `; this project has one: -db ${USUAL_DB}` : '';
    throw new UsageError(`name the database with -db or AGENTRT_DB${hint}`);
  }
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
