// The program that owns the runs in the stored databases. It must not change: approvals are bound to its tool.
import { createDriver, createGate, defaultPolicy, defineTool, UnknownOutcomeError } from '../../dist/index.js';

export const ARGS = { cents: 500, card: '4242424242424242', memo: 'long '.repeat(300) };

export function consumer(store) {
  const effects = [];
  const pay = defineTool({
    name: 'pay',
    description: 'Send money',
    input: { type: 'object' },
    effect: 'remote_mutation',
    sensitive: ['card'],
    execute(args, { context }) {
      effects.push(args);
      if (context === 'line drops') throw new UnknownOutcomeError();
      return { receipt: 'r1' };
    },
  });
  const model = { name: 'fixed', generate: async () => ({ text: 'go', usage: { inputTokens: 7, outputTokens: 2 } }) };
  const agent = {
    async decide({ steps, model }) {
      await model.generate({ messages: [], maxOutputTokens: 10 });
      return steps.length === 0
        ? { kind: 'tool_call', tool: 'pay', args: ARGS }
        : { kind: 'complete', result: steps[0].result };
    },
  };
  const common = { store, tools: [pay], policy: defaultPolicy() };
  return {
    effects,
    gate: createGate(common),
    driver: createDriver({ ...common, agent, model, limits: { maxTokens: 1000 } }),
  };
}
