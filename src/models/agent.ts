import { cutMiddle, type Agent } from '../core/index.ts';
import { buildRequest, type Briefing } from './prompt.ts';
import { parseReply, type Reply } from './reply.ts';

const SHOWN_BACK_BYTES = 2000;

/**
 * An agent that asks its model for each step, and completes with a `Reply`. `briefing` is called for every step. If
 * `problemWith` finds a problem with a reply, the model is told it and tries again.
 */
export function modelAgent(briefing: () => Briefing, problemWith?: (reply: Reply) => string | undefined): Agent {
  return {
    async decide({ run, steps, tools, model }) {
      const { text, toolCall } = await model.generate(buildRequest(briefing(), run.goal, steps, tools));
      if (toolCall) {
        const reason = text.trim().toWellFormed();
        return { kind: 'tool_call', tool: toolCall.tool, args: toolCall.args, ...(reason && { reason }) };
      }
      const move = parseReply(text);
      if (move.kind === 'tool_call') return move;
      const problem = move.kind === 'malformed' ? move.problem : problemWith?.(move.reply);
      if (move.kind === 'answer' && problem === undefined) return { kind: 'complete', result: move.reply };
      return {
        kind: 'retry',
        message: `${problem}. The reply was: ${cutMiddle(text.toWellFormed(), SHOWN_BACK_BYTES)}`,
      };
    },
  };
}
