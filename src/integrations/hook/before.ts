// The event before a tool: the call goes to the gate, and the host gets its answer.
import { randomBytes } from 'node:crypto';
import { loadDeclaration } from '../../agents/index.ts';
import { canonical, clip, hashOf, isObject, MAX_TIMER_MS, type JsonObject } from '../../core/index.ts';
import { livingPid } from '../../disk/index.ts';
import { commandLine } from '../../permissions/index.ts';
import { CallLog, lastOf, Permits, type GateOutcome, type Issued, type KeyedCall } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { hostedToolbox, loadShell, protectedArgument, type Scope, type ShellArgs } from '../../tools/hosted/index.ts';
import { approversFileFor } from '../../tools/index.ts';
import type { HookEvent, Translated } from './event.ts';
import type { Answer } from './hosts/index.ts';
import { recallSandbox } from './sandbox-note.ts';
import { ownerOf, runnerWords, scopeOf, type Setting } from './setting.ts';
import { Tickets, type Ticket } from './tickets.ts';

/** For work that may act outside the project. Past it, with no report or renewal, the call is in doubt. */
const EXPOSED_TTL_MS = 600_000;
const WATCH_MS = 200;
/** What a command may write is worked out when it runs. */
const JUDGED_WITHOUT_WRITING = ['read_file', 'list_files', 'grep', 'fetch_url', 'run_command'];

export interface Waiting {
  readonly holdMs: number;
  /** By `processName`: the host, and any shell between it and us. */
  readonly parents: readonly string[];
}

/** An answer, with what to do if the host never gets it. */
export interface Judged {
  readonly answer: Answer;
  readonly undo?: () => Promise<unknown>;
}

const deny = (reason: string): Judged => ({ answer: { decision: 'deny', reason } });

export const callHashOf = ({ tool, args }: Translated): string => hashOf([tool, args]).slice(0, 16);

/**
 * A call's key is its hash and a count, and not the host's id for it. So a call that is sent again, after its hold or
 * its host has ended, finds its approval, and one in doubt stays in doubt (G4).
 */
async function begin(
  permits: Permits,
  call: KeyedCall & { readonly scope: string },
  { ttlMs, holdMs, signal, check }: { ttlMs: number; holdMs: number; signal: AbortSignal; check: () => void },
): Promise<GateOutcome | Issued> {
  const log = new CallLog(permits.runtime.store, permits.runtime.name);
  const keyOf = (count: number): string => `${call.key}/${count}`;
  const last = await lastOf((count) => log.byKey(call.scope, keyOf(count)), -1);
  const giveUpAt = Date.now() + holdMs;
  for (let count = last.index + (last.item?.finishedAgoMs === null ? 0 : 1); ;) {
    check();
    const begun = await permits.begin({ ...call, key: keyOf(count) }, { kind: 'elsewhere', ttlMs }, { signal });
    const isAnothers = begun.status === 'running' ? !begun.paused : begun.status === 'done' && !begun.message;
    const isWaiting = begun.status === 'pending' || begun.status === 'running';
    if (isAnothers) count++;
    else if (!isWaiting || !(await permits.wait(begun.runId, { signal, timeoutMs: giveUpAt - Date.now() })))
      return begun;
  }
}

function refusalOf(outcome: GateOutcome): string {
  const again = 'Tell the user, and then send the very same call again';
  switch (outcome.status) {
    case 'pending':
      return outcome.approval.interrupted
        ? `this same call may already have taken effect, and a person must settle that in run ${outcome.runId}. ${again}`
        : `this call has not run: it still waits for a person's approval, as run ${outcome.runId}. ${again}`;
    case 'running':
      return `this call has not run: changes are paused. ${again}`;
    case 'done':
      return `this same call has already taken effect: ${outcome.message}`;
    default:
      return `${outcome.status}: ${outcome.message}`;
  }
}

/** The line that has us run a permitted command. The label is only there for the person who watches the host. */
async function rewritten(setting: Setting, scope: Scope, ticketId: string, args: ShellArgs): Promise<string> {
  const label = clip(args.command.replace(/[^\p{L}\p{N} .,:/=@+*&|_-]+/gu, ' ').trim(), 200);
  const line = commandLine([...runnerWords(setting), ticketId, label]);
  const folder = setting.host.keepsFolder && (await loadShell()).lastingFolder(args, scope);
  return folder ? `${commandLine(['cd', folder])} && ${line}` : line;
}

