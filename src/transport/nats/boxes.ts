// A question's way from the inbox to the outbox. Each message is logged first, and each step is safe to repeat.
import { ABORTED, raceAbort } from '../../core/index.ts';
import type { Waiting, QuestionState } from '../contract.ts';
import {
  bindingText,
  parseAnswer,
  parseBinding,
  withoutWork,
  type Answer,
  type Binding,
  type Question,
} from '../message.ts';
import { ignoreOutage } from '../unavailable.ts';
import { createWakeup } from '../wait.ts';
import { readNotice } from './hold.ts';
import type { Link } from './link.ts';
import { pack, unpack } from './parts.ts';
import { get, listen, put, remove, wakeListeners } from './records.ts';
import { subjectOf } from './subjects.ts';

const LOOK_MS = 1000;

async function answerIn(link: Link, subject: string, agent: string, id: string): Promise<Answer | undefined> {
  const stored = await get(link, subject);
  return stored && parseAnswer(await unpack(link, stored.text), agent, id);
}

export async function lookup(link: Link, agent: string, id: string): Promise<QuestionState> {
  // In this order, because an answer is written before its question is removed.
  const asked = await get(link, subjectOf('inbox', agent, id));
  const answer = await answerIn(link, subjectOf('outbox', agent, id), agent, id);
  return answer ? { state: 'answered', answer } : { state: asked ? 'pending' : 'unknown' };
}

async function deliver(link: Link, agent: string, id: string, question: string): Promise<void> {
  const text = await pack(link, question);
  await put(link, subjectOf('log', agent, id, 'question'), text);
  await put(link, subjectOf('inbox', agent, id), text);
  await wakeListeners(link, subjectOf('asked', agent, id));
}

export async function send(link: Link, question: Question): Promise<void> {
  if ((await lookup(link, question.to, question.id)).state === 'unknown')
    await deliver(link, question.to, question.id, JSON.stringify(question));
}

/** One token longer than a question's subject, so that it is not listed among the questions. */
const bindingSubject = (agent: string, id: string): string => subjectOf('inbox', agent, id, 'run');

export async function bind(link: Link, agent: string, id: string, binding: Binding): Promise<Binding> {
  const subject = bindingSubject(agent, id);
  if (await put(link, subject, bindingText(binding))) return binding;
  const stored = await get(link, subject);
  return stored ? parseBinding(stored.text) : bind(link, agent, id, binding);
}

export async function removeQuestion(link: Link, agent: string, id: string): Promise<void> {
  await remove(link, subjectOf('inbox', agent, id));
  await remove(link, bindingSubject(agent, id));
}

export async function putAnswer(link: Link, answer: Answer): Promise<void> {
  const { from: agent, id } = answer;
  // A server that was frozen may answer long after another server's answer was collected. Do not store a second one.
  const isCollected = !(await get(link, subjectOf('inbox', agent, id))) && (await loggedAnswer(link, agent, id));
  if (isCollected) return;
  await put(link, subjectOf('log', agent, id, 'answer'), await pack(link, JSON.stringify(withoutWork(answer))));
  await put(link, subjectOf('outbox', agent, id), await pack(link, JSON.stringify(answer)));
  await wakeListeners(link, subjectOf('changed', agent, id));
  await removeQuestion(link, agent, id);
}

export async function discard(link: Link, { from: agent, id }: Answer): Promise<void> {
  // Its server may have died between answering and removing the question.
  await removeQuestion(link, agent, id);
  await remove(link, subjectOf('outbox', agent, id));
}

const loggedAnswer = (link: Link, agent: string, id: string): Promise<Answer | undefined> =>
  answerIn(link, subjectOf('log', agent, id, 'answer'), agent, id);

/** Waits through any outage. It keeps a copy of the question, and sends it again if the NATS server has lost it. */
export async function awaitAnswer(link: Link, agent: string, id: string, waiting: Waiting): Promise<Answer> {
  const { signal, onNotice } = waiting;
  let question: string | undefined;
  let lastNotice = '';

  async function look(): Promise<Answer | undefined> {
    const asked = await get(link, subjectOf('inbox', agent, id));
    const answer = await answerIn(link, subjectOf('outbox', agent, id), agent, id);
    if (answer) return answer;
    question ??= asked && (await unpack(link, asked.text));
    if (!asked) {
      // Another process that waited for it may have been quicker to collect it.
      const logged = await loggedAnswer(link, agent, id);
      if (!logged && question && !signal.aborted) await deliver(link, agent, id, question);
      return logged;
    }
    const notice = onNotice && (await readNotice(link, agent, id));
    if (notice && !signal.aborted && JSON.stringify(notice) !== lastNotice) {
      lastNotice = JSON.stringify(notice);
      onNotice(notice);
    }
    return undefined;
  }

  const wakeup = createWakeup();
  const unlisten = await listen(link, subjectOf('changed', agent, id), wakeup.wake);
  try {
    for (;;) {
      const answer = await raceAbort(look().catch(ignoreOutage), { signal });
      if (answer && answer !== ABORTED) return answer;
      await wakeup.wait(signal, LOOK_MS);
      signal.throwIfAborted();
    }
  } finally {
    unlisten();
  }
}
