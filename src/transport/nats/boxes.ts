// A question's way from the inbox to the outbox. Each message is logged first, and each step is safe to repeat.
import { AgentrtError } from '../../core/index.ts';
import type { Waiting, Whereabouts } from '../contract.ts';
import { answerTo, failure, parseAnswer, type Answer, type Question } from '../message.ts';
import { ignoreOutage } from '../unavailable.ts';
import { createBell, unlessAborted } from '../wait.ts';
import { readNotice } from './hold.ts';
import type { Link } from './link.ts';
import { get, listen, maxRecordBytes, put, remove, ring } from './records.ts';
import { subjectOf } from './subjects.ts';

const LOOK_MS = 1000;

/** What is wrong with the size of `text`, if anything is. */
async function excessOf(link: Link, text: string): Promise<string | undefined> {
  const [bytes, maxBytes] = [Buffer.byteLength(text), await maxRecordBytes(link)];
  return bytes > maxBytes ? `is ${bytes} bytes, and the NATS server's max_payload allows ${maxBytes}` : undefined;
}

export async function lookup(link: Link, agent: string, id: string): Promise<Whereabouts> {
  // In this order, because an answer is written before its question is removed.
  const asked = await get(link, subjectOf('inbox', agent, id));
  const answered = await get(link, subjectOf('outbox', agent, id));
  if (answered) return { state: 'answered', answer: parseAnswer(answered.text, agent, id) };
  return { state: asked ? 'pending' : 'unknown' };
}

async function deliver(link: Link, agent: string, id: string, text: string): Promise<void> {
  await put(link, subjectOf('log', agent, id, 'question'), text);
  await put(link, subjectOf('inbox', agent, id), text);
  await ring(link, subjectOf('asked', agent, id));
}

export async function send(link: Link, question: Question): Promise<void> {
  const text = JSON.stringify(question);
  const excess = await excessOf(link, text);
  if (excess) {
    const wayOut = 'raise that, or put the text in a file and name the file';
    throw new AgentrtError('invalid_message', `the question was not sent: it ${excess}; ${wayOut}`);
  }
  if ((await lookup(link, question.to, question.id)).state === 'unknown')
    await deliver(link, question.to, question.id, text);
}

/** An answer that the server would not take is replaced by a note of where it is. */
async function fitted(link: Link, answer: Answer): Promise<string> {
  const text = JSON.stringify(answer);
  const excess = await excessOf(link, text);
  if (!excess) return text;
  const { id, from, to = 'unknown', run_id } = answer;
  const rationale = `its answer ${excess}; the runs database has it whole: agentrt show ${run_id} -full`;
  return JSON.stringify(answerTo({ id, from: to, to: from }, { ...failure('answer_too_large', rationale), run_id }));
}

export async function putAnswer(link: Link, answer: Answer): Promise<void> {
  const { from: agent, id } = answer;
  // A server that was frozen may come with its answer long after another's was collected.
  const isCollected = !(await get(link, subjectOf('inbox', agent, id))) && (await loggedAnswer(link, agent, id));
  if (isCollected) return;
  const text = await fitted(link, answer);
  await put(link, subjectOf('log', agent, id, 'answer'), text);
  await put(link, subjectOf('outbox', agent, id), text);
  await ring(link, subjectOf('changed', agent, id));
  await remove(link, subjectOf('inbox', agent, id));
}

export async function discard(link: Link, { from: agent, id }: Answer): Promise<void> {
  // Its server may have died between answering and removing the question.
  await remove(link, subjectOf('inbox', agent, id));
  await remove(link, subjectOf('outbox', agent, id));
}

async function loggedAnswer(link: Link, agent: string, id: string): Promise<Answer | undefined> {
  const logged = await get(link, subjectOf('log', agent, id, 'answer'));
  return logged && parseAnswer(logged.text, agent, id);
}

/** Outlasts any outage. It keeps the question, and sends it again if the server turns out to have lost it. */
export async function awaitAnswer(link: Link, agent: string, id: string, waiting: Waiting): Promise<Answer> {
  const { signal, onNotice } = waiting;
  let question: string | undefined;
  let lastNotice = '';

  async function look(): Promise<Answer | undefined> {
    const asked = await get(link, subjectOf('inbox', agent, id));
    const answered = await get(link, subjectOf('outbox', agent, id));
    if (answered) return parseAnswer(answered.text, agent, id);
    question ??= asked?.text;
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

  const bell = createBell();
  const unlisten = await listen(link, subjectOf('changed', agent, id), bell.ring);
  try {
    for (;;) {
      const answer = await unlessAborted(look().catch(ignoreOutage), signal);
      if (answer) return answer;
      await bell.wait(signal, LOOK_MS);
      signal.throwIfAborted();
    }
  } finally {
    unlisten();
  }
}
