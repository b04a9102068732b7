import { AgentrtError, clip, messageOf, sanitize, shellWord } from '../../core/index.ts';
import {
  collect,
  ignoreOutage,
  isMessageId,
  MAX_QUESTION_BYTES,
  newQuestion,
  withoutWork,
  type Answer,
} from '../../transport/index.ts';
import { flushed, isAttended, millisecondsOf, notify, print, printJson, UsageError } from '../shared/index.ts';
import { formatAnswer, formatWork } from './format.ts';
import { createProgress } from './progress.ts';
import { EXIT, mayServe, requireAgent, type Invocation } from './invocation.ts';
import type { LocalServer } from './serving.ts';
import { openThread } from './thread.ts';

const DEFAULT_TIMEOUT_MS = 120_000;

/** The runtime is loaded only if the agent is ever found offline. */
const loadServing = (): Promise<typeof import('./serving.ts')> => import('./serving.ts');

async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) notify('Type the question, then Ctrl-D.');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    // Stop reading once it is over the limit. `newQuestion` then refuses it.
    if ((bytes += chunk.length) > 2 * MAX_QUESTION_BYTES) break;
  }
  return new TextDecoder().decode(Buffer.concat(chunks)).trimEnd();
}

/** Stdin is left alone unless it is wanted, so that `ask` can stand inside a `while read` loop. */
async function bodyOf(words: readonly string[]): Promise<string> {
  const typed = words.filter((word) => word !== '-').join(' ');
  if (words.length > 0 && !words.includes('-')) return typed;
  return [typed, await readStdin()].filter(Boolean).join('\n\n');
}

export function timeoutMsOf({ flags }: Invocation): number | undefined {
  if (flags.timeout === undefined) return isAttended() ? undefined : DEFAULT_TIMEOUT_MS;
  return millisecondsOf('--timeout', flags.timeout) || undefined;
}

function collectCommand({ flags, transport }: Invocation, agent: string, id: string): string {
  const model = flags.model ? ['--model', flags.model] : [];
  const way = flags.transport ? ['--transport', transport.network?.location ?? 'files'] : [];
  return ['ask', 'wait', agent, id, ...model, ...way].map(shellWord).join(' ');
}

async function isOnline({ transport, flags }: Invocation, agent: string): Promise<boolean> {
  const presence = await transport.presence(agent);
  if (presence && flags.model) {
    throw new UsageError(
      `${agent} is online and its server chooses the model; drop --model, or first run: ask down ${agent}`,
    );
  }
  return presence !== undefined;
}

/** Prints an answer, and removes it from the outbox only once stdout has been flushed. */
async function present({ flags, transport }: Invocation, answer: Answer): Promise<number> {
  if (flags.json) printJson(withoutWork(answer));
  else if (!answer.error) print(formatAnswer(answer));
  if (answer.error) notify(sanitize(`error: ${answer.from} could not answer: ${answer.rationale}`));
  await flushed();
  if (answer.run_id && isAttended()) notify(`\n${formatWork(answer.run_id, answer.work)}`);
  await transport.discard(answer).catch(ignoreOutage);
  return answer.answer === null ? EXIT.noAnswer : EXIT.answered;
}

/**
 * A signal that aborts at the time-out or on SIGINT, SIGTERM or SIGHUP, with a message for the user as its reason. If
 * such a signal came, `end` kills the process with it.
 */
function deadlineFor(invocation: Invocation, agent: string, id: string): { signal: AbortSignal; end: () => void } {
  const leave = new AbortController();
  const giveUp = (why: string): void => {
    const wayBack = `nothing is lost; collect the answer with: ${collectCommand(invocation, agent, id)}`;
    leave.abort(new AgentrtError('timed_out', `${why}, but ${wayBack}`));
  };
  const timeoutMs = timeoutMsOf(invocation);
  const timer = timeoutMs && setTimeout(giveUp, timeoutMs, `no answer from ${agent} in ${timeoutMs / 1000} s`);
  let received: NodeJS.Signals | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(name, () => {
      received = name;
      giveUp('interrupted');
    });
  }
  return {
    signal: leave.signal,
    end() {
      clearTimeout(timer);
      if (!received) return;
      notify(sanitize(messageOf(leave.signal.reason)));
      // A shell stops its own loop only if the child died of the signal. No exit code has that effect.
      process.kill(process.pid, received);
    },
  };
}

