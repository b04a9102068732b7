import manifest from '../../../package.json' with { type: 'json' };
import { AgentrtError, codeOf, messageOf, sanitize } from '../../core/index.ts';

/** The invocation was wrong, and would fail the same way again. */
export class UsageError extends AgentrtError {
  constructor(message: string) {
    super('usage', message);
  }
}

export interface Program {
  readonly name: string;
  /** Resolves to the exit code. */
  readonly main: (argv: string[]) => Promise<number>;
  /** The exit code for an error that `main` threw. */
  readonly exitCodeFor: (error: unknown) => number;
}

/** Writes a line of results. The caller sanitises what it did not write itself. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Writes a line that is no result: progress, a notice, an error. The caller sanitises, as for `print`. */
export function notify(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** JSON leaves some controls and all invisible formatting unescaped, and a terminal would act on them (G9). */
export function printJson(value: unknown, indent = 2): void {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = JSON.stringify(value, null, indent);
  print(text.replace(/[\x7f-\x9f\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split('').map(escape).join('')));
}

/** Answers `--help` or `--version`, and says whether it did. */
export function answeredAbout(flags: { help?: boolean; version?: boolean }, help: string): boolean {
  if (flags.help) print(help);
  else if (flags.version) print(manifest.version);
  return Boolean(flags.help ?? flags.version);
}

/** Runs a command: an error becomes one line on stderr, and a closed stdout ends it quietly. */
export async function runProgram({ name, main, exitCodeFor }: Program): Promise<void> {
  // Node builds these streams on first use, which is slow, so `main` gets to start its work first. No error of theirs
  // can be missed: they report theirs on a later tick.
  process.nextTick(() => {
    process.stdout.on('error', (error: Error) => {
      if (codeOf(error) === 'EPIPE') process.exit();
      notify(`error: cannot write the output: ${sanitize(error.message)}`);
      process.exit(exitCodeFor(error));
    });
    process.stderr.on('error', () => {});
  });
  try {
    process.exitCode = await main(process.argv.slice(2));
  } catch (error) {
    const wayOut = error instanceof UsageError ? `; see ${name} --help` : '';
    notify(`error: ${sanitize(messageOf(error))}${wayOut}`);
    if (process.env['AGENTRT_DEBUG']) console.error(error);
    process.exitCode = exitCodeFor(error);
  }
}
