import { closeSync, fstatSync, mkdirSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent } from '../../disk/index.ts';
import { objectIn, type Message } from '../message.ts';
import { createWakeup } from '../wait.ts';
import { watchFolder } from './watch.ts';

const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
const WRITE_IN_PROGRESS_MS = 200;

export const logSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function readAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, position));
}

/** Whether the last line was cut short by a crash, as opposed to being written right now. */
async function endsTorn(file: number): Promise<boolean> {
  const { size } = fstatSync(file);
  if (size === 0 || readAt(file, size - 1, 1)[0] === NEWLINE) return false;
  await new Promise((resolve) => setTimeout(resolve, WRITE_IN_PROGRESS_MS));
  return fstatSync(file).size === size;
}

/** One write in append mode, which the system does not interleave with another. */
export async function logMessage(path: string, message: Message): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, 'a+');
  try {
    writeFileSync(file, `${(await endsTorn(file)) ? '\n' : ''}${JSON.stringify(message)}\n`);
  } finally {
    closeSync(file);
  }
}

/** The messages on the whole lines after `cursor`, which is moved past each. */
export function* readLog(path: string, cursor: { offset: number }): Generator<Message> {
  const file = ifPresent(() => openSync(path, 'r'));
  if (file === undefined) return;
  try {
    // A log that was rotated starts over.
    if (fstatSync(file).size < cursor.offset) cursor.offset = 0;
    let parts: Buffer[] = [];
    for (let position = cursor.offset; ;) {
      let chunk = readAt(file, position, CHUNK_BYTES);
      if (chunk.length === 0) return;
      position += chunk.length;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
        const found = objectIn(Buffer.concat([...parts, chunk.subarray(0, end)]).toString());
        [parts, chunk] = [[], chunk.subarray(end + 1)];
        cursor.offset = position - chunk.length;
        if (found?.['type'] === 'question' || found?.['type'] === 'answer') yield found as unknown as Message;
      }
      parts.push(chunk);
    }
  } finally {
    closeSync(file);
  }
}

/** The first message of `type` about question `id` of `agent` after `offset`. */
export function findInLog(
  path: string,
  offset: number,
  type: Message['type'],
  agent: string,
  id: string,
): Message | undefined {
  for (const message of readLog(path, { offset })) {
    const owner = message.type === 'question' ? message.to : message.from;
    if (message.type === type && message.id === id && owner === agent) return message;
  }
  return undefined;
}

export async function* followLog(
  path: string,
  cursor: { offset: number },
  signal: AbortSignal,
): AsyncGenerator<Message> {
  const wakeup = createWakeup();
  const unwatch = watchFolder(dirname(path), wakeup.wake);
  try {
    while (!signal.aborted) {
      yield* readLog(path, cursor);
      await wakeup.wait(signal);
    }
  } finally {
    unwatch();
  }
}
