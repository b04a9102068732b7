// A question's run is found by the agent's name, the message id and the database. Renaming, moving or copying the
// agent's folder changes the first or the last, and a new run would then repeat what the old one did.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { AgentrtError, clip, isFinished } from '../core/index.ts';
import { ifPresent } from '../disk/index.ts';
import { agentsIn, agentsServedIn } from '../project/index.ts';
import { runStatusOf } from '../runtime/index.ts';
import { identityOf } from '../store/index.ts';
import type { Delivery, Question } from '../transport/index.ts';
import { runIdOf, type Host } from './host.ts';

/** The error of a question that is refused because its agent, or one that it asked, is no longer where it began. */
export const agentMoved = (problem: string): AgentrtError => new AgentrtError('agent_moved', problem);

const begunBy = (agent: string, id: string): string =>
  `it was begun by the agent ${agent} as run ${runIdOf(agent, id)}, and is not started again under another name; ` +
  `see what it did with agentrt show, and cancel that run or send the same message to ${agent}`;

/** Why a message that names another agent cannot be served. Other programs may write anything there. */
async function addressProblem({ project, store }: Host, question: Question): Promise<string | undefined> {
  const { id, to, addressed_to: addressee, version } = question;
  if (addressee === undefined) return undefined;
  if (await runStatusOf(store, runIdOf(addressee, id))) return begunBy(addressee, id);
  const problem = `it is addressed to ${clip(addressee, 60)}, and not to ${to}; ask it anew`;
  if (!agentsIn(project.agentsDir).includes(addressee)) return version === undefined ? undefined : problem;
  const folderOf = (agent: string): string | undefined => ifPresent(() => realpathSync(join(project.agentsDir, agent)));
  return folderOf(addressee) === folderOf(to) ? undefined : problem;
}

/** Release 0.1 left no binding, and another program's message need not name its agent. Only the run itself tells. */
async function formerAgentProblem({ project, store }: Host, { id, version }: Question): Promise<string | undefined> {
  if (version !== undefined) return undefined;
  const present = agentsIn(project.agentsDir);
  for (const agent of agentsServedIn(project).filter((name) => !present.includes(name))) {
    const status = await runStatusOf(store, runIdOf(agent, id));
    if (status && !isFinished(status)) return begunBy(agent, id);
  }
  return undefined;
}

/**
 * Ties a question to this agent and database, before its run starts or resumes. Says whether the run exists already.
 * Throws `agent_moved` if the question has, or may get, a run elsewhere.
 */
export async function bindRun(host: Host, delivery: Delivery): Promise<{ isBegun: boolean }> {
  const { question } = delivery;
  const isBegun = (await runStatusOf(host.store, runIdOf(question.to, question.id))) !== undefined;
  const problem = !isBegun && ((await addressProblem(host, question)) ?? (await formerAgentProblem(host, question)));
  if (problem) throw agentMoved(problem);

  const here = { agent: question.to, store: await identityOf(host.store) };
  const bound = await delivery.bind(here);
  // A run that is here carries on whatever the binding says, as it may have come with a copy of the database.
  if (isBegun) return { isBegun };
  if (bound.store !== here.store) {
    const wayOut = `see what it did there, as run ${runIdOf(bound.agent, question.id)}, before you ask it anew`;
    throw agentMoved(`it was begun in another database, and is not started again in this one; ${wayOut}`);
  }
  if (bound.agent !== here.agent) throw agentMoved(begunBy(bound.agent, question.id));
  return { isBegun };
}
