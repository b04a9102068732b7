import { readFileSync } from 'node:fs';
import { codeOf } from '../../core/index.ts';
import { withoutPassword, type Page, type Store } from '../../store/index.ts';
import { UsageError, type Flags, type FlagSpec } from '../shared/index.ts';

export interface Invocation {
  readonly store: Store;
  /** The database as it should be typed again. */
  readonly db: string;
  readonly json: boolean;
}

/** Work for which no database is opened. */
interface Alone {
  withoutDatabase(json: boolean): Promise<void>;
}

type Prepared = ((invocation: Invocation) => Promise<void>) | Alone;

export interface Command<Spec extends FlagSpec = FlagSpec> {
  readonly flags: Spec;
  readonly writes?: boolean;
  /** It brings a database of an earlier release up to date, where any other command refuses it. */
  readonly migrates?: boolean;
  /** Checks every argument before the database is touched, and gives what to do once it is open. */
  prepare(flags: Flags<Spec>, words: readonly string[]): Prepared | Promise<Prepared>;
}

/** Types a command's flags from its own list of them. */
export const command = <const Spec extends FlagSpec>(definition: Command<Spec>): Command => definition;

export const PAGING = { limit: 'count', offset: 'count' } as const;

/** `-limit 0` is no limit. */
export function pageOf({ limit, offset = 0 }: Flags<typeof PAGING>, defaultLimit: number): Page {
  return { limit: (limit ?? defaultLimit) || Number.MAX_SAFE_INTEGER, offset };
}

/** The page as JSON output states it. */
export const pageJson = ({ limit, offset }: Page): Page => ({
  limit: limit === Number.MAX_SAFE_INTEGER ? 0 : limit,
  offset,
});

/** The line that says how to see the rest, if there is any. */
export function moreLine(what: string, total: number, { offset }: Page, shown: number): string | undefined {
  const left = total - offset - shown;
  return left > 0 ? `${left} more ${what}; use -offset ${offset + shown} to see them` : undefined;
}

export function noWords([extra]: readonly string[]): void {
  if (extra !== undefined) throw new UsageError(`unexpected argument "${withoutPassword(extra)}"`);
}

export function runWord([run, ...rest]: readonly string[]): string {
  if (!run) throw new UsageError('name a run');
  noWords(rest);
  return run;
}

/** Aborts on the first SIGINT or SIGTERM, for a command that runs until it is told to stop. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  return stop.signal;
}

/** The value of `-listen`. */
export function parseAddress(text: string): { host?: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]:|([^:]+):|:)?(\d{1,5})$/.exec(text) ?? [];
  if (!(Number(port) <= 65535)) throw new UsageError('-listen takes PORT or HOST:PORT');
  return { host: bracketed ?? plain, port: Number(port) };
}

/** The secret in a variable, or in the file that its `_FILE` names. Never a flag's value, which others can read. */
export function secretIn(variable: string): string | undefined {
  const { [variable]: given, [`${variable}_FILE`]: file } = process.env;
  if (given && file) throw new UsageError(`set ${variable} or ${variable}_FILE, not both`);
  try {
    return file ? readFileSync(file, 'utf8') : given || undefined;
  } catch (error) {
    throw new UsageError(`cannot read the file that ${variable}_FILE names (${codeOf(error)})`);
  }
}
