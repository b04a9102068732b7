// LangGraph runs a node again from its start, so recorded results are read back often, and must come back as they were.
import { ToolMessage, type ToolMessageFields } from '@langchain/core/messages';
import { Command, isCommand, type CommandParams } from '@langchain/langgraph';

/** Tagged by us, so that no data which a tool returns can pass for a command. */
interface Recorded {
  readonly value?: unknown;
  readonly command?: CommandParams;
  readonly message?: ToolMessageFields;
}

export function record(result: unknown): unknown {
  // Through JSON text, as LangGraph itself would send it.
  return JSON.parse(JSON.stringify(tagged(result)));
}

function tagged(result: unknown): Recorded {
  if (isCommand(result)) return { command: { update: result.update, goto: result.goto, graph: result.graph } };
  if (!ToolMessage.isInstance(result)) return { value: result };
  const { content, name, status, tool_call_id, metadata } = result;
  return { message: { content, name, status, tool_call_id, metadata, artifact: result.artifact as unknown } };
}

export function revive(recorded: unknown): unknown {
  const { value, command, message } = recorded as Recorded;
  return command ? new Command(command) : message ? new ToolMessage(message) : value;
}