async function handOver(
  { setting, scope, event, call, permits, parents, isContained }: Exchange,
  { permit, runId }: Issued,
): Promise<Judged> {
  const { token, args, capability, tool } = permit;
  const isShell = call.tool === 'run_command';
  const isOurs = isShell && !(await loadShell()).isLeftToHost(capability);
  const wasAmended = canonical(args) !== canonical(call.args);
  if (wasAmended && !isOurs) {
    await permits.reportByToken(token, {
      status: 'failed',
      kind: 'tool_error',
      value: 'the host cannot run an amended call',
    });
    return deny(`an approver wants this call made with other arguments: ${clip(JSON.stringify(args), 4000)}`);
  }

  const isFileChange = isObject(capability) && 'files' in capability;
  const isSandboxed = isObject(capability) && capability['sandboxed'] === true;
  const work =
    tool.definition.effect === 'read_only' ? 'read' : isOurs ? 'command' : isFileChange ? 'file_change' : 'other';
  const { session, subagent, id } = event;
  const ticketId = randomBytes(16).toString('hex');
  const ticket: Ticket = {
    ...{ version: 1, runId, token, host: setting.host.name, hostProcess: parents[0] ?? '', agent: setting.agent },
    ...{ db: setting.project.db, session, subagent, id, callHash: callHashOf(call), work },
    ...{
      isContained: isOurs ? isContained && isSandboxed && !wasAmended : isContained,
      capability,
      args: isOurs ? args : undefined,
      wasAmended,
    },
  };
  const undo = (): Promise<unknown> => permits.reportByToken(token, { status: 'not_started' });
  // Claude Code lets the model ask to leave its sandbox, which is then the only one.
  const { dangerouslyDisableSandbox, ...given } = event.members['tool_input'] as JsonObject;
  try {
    const command = isOurs && (await rewritten(setting, scope, ticketId, args as unknown as ShellArgs));
    new Tickets(setting.project).put(ticketId, ticket);
    const input = command ? { ...given, command } : isShell && dangerouslyDisableSandbox ? given : undefined;
    return { answer: { decision: 'allow', ...(input && { input }) }, undo };
  } catch (error) {
    await undo();
    throw error;
  }
}

interface Exchange extends Waiting {
  readonly setting: Setting;
  readonly scope: Scope;
  readonly event: HookEvent;
  readonly call: Translated;
  readonly permits: Permits;
  readonly isContained: boolean;
}

async function prepare(
  setting: Setting,
  store: Store,
  call: Translated,
): Promise<Pick<Exchange, 'scope' | 'permits' | 'isContained'>> {
  const { project, agent } = setting;
  const { declaration, manifestSha256 } = loadDeclaration(project, agent);
  const scope = scopeOf(setting, declaration, !JUDGED_WITHOUT_WRITING.includes(call.tool));
  if (call.tool === 'run_command') await recallSandbox(project);
  const { tools, policy, declaredCaps } = await hostedToolbox(call, scope);
  const { refusal } = call;
  const permits = new Permits({
    ...{ store, name: ownerOf(agent), tools, declaredCaps, manifestSha256 },
    policy: refusal === undefined ? policy : () => ({ outcome: 'deny', reason: refusal }),
    approvers: approversFileFor(declaration, project),
    limits: { approvalTtlMs: declaration.limits.approvalTtlMs, grantTtlMs: declaration.limits.grantTtlMs },
  });
  const isContained =
    call.tool === 'run_command'
      ? await (await loadShell()).isContained(call.args as unknown as ShellArgs, scope)
      : !/[:/]/.test(call.tool);
  return { scope, permits, isContained };
}

/** The proxy judges its own calls, but knows nothing of protected files. */
async function isLeftToProxy({ setting, scope, call: { tool, args, refusal } }: Exchange): Promise<boolean> {
  const [, server] = /^([^:/]+)\/[^/]+$/.exec(tool) ?? [];
  if (server === undefined || refusal !== undefined || protectedArgument(args, 'write', scope)) return false;
  return (await import('./own-proxy.ts')).isOwnProxy(setting, server);
}

export async function judgeCall(
  setting: Setting,
  store: Store,
  event: HookEvent,
  call: Translated,
  waiting: Waiting,
): Promise<Judged> {
  const exchange = { setting, event, call, ...waiting, ...(await prepare(setting, store, call)) };
  if (await isLeftToProxy(exchange)) return { answer: { decision: 'allow' } };
  const { permits, isContained, parents, holdMs } = exchange;
  const stop = new AbortController();
  const check = (): void => {
    if (!parents.every(livingPid)) stop.abort(new Error(`${setting.host.title} has gone`));
    stop.signal.throwIfAborted();
  };
  const watch = setInterval(() => parents.every(livingPid) || stop.abort(), WATCH_MS);
  try {
    const { tool, args } = call;
    const context = { host: setting.host.name, ...(event.subagent && { subagent: event.subagent }) };
    const keyed = {
      key: `${setting.host.name}/${callHashOf(call)}`,
      scope: event.session,
      tool: permits.runtime.tools.keys().next().value ?? tool,
      args,
      context,
    };
    // Contained work is settled when its turn or its host ends, and is never left to lapse into doubt.
    const ttlMs = isContained ? MAX_TIMER_MS : EXPOSED_TTL_MS;
    const begun = await begin(permits, keyed, { ttlMs, holdMs, signal: stop.signal, check });
    return begun.status === 'permitted' ? await handOver(exchange, begun) : deny(refusalOf(begun));
  } finally {
    clearInterval(watch);
  }
}
