import { fstatSync, writeSync } from 'node:fs';
import { AgentrtError, codeOf, messageOf, sanitize, withUnseenEscaped } from '../../core/index.ts';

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
  /**
   * Puts off building Node's output streams, which is a tenth of a quick command's time, until they are needed.
   * Such a program writes results only with `print`.
   */
  readonly isHasty?: boolean;
}

let pendingSetUp: (() => void) | undefined;

function openStreams(): void {
  pendingSetUp?.();
  pendingSetUp = undefined;
}

/** How many of the bytes stdout took at once. Whatever stops it, the stream will wait for or report. */
function writeDirectly(bytes: Buffer): number {
  try {
    return writeSync(1, bytes);
  } catch {
    return 0;
  }
}

/** Writes a line of results, or with an empty `end` a part of one. The caller sanitises what it did not write itself. */
export function print(text: string, end = '\n'): void {
  const bytes = Buffer.from(text + end);
  const written = pendingSetUp ? writeDirectly(bytes) : 0;
  if (written === bytes.length) return;
  openStreams();
  process.stdout.write(bytes.subarray(written));
}

/** Resolves once stdout has taken all that was printed, and never if it does not. */
export async function flushed(): Promise<void> {
  if (!pendingSetUp) await new Promise((resolve) => process.stdout.write('', (error) => error ?? resolve(undefined)));
}

/** Whether stderr is a terminal. */
export const isAttended = (): boolean => fstatSync(2).isCharacterDevice() && process.stderr.isTTY;

/** Writes a line that is no result: progress, a notice, an error. The caller sanitises, as for `print`. */
export function notify(text: string, end = '\n'): void {
  openStreams();
  process.stderr.write(text + end);
}

/** JSON leaves some controls and all invisible formatting unescaped, and a terminal would act on them (G9). */
export function printJson(value: unknown, indent = 2): void {
  print(withUnseenEscaped(JSON.stringify(value, null, indent)));
}

/** Runs a command: an error becomes one line on stderr, and a closed stdout ends it quietly. */
export async function runProgram({ name, main, exitCodeFor, isHasty }: Program): Promise<void> {
  pendingSetUp = () => {
    process.stdout.on('error', (error: Error) => {
      if (codeOf(error) === 'EPIPE') process.exit();
      notify(`error: cannot write the output: ${sanitize(error.message)}`);
      process.exit(exitCodeFor(error));
    });
    process.stderr.on('error', () => {});
  };
  if (!isHasty) openStreams();
  // Node ends a process that has nothing left to wait for, and would call that a success.
  const stalled = new Promise<never>((_, reject) =>
    process.once('beforeExit', () => reject(new Error('the command ended before its work did'))),
  );
  try {
    process.exitCode = await Promise.race([main(process.argv.slice(2)), stalled]);
  } catch (error) {
    const wayOut = error instanceof UsageError ? `; see ${name} --help` : '';
    notify(`error: ${sanitize(messageOf(error))}${wayOut}`);
    if (process.env['AGENTRT_DEBUG']) console.error(error);
    process.exitCode = exitCodeFor(error);
  }
}
