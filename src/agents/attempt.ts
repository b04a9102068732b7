import { AgentrtError, clip, codeOf, isFinished, isObject, type Agent, type Run } from '../core/index.ts';
import { builtinAgent, modelAgent } from '../models/index.ts';
import { runStatusOf } from '../runtime/index.ts';
import { checkAfterCrash, toolboxFor } from '../tools/index.ts';
import type { Delivery } from '../transport/index.ts';
import type { Delegate } from './delegate.ts';
import { driverFor, driverName, type Host } from './host.ts';
import type { LoadedAgent } from './load.ts';
import { memoryOf, recall } from './memory.ts';
import { startWatchdog } from './watchdog.ts';

export interface Work {
  readonly host: Host;
  readonly delivery: Delivery;
  readonly delegate: Delegate;
  readonly runId: string;
  readonly signal: AbortSignal;
}

function agentFor({ project }: Host, { declaration, model }: LoadedAgent): Agent {
  const { name, role, promptBudget: budget } = declaration;
  return model.kind === 'builtin'
    ? builtinAgent
    : modelAgent(() => ({ name, role, budget, ...recall(memoryOf(project, name)) }));
}

/** Wraps `agent` so that it reports its activity before and after each decision. */
function reportingActivity(agent: Agent, say: (activity: string) => void): Agent {
  return {
    async decide(input) {
      say('thinking');
      const decision = await agent.decide(input);
      if (decision.kind === 'tool_call') {
        const subject = isObject(decision.args)
          ? Object.values(decision.args).find((value) => typeof value === 'string')
          : '';
        say(clip(`${decision.tool} ${subject ?? ''}`, 100));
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

/**
 * Runs the question until it finishes or has to wait. Gives `held` if another process has the run's lease, and `stuck`
 * if the watchdog ended it.
 */
export async function attempt(work: Work, loaded: LoadedAgent): Promise<Run | 'held' | 'stuck'> {
  const { host, delivery, delegate, signal } = work;
  const { declaration } = loaded;
  const { id, from, to, body, chain } = delivery.question;
  for (const warning of await checkAfterCrash(host.project.root)) host.report(to, warning, 'warning');
  const watchdog = startWatchdog(host.stuckAfterMs);
  const say = (activity: string): void => {
    watchdog.feed();
    delivery.notify({ agent: to, activity });
  };
  try {
    const driver = driverFor(host, loaded, {
      name: driverName(to),
      agent: reportingActivity(agentFor(host, loaded), say),
      ...toolboxFor({ ...host.project, declaration, ask: delegate.ask, onExecute: watchdog.feed }),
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
    if (watchdog.signal.aborted) return 'stuck';
    if (codeOf(error) === 'run_leased' || codeOf(error) === 'lease_lost') return 'held';
    throw error;
  } finally {
    watchdog.stop();
  }
}
