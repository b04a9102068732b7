import type { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { cutMiddle } from '../../core/index.ts';
import { MAX_OUTPUT_BYTES } from '../builtin.ts';

export interface Command {
  readonly argv: readonly string[];
  /** The variables that it is given, beside HOME and TMPDIR. */
  readonly env: Readonly<Record<string, string>>;
  /** An empty folder that lasts as long as the command. */
  readonly folder: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

export interface CommandResult {
  /** Null when it was cut off: by the time limit, an abort, or a signal from elsewhere. */
  readonly exit_code: number | null;
  readonly stdout: string;
  readonly stderr: string;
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

/** Of each stream, this much of the start and this much of the end is kept. */
const KEPT_BYTES = MAX_OUTPUT_BYTES / 4;
/** How long output may still arrive after the exit. A process that got away could hold the pipes open for ever. */
const DRAIN_MS = 1000;

function collect(stream: Readable | null): () => string {
  let head = Buffer.alloc(0);
  let tail = Buffer.alloc(0);
  let size = 0;
  stream?.on('data', (chunk: Buffer) => {
    size += chunk.length;
    const room = KEPT_BYTES - head.length;
    if (room > 0) head = Buffer.concat([head, chunk.subarray(0, room)]);
    tail = Buffer.concat([tail, chunk.subarray(room)]).subarray(-KEPT_BYTES);
  });
  return () => {
    const omitted = size - head.length - tail.length;
    return Buffer.concat([head, Buffer.from(omitted > 0 ? `\n…[${omitted} bytes omitted]…\n` : ''), tail]).toString();
  };
}

/** Waits for a child that was spawned `detached`. Its process group ends with it, at the time limit, or on abort. */
export async function finish(child: ChildProcess, { timeoutMs, signal }: Command): Promise<CommandResult> {
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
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
    const result = { exit_code: code, stdout: stdout(), stderr: stderr() };
    return timedOut && code === null ? { ...result, timed_out: true } : result;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  }
}
