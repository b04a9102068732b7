// The tools of MCP servers, for an agent. Pins, effects and unknown outcomes are the proxy's own.
import { hashOf, isList, isObject, type Json, type JsonObject } from '../../core/index.ts';
import {
  declareServerTool,
  errorIn,
  stringifyExactly,
  Upstream,
  type ServerConfig,
  type ServerReply,
} from '../../mcp/index.ts';
import { toolWithSchema, type Tool } from '../../runtime/index.ts';
import type { ServerTool } from './declared.ts';

/** The servers that one process keeps running, by the hash of their config. */
export type Servers = Map<string, Upstream>;

/** A server that is ready, with its tools as it lists them now. Throws `upstream_unavailable`. */
export async function connect(servers: Servers, server: ServerConfig, log: (line: string) => void): Promise<Upstream> {
  const key = hashOf(JSON.stringify({ ...server, tools: [...server.tools.values()] }));
  const upstream = servers.get(key) ?? new Upstream(server, { log, onListed: async () => {} });
  servers.set(key, upstream);
  await upstream.ready({ fresh: true });
  return upstream;
}

function textOf(block: Json): string {
  const { type, text, resource, uri } = isObject(block) ? block : ({} as JsonObject);
  const words = text ?? (isObject(resource) ? resource['text'] : uri);
  return typeof words === 'string' ? words : `[content of type ${JSON.stringify(type)} is left out]`;
}

/** What the model is shown. It throws the server's error, which says that the call failed. */
function resultOf(reply: ServerReply): { text: string } {
  const error = errorIn(reply);
  if (error !== undefined || !('result' in reply)) throw new Error(error);
  const { content, structuredContent = null } = reply.result;
  const text =
    isList(content) && content.length > 0 ? content.map(textOf).join('\n') : stringifyExactly(structuredContent);
  return { text: text.toWellFormed() };
}

/** The tool as its server lists it, or why it is blocked. */
export function serverTool({ name, server, tool }: ServerTool, upstream: Upstream): Tool | { problem: string } {
  const offer = upstream.offers.get(tool.name) ?? { problem: 'its server does not list it' };
  if ('problem' in offer) return offer;
  const { effect, sensitive, timeoutMs, revision } = declareServerTool(server, tool).definition;
  const { description } = offer.listing;
  return toolWithSchema(
    { name, description: typeof description === 'string' ? description : '', effect, sensitive, timeoutMs, revision },
    offer.input,
    { execute: async (args, { signal }) => resultOf(await upstream.send(tool.name, args, { signal })) },
  );
}
