// A host's event, as it arrives on stdin.
import { isAbsolute, relative } from 'node:path';
import { clip, isObject, messageOf, type JsonObject } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { plainPath, realPath, type HostedCall } from '../../tools/hosted/index.ts';
import type { Host, Moment } from './hosts/index.ts';

export interface HookEvent {
  /** Undefined for an event that we do not act on. */
  readonly moment: Moment | undefined;
  /** The host's id of the conversation. */
  readonly session: string;
  /** Of the subagent, where the host says. */
  readonly subagent: string | undefined;
  /** Of the call, where the host gives one. */
  readonly id: string | undefined;
  readonly members: JsonObject;
}

const textOrNone = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

/** Throws if this is not an event. */
export function parseEvent(host: Host, text: string): HookEvent {
  let members: unknown;
  try {
    members = JSON.parse(text.replace(/^\ufeff/, ''));
  } catch (error) {
    throw new Error(`stdin is not an event of ${host.title}: ${messageOf(error)}`, { cause: error });
  }
  const event = isObject(members) ? (members as JsonObject) : {};
  const [name, session] = [textOrNone(event['hook_event_name']), textOrNone(event['session_id'])];
  if (!name || !session) throw new Error('the event has no hook_event_name or no session_id');
  const moment = Object.hasOwn(host.moments, name) ? host.moments[name] : undefined;
  // It may be one that comes before a tool, under the name that another host or a later version gives it.
  if (!moment && 'tool_name' in event)
    throw new Error(`${clip(name, 80)} is not an event that ${host.title} is hooked for`);
  return {
    moment,
    session,
    subagent: textOrNone(event['agent_id']),
    id: textOrNone(event['tool_use_id']),
    members: event,
  };
}

export interface Translated extends HostedCall {
  /** Why it is denied whatever the declaration says. */
  readonly refusal?: string;
}

/** The event's call in our terms. Undefined for a tool that touches only the conversation. */
export function callIn(host: Host, { members: event }: HookEvent, projectRoot: string): Translated | undefined {
  const { tool_name: name, tool_input: input, cwd: folder } = event;
  if (typeof name !== 'string' || !isObject(input) || typeof folder !== 'string' || !isAbsolute(folder)) {
    throw new Error('the event needs a tool_name, an object as tool_input, and an absolute cwd');
  }
  // A subagent that is given a place of its own may be out of the hook's reach.
  if (host.inert.includes(name) && !input['isolation'] && !event['mcp_context']) return undefined;
  const root = realPath(projectRoot);
  const cwd = relative(root, realPath(folder)) || '.';
  const named = ({ tool, args }: HostedCall): HostedCall => ({
    tool: tool.replace(/[^\w.:/-]/g, '_').slice(0, 200),
    args,
  });
  const unknown = named({ tool: `${host.name}:${name}`, args: input });
  try {
    return named(
      host.translate({ name, input, event, cwd, path: (spelled) => plainPath(root, cwd, spelled) }) ?? unknown,
    );
  } catch (error) {
    if (!(error instanceof Denial)) throw error;
    return { ...unknown, refusal: error.message };
  }
}
