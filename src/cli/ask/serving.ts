import { loadAgent, openHost, serveAgent, serveOne, type Host } from '../../agents/index.ts';
import { AgentrtError, codeOf, messageOf, sanitize } from '../../core/index.ts';
import { runServer } from '../shared/server.ts';
import { EXIT, mayServe, requireAgent, type Invocation } from './invocation.ts';

/** Throws if this process could not serve the agent. */
export function checkServable(invocation: Invocation, agent: string): void {
  if (!mayServe(invocation, agent)) {
    const wayOut = 'start one of its runners, or leave the question for it with --async';
    throw new AgentrtError('agent_offline', `${agent} is offline, and cannot be served from here; ${wayOut}`);
  }
  loadAgent(invocation.project, agent, invocation.flags.model);
}

/** Serves a question in the process of the `ask` that waits for it. */
export interface LocalServer {
  serve(agent: string, id: string, signal: AbortSignal): Promise<void>;
  /** Whether the latest thing begun in this process was a command. */
  wasRunningCommand(): boolean;
  close(): Promise<void>;
}

export function localServer(invocation: Invocation, signal: AbortSignal, say: (text: string) => void): LocalServer {
  const { project, transport, flags } = invocation;
  const said = new Set<string>();
  const report: Host['report'] = (agent, text, level) => {
    if (level === 'warning' && !said.has(text)) say(sanitize(`warning: ${agent}: ${text}`));
    said.add(text);
  };
  let host: Host | undefined;
  let latestActivity = '';
  const onActivity = (activity: string): void => void (latestActivity = activity);
  return {
    async serve(agent, id, serving) {
      try {
        checkServable(invocation, agent);
        host ??= await openHost({ project, transport, model: flags.model, signal, report, onActivity });
        await serveOne(host, agent, id, serving);
      } catch (error) {
        if (codeOf(error) === 'other_store')
          return report(agent, `waiting for a runner: ${messageOf(error)}`, 'warning');
        // The server that left had been given a model, and may come back with it.
        if (codeOf(error) !== 'no_model') throw error;
        report(agent, 'it has gone offline; waiting for it to come back', 'warning');
      }
    },
    wasRunningCommand: () => latestActivity.startsWith('run_command'),
    close: async () => host?.close(),
  };
}

export async function up(invocation: Invocation, [agent = '']: string[]): Promise<number> {
  await requireAgent(invocation, agent);
  await runServer(invocation, (host, shutdown) => serveAgent(host, agent, shutdown));
  return EXIT.answered;
}
