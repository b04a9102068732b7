// LangGraph runs a node again from its start, so recorded results are read back often, and must come back as they were.
import { ToolMessage, type ToolMessageFields } from '@langchain/core/messages';
import { Command, isCommand, type CommandParams } from '@langchain/langgraph';
import { isList } from '../../../core/index.ts';
import { withAmendment } from '../adapter.ts';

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

/** The result of an amended call, with `note` where the model will read it. A command has no such place. */
export function amended(result: unknown, note: string, responseFormat?: string): unknown {
  if (responseFormat === 'content_and_artifact' && isList(result)) return [amended(result[0], note), result[1]];
  if (isCommand(result)) return result;
  const { message } = tagged(result);
  if (!message) return withAmendment(result, note);
  const { content = '' } = message;
  return new ToolMessage({
    ...message,
    content: typeof content === 'string' ? `${note}\n${content}` : [{ type: 'text', text: note }, ...content],
  });
}
