import { spawn, type ChildProcess } from 'node:child_process';
import { cutMiddle } from '../../core/index.ts';
import { collect, joinStreams } from './output.ts';

export interface Command {
  readonly argv: readonly string[];
  /** An empty folder that lasts as long as the command. */
  readonly folder: string;
  /** Where it starts, if not in the project root. Real and absolute. */
  readonly cwd?: string;
  /** Is given the output as it comes. */
  readonly onOutput?: (stream: 'stdout' | 'stderr', chunk: Buffer) => void;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

export interface CommandResult {
  /** Null when it was cut off: by the time limit, an abort, or a signal from elsewhere. */
  readonly exit_code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams, with far less omitted. */
  readonly whole: string;
  /** `whole` holds something that `stdout` and `stderr` omit. */
  readonly isCut: boolean;
  readonly timed_out?: true;
  readonly warnings?: readonly string[];
}

const MAX_WARNINGS = 20;

/** Adds to a result's warnings. Only the first few are kept, since a command can cause any number. */
export function withWarnings(result: CommandResult, more: readonly string[]): CommandResult {
  if (more.length === 0) return result;
  const omitted = more.length > MAX_WARNINGS ? [`and ${more.length - MAX_WARNINGS} more warnings`] : [];
  const kept = more.slice(0, MAX_WARNINGS).map((warning) => cutMiddle(warning, 1000));
  return { ...result, warnings: [...(result.warnings ?? []), ...kept, ...omitted] };
}

/** How long output may still arrive after the exit. A process that got away could hold the pipes open for ever. */
const DRAIN_MS = 1000;

/** Waits for a child that was spawned `detached`. Its process group ends with it, at the time limit, or on abort. */
export async function finish(child: ChildProcess, { timeoutMs, signal, onOutput }: Command): Promise<CommandResult> {
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  for (const name of ['stdout', 'stderr'] as const) child[name]?.on('data', (chunk: Buffer) => onOutput?.(name, chunk));
  let timedOut = false;
  const kill = (): void => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group has already ended.
    }
  };
  let timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, timeoutMs);
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  child.once('exit', () => {
    kill();
    clearTimeout(timer);
    timer = setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), DRAIN_MS);
  });
  try {
    const code = await new Promise<number | null>((resolve, reject) =>
      child.once('error', reject).once('close', resolve),
    );
    const [out, error] = [stdout(), stderr()];
    const result = {
      exit_code: code,
      stdout: out.short,
      stderr: error.short,
      whole: joinStreams({ stdout: out.whole, stderr: error.whole }),
      isCut: out.short !== out.whole || error.short !== error.whole,
    };
    return timedOut && code === null ? { ...result, timed_out: true } : result;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  }
}

/** Runs a command with no sandbox. */
export function runDirectly(command: Command, root: string, env: NodeJS.ProcessEnv): Promise<CommandResult> {
  const [program = '', ...args] = command.argv;
  const { cwd = root } = command;
  return finish(spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] }), command);
}
