import { Agent, run, RunState, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import { gateTools } from 'agentrt/openai-agents';
import { input, wordsFor } from './shared.mjs';

setTracingDisabled(true);

export function modelFor(calls) {
  const respond = modelResponder(({ request }) => {
    const results = [request.input].flat().filter(({ type }) => type === 'function_call_result');
    if (results.length === 0) return calls.map(({ id, name, args }) => functionCall(name, args, { callId: id }));
    return [
      assistantMessage(
        results.map(({ output: { text } }) => (text[0] === '{' ? wordsFor(JSON.parse(text)) : text)).join('|'),
      ),
    ];
  });
  return new ScriptedModel(Array(9).fill(respond));
}

export function app({ execute, calls, conversation, options, asks = !options }) {
  const make = (name) =>
    tool({
      name,
      description: name,
      parameters: input,
      execute: (args, _, details) => execute(name, args, details),
      needsApproval: asks,
      errorFunction: null,
    });
  const tools = [make('pay'), make('look')];
  const gated = options ? gateTools(tools, { ...options, conversation: (context) => context.conversation }) : { tools };
  const agent = new Agent({ name: 'clerk', model: modelFor(calls), tools: gated.tools });
  const load = (saved) => RunState.fromString(agent, saved);
  async function go(from, settings) {
    const result = await run(agent, from, settings);
    return result.interruptions.length > 0 ? { saved: result.state.toString() } : { text: result.finalOutput };
  }
  return {
    start: () => go('go', { context: { conversation } }),
    pending: async (saved) => gated.pending(await load(saved)),
    resume: async (saved, waiting) => go(await gated.resume(await load(saved), waiting)),
    async force(saved) {
      const state = await load(saved);
      for (const item of state.getInterruptions()) state.approve(item);
      return go(state);
    },
  };
}
