import {
  targetOf,
  ABORTED,
  AgentrtError,
  clip,
  codeOf,
  isFinished,
  messageOf,
  raceAbort,
  type Agent,
  type Run,
} from '../core/index.ts';
import { builtinAgent, modelAgent } from '../models/index.ts';
import { runStatusOf, type Tool } from '../runtime/index.ts';
import { checkAfterCrash, loadOwnTools, projectInstructions, toolboxFor, type OwnTool } from '../tools/index.ts';
import type { Delivery } from '../transport/index.ts';
import type { Delegate } from './delegate.ts';
import { driverFor, driverName, isHeldElsewhere, type Host } from './host.ts';
import type { LoadedAgent } from './load.ts';
import { memoryOf, recall } from './memory.ts';
import { permissionsText } from './permissions-text.ts';
import type { Reporter } from './reporter.ts';
import { earlierQuestions } from './thread.ts';
import { startWatchdog } from './watchdog.ts';

export interface Work {
  readonly host: Host;
  readonly delivery: Delivery;
  readonly delegate: Delegate;
  readonly reporter: Reporter;
  readonly runId: string;
  readonly signal: AbortSignal;
}

/** The most characters of a streaming reply in one notice. */
const SHOWN_TEXT_LENGTH = 1500;

type Say = (activity: string, text?: string) => void;

function agentFor(
  { host, delivery }: Work,
  { declaration, model }: LoadedAgent,
  tools: readonly Tool[],
  say: Say,
): Agent {
  if (model.kind === 'builtin') return builtinAgent;
  const { project, store } = host;
  const { name, role, promptBudget } = declaration;
  const definitions = tools.map(({ definition }) => definition);
  return modelAgent({
    briefing: async () => ({
      name,
      role,
      permissions: permissionsText(declaration, definitions),
      instructions: projectInstructions({ ...project, declaration }).found,
      earlier: await earlierQuestions(store, delivery.question),
      ...recall(memoryOf(project, name)),
    }),
    promptBudget,
    onWords: (words) => say(words ? 'writing' : 'thinking', words.slice(-SHOWN_TEXT_LENGTH).toWellFormed()),
    onRetry: ({ message }, delayMs) => say(`trying again in ${Math.ceil(delayMs / 1000)} s: ${clip(message, 200)}`),
  });
}

/** Wraps `agent` so that it reports its activity before and after each decision. */
function reportingActivity(agent: Agent, reporter: Reporter, say: Say): Agent {
  return {
    async decide(input) {
      if (input.steps.length > 0) await reporter.catchUp();
      say('thinking');
      const decision = await agent.decide(input);
      if (decision.kind === 'tool_call') {
        // The gate has not masked these arguments yet.
        const hasSecrets = input.tools.some(({ sensitive }) => sensitive.length > 0);
        say(clip(`${decision.tool} ${hasSecrets ? '' : targetOf(decision.args)}`, 100));
      }
      return decision;
    },
  };
}

/** The id of the run that asked this question, if that run is in this database. Another program's runs are not. */
async function parentOf({ host: { store }, delivery: { question }, runId }: Work): Promise<string | undefined> {
  const { parent_run_id: parentRunId } = question;
  const status = parentRunId ? await runStatusOf(store, parentRunId) : undefined;
  if (status && isFinished(status) && !(await runStatusOf(store, runId))) {
    throw new AgentrtError('invalid_message', 'the run that asked has ended');
  }
  return status && parentRunId;
}

/** Throws `tools_unavailable` if a module does not load or a server does not start in time. */
async function ownToolsFor(host: Host, { declaration }: LoadedAgent, signal: AbortSignal): Promise<readonly OwnTool[]> {
  const log = (line: string): void => host.report(declaration.name, line, 'info');
  try {
    const own = await raceAbort(loadOwnTools(declaration, host.project.root, { servers: host.servers, log }), {
      signal,
    });
    if (own === ABORTED) throw new Error('its modules or MCP servers did not start in time');
    for (const warning of own.warnings) host.report(declaration.name, warning, 'warning');
    return own.tools;
  } catch (cause) {
    throw new AgentrtError('tools_unavailable', messageOf(cause), { cause });
  }
}

/**
 * Runs the question until it finishes or has to wait. Gives `held` if another process has the run's lease, and `stuck`
 * if the watchdog ended it.
 */
export async function attempt(work: Work, loaded: LoadedAgent): Promise<Run | 'held' | 'stuck'> {
  const { host, delivery, delegate, reporter, signal } = work;
  const { declaration } = loaded;
  const { id, from, to, body, chain } = delivery.question;
  for (const warning of await checkAfterCrash(host.project.root)) host.report(to, warning, 'warning');
  const watchdog = startWatchdog(host.stuckAfterMs);
  const say: Say = (activity, text) => {
    watchdog.feed();
    host.onActivity?.(activity);
    reporter.say({ activity, ...(text && { text }) });
  };
  try {
    const { project, store } = host;
    const own = await ownToolsFor(host, loaded, AbortSignal.any([signal, watchdog.signal]));
    const toolbox = toolboxFor({ ...project, store, declaration, ask: delegate.ask, onExecute: watchdog.feed }, own);
    const driver = driverFor(host, loaded, {
      name: driverName(to),
      agent: reportingActivity(agentFor(work, loaded, toolbox.tools, say), reporter, say),
      ...toolbox,
    });
    say('working');
    return await driver.start(body, {
      ...declaration.limits,
      key: id,
      context: { agent: to, from, question: clip(body, 200), chain },
      parentRunId: await parentOf(work),
      signal: AbortSignal.any([signal, watchdog.signal]),
    });
  } catch (error) {
    signal.throwIfAborted();
    if (watchdog.signal.aborted && codeOf(error) !== 'tools_unavailable') return 'stuck';
    if (isHeldElsewhere(error)) return 'held';
    throw error;
  } finally {
    watchdog.stop();
  }
}
