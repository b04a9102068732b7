import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { cutMiddle } from '../core/index.ts';
import { appendSynced, readText, replaceFile } from '../disk/index.ts';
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
  /** What the files held that was not in a shared memory, when they became its copies. */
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

/** Each entry begins with a line of `---`. Joined, they are the text again. */
export const entriesOf = (log: string): string[] => log.split(/(?<=\n)(?=---\r?\n)/).filter(Boolean);

// Last in its entry, so that an entry that a crash cut short does not count as written.
const seal = (id: string): string => `\n<!-- ${id} -->\n`;
export const sealOf = (entry: string): string | null => /\n<!-- (\S+) -->\r?\n$/.exec(entry)?.[1] ?? null;

/** Later lines are indented, so that no text can begin an entry or seal one. */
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
  return lines.join('\n') + seal(question.id);
}

function readEnd(path: string, maxBytes: number): string {
  if (!existsSync(path)) return '';
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    const bytes = Buffer.alloc(Math.min(size, maxBytes));
    return bytes.toString('utf8', 0, readSync(file, bytes, 0, bytes.length, size - bytes.length));
  } finally {
    closeSync(file);
  }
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

/** Adds an exchange to the log. With `isRepeat`, an earlier attempt may have done so, and that is looked for first. */
export function remember(
  memory: Memory,
  question: Question,
  answer: Answer,
  { isRepeat, signal }: { isRepeat: boolean; signal: AbortSignal },
): Promise<void> {
  return whileLocked(memory, signal, () => {
    if (isRepeat && [memory.log, memory.archive].some((path) => readText(path).includes(seal(question.id)))) return;
    appendLines(memory.log, entryFor(question, answer));
  });
}

/** What goes into a prompt. */
export function recall({ distilled, log }: Memory): { memory: string; exchanges: string } {
  const latest = entriesOf(readEnd(log, LATEST_BYTES)).slice(-LATEST_EXCHANGES);
  return { memory: readText(distilled), exchanges: latest.join('').replace(/^<!-- .* -->\n/gm, '') };
}

export interface Distillation {
  /** memory.md as the summary found it. */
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
  /** Also shows the log to `ask log` on other machines, as the calls below do. */
  publish(signal: AbortSignal): Promise<void>;
  remember(question: Question, answer: Answer, options: { isRepeat: boolean; signal: AbortSignal }): Promise<void>;
  /** False, with nothing changed, if the memory is no longer what was distilled. */
  saveDistilled(distillation: Distillation, signal: AbortSignal): Promise<boolean>;
}
