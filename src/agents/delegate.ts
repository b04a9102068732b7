import { closest, sha256, type ToolContext } from '../core/index.ts';
import { agentsIn } from '../project/index.ts';
import { runIdFor, waitForRun } from '../runtime/index.ts';
import { newQuestion, type Answer, type Question } from '../transport/index.ts';
import { loadAgent } from './baseline.ts';
import { driverName, type Host } from './host.ts';

/** The most agents in one chain of questions. */
const MAX_DEPTH = 5;

/** The `ask` tool of one question's run. */
export interface Delegate {
  readonly ask: (args: { agent: string; question: string }, context: ToolContext) => Promise<unknown>;
  /** What a run that waits on another agent has asked it. */
  lastSent(): Question;
  /** Removes the answers that the run has recorded, and once it `isFinished`, one that it no longer waits for. */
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
  const { transport } = host;
  const chain = [...(asked.chain ?? []), asked.to];
  const returned: Answer[] = [];
  let sent: Question | undefined;
  return {
    // It is called again each time that the run resumes, with the same key, and so with the same message id.
    async ask({ agent, question: body }, { idempotencyKey, runId }) {
      const id = `ask-${sha256(idempotencyKey).slice(0, 24)}`;
      const found = (await transport.agents()).includes(agent) ? await transport.lookup(agent, id) : undefined;
      if (found?.state === 'answered') {
        const { answer, rationale, refs, error } = found.answer;
        returned.push(found.answer);
        if (error) throw new Error(`${agent} could not answer: ${rationale}`);
        return { answer, rationale, refs };
      }
      await checkReachable(host, chain, agent);
      sent = newQuestion({ id, from: asked.to, to: agent, body, parent_run_id: runId, chain });
      await transport.send(sent);
      return waitForRun(runIdFor(driverName(agent), id));
    },
    lastSent() {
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
