// The one layout of every program's help, and the one wording for a command that is missing or unknown.
import manifest from '../../../package.json' with { type: 'json' };
import { closest } from '../../core/index.ts';
import { print, UsageError } from './program.ts';

type Row = readonly [typed: string, meaning: string];

export interface Help {
  /** A sentence that begins with the program's name. */
  readonly about: string;
  readonly usage: readonly Row[];
  /** Further commands, under their headings. */
  readonly groups?: Readonly<Record<string, readonly Row[]>>;
  readonly flags: readonly Row[];
  readonly notes?: readonly string[];
  readonly exitCodes: string;
}

const WIDTH = 100;
/** Where a row's meaning begins. */
const COLUMN = 36;

const wrap = (text: string, width: number): string[] =>
  (text.match(new RegExp(`\\S(.{0,${width - 1}}(?=\\s|$)|\\S*)`, 'g')) ?? []).map((line) => line.trimEnd());

function formatRow([typed, meaning]: Row): string {
  const lines = wrap(meaning, WIDTH - COLUMN).map((line) => ' '.repeat(COLUMN) + line);
  const left = `  ${typed}`;
  const text = lines.join('\n');
  return left.length + 2 <= COLUMN ? left + text.slice(left.length) : `${left}\n${text}`;
}

function formatHelp({ about, usage, groups, flags, notes = [], exitCodes }: Help): string {
  const paragraph = (text: string): string => wrap(text, WIDTH).join('\n');
  const sections = Object.entries({ Usage: usage, ...groups, Flags: flags }).map(([heading, rows]) =>
    [`${heading}:`, ...rows.map(formatRow)].join('\n'),
  );
  return [paragraph(about), ...sections, ...[...notes, `Exit codes: ${exitCodes}.`].map(paragraph)].join('\n\n');
}

/** The part of a long help that is about one command, which takes `flags`. */
export function helpFor({ usage, groups = {}, ...help }: Help, command: string, flags: readonly string[]): Help {
  return {
    ...help,
    usage: [...usage, ...Object.values(groups).flat()].filter(([typed]) => typed.split(' ')[1] === command),
    flags: help.flags.filter(([typed]) => flags.includes(/\w[\w-]*/.exec(typed)?.[0] ?? '')),
  };
}

/** Answers `--help` or `--version`, or `help` as the first of `words`, and says whether it did. */
export function answeredAbout(
  flags: { help?: boolean; version?: boolean },
  help: Help,
  words: readonly string[] = [],
): boolean {
  const wantsHelp = flags.help === true || words[0] === 'help';
  if (wantsHelp) print(formatHelp(help));
  else if (flags.version) print(manifest.version);
  return wantsHelp || flags.version === true;
}

const MAX_LISTED = 6;

/** The error for a word that is none of the `known`, or for no word. `noun` says what they are. */
export function notOneOf(known: readonly string[], typed: string | undefined, noun = 'command'): UsageError {
  const choices = known.length > MAX_LISTED ? '' : `${known.slice(0, -1).join(', ')} or ${known.at(-1)}`;
  if (!typed) return new UsageError(`name ${/^[aeiou]/.test(noun) ? 'an' : 'a'} ${noun}${choices && `: ${choices}`}`);
  if (known.includes(typed)) return new UsageError(`${typed} comes first, before any flag`);
  const guess = closest(typed, known);
  const hint = guess ? ` (did you mean ${guess}?)` : choices && ` (use ${choices})`;
  return new UsageError(`unknown ${noun} "${typed}"${hint}`);
}
