import { existsSync, fstatSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { cutMiddle } from '../core/index.ts';
import { appendSynced, readText, replaceFile, withFile } from '../disk/index.ts';
import { stateDir, type Project } from '../project/index.ts';
import { pause, tryLock, type Answer, type Question } from '../transport/index.ts';

const MAX_FIELD_BYTES = 8192;
const LATEST_EXCHANGES = 5;
const LATEST_BYTES = 128 * 1024;
const LOCK_RETRY_MS = 10;

/** The files of one agent's memory. */
export interface Memory {
  readonly distilled: string;
  readonly log: string;
  readonly archive: string;
  /**
   * Where local text goes that the shared memory lacks, before the files are overwritten with copies of that memory.
   */
  readonly setAside: string;
  readonly locks: string;
}

export function memoryOf(project: Project, agent: string): Memory {
  const file = (name: string): string => join(project.agentsDir, agent, name);
  return {
    distilled: file('memory.md'),
    log: file('memory.log.md'),
    archive: file('memory.archive.md'),
    setAside: file('memory.local.md'),
    locks: stateDir(project, agent),
  };
}

/** Splits a log into its entries, each of which begins with a line of `---`. Joining them gives the log back. */
export const entriesOf = (log: string): string[] => log.split(/(?<=\n)(?=---\r?\n)/).filter(Boolean);

// The last line of an entry, with its message id. An entry that a crash cut short lacks it, and so is written again.
const endMarker = (id: string): string => `\n<!-- ${id} -->\n`;
export const messageIdOf = (entry: string): string | null => /\n<!-- (\S+) -->\r?\n$/.exec(entry)?.[1] ?? null;

/** Indents all lines but the first, so that a question or an answer cannot imitate the start or the end of an entry. */
const field = (text: string): string =>
  cutMiddle(text.trim(), MAX_FIELD_BYTES).replace(/\r\n?|[\n\u2028\u2029]/g, '\n  ');

export function entryFor(question: Question, { timestamp, answer, rationale, refs }: Answer): string {
  const lines = [
    '---',
    `**${timestamp.replace(/\.\d+Z$/, 'Z')}** Q: ${field(question.body)}`,
    `A: ${field(answer ?? `(none) ${rationale}`)}`,
    ...(refs.length > 0 ? [`Refs: ${field(refs.join(', '))}`] : []),
    ...(question.from === 'human' ? [] : [`From: ${field(question.from)}`]),
  ];
  return lines.join('\n') + endMarker(question.id);
}

function readEnd(path: string, maxBytes: number): string {
  if (!existsSync(path)) return '';
  return withFile(path, 'r', (file) => {
    const { size } = fstatSync(file);
    const bytes = Buffer.alloc(Math.min(size, maxBytes));
    return bytes.toString('utf8', 0, readSync(file, bytes, 0, bytes.length, size - bytes.length));
  });
}

function appendLines(path: string, text: string): void {
  appendSynced(path, /^\n?$/.test(readEnd(path, 1)) ? text : `\n${text}`);
}

export async function whileLocked<T>(memory: Memory, signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  for (;;) {
    const unlock = tryLock(join(memory.locks, 'memory.lock'));
    try {
      if (unlock) return await work();
    } finally {
      unlock?.();
    }
    await pause(LOCK_RETRY_MS, signal);
    signal.throwIfAborted();
  }
}

/** Adds an exchange to the log. With `isRepeat`, it first checks that an earlier attempt has not added it. */
export function remember(
  memory: Memory,
  question: Question,
  answer: Answer,
  { isRepeat, signal }: { isRepeat: boolean; signal: AbortSignal },
): Promise<void> {
  return whileLocked(memory, signal, () => {
    if (isRepeat && [memory.log, memory.archive].some((path) => readText(path).includes(endMarker(question.id))))
      return;
    appendLines(memory.log, entryFor(question, answer));
  });
}

/** The parts of the memory that go into a prompt. */
export function recall({ distilled, log }: Memory): { memory: string; exchanges: string } {
  const latest = entriesOf(readEnd(log, LATEST_BYTES)).slice(-LATEST_EXCHANGES);
  return { memory: readText(distilled), exchanges: latest.join('').replace(/^<!-- .* -->\n/gm, '') };
}

export interface Distillation {
  /** The text of memory.md from which the summary was made. */
  readonly before: string;
  readonly after: string;
  /** The oldest entries of the log, which the summary covers. */
  readonly trimmed: readonly string[];
}

/**
 * Saves a summary and moves the entries that it covers to the archive, unless someone edited either file meanwhile.
 * The log is shortened last, so a crash at any point loses nothing.
 */
export function saveDistilled(
  memory: Memory,
  { before, after, trimmed }: Distillation,
  signal: AbortSignal,
): Promise<boolean> {
  return whileLocked(memory, signal, () => {
    const [log, moved] = [readText(memory.log), trimmed.join('')];
    if (readText(memory.distilled) !== before || !log.startsWith(moved)) return false;
    replaceFile(memory.distilled, after);
    const archiveEnd = readEnd(memory.archive, Buffer.byteLength(moved));
    const archived = trimmed.findLastIndex(
      (entry, at) => archiveEnd.endsWith(entry) && archiveEnd.endsWith(trimmed.slice(0, at + 1).join('')),
    );
    appendLines(memory.archive, trimmed.slice(archived + 1).join(''));
    replaceFile(memory.log, log.slice(moved.length));
    return true;
  });
}

/** Makes every change to an agent's memory. Readers use the files, which are up to date after each call. */
export interface MemoryWriter {
  refresh(signal: AbortSignal): Promise<void>;
  /** As `refresh`, and also makes the log visible to `ask log` on other machines. The two calls below do that too. */
  publish(signal: AbortSignal): Promise<void>;
  remember(question: Question, answer: Answer, options: { isRepeat: boolean; signal: AbortSignal }): Promise<void>;
  /** Gives false, and changes nothing, if the memory has changed since the summary was begun. */
  saveDistilled(distillation: Distillation, signal: AbortSignal): Promise<boolean>;
}
