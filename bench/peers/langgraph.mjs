import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { END, MessagesDeltaValue, MessagesValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

// Plain nodes rather than ToolNode, which is faster. The default durability writes checkpoints in the background.
export default async function ({ location, steps, tool, delta }) {
  const checkpointer = SqliteSaver.fromConnString(location);
  const graph = new StateGraph(new StateSchema({ messages: delta ? MessagesDeltaValue : MessagesValue }))
    .addNode('agent', ({ messages }) => {
      const n = (messages.length - 1) / 2;
      const calls = n < steps ? [{ id: `call_${n}`, name: 'work', args: { n } }] : [];
      return { messages: [new AIMessage({ content: '', tool_calls: calls })] };
    })
    .addNode('tools', ({ messages }) => {
      const [{ id, args }] = messages.at(-1).tool_calls;
      return { messages: [new ToolMessage({ content: tool(args.n), tool_call_id: id })] };
    })
    .addEdge(START, 'agent')
    .addConditionalEdges('agent', ({ messages }) => (messages.at(-1).tool_calls.length > 0 ? 'tools' : END))
    .addEdge('tools', 'agent')
    .compile({ checkpointer });
  const config = { configurable: { thread_id: 'bench' }, recursionLimit: 2 * steps + 10 };
  return {
    run: () => graph.invoke({ messages: [{ role: 'user', content: 'work' }] }, config),
    close: () => checkpointer.db.close(),
  };
}
