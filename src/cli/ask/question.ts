import { AgentrtError, clip, codeOf, sanitize, shellWord } from '../../core/index.ts';
import { collect, isMessageId, MAX_QUESTION_BYTES, newQuestion, type Answer } from '../../transport/index.ts';
import { millisecondsOf, notify, print, printJson, UsageError } from '../shared/index.ts';
import { formatAnswer } from './format.ts';
import { createProgress } from './progress.ts';
import { EXIT, requireAgent, type Session } from './session.ts';
import type { LocalServer } from './serving.ts';

const DEFAULT_TIMEOUT_MS = 120_000;

/** The server inside this process, loaded only if the agent is ever found offline. */
interface StandIn {
  readonly get: () => Promise<LocalServer>;
  readonly close: () => Promise<void>;
}

function standInFor(session: Session, signal: AbortSignal): StandIn {
  let server: Promise<LocalServer> | undefined;
  return {
    get: () => (server ??= import('./serving.ts').then(({ localServer }) => localServer(session, signal))),
    close: async () => (await server)?.close(),
  };
}

async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) notify('Type the question, then Ctrl-D.');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    // Enough for `newQuestion` to refuse it.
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

export function timeoutMsOf({ flags }: Session): number | undefined {
  if (flags.timeout === undefined) return process.stderr.isTTY ? undefined : DEFAULT_TIMEOUT_MS;
  return millisecondsOf('--timeout', flags.timeout) || undefined;
}

function collectCommand({ flags }: Session, agent: string, id: string): string {
  return ['ask', 'wait', agent, id, ...(flags.model ? ['--model', flags.model] : [])].map(shellWord).join(' ');
}

async function isOnline({ transport, flags }: Session, agent: string): Promise<boolean> {
  const presence = await transport.presence(agent);
  if (presence && flags.model) {
    throw new UsageError(
      `${agent} is online and its server chooses the model; drop --model, or first run: ask down ${agent}`,
    );
  }
  return presence !== undefined;
}

/** Resolves once stdout has taken the answer, so that one that never arrived is not discarded. */
async function show({ flags }: Session, answer: Answer): Promise<number> {
  if (flags.json) printJson(answer);
  else if (!answer.error) print(formatAnswer(answer));
  if (answer.error) notify(sanitize(`error: ${answer.from} could not answer: ${answer.rationale}`));
  await new Promise((resolve) => process.stdout.write('', (error) => error ?? resolve(undefined)));
  return answer.answer === null ? EXIT.noAnswer : EXIT.answered;
}

/** Runs `send` and waits for the answer, serving the question here whenever its agent is offline. */
async function converse(
  session: Session,
  agent: string,
  id: string,
  send: (standIn: StandIn) => Promise<void>,
): Promise<number> {
  const { transport } = session;
  const timeoutMs = timeoutMsOf(session);
  const leave = new AbortController();
  const wayBack = `nothing is lost; collect the answer with: ${collectCommand(session, agent, id)}`;
  const timeOut = (): void =>
    leave.abort(
      new AgentrtError('timed_out', `no answer from ${agent} in ${(timeoutMs ?? 0) / 1000} s, but ${wayBack}`),
    );
  const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);
  let interrupt: NodeJS.Signals | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(name, () => ((interrupt = name), leave.abort()));

  const standIn = standInFor(session, leave.signal);
  const progress = createProgress(session);
  let hasSaidOffline = false;
  const serve = async (signal: AbortSignal): Promise<void> => {
    try {
      await (await standIn.get()).serve(agent, id, signal);
    } catch (error) {
      // The server that left had been given a model, and may come back with it.
      if (codeOf(error) !== 'no_model') throw error;
      if (!hasSaidOffline) progress.say(sanitize(`${agent} has gone offline; waiting for it to come back`));
      hasSaidOffline = true;
    }
  };
  try {
    await send(standIn);
    const answer = await collect(transport, agent, id, {
      signal: leave.signal,
      onNotice: progress.show,
      serve,
    }).finally(progress.end);
    const code = await show(session, answer);
    await transport.discard(answer);
    return code;
  } catch (error) {
    if (!interrupt) throw leave.signal.aborted ? leave.signal.reason : error;
    notify(sanitize(`interrupted, but ${wayBack}`));
    return EXIT.noAnswer;
  } finally {
    await standIn.close();
    clearTimeout(timer);
    // Dying of the signal is what tells a shell to stop its loop too.
    if (interrupt) process.kill(process.pid, interrupt);
  }
}

export async function askQuestion(session: Session, [agent, ...words]: string[]): Promise<number> {
  const { transport, flags } = session;
  if (agent === undefined) throw new UsageError('name an agent and a question, as in: ask architect "what is this?"');
  const stray = (['lines', 'no-follow', 'stuck-after'] as const).find((flag) => flag in flags);
  if (stray) throw new UsageError(`a question takes no --${stray}`);
  timeoutMsOf(session);
  await requireAgent(session, agent);
  const question = newQuestion({ from: 'human', to: agent, body: await bodyOf(words) });
  const online = await isOnline(session, agent);
  if (!flags.async) {
    return converse(session, agent, question.id, async (standIn) => {
      if (!online) (await standIn.get()).check(agent);
      await transport.send(question);
    });
  }
  await transport.send(question);
  if (flags.json) printJson({ id: question.id, agent });
  else print(question.id);
  if (!online)
    notify(
      sanitize(`${agent} is offline; it answers when it is up, or on: ${collectCommand(session, agent, question.id)}`),
    );
  return EXIT.answered;
}

export async function waitForAnswer(session: Session, [agent = '', id = '']: string[]): Promise<number> {
  const { transport } = session;
  await requireAgent(session, agent);
  const { state } = isMessageId(id) ? await transport.lookup(agent, id) : { state: 'unknown' };
  if (state === 'unknown') {
    // It may have been collected before.
    for await (const message of transport.messages()) {
      if (message.type === 'answer' && message.id === id && message.from === agent) return show(session, message);
    }
    throw new UsageError(`${agent} has no question ${clip(id, 80)}; "ask peek ${agent}" lists those that wait`);
  }
  return converse(session, agent, id, async (standIn) => {
    if (state === 'pending' && !(await isOnline(session, agent))) (await standIn.get()).check(agent);
  });
}
