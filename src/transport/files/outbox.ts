import { existsSync, mkdirSync } from 'node:fs';
import { remove } from '../../disk/index.ts';
import type { Waiting, QuestionState } from '../contract.ts';
import { objectIn, parseAnswer, type Answer } from '../message.ts';
import { createWakeup } from '../wait.ts';
import { isClaimed, readNotice, SETTLE_MS } from './claim.ts';
import { findInLog, logMessage, logSize } from './event-log.ts';
import { bindingPath, messagePath, readMessage, type Layout } from './layout.ts';
import { watchFolder } from './watch.ts';

const NOTICE_CHECK_MS = 100;
const SLOW_WRITER_MS = 10_000;

/**
 * How long an answer that is not whole JSON must stay unchanged before it is taken. It is longer while the question is
 * still there, because a writer removes the question when it has finished.
 */
function settleMs(text: string, isStillAsked: boolean): number {
  if (isStillAsked) return text.trim() === '' ? Infinity : SLOW_WRITER_MS;
  return /^\s*(\{|```|$)/.test(text) ? SETTLE_MS : NOTICE_CHECK_MS;
}

export function lookup({ agent, inbox, outbox }: Layout, id: string): QuestionState {
  // In this order, because an answer is written before its question is removed.
  const isStillAsked = existsSync(messagePath(inbox, id));
  const file = readMessage(messagePath(outbox, id));
  if (!file) return { state: isStillAsked ? 'pending' : 'unknown' };
  if (!objectIn(file.text) && file.quietMs < settleMs(file.text, isStillAsked)) return { state: 'pending' };
  return { state: 'answered', answer: parseAnswer(file.text, agent, id) };
}

export async function awaitAnswer(layout: Layout, id: string, { signal, onNotice }: Waiting): Promise<Answer> {
  const since = logSize(layout.eventLog);
  const wakeup = createWakeup();
  mkdirSync(layout.outbox, { recursive: true });
  const unwatch = watchFolder(layout.outbox, (name) => name === `${id}.json` && wakeup.wake());
  let lastNotice = '';
  try {
    for (let looks = 0; ; looks++) {
      const found = lookup(layout, id);
      if (found.state === 'answered') return found.answer;
      // Another process that waited for it may have been quicker to collect it.
      const logged = found.state === 'unknown' && findInLog(layout.eventLog, since, 'answer', layout.agent, id);
      if (logged) return logged as Answer;
      signal.throwIfAborted();

      const notice = onNotice && isClaimed(layout, id) ? readNotice(layout, id) : undefined;
      if (notice && JSON.stringify(notice) !== lastNotice) {
        lastNotice = JSON.stringify(notice);
        onNotice?.(notice);
        looks = 0;
      }
      // The folder watch wakes us for the answer. Notices are polled, less often the longer none is new.
      await wakeup.wait(signal, Math.min(NOTICE_CHECK_MS + looks, 5 * NOTICE_CHECK_MS));
    }
  } finally {
    unwatch();
  }
}

export async function discard(layout: Layout, answer: Answer): Promise<void> {
  const path = messagePath(layout.outbox, answer.id);
  if (!existsSync(path)) return;
  if (answer.version === undefined) await logMessage(layout.eventLog, answer);
  // Our own server may have died between answering and removing the question. Another program removes its own.
  else for (const pathOf of [messagePath, bindingPath]) remove(pathOf(layout.inbox, answer.id));
  remove(path);
}
