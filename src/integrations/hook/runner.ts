// What a host runs in place of a shell line: it takes the line's ticket, runs it on the permit's terms, and reports.
import { loadDeclaration } from '../../agents/index.ts';
import { messageOf, UnknownOutcomeError, type AttemptReport } from '../../core/index.ts';
import { livingPid } from '../../disk/index.ts';
import type { Project } from '../../project/index.ts';
import type { Permits } from '../../runtime/index.ts';
import { loadShell, type ShellArgs } from '../../tools/hosted/index.ts';
import { done, failed } from './after.ts';
import { HOSTS } from './hosts/index.ts';
import { reportingGate, scopeOf, useCache, withDatabase, type Setting } from './setting.ts';
import { Tickets, type Ticket } from './tickets.ts';

/** What a shell gives for a command that it cannot run, and for one that was killed. */
const NOT_RUN = 126;
const KILLED = 137;
/** Each renewal also notices a run that a person has cancelled. */
const RENEW_MS = 5000;

export interface Terminal {
  readonly signal: AbortSignal;
  readonly onOutput: (stream: 'stdout' | 'stderr', chunk: Buffer) => void;
  /** A line of our own, for the model. */
  readonly say: (line: string) => void;
}

async function attempt(
  setting: Setting,
  ticket: Ticket,
  { signal, onOutput, say }: Terminal,
): Promise<[AttemptReport, number]> {
  const { project, agent, host } = setting;
  const args = ticket.args as unknown as ShellArgs;
  try {
    const scope = scopeOf(setting, loadDeclaration(project, agent).declaration);
    if (ticket.wasAmended) say(`an approver changed the command to: ${args.command}`);
    const startedIn = host.hidesFolder && process.cwd();
    const { runLine } = await loadShell();
    const { whole, isCut, ...result } = await runLine(args, scope, {
      capability: ticket.capability,
      startedIn,
      signal,
      onOutput,
    });
    result.warnings?.forEach((warning) => say(warning));
    return [done(result), result.exit_code ?? KILLED];
  } catch (error) {
    const message = messageOf(error).toWellFormed();
    say(message);
    return error instanceof UnknownOutcomeError
      ? [{ status: 'unknown', cause: message }, KILLED]
      : [failed(message), NOT_RUN];
  }
}

async function runUnderPermit(setting: Setting, permits: Permits, ticket: Ticket, terminal: Terminal): Promise<number> {
  const { token } = ticket;
  try {
    await permits.renew(token);
  } catch (error) {
    await permits.reportByToken(token, { status: 'not_started' });
    terminal.say(`the command did not run, as its permit has ended (${messageOf(error)})`);
    return NOT_RUN;
  }
  const stop = new AbortController();
  // In a sandbox of the host's, the host cannot be seen.
  const seesHost = livingPid(ticket.hostProcess) !== undefined;
  const keeping = setInterval(() => {
    if (seesHost && !livingPid(ticket.hostProcess)) stop.abort();
    else permits.renew(token).catch(() => stop.abort());
  }, RENEW_MS);
  const signal = AbortSignal.any([stop.signal, terminal.signal]);
  const [report, exitCode] = await attempt(setting, ticket, { ...terminal, signal }).finally(() =>
    clearInterval(keeping),
  );
  await permits.reportByToken(token, report);
  return exitCode;
}

/** Gives the command's exit code. */
export async function runTicket(
  located: Project,
  program: Setting['program'],
  id: string,
  terminal: Terminal,
): Promise<number> {
  const tickets = new Tickets(located);
  const found = tickets.byId(id);
  const host = HOSTS.find(({ name }) => name === found?.ticket.host);
  if (found?.ticket.work === 'command' && host) {
    const { ticket } = found;
    const setting = { host, project: { ...located, db: ticket.db }, agent: ticket.agent, program };
    useCache(setting);
    const used = await withDatabase(setting, (store) =>
      tickets.use(found, () => runUnderPermit(setting, reportingGate(store, ticket.agent), ticket, terminal)),
    );
    if (used) return used.result;
  }
  terminal.say('the command did not run: its permit was used or has ended. Send the command itself again');
  return NOT_RUN;
}
