// A LangGraph tool behind the gate, with a scripted node for a model. Run: node examples/frameworks/langgraph.mjs
import { AIMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { approveShown, openStore } from 'agentrt';
import { gateTools } from 'agentrt/langgraph';
import { formatApproval } from 'agentrt/view';
import { z } from 'zod';

for (const prefix of ['LANGSMITH', 'LANGCHAIN']) {
  process.env[`${prefix}_TRACING`] = process.env[`${prefix}_TRACING_V2`] = '';
}

const pay = tool(
  async ({ amount }) => {
    console.log(`paying ${amount}`);
    return { receipt: 'r1' };
  },
  { name: 'pay', description: 'Send money', schema: z.object({ amount: z.number() }) },
);

const call = { content: '', tool_calls: [{ id: 'call_0', name: 'pay', args: { amount: 120 } }] };
const model = ({ messages }) => ({ messages: [new AIMessage(messages.at(-1).type === 'tool' ? 'Paid.' : call)] });

const store = await openStore(':memory:');
const { tools, pending, resume } = gateTools([pay], { store });
const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', model)
  .addNode('tools', new ToolNode(tools))
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile({ checkpointer: new MemorySaver() });

const thread = { configurable: { thread_id: 'chat-1' } };
await graph.invoke({ messages: ['Pay the invoice.'] }, thread);
const { config: paused } = await graph.getState(thread);

// A person would do this, with `agentrt approve` or through a relay.
for (const approval of await pending(graph, thread)) {
  console.log(formatApproval(approval));
  await approveShown(store, { runId: approval.runId, approvalId: approval.id, hash: approval.hash, by: 'example' });
}

// The second time replays the paused checkpoint: the recorded result comes back and nothing is paid.
for (const config of [thread, paused]) {
  const { messages } = await graph.invoke(await resume(graph, config), config);
  console.log(`model: ${messages.at(-1).content}`);
}
await store.close();