/** Waits for the answer to a question that was sent, and serves it in this process whenever its agent is offline. */
async function receive(invocation: Invocation, agent: string, id: string): Promise<number> {
  const { transport } = invocation;
  const { signal, end } = deadlineFor(invocation, agent, id);
  const progress = createProgress(invocation);
  let server: LocalServer | undefined;
  let wasOffline = false;
  const serve = async (serving: AbortSignal): Promise<void> => {
    if (!mayServe(invocation, agent)) {
      if (!wasOffline) progress.say(sanitize(`warning: ${agent} is offline; waiting for it to come back`));
      wasOffline = true;
      return;
    }
    server ??= (await loadServing()).localServer(invocation, signal, progress.say);
    await server.serve(agent, id, serving);
  };
  try {
    const waiting = collect(transport, agent, id, { signal, onNotice: progress.show, serve });
    const answer = await waiting.finally(progress.end);
    await progress.end(answer);
    return await present(invocation, answer);
  } catch (error) {
    if (signal.aborted && server?.wasRunningCommand()) {
      notify(
        sanitize(`warning: the command under way was stopped; for long ones, use --timeout 0 or: ask up ${agent}`),
      );
    }
    throw signal.aborted ? signal.reason : error;
  } finally {
    await server?.close();
    end();
  }
}

export async function askQuestion(invocation: Invocation, [agent, ...words]: string[]): Promise<number> {
  const { transport, flags } = invocation;
  if (agent === undefined) throw new UsageError('name an agent and a question, as in: ask architect "what is this?"');
  const stray = (['lines', 'no-follow', 'stuck-after', 'lease'] as const).find((flag) => flag in flags);
  if (stray) throw new UsageError(`a question takes no --${stray}`);
  if (flags.timeout !== undefined) timeoutMsOf(invocation);
  await requireAgent(invocation, agent);
  const body = await bodyOf(words);
  if (body.trim() === '') throw new UsageError(`the question is empty; give it after "${agent}", or on stdin`);
  const thread = flags.thread === undefined ? undefined : await openThread(invocation, agent, flags.thread);
  const question = newQuestion({ from: 'human', to: agent, body, ...(thread?.ids.length && { earlier: thread.ids }) });
  const online = await isOnline(invocation, agent);
  if (!online && (!flags.async || (flags.model && mayServe(invocation, agent))))
    (await loadServing()).checkServable(invocation, agent);
  thread?.add(question.id);
  await transport.send(question);
  if (!flags.async) return receive(invocation, agent, question.id);

  if (flags.json) printJson({ id: question.id, agent });
  else print(question.id);
  const later = `${agent} is offline; it answers when it is up, or on: ${collectCommand(invocation, agent, question.id)}`;
  if (!online) notify(sanitize(later));
  return EXIT.answered;
}

export async function waitForAnswer(invocation: Invocation, [agent = '', id = '']: string[]): Promise<number> {
  const { transport } = invocation;
  await requireAgent(invocation, agent);
  const found = isMessageId(id) ? await transport.lookup(agent, id) : undefined;
  if (found?.state === 'answered') return present(invocation, found.answer);
  if (found?.state === 'pending') {
    if (!(await isOnline(invocation, agent)) && mayServe(invocation, agent))
      (await loadServing()).checkServable(invocation, agent);
    return receive(invocation, agent, id);
  }
  // It may have been collected before.
  for await (const message of transport.messages()) {
    if (message.type === 'answer' && message.id === id && message.from === agent) return present(invocation, message);
  }
  throw new UsageError(`${agent} has no question ${clip(id, 80)}; "ask peek ${agent}" lists those that wait`);
}
