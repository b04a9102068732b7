import { join } from 'node:path';
import { AgentrtError, oneLine, sanitize, sanitizeLines } from '../../core/index.ts';
import { pause, type Message, type Pending, type Presence } from '../../transport/index.ts';
import { formatTable, notify, print, printJson, UsageError } from '../shared/index.ts';
import { timeoutMsOf } from './question.ts';
import { EXIT, noAgentsHint, requireAgent, type Invocation } from './invocation.ts';

const DEFAULT_TAIL_LINES = 10;
const DOWN_CHECK_MS = 50;

const shortened = (text: unknown, maxCharacters: number): string => oneLine(String(text).slice(0, 2000), maxCharacters);

function printTable(rows: readonly string[][]): void {
  if (rows.length > 0) print(formatTable(rows));
}

export async function who(invocation: Invocation): Promise<number> {
  const { transport, flags } = invocation;
  const agents = await transport.agents();
  if (agents.length === 0) notify(sanitize(noAgentsHint(invocation)));
  if (flags.json) printJson(agents);
  else for (const name of agents) print(sanitize(name));
  return EXIT.answered;
}

export async function where(invocation: Invocation, [agent]: string[]): Promise<number> {
  if (agent !== undefined) await requireAgent(invocation, agent);
  const path = join(invocation.project.agentsDir, agent ?? '');
  if (invocation.flags.json) printJson({ path });
  else print(sanitize(path));
  return EXIT.answered;
}

interface Waiting {
  readonly message_id: string;
  readonly agent: string;
  readonly activity: string;
  readonly run_id: string;
  readonly approval_id: string;
}

interface Status {
  readonly agent: string;
  readonly status: 'running' | 'stopped';
  readonly inbox: number;
  readonly pid: number | null;
  readonly host?: string;
  readonly last_active: string | null;
  readonly waiting: readonly Waiting[];
}

/**
 * The approvals that these questions still wait for. A notice goes stale while no server runs, so the database is
 * checked.
 */
async function waitingAmong(
  invocation: Invocation,
  pending: readonly Pending[],
  isOnline: boolean,
): Promise<Waiting[]> {
  const noticed = pending.flatMap(({ id, notice }): Waiting[] => {
    if (!notice?.approval) return [];
    const { agent, activity, approval } = notice;
    return [{ message_id: id, agent, activity, run_id: approval.run_id, approval_id: approval.id }];
  });
  if (isOnline || noticed.length === 0) return noticed;
  return (await import('./prompt.ts')).stillPending(invocation.project, noticed);
}

async function statusOf(invocation: Invocation, agent: string): Promise<Status> {
  const { transport } = invocation;
  const [presence, pending] = [await transport.presence(agent), await transport.pending(agent)];
  return {
    agent,
    status: presence ? 'running' : 'stopped',
    inbox: pending.length,
    pid: presence?.pid ?? null,
    host: presence?.host,
    last_active: (await transport.lastActive(agent))?.toISOString().replace(/\.\d+Z$/, 'Z') ?? null,
    waiting: await waitingAmong(invocation, pending, presence !== undefined),
  };
}

export async function status(invocation: Invocation, [agent]: string[]): Promise<number> {
  if (agent === undefined) {
    const all = await Promise.all((await invocation.transport.agents()).map((name) => statusOf(invocation, name)));
    const rows = all.map((one) =>
      [one.agent, one.status, one.inbox, one.waiting.length, one.pid ?? '-', one.last_active ?? 'never'].map(String),
    );
    if (all.length === 0) notify(sanitize(noAgentsHint(invocation)));
    if (invocation.flags.json) printJson(all);
    else if (all.length > 0) printTable([['AGENT', 'STATUS', 'INBOX', 'WAITING', 'PID', 'LAST_ACTIVE'], ...rows]);
    return EXIT.answered;
  }
  await requireAgent(invocation, agent);
  const found = await statusOf(invocation, agent);
  const lines = [
    `STATUS: ${found.status}`,
    `INBOX: ${found.inbox} pending`,
    ...(found.pid === null ? [] : [`PID: ${found.pid}`]),
    ...(found.host === undefined ? [] : [`HOST: ${found.host}`]),
    `LAST_ACTIVE: ${found.last_active ?? 'never'}`,
    ...found.waiting.map((one) => `WAITING: ${one.message_id}: ${one.agent} ${one.activity} (run ${one.run_id})`),
  ];
  if (invocation.flags.json) printJson(found);
  else print(lines.map(sanitize).join('\n'));
  return EXIT.answered;
}

