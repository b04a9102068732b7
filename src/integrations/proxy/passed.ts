// The resources and prompts that a config lets through. Each read is a call of the gate, and so is on the chain.
import { specTypeSchemas } from '@modelcontextprotocol/server';
import type { JsonObject, PolicyDecision } from '../../core/index.ts';
import type { ListMethod, ServerConfig, ToolConfig } from '../../mcp/index.ts';

type Kind = 'resources' | 'prompts';

/** The kind of thing that each method reads, and the parameter that names it. */
const READS = { 'resources/read': ['resources', 'uri'], 'prompts/get': ['prompts', 'name'] } as const;
const LISTS = {
  'resources/list': { kind: 'resources', key: 'resources', id: 'uri', type: 'Resource' },
  'resources/templates/list': {
    kind: 'resources',
    key: 'resourceTemplates',
    id: 'uriTemplate',
    type: 'ResourceTemplate',
  },
  'prompts/list': { kind: 'prompts', key: 'prompts', id: 'name', type: 'Prompt' },
} as const satisfies Partial<Record<ListMethod, object>>;
const READ_TIMEOUT_MS = 300_000;

export type ReadMethod = keyof typeof READS;
export type PassedList = keyof typeof LISTS;

/** Stands for one of the two methods at a server's gate. */
export interface ReadTool extends ToolConfig {
  readonly method: ReadMethod;
}

export const isRead = (method: string): method is ReadMethod => Object.hasOwn(READS, method);
export const isPassedList = (method: string): method is PassedList => Object.hasOwn(LISTS, method);

export function readToolsOf(server: ServerConfig): ReadTool[] {
  const terms = { pin: '', effect: 'read_only', access: 'open', sensitive: [], replayMs: 0 } as const;
  return (Object.keys(READS) as ReadMethod[])
    .filter((method) => server[READS[method][0]].length > 0)
    .map((method) => ({ ...terms, name: `mcp:${method}`, method, timeoutMs: READ_TIMEOUT_MS, line: server.line }));
}

/** Whether a server could take the URI to lead out of the folder that it begins with, however often it decodes it. */
function climbs(uri: string): boolean {
  const decoded = uri
    .replace(/[\t\r\n]/g, '')
    .replace(/%(?:25)*([0-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return /(^|[/\\])\.\.(?![\w.-])|%[\da-f]?%|%[0-7][\da-f]/i.test(decoded);
}

/** The entry of the config that lets this URI or name through. */
export function entryFor(entries: readonly string[], id: unknown): string | undefined {
  if (typeof id !== 'string') return undefined;
  return entries.find(
    (entry) =>
      entry === '*' || entry === id || (entry.endsWith('*') && id.startsWith(entry.slice(0, -1)) && !climbs(id)),
  );
}

export function verdictOnRead(server: ServerConfig, method: ReadMethod, params: JsonObject): PolicyDecision {
  const [kind, parameter] = READS[method];
  const entry = entryFor(server[kind], params[parameter]);
  return entry === undefined
    ? { outcome: 'deny', reason: `it is not among the ${kind} that the proxy's config lets through` }
    : { outcome: 'allow', reason: `${kind} "${entry}"` };
}

/** What the host's request asks of this server. Nothing if it cannot be meant for it. */
export function paramsFor(server: ServerConfig, method: ReadMethod, params: JsonObject): JsonObject | undefined {
  const { uri, name, arguments: args } = params;
  if (server[READS[method][0]].length === 0) return undefined;
  if (method === 'resources/read') return typeof uri === 'string' ? { uri } : undefined;
  if (typeof name !== 'string' || !name.startsWith(server.prefix)) return undefined;
  return { name: name.slice(server.prefix.length), ...(args !== undefined && { arguments: args }) };
}

export const passes = (servers: readonly ServerConfig[], kind: Kind): boolean =>
  servers.some((server) => server[kind].length > 0);

/** One list from those of all servers. A malformed item is left out, since a host would discard the whole list over it. */
export async function passedList(
  method: PassedList,
  servers: readonly ServerConfig[],
  itemsOf: (server: ServerConfig) => Promise<JsonObject[]>,
): Promise<JsonObject> {
  const { kind, key, id, type } = LISTS[method];
  const lists = servers
    .filter((server) => server[kind].length > 0)
    .map(async (server) =>
      (await itemsOf(server))
        .filter((item) => entryFor(server[kind], item[id]) && !specTypeSchemas[type]['~standard'].validate(item).issues)
        .map((item) => (kind === 'prompts' ? { ...item, name: server.prefix + (item['name'] as string) } : item)),
    );
  return { [key]: (await Promise.all(lists)).flat() };
}
