import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { codeOf, ModelError, type ModelResponse } from '../core/index.ts';

const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;
const KEPT_STDERR_LENGTH = 8192;

export interface Command {
  readonly argv: readonly string[];
  /** Without one it runs in an empty folder, where it finds no project's settings or hooks. */
  readonly cwd?: string;
  readonly env: NodeJS.ProcessEnv;
  /** A second command, run in the same folder after a reply, that tells how the reply ended and what it took. */
  readonly report?: {
    readonly argv: readonly string[];
    readonly read: (stdout: string) => Pick<ModelResponse, 'incomplete' | 'usage'>;
  };
}

// No handler of ours runs on SIGKILL. So a small shell is sent the ids of our process groups, and kills those groups
// when its stdin closes, as it does when this process dies.
const REAPER = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups';
const groups = new Set<number>();
let reaper: Socket | undefined;

function tellReaper(): void {
  if (!reaper) {
    const shell = spawn('/bin/sh', ['-c', REAPER], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      cwd: '/',
      env: {},
    });
    const forget = (): void => (reaper = undefined);
    shell.on('error', forget).unref();
    reaper = (shell.stdin as Socket).on('error', forget).unref();
  }
  reaper.write(`${[...groups].map((group) => -group).join(' ')}\n`);
}

function endGroup(group: number | undefined): void {
  if (group === undefined || !groups.delete(group)) return;
  try {
    process.kill(-group, 'SIGKILL');
  } catch {
    // It has ended already.
  }
  tellReaper();
}

export interface ProgramOptions {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly input: string;
  readonly signal: AbortSignal;
  /** Gets each line of stdout as it is printed. */
  readonly onLine?: (line: string) => void;
}

export interface Exit {
  /** The exit code, or the signal that ended it. */
  readonly status: number | string;
  readonly stdout: string;
  readonly stderr: string;
}

function startFailure(program: string, error: Error): ModelError {
  const problem =
    codeOf(error) === 'ENOENT'
      ? 'was not found; install it, or choose another model'
      : `cannot be started (${codeOf(error)}); check that it is executable`;
  return new ModelError(`the model program "${program}" ${problem}`, { retryable: codeOf(error) === 'EAGAIN' });
}

/** Runs a program in a process group of its own, which does not outlive the call or this process. */
export function runModelProgram({ argv, cwd, env, input, signal, onLine }: ProgramOptions): Promise<Exit> {
  const [program = '', ...args] = argv;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = spawn(program, args, { cwd, env, detached: true });
    const fail = (error: Error): void => {
      signal.removeEventListener('abort', onAbort);
      endGroup(child.pid);
      for (const stream of child.stdio) stream?.destroy();
      reject(error);
    };
    const onAbort = (): void => fail(signal.reason as Error);
    child.on('error', (error) => fail(startFailure(program, error)));
    if (child.pid === undefined) return;
    groups.add(child.pid);
    tellReaper();
    signal.addEventListener('abort', onAbort);

    const chunks: Buffer[] = [];
    let [bytes, stderr] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) fail(new ModelError(`the model program "${program}" printed over 8 MiB`));
    });
    if (onLine) createInterface({ input: child.stdout }).on('line', onLine);
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_LENGTH)));
    // A program may answer without reading the whole prompt.
    child.stdin.on('error', () => {}).end(input);
    child.on('exit', () => endGroup(child.pid));
    child.on('close', (code, killedBy) => {
      signal.removeEventListener('abort', onAbort);
      resolve({ status: code ?? killedBy ?? 1, stdout: new TextDecoder().decode(Buffer.concat(chunks)), stderr });
    });
  });
}
