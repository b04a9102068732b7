// Which calls are the same call: ids that a model reuses, and nested agents.
import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { tool as chainTool } from '@langchain/core/tools';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { Agent, run, RunState, tool as agentTool } from '@openai/agents';
import * as aiSdk from 'agentrt/ai-sdk';
import * as langGraph from 'agentrt/langgraph';
import * as openAiAgents from 'agentrt/openai-agents';
import * as ai from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createGate, defineTool } from '../../src/api/index.ts';
import { listPending } from '../../src/api/view.ts';
import { keyOf } from '../../src/integrations/frameworks/keys.ts';
import { world } from '../support/world.ts';
import { modelFor } from './apps/openai-agents.mjs';
import { input, pay } from './apps/shared.mjs';

const allow = () => ({ outcome: 'allow' });

test("a key's form is kept, since a call under another key would run again", () => {
  expect(keyOf('default', { tool: 'pay', id: 'call_0' })).toBe('default/pay/1/call_0');
  expect(keyOf('a/b', { agents: ['c|d'], tool: 'pay', earlier: 2, id: 'x/y' })).toBe('a%2Fb|c%7Cd/pay/3/x/y');
  expect(keyOf('gate', { tool: 'pay', id: 'x'.repeat(5000) })).toMatch(/^[0-9a-f]{64}$/);
});

describe('ai-sdk', () => {
  /** Makes the calls one a step, from where the history has got to. */
  async function generate(calls, messages, settings) {
    const model = new MockLanguageModelV3({
      async doGenerate({ prompt }) {
        const call = calls[prompt.filter(({ role }) => role === 'assistant').length];
        const part = call && {
          type: 'tool-call',
          toolCallId: call.id,
          toolName: 'pay',
          input: JSON.stringify(call.args),
        };
        const finishReason = { unified: call ? 'tool-calls' : 'stop' };
        const usage = { inputTokens: {}, outputTokens: {} };
        return { content: [part ?? { type: 'text', text: 'Done.' }], finishReason, usage, warnings: [] };
      },
    });
    const result = await ai.generateText({ model, messages, stopWhen: ai.stepCountIs(20), ...settings });
    return { text: result.text, messages: [...messages, ...(result.responseMessages ?? result.response.messages)] };
  }
  const start = [{ role: 'user', content: 'go' }];
  const payInto = (effects, more) => ({
    pay: ai.tool({ inputSchema: input, execute: ({ amount }) => effects.push(amount), ...more }),
  });
  const resultsIn = (messages) =>
    messages
      .flatMap(({ content }) => content)
      .flatMap(({ type, output }) => (type === 'tool-result' ? output.value : []));

  test('G3: whatever ids a model reuses, each call runs once, though every history is sent twice', async () => {
    const w = await world('sqlite');
    let conversations = 0;
    const policy = ({ args }) => ({ outcome: args.amount === 2 ? 'require_approval' : 'allow' });
    const call = fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom(1, 2, 3)).map(([id, amount]) => pay(id, amount));
    const property = fc.asyncProperty(fc.array(call, { minLength: 3, maxLength: 6 }), async (calls) => {
      const effects = [];
      const options = { store: w.store, conversation: `c${conversations++}`, policy };
      const { tools, pending, resume } = aiSdk.gateTools(payInto(effects), options);
      let last = { text: '', messages: start };
      for (let turn = 0; turn <= calls.length && !last.text; turn++) {
        for (const { runId } of await pending(last.messages)) await w.approve(runId);
        const messages = await resume(last.messages);
        await generate(calls, messages, { tools });
        last = await generate(calls, messages, { tools });
      }
      expect(effects).toEqual(calls.map(({ args }) => args.amount));
      expect(resultsIn(last.messages)).toEqual(calls.map((_, index) => index + 1));
    });
    await fc.assert(property, { numRuns: 12 });
  });

  test('G3: a reused id that release 0.1 recorded, with the turn in its conversation, is not run again', async () => {
    const w = await world('sqlite');
    const { messages } = await generate([pay('a', 1)], start, { tools: payInto([]) });
    const old = defineTool({ name: 'pay', description: '', input, effect: 'remote_mutation', execute: () => 'old' });
    const options = { store: w.store, policy: allow };
    await createGate({ ...options, tools: [old] }).call({
      scope: 'turn-2',
      key: 'a',
      tool: 'pay',
      args: { amount: 1 },
    });
    const { tools } = aiSdk.gateTools(payInto(w.effects), { ...options, conversation: 'turn-2' });
    const calls = [null, null, pay('a', 1), pay('a', 2)];
    const second = await generate(calls, [...messages, ...start], { tools });
    expect([resultsIn(second.messages), w.effects]).toEqual([[1, 'old', 1], [2]]);
  });

  // `npm run test:ai-sdk-7` runs this one.
  test.runIf('isStepCount' in ai)('version 7: a description function, a context and a toolApproval', async () => {
    const w = await world('sqlite');
    const more = {
      description: ({ context }) => `Pay up to ${context.limit}`,
      needsApproval: ({ amount }, { context }) => amount > context.limit,
    };
    const gated = aiSdk.gateTools(payInto(w.effects, more), { store: w.store, conversation: 'c1', policy: allow });
    const settings = { tools: gated.tools, toolsContext: { pay: { limit: 5 } }, toolApproval: gated.toolApproval };
    const calls = [pay('a', 1), pay('a', 9)];
    const { messages } = await generate(calls, start, settings);
    expect(w.effects).toEqual([1]);
    await w.approve((await gated.pending(messages))[0].runId);
    expect([(await generate(calls, await gated.resume(messages), settings)).text, w.effects]).toEqual([
      'Done.',
      [1, 9],
    ]);

    const overruled = await generate([pay('b', 9)], start, { ...settings, toolApproval: () => 'approved' });
    expect([resultsIn(overruled.messages), w.effects]).toEqual([[expect.stringContaining('has not run')], [1, 9]]);
  });
});

