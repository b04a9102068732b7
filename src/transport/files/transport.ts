import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent, readText, replaceFile } from '../../disk/index.ts';
import { agentsIn, type Project } from '../../project/index.ts';
import type { Pending, Transport } from '../contract.ts';
import { parseQuestion } from '../message.ts';
import { claim, readNotice } from './claim.ts';
import { followLog, logMessage, readLog } from './event-log.ts';
import { idsIn, openInbox, presenceOf } from './inbox.ts';
import { eventLogOf, layoutOf, messagePath, readMessage, type Layout } from './layout.ts';
import { lockHolder } from './lock.ts';
import { awaitAnswer, discard, lookup } from './outbox.ts';

function describePending(layout: Layout, id: string): Pending {
  const notice = readNotice(layout, id);
  try {
    const text = readMessage(messagePath(layout.inbox, id))?.text ?? '';
    return { id, question: parseQuestion(text, layout.agent, id), ...(notice && { notice }) };
  } catch {
    return { id };
  }
}

/** Messages as files in each agent's `inbox/` and `outbox/`, for the processes of one machine. */
export function openFileTransport(project: Project): Transport {
  const at = (agent: string): Layout => layoutOf(project, agent);
  return {
    async send(question) {
      const layout = at(question.to);
      if (lookup(layout, question.id).state !== 'unknown') return;
      for (const box of [layout.inbox, layout.outbox]) mkdirSync(box, { recursive: true });
      // Logged first, so that its answer cannot come before it in the log.
      await logMessage(layout.eventLog, question);
      replaceFile(messagePath(layout.inbox, question.id), `${JSON.stringify(question, null, 2)}\n`);
    },
    lookup: async (agent, id) => lookup(at(agent), id),
    awaitAnswer: (agent, id, waiting) => awaitAnswer(at(agent), id, waiting),
    discard: (answer) => discard(at(answer.from), answer),

    async claim(agent, id) {
      const claimed = await claim(at(agent), id);
      return claimed === 'unfinished' ? undefined : claimed;
    },
    goOnline: async (agent) => openInbox(at(agent)),
    async requestStop(agent) {
      const layout = at(agent);
      // Our own server may serve other agents too, so it gets a request for this one. Another program gets SIGTERM.
      if (lockHolder(layout.onlineLock)) return writeFileSync(layout.stopRequest, '');
      const other = presenceOf(layout);
      if (other) process.kill(other.pid, 'SIGTERM');
    },

    agents: async () => agentsIn(project.agentsDir),
    presence: async (agent) => presenceOf(at(agent)),
    async lastActive(agent) {
      const { memoryLog, claims } = at(agent);
      const times = [memoryLog, claims].flatMap((path) => ifPresent(() => statSync(path).mtimeMs) ?? []);
      return times.length > 0 ? new Date(Math.max(...times)) : undefined;
    },
    pending: async (agent) => idsIn(at(agent).inbox).map((id) => describePending(at(agent), id)),
    memoryLog: async (agent) => readText(at(agent).memoryLog),
    async *messages({ follow, onCaughtUp } = {}) {
      const [path, cursor] = [eventLogOf(project), { offset: 0 }];
      yield* readLog(path, cursor);
      onCaughtUp?.();
      if (!follow) return;
      mkdirSync(dirname(path), { recursive: true });
      yield* followLog(path, cursor, follow);
    },
    close: async () => {},
  };
}