export async function log(invocation: Invocation, [agent = '']: string[]): Promise<number> {
  await requireAgent(invocation, agent);
  const text = sanitizeLines(await invocation.transport.memoryLog(agent));
  if (text !== '') print(text.replace(/\n$/, ''));
  return EXIT.answered;
}

export async function peek(invocation: Invocation, [agent = '']: string[]): Promise<number> {
  await requireAgent(invocation, agent);
  const pending = await invocation.transport.pending(agent);
  if (invocation.flags.json) printJson(pending.map(({ id, question }) => question ?? { id }));
  else
    printTable(
      pending.map(({ id, question }) => [
        id,
        shortened(question?.from ?? '?', 30),
        shortened(question?.body ?? '(unreadable)', 100),
      ]),
    );
  return EXIT.answered;
}

function messageLine(message: Message): string {
  const text = message.type === 'question' ? message.body : (message.answer ?? `(none) ${message.rationale}`);
  const route = `${shortened(message.from, 60)} -> ${shortened(message.to ?? '?', 60)}`;
  return sanitize(
    `${shortened(message.timestamp, 30)} ${message.id} ${route} ${message.type}: ${shortened(text, 200)}`,
  );
}

export async function tail(invocation: Invocation, [agent]: string[]): Promise<number> {
  const { transport, flags } = invocation;
  if (agent !== undefined) await requireAgent(invocation, agent);
  const { lines = DEFAULT_TAIL_LINES } = flags;
  const show = (message: Message): void => (flags.json ? printJson(message, 0) : print(messageLine(message)));
  let backlog: Message[] | undefined = [];
  const onCaughtUp = (): void => {
    for (const message of backlog?.slice(Math.max(0, backlog.length - lines)) ?? []) show(message);
    backlog = undefined;
  };
  const follow = flags['no-follow'] ? undefined : new AbortController().signal;
  for await (const message of transport.messages({ follow, onCaughtUp })) {
    if (agent !== undefined && message.from !== agent && message.to !== agent) continue;
    if (!backlog) show(message);
    else if (backlog.push(message) > 2 * lines) backlog.splice(0, backlog.length - lines);
  }
  return EXIT.answered;
}

export async function down(invocation: Invocation, [agent = '']: string[]): Promise<number> {
  const { transport } = invocation;
  await requireAgent(invocation, agent);
  const timeoutMs = timeoutMsOf(invocation);
  const deadline = timeoutMs === undefined ? new AbortController().signal : AbortSignal.timeout(timeoutMs);
  const pid = (await transport.presence(agent))?.pid;
  await transport.requestStop(agent);
  // With files, a new pid is a stand-by runner that took over, so ours is down. On a network it is another runner that
  // was also told to stop.
  const isStillUp = (now: Presence | undefined): boolean => (transport.network ? now !== undefined : now?.pid === pid);
  while (pid !== undefined && isStillUp(await transport.presence(agent))) {
    if (deadline.aborted)
      throw new AgentrtError('timed_out', `${agent} is still finishing its work, and goes offline after it`);
    await pause(DOWN_CHECK_MS, deadline);
  }
  print(sanitize(`${agent} ${pid === undefined ? 'was not online' : 'is offline'}`));
  return EXIT.answered;
}

export async function forget(invocation: Invocation, [agent = '']: string[]): Promise<number> {
  const { transport } = invocation;
  if (!transport.network) throw new UsageError('ask forget is for NATS; with files, an agent is just its folder');
  await requireAgent(invocation, agent);
  if (await transport.presence(agent))
    throw new AgentrtError('already_online', `${agent} is online; first run: ask down ${agent}`);
  await transport.network.forget(agent);
  print(sanitize(`${agent} is forgotten`));
  return EXIT.answered;
}
