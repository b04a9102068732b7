import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/index.ts';
import { readText, remove, replaceFile } from '../../disk/index.ts';
import type { Delivery, Notice } from '../contract.ts';
import {
  answerTo,
  failure,
  objectIn,
  bindingText,
  parseBinding,
  parseQuestion,
  withoutWork,
  type Message,
  type Question,
} from '../message.ts';
import { findInLog, logMessage, logSize } from './event-log.ts';
import { bindingPath, messagePath, readMessage, type Layout } from './layout.ts';
import { lockHolder, tryLock } from './lock.ts';

/** How long a message must stay unreadable and unchanged to count as malformed. */
export const SETTLE_MS = 2000;
const NOTICE_DELAY_MS = 50;

const claimPath = ({ claims }: Layout, id: string, part: 'lock' | 'notice' | 'offset'): string =>
  join(claims, `${id}.${part}`);

export const isClaimed = (layout: Layout, id: string): boolean =>
  lockHolder(claimPath(layout, id, 'lock')) !== undefined;

export const readNotice = (layout: Layout, id: string): Notice | undefined =>
  objectIn(readText(claimPath(layout, id, 'notice'))) as Notice | undefined;

function removeQuestion(layout: Layout, id: string): void {
  remove(messagePath(layout.inbox, id));
  remove(bindingPath(layout.inbox, id));
  remove(claimPath(layout, id, 'notice'));
  remove(claimPath(layout, id, 'offset'));
}

/**
 * Gives a function that logs each message of one question once. The first claim records the log's size, so that a claim
 * after a crash can search from there for what was already logged.
 */
function loggerFor(layout: Layout, id: string): (message: Message) => Promise<void> {
  const marker = claimPath(layout, id, 'offset');
  const since = existsSync(marker) ? Number(readText(marker)) || 0 : undefined;
  if (since === undefined) writeFileSync(marker, String(logSize(layout.eventLog)));
  return async (message) => {
    if (since !== undefined && findInLog(layout.eventLog, since, message.type, layout.agent, id)) return;
    await logMessage(layout.eventLog, message);
  };
}

/**
 * Writes a question's latest notice to `path`. The start and the end of an approval are written at once. Other notices
 * are delayed, so that a question that is answered quickly writes none.
 */
function noticeWriter(path: string): { post: (notice: Notice) => void; close: () => void } {
  let latest: Notice | undefined;
  let timer: NodeJS.Timeout | undefined;
  const close = (): void => {
    clearTimeout(timer);
    timer = undefined;
  };
  const write = (): void => {
    close();
    try {
      replaceFile(path, JSON.stringify(latest), { sync: false });
    } catch {
      // Notices are optional. If the disk is at fault, writing the answer will fail too and report it.
    }
  };
  const post = (notice: Notice): void => {
    const isUrgent = notice.approval ?? latest?.approval;
    latest = notice;
    if (isUrgent) write();
    else timer ??= setTimeout(write, NOTICE_DELAY_MS);
  };
  return { post, close };
}

async function setAside(layout: Layout, id: string, problem: string): Promise<void> {
  const rationale = `the message is malformed: ${problem} (it was moved to inbox/.malformed)`;
  const answer = answerTo({ id, from: 'unknown', to: layout.agent }, failure('invalid_message', rationale));
  await loggerFor(layout, id)(answer);
  replaceFile(messagePath(layout.outbox, id), `${JSON.stringify(answer, null, 2)}\n`);
  const malformed = join(layout.inbox, '.malformed');
  mkdirSync(malformed, { recursive: true });
  rmSync(messagePath(malformed, id), { recursive: true, force: true });
  renameSync(messagePath(layout.inbox, id), messagePath(malformed, id));
  removeQuestion(layout, id);
}

async function takeQuestion(layout: Layout, id: string): Promise<Question | 'unfinished' | undefined> {
  // The answer is looked for first: whoever collects it removes the question before the answer.
  if (existsSync(messagePath(layout.outbox, id))) return void removeQuestion(layout, id);
  const file = readMessage(messagePath(layout.inbox, id));
  if (!file) return undefined;
  try {
    return parseQuestion(file.text, layout.agent, id);
  } catch (error) {
    if (file.quietMs < SETTLE_MS && !objectIn(file.text)) return 'unfinished';
    await setAside(layout, id, messageOf(error));
    return undefined;
  }
}

/** The question stays in the inbox while it is held, so that the death of its holder loses nothing. */
export async function claim(layout: Layout, id: string): Promise<Delivery | 'unfinished' | undefined> {
  if (!lstatSync(messagePath(layout.inbox, id), { throwIfNoEntry: false })) return undefined;
  const unlock = tryLock(claimPath(layout, id, 'lock'));
  if (!unlock) return undefined;
  try {
    mkdirSync(layout.outbox, { recursive: true });
    remove(claimPath(layout, id, 'notice'));
    const question = await takeQuestion(layout, id);
    if (typeof question !== 'object') {
      unlock();
      return question;
    }
    const log = loggerFor(layout, id);
    if (question.version === undefined) await log(question);
    const notices = noticeWriter(claimPath(layout, id, 'notice'));
    return {
      question,
      notify: notices.post,
      async bind(binding) {
        const path = bindingPath(layout.inbox, id);
        if (!existsSync(path)) replaceFile(path, `${bindingText(binding)}\n`);
        return parseBinding(readText(path));
      },
      async answer(answer) {
        notices.close();
        await log(withoutWork(answer));
        replaceFile(messagePath(layout.outbox, id), `${JSON.stringify(answer, null, 2)}\n`);
        removeQuestion(layout, id);
        unlock();
      },
      async release() {
        notices.close();
        unlock();
      },
    };
  } catch (error) {
    unlock();
    throw error;
  }
}
