import { loadAgent, openHost, serveAgent, serveOne, type Host } from '../../agents/index.ts';
import { sanitize } from '../../core/index.ts';
import { notify } from '../shared/index.ts';
import { runServer } from '../shared/server.ts';
import { EXIT, requireAgent, type Session } from './session.ts';

/** Serves questions in the process of the `ask` that waits for them. */
export interface LocalServer {
  /** Throws if the agent cannot be served. */
  check(agent: string): void;
  serve(agent: string, id: string, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export function localServer({ project, transport, flags: { model } }: Session, signal: AbortSignal): LocalServer {
  const report: Host['report'] = (agent, text, level) => {
    if (level === 'warning') notify(sanitize(`warning: ${agent}: ${text}`));
  };
  let host: Host | undefined;
  return {
    check: (agent) => void loadAgent(project, agent, model),
    async serve(agent, id, serving) {
      host ??= await openHost({ project, transport, model, signal, report });
      await serveOne(host, agent, id, serving);
    },
    close: async () => host?.close(),
  };
}

export async function up(session: Session, [agent = '']: string[]): Promise<number> {
  await requireAgent(session, agent);
  await runServer(session, (host, shutdown) => serveAgent(host, agent, shutdown));
  return EXIT.answered;
}
