// Whether a command's end is a result, or leaves its effect in doubt.
import { clip, UnknownOutcomeError } from '../../core/index.ts';
import { withWarnings, type CommandResult } from './process.ts';

/** A sandbox reports death by SIGKILL or SIGTERM, as when memory runs out, as 128 plus the signal's number. */
const CUT_OFF_CODES = [null, 137, 143];
/** A run keeps this much of the reason for its doubt. */
const MAX_REASON_CHARACTERS = 500;

const endOf = (text: string, maxCharacters: number): string =>
  text.length > maxCharacters ? `…${text.slice(1 - maxCharacters)}`.toWellFormed() : text;

/** Keeps what best helps a person decide: the first warnings, and the last that the command printed. */
function doubtAbout({ stdout, stderr, timed_out, warnings = [] }: CommandResult, exposure: string): Error {
  const headline = `the command ${timed_out ? 'timed out' : 'was stopped'} while ${exposure}`;
  const sections = [
    { label: '\nwarnings: ', text: warnings.join('\n'), shorten: clip },
    { label: '\nstderr: ', text: stderr.trim(), shorten: endOf },
    { label: '\nstdout: ', text: stdout.trim(), shorten: endOf },
  ].filter(({ text }) => text !== '');
  const room = Math.floor((MAX_REASON_CHARACTERS - headline.length) / sections.length);
  const details = sections.map(({ label, text, shorten }) => label + shorten(text, room - label.length));
  return new UnknownOutcomeError(headline + details.join(''));
}

/** Gives the tool's result, or throws `UnknownOutcomeError` if the command was cut off while it could act outside. */
export function outcomeOf(
  result: CommandResult,
  { isSandboxed, network }: { isSandboxed: boolean; network: readonly string[] },
): CommandResult {
  if (!CUT_OFF_CODES.includes(result.exit_code)) return result;
  if (!isSandboxed) throw doubtAbout(result, 'it ran without a sandbox');
  if (network.length > 0) throw doubtAbout(result, `it could reach ${clip(network.join(', '), 80)}`);
  const isUnexplained = result.exit_code === null && !result.timed_out;
  return isUnexplained ? withWarnings(result, ['the command was stopped before it ended']) : result;
}
