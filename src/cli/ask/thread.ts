// A thread is a name for the questions that were asked of one agent in one conversation.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AgentrtError, clip, isList, isObject, parseJson, shellWord } from '../../core/index.ts';
import { readText, replaceFile } from '../../disk/index.ts';
import { MAX_EARLIER } from '../../transport/index.ts';
import { UsageError } from '../shared/index.ts';
import type { Invocation } from './invocation.ts';

const VERSION = 1;

export interface Thread {
  /** The ids of its questions, oldest first. */
  readonly ids: readonly string[];
  add(id: string): void;
}

function readIds(file: string): string[] {
  const text = readText(file);
  if (text === '') return [];
  const stored = parseJson(text);
  if (isObject(stored) && stored['version'] === VERSION && isList(stored['ids'])) return stored['ids'].map(String);
  throw new AgentrtError(
    'invalid_message',
    `${file} is damaged or of a newer format; delete it, or use another thread`,
  );
}

/** Throws if the thread's latest question has no answer yet, since the next one could not build on it. */
export async function openThread({ project, transport }: Invocation, agent: string, name: string): Promise<Thread> {
  const fileName = encodeURIComponent(name.trim().toWellFormed().normalize().toLowerCase());
  if (fileName === '' || fileName.length > 200) {
    throw new UsageError(`--thread takes a short name, as in --thread login-bug; not "${clip(name, 60)}"`);
  }
  const file = join(project.root, '.agentrt', 'threads', agent, `${fileName}.json`);
  const ids = readIds(file);
  const latest = ids.at(-1);
  if (latest && (await transport.lookup(agent, latest)).state === 'pending') {
    const wait = ['ask', 'wait', agent, latest].map(shellWord).join(' ');
    throw new UsageError(`the last question of the thread ${name} has no answer yet; first run: ${wait}`);
  }
  return {
    ids,
    add(id) {
      mkdirSync(dirname(file), { recursive: true });
      replaceFile(file, `${JSON.stringify({ version: VERSION, ids: [...readIds(file), id].slice(-MAX_EARLIER) })}\n`);
    },
  };
}
