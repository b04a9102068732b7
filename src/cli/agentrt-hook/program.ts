import { readSync, realpathSync, writeSync } from 'node:fs';
import { codeOf, sanitize } from '../../core/index.ts';
import { processName } from '../../disk/index.ts';
import { HOSTS, loadRunner, serveEvent, type Host, type Setting } from '../../integrations/hook/index.ts';
import { locateProject, nearestProject } from '../../project/index.ts';
import { answeredAbout, notify, notOneOf, parseArguments, runProgram, UsageError } from '../shared/index.ts';
import { DEFAULT_AGENT, HELP, holdSecondsOf } from './common.ts';

/** Every host takes this exit code, with a word on stderr, for a refusal. Most others let the tool run. */
const BLOCK = 2;
const MAX_EVENT_BYTES = 64 * 2 ** 20;

const program = [process.execPath, realpathSync(process.argv[1] ?? '')] as const;

/** Tries again while a pipe that does not block is not ready. Node's streams would take a tenth of the hook's time. */
function whenReady(move: () => number): number {
  for (;;) {
    try {
      return move();
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function readStdin(): string {
  const chunks: Buffer[] = [];
  for (let size = 0; size <= MAX_EVENT_BYTES;) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    const length = whenReady(() => readSync(0, chunk));
    if (length === 0) return Buffer.concat(chunks).toString();
    chunks.push(Buffer.from(chunk.subarray(0, length)));
    size += length;
  }
  throw new Error('the event is over 64 MiB');
}

function writeAll(descriptor: number, bytes: Buffer): void {
  for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(descriptor, bytes, at));
}

async function serve(host: Host, argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, { agent: 'text', hold: 'count', parent: 'list' });
  if (answeredAbout(flags, HELP)) return 0;
  if (words.length > 0) throw new UsageError(`unexpected argument "${words[0]}"`);
  const parents = (flags.parent ?? [process.ppid]).map((pid) => processName(Number(pid)));
  const setting: Setting = { host, project: nearestProject(), agent: flags.agent ?? DEFAULT_AGENT, program };
  const waiting = { holdMs: holdSecondsOf(flags.hold) * 1000, parents };
  const send = (reply: object): void => writeAll(1, Buffer.from(`${JSON.stringify(reply)}\n`));
  const problem = await serveEvent(setting, readStdin(), waiting, send);
  // All is written and closed, and the host waits for as long as Node tidies up.
  if (problem === undefined) process.exit(0);
  notify(`agentrt-hook: ${sanitize(problem)}`);
  return 1;
}

async function run([agentsDir, id = '']: string[]): Promise<number> {
  if (!agentsDir || !id) throw new UsageError('run is only for the commands that the hook writes');
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort());
  const onOutput = (stream: 'stdout' | 'stderr', chunk: Buffer): void => {
    try {
      writeAll(stream === 'stdout' ? 1 : 2, chunk);
    } catch {
      stop.abort(); // Nobody reads it any more.
    }
  };
  const say = (line: string): void => onOutput('stderr', Buffer.from(`agentrt: ${sanitize(line)}\n`));
  const { runTicket } = await loadRunner();
  return runTicket(locateProject({ AGENTS_DIR: agentsDir }), program, id, { signal: stop.signal, onOutput, say });
}

const SETUP = ['install', 'uninstall', 'doctor'];

async function main([first = '', ...rest]: string[]): Promise<number> {
  const host = HOSTS.find(({ name }) => name === first);
  if (host) return serve(host, rest);
  if (first === 'run') return run(rest);
  if (SETUP.includes(first)) return (await import('./setup.ts')).setUp(first, rest, program);
  const { flags, words } = parseArguments([first, ...rest], { agent: 'text', hold: 'count' }, { stopAtWord: true });
  if (answeredAbout(flags, HELP, words)) return 0;
  throw notOneOf([...SETUP, ...HOSTS.map(({ name }) => name)], words[0]);
}

const isSetUp = SETUP.includes(process.argv[2] ?? '');
if (!isSetUp) {
  process.on('uncaughtException', (error) => {
    writeSync(2, `error: ${sanitize(String(error))}\n`);
    process.exit(BLOCK);
  });
}

void runProgram({
  name: 'agentrt-hook',
  main,
  exitCodeFor: (error) => (isSetUp && !(error instanceof UsageError) ? 1 : BLOCK),
  isHasty: true,
});