describe('openai-agents', () => {
  const differences = {
    'their descriptions': (name) => ({ id: name, description: name }),
    'their policies alone': (name) => ({ id: name, policy: () => ({ outcome: 'require_approval', capability: name }) }),
    "their gates' names alone, with one id": (name) => ({ id: 'call_0', name }),
  };

  async function nested(w, differenceOf) {
    const teams = ['billing', 'mail'].map((team) => {
      const { id, description = '', isGated = true, ...options } = differenceOf(team);
      const execute = () => (w.effects.push(team), 'paid');
      const own = agentTool({ name: 'pay', description, parameters: input, execute, needsApproval: !isGated });
      const gated = openAiAgents.gateTools([own], {
        store: w.store,
        conversation: 'c1',
        context: () => ({ team }),
        ...options,
      });
      const agent = new Agent({ name: team, model: modelFor([pay(id)]), tools: isGated ? gated.tools : [own] });
      return { ...gated, asTool: agent.asTool({ toolName: team, toolDescription: team }) };
    });
    const model = modelFor(['billing', 'mail'].map((name) => ({ id: `ask_${name}`, name, args: { input: 'go' } })));
    const lead = new Agent({ name: 'lead', model, tools: teams.map(({ asTool }) => asTool) });
    return { teams, lead, state: await RunState.fromString(lead, (await run(lead, 'go')).state.toString()) };
  }

  test.each(Object.keys(differences))('nested agents with one tool name, which differ in %s', async (difference) => {
    const w = await world('sqlite');
    const { teams, lead, state } = await nested(w, differences[difference]);
    const { approvals } = await listPending(w.store);
    expect(approvals).toHaveLength(2);
    for (const { runId, context } of approvals) await (context.team === 'mail' ? w.approve(runId) : w.reject(runId));
    for (const { resume } of teams) await resume(state, { timeoutMs: 0 });
    const { interruptions } = await run(lead, state);
    expect([w.effects, interruptions, (await listPending(w.store)).total]).toEqual([['mail'], [], 0]);
  });

  test("G1: an approval does not answer the pause of another agent's ungated tool, with the same name and id", async () => {
    const w = await world('sqlite');
    const { teams, lead, state } = await nested(w, (team) => ({ id: 'call_0', isGated: team === 'billing' }));
    await w.approve((await listPending(w.store)).approvals[0].runId);
    const { interruptions } = await run(lead, await teams[0].resume(state));
    expect([w.effects, interruptions.map(({ agent }) => agent.name)]).toEqual([['billing'], ['mail']]);
  });

  test("a nested agent's call that the application refused stays refused", async () => {
    const w = await world('sqlite');
    const { teams, lead, state } = await nested(w, differences["their gates' names alone, with one id"]);
    for (const { runId } of (await listPending(w.store)).approvals) await w.approve(runId);
    state.reject(state.getInterruptions().find(({ agent }) => agent.name === 'billing'));
    for (const { resume } of teams) await resume(state);
    await run(lead, state);
    expect(w.effects).toEqual(['mail']);
  });
});

describe('langgraph', () => {
  const asking = new AIMessage({ content: '', tool_calls: [pay()] });
  const gatedFor = (w) =>
    langGraph.gateTools([chainTool(() => `paid ${w.effects.push(1)}`, { name: 'pay', schema: input })], {
      store: w.store,
      policy: allow,
    }).tools;

  test('G3: two subgraphs that use one id make two calls, and replaying the thread makes no more', async () => {
    const w = await world('sqlite');
    const inner = new StateGraph(MessagesAnnotation)
      .addNode('tools', new ToolNode(gatedFor(w)))
      .addEdge(START, 'tools')
      .compile();
    const team = async () => ({ messages: [(await inner.invoke({ messages: [asking] })).messages.at(-1).content] });
    const graph = new StateGraph(MessagesAnnotation)
      .addSequence({ billing: team, mail: team })
      .addEdge(START, 'billing')
      .compile({ checkpointer: new MemorySaver() });
    for (let time = 0; time < 2; time++) {
      const { messages } = await graph.invoke({ messages: [] }, { configurable: { thread_id: 't1' } });
      expect(messages.slice(-2).map(({ content }) => content)).toEqual(['paid 1', 'paid 2']);
    }
  });

  test('an id that the history has a result for is a new call', async () => {
    const w = await world('sqlite');
    const node = new ToolNode(gatedFor(w));
    const later = [asking, new ToolMessage({ content: 'paid 1', tool_call_id: 'call_0' }), asking];
    for (const messages of [[asking], later, later])
      await node.invoke({ lg_tool_call: pay(), messages }, { configurable: { thread_id: 't1' } });
    expect(w.effects).toHaveLength(2);
  });
});
