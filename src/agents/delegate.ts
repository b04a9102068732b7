import { closest, sha256, type ToolContext } from '../core/index.ts';
import { agentsIn } from '../project/index.ts';
import { runStatusOf, waitForRun } from '../runtime/index.ts';
import { newQuestion, type Answer, type Question } from '../transport/index.ts';
import { loadAgent } from './baseline.ts';
import { runIdOf, type Host } from './host.ts';
import { agentMoved } from './run-binding.ts';

/** The most agents in one chain of questions. */
const MAX_DEPTH = 5;

/** The `ask` tool of one question's run. */
export interface Delegate {
  readonly ask: (args: { agent: string; question: string }, context: ToolContext) => Promise<unknown>;
  /** The question that the run waits on. Throws `agent_moved` if that one can no longer be carried on. */
  lastSent(): Question;
  /** Removes the answers that the run has recorded. If the run `isFinished`, also removes one that came too late. */
  discardAnswers(isFinished: boolean): Promise<void>;
}

async function checkReachable(
  { project, transport, model }: Host,
  chain: readonly string[],
  agent: string,
): Promise<void> {
  const path = [...chain, agent].join(' -> ');
  if (chain.includes(agent)) throw new Error(`that would be a cycle (${path}); answer with what you have`);
  if (chain.length >= MAX_DEPTH)
    throw new Error(`that would be over ${MAX_DEPTH} agents deep (${path}); answer with what you have`);
  const agents = await transport.agents();
  if (!agents.includes(agent)) {
    const guess = closest(agent, agents);
    throw new Error(`there is no agent "${agent}"${guess ? `; did you mean ${guess}?` : ''}`);
  }
  const isOurs = !transport.network || agentsIn(project.agentsDir).includes(agent);
  if (isOurs && !(await transport.presence(agent))) loadAgent(project, agent, model);
}

export function delegateFor(host: Host, asked: Question): Delegate {
  const { transport, store } = host;
  const chain = [...(asked.chain ?? []), asked.to];
  const returned: Answer[] = [];
  let sent: Question | undefined;
  /** Why the question that the run waits on cannot be carried on. */
  let refusal: string | undefined;
  return {
    // It is called again each time that the run resumes, with the same key, and so with the same message id.
    async ask({ agent, question: body }, { idempotencyKey, runId }) {
      const id = `ask-${sha256(idempotencyKey).slice(0, 24)}`;
      const childRunId = runIdOf(agent, id);
      // A model that was told of an error would put the question to the agent's new name, and so start it again.
      // Instead its run goes on waiting, and `lastSent` has this question refused too.
      const waitAndRefuse = (problem: string): unknown => {
        refusal = `its run ${runId} waits for ${agent}, ${problem}`;
        return waitForRun(childRunId);
      };
      const found = (await transport.agents()).includes(agent) ? await transport.lookup(agent, id) : undefined;
      if (found?.state === 'answered') {
        const { answer, rationale, refs, error } = found.answer;
        returned.push(found.answer);
        if (error === 'agent_moved') return waitAndRefuse(`which said: ${rationale}`);
        if (error) throw new Error(`${agent} could not answer: ${rationale}`);
        return { answer, rationale, refs };
      }
      try {
        await checkReachable(host, chain, agent);
      } catch (error) {
        if ((await transport.agents()).includes(agent) || !(await runStatusOf(store, childRunId))) throw error;
        return waitAndRefuse(
          `which began run ${childRunId} and is gone; see what they did with agentrt show, and cancel them`,
        );
      }
      sent = newQuestion({ id, from: asked.to, to: agent, body, parent_run_id: runId, chain });
      await transport.send(sent);
      return waitForRun(childRunId);
    },
    lastSent() {
      if (refusal) throw agentMoved(refusal);
      if (!sent) throw new Error('the run waits for an agent that it did not ask');
      return sent;
    },
    async discardAnswers(isFinished) {
      const unwanted = isFinished && sent ? await transport.lookup(sent.to, sent.id) : undefined;
      if (unwanted?.state === 'answered') returned.push(unwanted.answer);
      for (const answer of returned.splice(0)) await transport.discard(answer);
    },
  };
}
