import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { ifPresent } from '../../disk/index.ts';
import { stateDir, type Project } from '../../project/index.ts';

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const SUFFIX = '.json';

export interface Layout {
  readonly agent: string;
  readonly inbox: string;
  readonly outbox: string;
  readonly pidFile: string;
  readonly memoryLog: string;
  readonly onlineLock: string;
  readonly stopRequest: string;
  /** For each question that was claimed: its lock, its latest notice, and the size of the event log at the time. */
  readonly claims: string;
  readonly eventLog: string;
}

export const eventLogOf = ({ root }: Project): string => join(root, 'shared', 'messages', 'events.jsonl');

export function layoutOf(project: Project, agent: string): Layout {
  const folder = join(project.agentsDir, agent);
  return {
    agent,
    inbox: join(folder, 'inbox'),
    outbox: join(folder, 'outbox'),
    pidFile: join(folder, '.pid'),
    memoryLog: join(folder, 'memory.log.md'),
    onlineLock: join(stateDir(project, agent), 'online.lock'),
    stopRequest: join(folder, 'inbox', '.stop'),
    claims: join(stateDir(project, agent), 'claims'),
    eventLog: eventLogOf(project),
  };
}

export const messagePath = (box: string, id: string): string => join(box, id + SUFFIX);

/** In the inbox, so that no rename, move or copy of the agent's folder parts it from its question. */
export const bindingPath = (inbox: string, id: string): string => join(inbox, `.${id}.run`);

export const idOfFile = (name: string): string | undefined =>
  name.endsWith(SUFFIX) && !name.startsWith('.') ? name.slice(0, -SUFFIX.length) : undefined;

export interface MessageFile {
  /** Empty for what is not an ordinary file of a sane size. */
  readonly text: string;
  /** How long it has been unchanged. Other programs write in place, so a young file may be unfinished. */
  readonly quietMs: number;
}

/** Never follows a link, nor waits on a pipe. */
export function readMessage(path: string): MessageFile | undefined {
  let file: number | undefined;
  try {
    file = ifPresent(() => openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK));
    if (file === undefined) return undefined;
    const stats = fstatSync(file);
    const text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? new TextDecoder().decode(readFileSync(file)) : '';
    return { text, quietMs: Math.abs(Date.now() - stats.ctimeMs) };
  } catch (error) {
    if (codeOf(error) === 'ELOOP' || codeOf(error) === 'EACCES') return { text: '', quietMs: Infinity };
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
