// Compiled against the built declarations by package.test.ts, and never run.
import { tool as chainTool } from '@langchain/core/tools';
import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { Agent, run, tool as agentTool, type RunContext } from '@openai/agents';
import type { Store } from 'agentrt';
import * as aiSdk from 'agentrt/ai-sdk';
import * as langGraph from 'agentrt/langgraph';
import * as openAiAgents from 'agentrt/openai-agents';
import { generateText, tool, type LanguageModel } from 'ai';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

declare const store: Store;
declare const model: LanguageModel;
const input = z.object({ amount: z.number() });

const tools = { pay: tool({ inputSchema: input, execute: async ({ amount }) => ({ receipt: `${amount}` }) }) };
const sdk = aiSdk.gateTools(tools, { store, conversation: 'c', declare: { pay: 'remote_mutation' } });
const [result] = (await generateText({ model, tools: sdk.tools, messages: await sdk.resume([]) })).staticToolResults;
expectTypeOf(result!.input).toEqualTypeOf<{ amount: number }>();
expectTypeOf(result!.output).toEqualTypeOf<{ receipt: string }>();
tool({
  inputSchema: input,
  execute: (_, { idempotencyKey }: { toolCallId: string } & Partial<aiSdk.GatedCall>) => idempotencyKey,
});
// @ts-expect-error There is no such tool.
aiSdk.gateTools(tools, { store, conversation: 'c', declare: { pai: 'read_only' } });

type Chat = { chat: string };
const pay = agentTool({
  name: 'pay',
  description: '',
  parameters: input,
  execute: async (_, context?: RunContext<Chat>) => context?.context.chat,
});
const look = agentTool({
  name: 'look',
  description: '',
  parameters: z.object({ at: z.string() }),
  execute: async () => 1,
});
const agents = openAiAgents.gateTools([pay, look], { store, conversation: ({ chat }: Chat) => chat });
expectTypeOf(agents.tools).toEqualTypeOf<[typeof pay, typeof look]>();
const agent = new Agent<Chat>({ name: 'clerk', tools: agents.tools });
await run(agent, await agents.resume((await run(agent, 'go')).state));

const send = chainTool(async ({ amount }) => amount, { name: 'send', schema: input });
const chain = langGraph.gateTools([send], { store });
expectTypeOf(chain.tools).toEqualTypeOf<[typeof send]>();
// @ts-expect-error The amount is a number.
await chain.tools[0].invoke({ amount: 'five' });
const graph = new StateGraph(MessagesAnnotation).addNode('tools', new ToolNode(chain.tools)).compile();
await graph.invoke(await chain.resume(graph, {}));
