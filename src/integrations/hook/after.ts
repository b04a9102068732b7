// What becomes of a permit: the host reports on its call, or its turn ends without a word.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, cutMiddle, isList, isObject, sha256, type AttemptReport, type Json } from '../../core/index.ts';
import { ifPresent, livingPid } from '../../disk/index.ts';
import { withdraw } from '../../operator/index.ts';
import type { Project } from '../../project/index.ts';
import { CallLog } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import type { HookEvent } from './event.ts';
import type { Host } from './hosts/index.ts';
import { ownerOf, reportingGate, type Setting } from './setting.ts';
import { Tickets, type Found, type Ticket } from './tickets.ts';

const MAX_RECORDED_BYTES = 32 * 1024;

export const recorded = (value: unknown): string =>
  cutMiddle((typeof value === 'string' ? value : (JSON.stringify(value) ?? '')).toWellFormed(), MAX_RECORDED_BYTES);

export const done = (value: Json): AttemptReport => ({ status: 'done', kind: 'result', value });
export const failed = (value: string): AttemptReport => ({ status: 'failed', kind: 'tool_error', value });

/** Whether each file of a change still is as the verdict found it. */
function isUnchanged({ root }: Project, { capability }: Ticket): boolean {
  const files = isObject(capability) && isList(capability['files']) ? capability['files'] : [];
  return (files as readonly { path: string; sha256: string | null }[]).every((file) => {
    const content = ifPresent(() => readFileSync(join(root, file.path)));
    return (content ? sha256(content) : null) === file.sha256;
  });
}

function reportOf(project: Project, ticket: Ticket, outcome: ReturnType<Host['outcome']>): AttemptReport {
  if ('output' in outcome) return done({ output: recorded(outcome.output) });
  const error = recorded(outcome.error);
  if (ticket.work === 'read' || (ticket.work === 'file_change' && isUnchanged(project, ticket))) return failed(error);
  // An error says that the tool has ended, and not that it had no effect.
  return outcome.wasInterrupted && !ticket.isContained ? { status: 'unknown', cause: error } : done({ error });
}

/** The open tickets that an event may be about. Without an id, equal calls cannot be told apart, and need not be. */
export function ticketsFor({ project, host }: Setting, { session, id }: HookEvent, callHash: string): Found[] {
  return new Tickets(project)
    .open()
    .filter(({ ticket }) => ticket.host === host.name && ticket.session === session)
    .filter(({ ticket }) => (id === undefined ? ticket.callHash === callHash : ticket.id === id));
}

export async function reportCall(
  { project, host }: Setting,
  store: Store,
  event: HookEvent,
  found: readonly Found[],
): Promise<void> {
  for (const each of found) {
    const { ticket } = each;
    // A command reports for itself, so here it either has not started yet or was killed.
    if (ticket.work === 'command') continue;
    const report = reportOf(project, ticket, host.outcome(event.members));
    if (
      await new Tickets(project).use(each, () => reportingGate(store, ticket.agent).reportByToken(ticket.token, report))
    )
      return;
  }
}

/** All that is known of a call on which nobody reported. */
function reportOnSilence(project: Project, { ticket, wasTaken }: Found): AttemptReport {
  const cause = 'the host reported no outcome';
  switch (ticket.work) {
    case 'command':
      if (!wasTaken) return { status: 'not_started' };
      if (!ticket.isContained) return { status: 'unknown', cause: 'the command was killed while it could act outside' };
      return done({ exit_code: null, warnings: ['the command was stopped before it ended'] });
    case 'file_change':
      return isUnchanged(project, ticket)
        ? failed(`${cause}, and its files are as they were`)
        : done({ warnings: [`${cause}, and its files have changed`] });
    case 'other':
      return ticket.isContained
        ? done({ warnings: [`${cause}, so it may not have run`] })
        : { status: 'unknown', cause };
    case 'read':
      return { status: 'unknown', cause };
  }
}

async function settle(project: Project, store: Store, found: Found): Promise<void> {
  const { runId, token, agent, work } = found.ticket;
  const report = reportOnSilence(project, found);
  await reportingGate(store, agent).reportByToken(token, report);
  // An approval that was not used stays good for the same call. Any other such run has nothing to wait for.
  const isIdle = report.status === 'not_started' && !(await new CallLog(store, ownerOf(agent)).byId(runId))?.wasAsked;
  if (!isIdle && work !== 'read') return;
  const note = isIdle ? 'the host did not run it' : 'the host reported no outcome';
  await withdraw(store, { runId, by: 'agentrt-hook', reason: 'abandoned', note });
}

/** The open tickets of hosts that have gone and, at the end of a turn, those of that turn. */
export function leftOver({ project, host }: Setting, event: HookEvent): Found[] {
  const isSessionEnd = event.members['hook_event_name'] === 'SessionEnd';
  const hasEnded = (ticket: Ticket): boolean =>
    event.moment === 'turn_end' &&
    ticket.host === host.name &&
    ticket.session === event.session &&
    (isSessionEnd || ticket.subagent === event.subagent);
  return new Tickets(project)
    .open()
    .filter(({ ticket }) => ticket.db === project.db && (hasEnded(ticket) || !livingPid(ticket.hostProcess)));
}

export async function settleAll({ project }: Setting, store: Store, found: readonly Found[]): Promise<void> {
  for (const each of found) {
    const settling = (): Promise<void> =>
      settle(project, store, each).catch((error: unknown) => {
        // Its database has been replaced.
        if (codeOf(error) !== 'permit_not_found') throw error;
      });
    await new Tickets(project).use(each, settling);
  }
}
