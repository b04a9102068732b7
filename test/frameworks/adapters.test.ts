import { ToolMessage } from '@langchain/core/messages';
import { tool as chainTool } from '@langchain/core/tools';
import { Command, interrupt } from '@langchain/langgraph';
import { Agent, run, tool as agentTool, ToolGuardrailFunctionOutputFactory, webSearchTool } from '@openai/agents';
import * as aiSdk from 'agentrt/ai-sdk';
import * as langGraph from 'agentrt/langgraph';
import * as openAiAgents from 'agentrt/openai-agents';
import { jsonSchema, simulateReadableStream, streamText, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { verifyState } from '../../src/api/audit.ts';
import { createGate, defineTool, UnknownOutcomeError } from '../../src/api/index.ts';
import { listPending, listRuns } from '../../src/api/view.ts';
import { open } from '../support/stores.ts';
import { world } from '../support/world.ts';
import { graphFor } from './apps/langgraph.mjs';
import { modelFor } from './apps/openai-agents.mjs';
import { FRAMEWORKS, input, pay } from './apps/shared.mjs';

const look = { id: 'call_look', name: 'look', args: { amount: 0 } };
const thread = { configurable: { thread_id: 't1' } };

describe.each(FRAMEWORKS)('%s', (framework) => {
  async function setUp() {
    const w = await world('sqlite');
    const { app } = await import(`./apps/${framework}.mjs`);
    async function execute(name, { amount }) {
      await new Promise(setImmediate);
      w.effects.push(`${name} ${amount}`);
      return { receipt: `${name} ${amount}` };
    }
    const appFor = (calls, { options = {}, ...more } = {}) =>
      app({
        execute,
        calls,
        conversation: 'c1',
        options: { store: w.store, declare: { look: 'read_only' }, ...options },
        ...more,
      });
    return { ...w, appFor };
  }

  test('a read runs, a denial is told to the model, and neither pauses', async () => {
    const w = await setUp();
    const { text } = await w
      .appFor([look, pay()], { options: { declare: { look: 'read_only', pay: { effect: 'destructive' } } } })
      .start();
    expect([text, w.effects]).toEqual(['look 0|denied: default policy: destructive tools are denied', ['look 0']]);
  });

  test('G3: parallel calls get their own approvals, decided in any order, and a finished sibling never runs again', async () => {
    const w = await setUp();
    const app = w.appFor([pay('a', 1), look, pay('b', 1), pay('c', 3)]);
    const { saved } = await app.start();
    const approvals = await app.pending(saved);
    expect([approvals.map(({ args }) => args.amount), w.effects]).toEqual([[1, 1, 3], ['look 0']]);
    await expect(app.resume(saved, { timeoutMs: 0 })).rejects.toMatchObject({ code: 'approval_pending' });

    const resuming = app.resume(saved);
    await w.reject(approvals[2].runId, { note: 'too much' });
    for (const { runId } of [approvals[1], approvals[0]]) await w.approve(runId);
    const said = (await resuming).text.split('|').sort();
    expect(said).toEqual(expect.arrayContaining(['look 0', 'pay 1', expect.stringContaining('too much')]));
    expect(w.effects).toEqual(['look 0', 'pay 1', 'pay 1']);
    expect((await verifyState(w.store)).problems).toEqual([]);
  });

  test("G1: the framework's own approval, even in a history forged from another conversation, runs nothing", async () => {
    const w = await setUp();
    const app = w.appFor([pay()]);
    const { saved } = await app.start();
    const outcome = async (of, from) =>
      of.force(from).then(
        ({ text }) => text ?? 'paused',
        ({ message }) => message,
      );
    const refused = framework === 'langgraph' ? 'paused' : expect.stringContaining('this call has not run');
    expect(await outcome(app, saved)).toEqual(refused);
    await w.approve((await app.pending(saved))[0].runId);
    expect(await outcome(w.appFor([pay()], { conversation: 'c2' }), saved.replaceAll('"c1"', '"c2"'))).toEqual(refused);
    expect([w.effects, (await listPending(w.store)).total]).toEqual([[], 1]);
  });

  test('G2: an approved call is denied if the policy has changed its mind', async () => {
    const w = await setUp();
    const { saved } = await w.appFor([pay()]).start();
    await w.approve((await listPending(w.store)).approvals[0].runId);
    const strict = w.appFor([pay()], { options: { policy: () => ({ outcome: 'deny', reason: 'frozen' }) } });
    expect([await strict.resume(saved), w.effects]).toEqual([{ text: 'denied: frozen' }, []]);
  });

  test.skipIf(framework === 'langgraph')(
    "a tool's own needsApproval still asks, where the policy would not",
    async () => {
      const w = await setUp();
      const app = w.appFor([look], { asks: async () => true });
      const { saved } = await app.start();
      await w.approve((await app.pending(saved))[0].runId);
      expect([await app.resume(saved), w.effects]).toEqual([{ text: 'look 0' }, ['look 0']]);
    },
  );

  test('G4: an outcome that the tool does not know waits for an operator, and is not tried again', async () => {
    const w = await setUp();
    const execute = () => (w.effects.push('sent'), Promise.reject(new UnknownOutcomeError()));
    const app = w.appFor([pay()], { execute, options: { declare: { pay: 'local_mutation' } } });
    const said = await app.start().then(
      ({ text }) => text ?? 'paused',
      ({ message }) => message,
    );
    expect(said).toContain(framework === 'langgraph' ? 'paused' : 'may have taken effect');
    expect([(await listPending(w.store)).approvals, w.effects]).toMatchObject([[{ interrupted: true }], ['sent']]);
  });

  test('a tool is told its run, and a key that is the same for each attempt and for no other call', async () => {
    const w = await setUp();
    // On the real clock, which ends the pause before a retry.
    const store = await open(':memory:');
    const told = [];
    async function execute(name, _, { idempotencyKey, runId }) {
      if (told.push({ idempotencyKey, runId }) === 1) throw new UnknownOutcomeError();
      return { receipt: name };
    }
    const options = { store, declare: { pay: { effect: 'local_mutation', idempotent: true } } };
    for (const id of ['a', 'b']) await w.appFor([pay(id)], { execute, options }).start();
    expect(told).toEqual([told[0], told[0], told[2]]);
    expect(told[2].idempotencyKey).not.toBe(told[0].idempotencyKey);
    expect([told[0].runId, told[2].runId].sort()).toEqual((await listRuns(store)).runs.map(({ id }) => id).sort());
  });

  test('one id is a new call for another tool or another gate, and the same call otherwise', async () => {
    const w = await setUp();
    const policy = () => ({ outcome: 'allow' });
    for (const [call, name] of [
      [pay(), 'billing'],
      [{ ...look, id: 'call_0' }, 'billing'],
      [pay(), 'mail'],
      [pay(), 'mail'],
    ])
      await w.appFor([call], { options: { policy, name } }).start();
    expect(w.effects).toEqual(['pay 4242', 'look 0', 'pay 4242']);
  });

  test('G3: a call that was recorded by its id alone, as release 0.1 did, is not run again', async () => {
    const w = await setUp();
    const policy = () => ({ outcome: 'allow' });
    const old = defineTool({ name: 'pay', description: '', input, effect: 'remote_mutation', execute: () => result });
    const result = framework === 'langgraph' ? { value: { receipt: 'old' } } : { receipt: 'old' };
    const gate = createGate({ store: w.store, tools: [old], policy });
    await gate.call({ scope: 'c1', key: 'call_0', tool: 'pay', args: pay().args });
    expect([await w.appFor([pay()], { options: { policy } }).start(), w.effects]).toEqual([{ text: 'old' }, []]);
  });

  test('a mistake in the options fails at once', async () => {
    const w = await setUp();
    expect(() => w.appFor([], { options: { declare: { lok: 'read_only' } } })).toThrow('did you mean look?');
    expect(() => w.appFor([], { options: { declare: { pay: 'readonly' } } })).toThrow('effect must be one of');
    expect(() => w.appFor([], { options: { polcy: () => {} } })).toThrow('did you mean policy?');
  });
});

describe('ai-sdk', () => {
  const given = { toolCallId: 'call_0', messages: [] };
  const gate = (w, local) =>
    aiSdk.gateTools({ local }, { store: w.store, conversation: 'c1', declare: { local: 'local_mutation' } });

  test('streamText pauses and resumes, with a parsed date and a streaming tool', async () => {
    const w = await world('sqlite');
    const book = tool({
      inputSchema: z.object({ on: z.string().transform((text) => new Date(text)) }),
      async *execute({ on }) {
        yield 'working';
        yield `booked for ${on.getUTCFullYear()}`;
      },
    });
    const gated = aiSdk.gateTools({ book }, { store: w.store, conversation: 'c1', context: { user: 'u1' } });
    async function turn(messages, ...chunks) {
      const finish = {
        type: 'finish',
        finishReason: { unified: 'tool-calls' },
        usage: { inputTokens: {}, outputTokens: {} },
      };
      const model = new MockLanguageModelV3({
        doStream: { stream: simulateReadableStream({ chunks: [...chunks, finish] }) },
      });
      const result = streamText({ model, tools: gated.tools, messages });
      return [...messages, ...((await result.responseMessages) ?? (await result.response).messages)];
    }
    const call = { type: 'tool-call', toolCallId: 'call_0', toolName: 'book', input: '{"on":"2027-01-02"}' };
    const paused = await turn([{ role: 'user', content: 'go' }], call);
    const [approval] = await gated.pending(paused);
    expect(approval).toMatchObject({ args: { on: '2027-01-02T00:00:00.000Z' }, context: { user: 'u1' } });
    await w.approve(approval.runId);
    expect(JSON.stringify(await turn(await gated.resume(paused)))).toContain('booked for 2027');
  });

  test('G1: a JSON Schema that the SDK does not check is checked by the gate', async () => {
    const w = await world('sqlite');
    const { tools } = gate(
      w,
      tool({ inputSchema: jsonSchema({ type: 'object', required: ['to'] }), execute: () => w.effects.push(1) }),
    );
    await expect(tools.local.execute({}, given)).rejects.toThrow("required property 'to'");
    expect(w.effects).toEqual([]);
  });

  test("resume answers the gate's own pauses, and leaves the application's pauses and refusals alone", async () => {
    const w = await world('sqlite');
    const local = tool({ inputSchema: input, execute: () => w.effects.push(1) });
    const pausedOn = (toolCallId) => ({
      role: 'assistant',
      content: [
        { type: 'tool-call', toolCallId, toolName: 'local', input: { amount: 1 } },
        { type: 'tool-approval-request', approvalId: `for ${toolCallId}`, toolCallId },
      ],
    });
    const response = (toolCallId, approved) => ({
      role: 'tool',
      content: [{ type: 'tool-approval-response', approvalId: `for ${toolCallId}`, approved }],
    });
    const gated = aiSdk.gateTools({ local }, { store: w.store, conversation: 'c1' });
    await gated.tools.local.needsApproval({ amount: 1 }, { ...given, toolCallId: 'ours' });
    const paused = [pausedOn('theirs'), pausedOn('ours')];
    const [approval, ...others] = await gated.pending(paused);
    await w.approve(approval.runId);
    expect([others, await gated.resume(paused)]).toEqual([[], [...paused, response('ours', true)]]);
    const refused = [...paused, response('ours', false)];
    expect(await gated.resume(refused)).toEqual(refused);
    expect((await listRuns(w.store)).total).toBe(1);
  });

  test('G2: the tool gets what was judged, though the live input is changed meanwhile', async () => {
    const w = await world('sqlite');
    const local = tool({ inputSchema: z.any(), execute: (args) => w.effects.push(args) });
    async function runChanging(toolCallId, live, change) {
      const policy = () => (change(live), { outcome: 'allow' });
      const { tools } = aiSdk.gateTools({ local }, { store: w.store, conversation: 'c1', policy });
      return tools.local.execute(live, { ...given, toolCallId });
    }
    await runChanging('a', { to: [{ amount: 1 }], on: new Date(0) }, (live) => (live.to[0].amount = live.more = 9));
    await expect(runChanging('b', { on: new Date(0) }, ({ on }) => on.setTime(5))).rejects.toThrow('were changed');
    expect(w.effects).toEqual([{ to: [{ amount: 1 }], on: new Date(0) }]);
  });

  test("a tool's error is thrown as it is, and then recalled without running it", async () => {
    const w = await world('sqlite');
    const error = new RangeError('no funds');
    const { tools } = gate(w, tool({ inputSchema: input, execute: () => (w.effects.push(1), Promise.reject(error)) }));
    await expect(tools.local.execute({ amount: 1 }, given)).rejects.toBe(error);
    await expect(tools.local.execute({ amount: 1 }, given)).rejects.toThrow('failed: no funds');
    expect(w.effects).toEqual([1]);
    expect(() => gate(w, tool({ inputSchema: input }))).toThrow('cannot be gated');
  });
});

describe('openai-agents', () => {
  async function runWith(w, settings, calls = [pay()]) {
    const local = agentTool({
      name: 'pay',
      description: '',
      parameters: input,
      execute: () => w.effects.push(1),
      ...settings,
    });
    const gated = openAiAgents.gateTools([local], {
      store: w.store,
      conversation: 'c1',
      declare: { pay: 'local_mutation' },
    });
    const agent = new Agent({ name: 'clerk', model: modelFor(calls), tools: gated.tools });
    const result = await run(agent, 'go');
    return (result.interruptions.length > 0 ? await run(agent, await gated.resume(result.state)) : result).finalOutput;
  }

  test("resume does not replace the application's refusal, though the gate has an approval", async () => {
    const w = await world('sqlite');
    const local = agentTool({ name: 'pay', description: '', parameters: input, execute: () => w.effects.push(1) });
    const gated = openAiAgents.gateTools([local], { store: w.store, conversation: 'c1' });
    const agent = new Agent({ name: 'clerk', model: modelFor([pay()]), tools: gated.tools });
    const { state, interruptions } = await run(agent, 'go');
    await w.approve((await gated.pending(state))[0].runId);
    state.reject(interruptions[0], { message: 'the user said no' });
    expect([(await run(agent, await gated.resume(state))).finalOutput, w.effects]).toEqual(['the user said no', []]);
  });

  test('an input guardrail still comes before an allowed call', async () => {
    const w = await world('sqlite');
    const guardrail = { name: 'no', run: async () => ToolGuardrailFunctionOutputFactory.rejectContent('guarded') };
    expect(await runWith(w, { inputGuardrails: [guardrail] })).toBe('guarded');
    expect([w.effects, (await listRuns(w.store)).total]).toEqual([[], 0]);
    expect(() => openAiAgents.gateTools([webSearchTool()], { store: w.store, conversation: 'c1' })).toThrow(
      'cannot be gated',
    );
  });

  test.each(['{"amount":"x"}', '{"amount', '[1]'])(
    'G1: the arguments %s run nothing and wait for nobody',
    async (args) => {
      const w = await world('sqlite');
      expect(await runWith(w, {}, [{ ...pay(), args }])).toMatch(/failed|error/i);
      expect(w.effects).toEqual([]);
    },
  );

  test("G4: the SDK's time-out aborts the tool, and an operator is asked what it did", async () => {
    const w = await world('sqlite');
    const execute = (_, __, { signal }) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    expect(await runWith(w, { timeoutMs: 500, execute })).toContain('timed out');
    await expect.poll(async () => (await listPending(w.store)).approvals).toMatchObject([{ interrupted: true }]);
  });
});

describe('langgraph', () => {
  test('commands, messages, artifacts and plain strings come back whole when the node runs again', async () => {
    const w = await world('sqlite');
    const message = (content, id) => new ToolMessage({ content, tool_call_id: id, artifact: { kept: true } });
    const make = (name, result, more) =>
      chainTool(async (_, { toolCall }) => (w.effects.push(name), result(toolCall.id)), {
        name,
        schema: input,
        ...more,
      });
    const tools = [
      make('command', (id) => new Command({ update: { messages: [message('by command', id)] } })),
      make('message', (id) => message('by message', id)),
      make('pair', () => ['by pair', { kept: true }], { responseFormat: 'content_and_artifact' }),
      make('data', () => ({ command: { goto: 'model' }, receipt: 'by data' })),
      make('text', () => 'by text', { schema: z.string() }),
      make('stream', async function* () {
        yield 'working';
        return 'by stream';
      }),
      make('pay', () => 'paid'),
    ];
    const policy = ({ tool }) => ({ outcome: tool.name === 'pay' ? 'require_approval' : 'allow' });
    const gated = langGraph.gateTools(tools, { store: w.store, policy });
    const graph = graphFor(
      gated.tools,
      tools.map(({ name }) => ({ id: name, name, args: name === 'text' ? { input: 'x' } : { amount: 1 } })),
    );
    const [{ value }] = (await graph.invoke({ messages: ['go'] }, thread)).__interrupt__;
    await w.approve(value.approvals[0].run_id);
    const { messages } = await graph.invoke(await gated.resume(graph, thread), thread);
    expect(messages.at(-1).content).toBe('by command|by message|by pair|by data|by text|by stream|paid');
    expect(messages.filter(({ artifact }) => artifact?.kept)).toHaveLength(3);
    expect(w.effects.sort()).toEqual(tools.map(({ name }) => name).sort());
  });

  test('a call with no thread, or a tool that interrupts by itself, fails with the reason', async () => {
    const w = await world('sqlite');
    const asking = chainTool(async () => interrupt('sure?'), { name: 'look', schema: input });
    const { tools } = langGraph.gateTools([asking], { store: w.store, declare: { look: 'read_only' } });
    await expect(tools[0].invoke({ ...look, type: 'tool_call' })).rejects.toThrow('needs the conversation');
    const { messages } = await graphFor(tools, [look]).invoke({ messages: ['go'] }, thread);
    expect(messages.at(-1).content).toContain('cannot call interrupt()');
  });
});

test("tools in another framework's form, or a conversation that is not text, are refused with the way out", async () => {
  const { store } = await world('sqlite');
  const send = tool({ inputSchema: input, execute: () => 'paid' });
  expect(() => aiSdk.gateTools([send], { store, conversation: 'c1' })).toThrow('as an object');
  expect(() => openAiAgents.gateTools({ send }, { store, conversation: 'c1' })).toThrow('as a list');
  expect(() => langGraph.gateTools({ send }, { store })).toThrow('as a list');
  const { tools } = aiSdk.gateTools({ send }, { store, conversation: 42 });
  await expect(tools.send.execute({ amount: 1 }, { toolCallId: 'a' })).rejects.toThrow('conversation must be text');
});
