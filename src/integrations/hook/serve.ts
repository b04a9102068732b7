// One event of a host, from stdin to its reply.
import { messageOf } from '../../core/index.ts';
import { commandLine } from '../../permissions/index.ts';
import { leftOver, reportCall, settleAll, ticketsFor } from './after.ts';
import { callHashOf, judgeCall, type Judged, type Waiting } from './before.ts';
import { callIn, parseEvent, type HookEvent } from './event.ts';
import { recordPrompt } from './prompt.ts';
import { runnerWords, useCache, withDatabase, type Setting } from './setting.ts';
import { Tickets } from './tickets.ts';

/** Writes the reply in one piece. Throws if the host is not there to read it. */
export type Send = (reply: object) => void;

async function answerBefore(setting: Setting, event: HookEvent, waiting: Waiting, send: Send): Promise<void> {
  const { host, project } = setting;
  const deliver = async ({ answer, undo }: Judged): Promise<void> => {
    const reply = host.reply(answer.decision === 'deny' ? { ...answer, reason: `agentrt: ${answer.reason}` } : answer);
    try {
      if (reply) send(reply);
    } catch (error) {
      await undo?.();
      throw error;
    }
  };
  const call = callIn(host, event, project.root);
  if (!call) return deliver({ answer: { decision: 'pass' } });
  useCache(setting);
  await withDatabase(setting, async (store) => deliver(await judgeCall(setting, store, event, call, waiting)));
}

/** Whether the host is about to ask about a call that we have permitted. */
function isPermitted(setting: Setting, event: HookEvent): boolean {
  const call = callIn(setting.host, event, setting.project.root);
  if (!call) return false;
  const { command } = call.args;
  if (call.tool !== 'run_command' || typeof command !== 'string')
    return ticketsFor(setting, event, callHashOf(call)).length > 0;
  // Any other command would be asking to leave the host's sandbox, which is then the only one.
  const start = `${commandLine(runnerWords(setting))} `;
  const [, id = ''] =
    /^(\w+) (?:[\w.,:/=@+-]+|'[^']*')$/.exec(command.startsWith(start) ? command.slice(start.length) : '') ?? [];
  return new Tickets(setting.project).byId(id)?.ticket.session === event.session;
}

async function act(setting: Setting, event: HookEvent, waiting: Waiting, send: Send): Promise<void> {
  switch (event.moment) {
    case 'before':
      return answerBefore(setting, event, waiting, send);
    case 'permission':
      if (!isPermitted(setting, event)) return;
      return send({ hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } });
    case 'after': {
      const call = callIn(setting.host, event, setting.project.root);
      const found = call ? ticketsFor(setting, event, callHashOf(call)) : [];
      return found.length > 0 ? withDatabase(setting, (store) => reportCall(setting, store, event, found)) : undefined;
    }
    case 'prompt':
      return withDatabase(setting, async (store) => {
        await settleAll(setting, store, leftOver(setting, event));
        await recordPrompt(setting, store, event);
      });
    case 'turn_end': {
      const found = leftOver(setting, event);
      return found.length > 0 ? withDatabase(setting, (store) => settleAll(setting, store, found)) : undefined;
    }
    case undefined:
      return;
  }
}

/**
 * Throws if a tool must not run and no denial was sent. Any other failure is returned: to block the end of a turn
 * would only make the host go on.
 */
export async function serveEvent(
  setting: Setting,
  text: string,
  waiting: Waiting,
  send: Send,
): Promise<string | undefined> {
  const event = parseEvent(setting.host, text);
  try {
    await act(setting, event, waiting, send);
    return undefined;
  } catch (error) {
    if (event.moment === 'before') throw error;
    return messageOf(error);
  }
}
