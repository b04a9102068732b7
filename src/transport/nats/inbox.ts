// Runners share an inbox by claiming its questions. A JetStream consumer would not do: it cannot hand over a question
// by its id, and its cursor skips new ones if a power cut takes the end of the stream.
import { hostname } from 'node:os';
import type { Msg } from '@nats-io/transport-node';
import { ABORTED, messageOf, raceAbort } from '../../core/index.ts';
import type { Delivery, Inbox, Presence } from '../contract.ts';
import { answerTo, failure, objectIn, parseQuestion, type Question } from '../message.ts';
import { createWakeup } from '../wait.ts';
import { bind, putAnswer, removeQuestion } from './boxes.ts';
import { tryHold } from './hold.ts';
import type { Link } from './link.ts';
import { unpack } from './parts.ts';
import { flush, get, listen, namesUnder } from './records.ts';
import { CLAIM_TTL_MS, lastNameIn, subjectOf } from './subjects.ts';

/** How often to look for questions whose wake-up message was lost, or whose claim has expired. */
const SWEEP_MS = 1000;

async function takeQuestion(link: Link, agent: string, id: string): Promise<Question | undefined> {
  // The answer is looked for first: whoever collects it removes the question before the answer.
  if (await get(link, subjectOf('outbox', agent, id))) return void (await removeQuestion(link, agent, id));
  const asked = await get(link, subjectOf('inbox', agent, id));
  if (!asked) return undefined;
  const text = await unpack(link, asked.text);
  try {
    return parseQuestion(text, agent, id);
  } catch (error) {
    const refusal = failure('invalid_message', `the message is malformed: ${messageOf(error)}`);
    await putAnswer(link, answerTo({ id, from: 'unknown', to: agent }, refusal));
    return undefined;
  }
}

/** The question stays in the inbox while it is held, so that the death of its holder loses nothing. */
export async function claim(link: Link, agent: string, id: string): Promise<Delivery | undefined> {
  const hold = await tryHold(link, agent, id);
  if (!hold) return undefined;
  let question: Question | undefined;
  try {
    question = await takeQuestion(link, agent, id);
  } finally {
    if (!question) await hold.release();
  }
  if (!question) return undefined;
  return {
    question,
    ...hold,
    bind: (binding) => bind(link, agent, id, binding),
    answer: (answer) => putAnswer(link, answer).then(hold.release),
  };
}

/** The runner that replies first. One that does not reply in time counts as offline. */
export function presenceOf(link: Link, agent: string): Promise<Presence | undefined> {
  return link.call(async ({ nats, manager }) => {
    const call = (): Promise<Msg> => nats.request(subjectOf('online', agent), '', { timeout: CLAIM_TTL_MS / 2 });
    // Ask twice, as the first request may have been lost with a connection.
    const reply = await call()
      .catch(call)
      .catch(() => undefined);
    // No reply means that the agent is offline only if NATS itself can be reached. This throws if it cannot.
    if (!reply) return void (await manager.getAccountInfo());
    const { pid, host } = objectIn(reply.string()) ?? {};
    return { pid: Number(pid), host: String(host) };
  });
}

/** `checkStore` may throw, and so keep this runner from taking questions. */
export async function openInbox(link: Link, agent: string, checkStore: () => Promise<void>): Promise<Inbox> {
  const stop = new AbortController();
  const wakeup = createWakeup();
  const candidates = new Set<string>();
  let sweepAt = 0;

  const presence = JSON.stringify({ pid: process.pid, host: hostname() });
  const stops = [
    await listen(
      link,
      `${subjectOf('asked', agent)}.*`,
      ({ subject }) => (candidates.add(lastNameIn(subject)), wakeup.wake()),
    ),
    await listen(link, subjectOf('stop', agent), () => stop.abort()),
    await listen(link, subjectOf('online', agent), (request) => request.respond(presence)),
  ];
  await flush(link);

  async function sweep(): Promise<void> {
    await checkStore();
    const held = new Set(await namesUnder(link, subjectOf('claim', agent)));
    for (const id of await namesUnder(link, subjectOf('inbox', agent))) if (!held.has(id)) candidates.add(id);
    sweepAt = performance.now() + SWEEP_MS;
  }

  async function take(signal: AbortSignal): Promise<Delivery | undefined> {
    if (performance.now() >= sweepAt) await sweep();
    for (const id of candidates) {
      if (signal.aborted) break;
      await checkStore();
      candidates.delete(id);
      const delivery = await claim(link, agent, id);
      if (signal.aborted) await delivery?.release();
      else if (delivery) return delivery;
    }
    return undefined;
  }

  return {
    stopRequested: stop.signal,
    async next(signal) {
      while (!signal.aborted) {
        const delivery = await raceAbort(take(signal), { signal });
        if (delivery === ABORTED) break;
        if (delivery) return delivery;
        await wakeup.wait(signal, SWEEP_MS);
      }
      return undefined;
    },
    async close() {
      for (const unlisten of stops) unlisten();
      await flush(link);
    },
  };
}
