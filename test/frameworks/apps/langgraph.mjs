import { AIMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { Command, interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { gateTools } from 'agentrt/langgraph';
import { input, wordsFor } from './shared.mjs';

export function graphFor(tools, calls, checkpointer = new MemorySaver()) {
  function model({ messages }) {
    const results = messages.filter(({ type }) => type === 'tool').map(({ content }) => content);
    const text = results.map((content) => (content[0] === '{' ? wordsFor(JSON.parse(content)) : content)).join('|');
    return { messages: [new AIMessage(text ? text : { content: '', tool_calls: calls })] };
  }
  return new StateGraph(MessagesAnnotation)
    .addNode('model', model)
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile({ checkpointer });
}

// The checkpointer's contents travel between processes as text.
const save = ({ storage, writes }) =>
  JSON.stringify({ storage, writes }, (_, value) =>
    value instanceof Uint8Array ? { utf8: new TextDecoder().decode(value) } : value,
  );
const load = (saved = '{}') =>
  Object.assign(
    new MemorySaver(),
    JSON.parse(saved, (_, value) => (value?.utf8 ? new TextEncoder().encode(value.utf8) : value)),
  );

export function app({ execute, calls, conversation, options }) {
  const make = (name) =>
    tool(async (args, config) => (options || interrupt('may I?'), execute(name, args, config.configurable)), {
      name,
      schema: input,
    });
  const tools = [make('pay'), make('look')];
  const gated = options ? gateTools(tools, options) : { tools };
  const config = { configurable: { thread_id: conversation } };
  async function go(saved, inputFor) {
    const saver = load(saved);
    const graph = graphFor(gated.tools, calls, saver);
    const state = await graph.invoke(await inputFor(graph), config);
    return state.__interrupt__ ? { saved: save(saver) } : { text: state.messages.at(-1).content };
  }
  return {
    start: () => go(undefined, () => ({ messages: ['go'] })),
    pending: (saved) => gated.pending(graphFor(gated.tools, calls, load(saved)), config),
    resume: (saved, waiting) => go(saved, (graph) => gated.resume(graph, config, waiting)),
    force: (saved) => go(saved, () => new Command({ resume: { approved: true } })),
  };
}
