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
