// The MCP server that the host talks to.
import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolResult,
  type JSONRPCRequest,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { clip, isObject, messageOf, raceAbort, systemClock, type JsonObject } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { notice } from './answers.ts';
import { Caller } from './caller.ts';
import {
  IDENTITY,
  MAX_MESSAGE_BYTES,
  RESUME_TOOL,
  saltOf,
  type ServerReply,
  type ToolConfig,
} from '../../mcp/index.ts';
import { GatedServer, type Setting } from './calls.ts';
import { manifestOfConfig } from './manifest.ts';

/** How long a list waits for a slow server, whose tools are then announced when they come. */
const FIRST_LIST_MS = 10_000;
const LATER_LIST_MS = 1000;
/** How long a call that goes on after its answer gets to finish once the host has gone. */
const CLOSING_MS = 1000;

const RESUME: Tool = {
  name: RESUME_TOOL,
  description:
    'Carries on a call that was answered as pending, running or of unknown outcome. If a person has approved the ' +
    'call, it runs once and this gives its result. This tool approves nothing.',
  inputSchema: {
    type: 'object',
    properties: { id: { type: 'string', description: 'The id in that answer' } },
    required: ['id'],
  },
};

export interface ServeOptions extends Pick<Setting, 'store' | 'config' | 'holdMs' | 'log'> {
  /** Ends the service, as the end of stdin does. */
  readonly signal: AbortSignal;
}

interface Route {
  readonly gated: GatedServer;
  readonly tool: ToolConfig;
}

/** By the name that the host uses. A hidden tool gives way to another of that name. */
function routesOf(servers: readonly GatedServer[]): Map<string, Route> {
  const routes = new Map<string, Route>();
  for (const gated of servers) {
    for (const tool of gated.server.tools.values()) {
      const name = gated.server.prefix + tool.name;
      if (tool.access !== 'hidden' || !routes.has(name)) routes.set(name, { gated, tool });
    }
  }
  return routes;
}

function listingOf({ gated, tool }: Route): Tool | undefined {
  const offer = gated.upstream.offers.get(tool.name);
  return offer && 'listing' in offer ? (offer.listing as Tool) : undefined;
}

function callerOf({ mcpReq: { signal, _meta, notify } }: ServerContext): Caller {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return new Caller(signal);
  return new Caller(signal, (progress) => {
    notify({ method: 'notifications/progress', params: { ...progress, progressToken } }).catch(() => {});
  });
}

class Relay {
  readonly #servers: GatedServer[];
  readonly #routes: Map<string, Route>;
  readonly #working = new Set<Promise<unknown>>();
  #host: Server | undefined;
  /** The names in the last list that the host got or was told to get. A pinned tool can change in no other way. */
  #told: string | undefined;

  constructor(options: Omit<ServeOptions, 'signal'>) {
    const setting: Setting = {
      ...options,
      manifestSha256: manifestOfConfig(options.config).manifestSha256,
      salt: saltOf(options.config),
      onListed: () => this.#announce(),
      track: (work) => this.#track(work),
    };
    this.#servers = options.config.servers.map((server) => new GatedServer(server, setting));
    this.#routes = routesOf(this.#servers);
  }

  /** The SDK asks for one for each revision that the host tries; the last is the one in use. */
  newHost(): Server {
    const host = new Server(IDENTITY, { capabilities: { tools: { listChanged: true } } });
    host.setRequestHandler('tools/list', () => this.#list());
    // A handler set for tools/call would have its results stripped of the fields that the SDK does not know.
    host.fallbackRequestHandler = (request, context) => this.#track(this.#call(host, request, callerOf(context)));
    return (this.#host = host);
  }

  /** The host's requests have been aborted by now, and what came of them is being recorded. */
  async close(): Promise<void> {
    await raceAbort(Promise.allSettled(this.#working), { clock: systemClock, timeoutMs: CLOSING_MS });
    await Promise.all(this.#servers.map(({ upstream }) => upstream.close()));
    await Promise.allSettled(this.#working);
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#working.add(work);
    return work.finally(() => this.#working.delete(work));
  }

  #tools(): Tool[] {
    return [...this.#routes].flatMap(([name, route]) => {
      const listing = listingOf(route);
      return listing ? [{ ...listing, name }] : [];
    });
  }

  #names(): string {
    return this.#tools()
      .map(({ name }) => name)
      .join();
  }

  async #list(): Promise<{ tools: Tool[] }> {
    const timeoutMs = this.#told === undefined ? FIRST_LIST_MS : LATER_LIST_MS;
    const refreshed = Promise.all(this.#servers.map(({ upstream }) => upstream.refresh()));
    await raceAbort(refreshed, { clock: systemClock, timeoutMs });
    this.#told = this.#names();
    return { tools: [...this.#tools(), RESUME] };
  }

  #announce(): void {
    if (this.#told === undefined || this.#told === this.#names()) return;
    this.#told = this.#names();
    this.#host?.sendToolListChanged().catch(() => {});
  }

  async #resume(id: unknown, caller: Caller): Promise<ServerReply> {
    for (const gated of this.#servers) {
      // A model is shown the ids of both the run and its approval, so either will do.
      const call = typeof id === 'string' && /^[0-9a-f]{32}$/.test(id) ? await gated.log.byId(id) : undefined;
      const tool = call && gated.server.tools.get(call.tool);
      if (tool && tool.access !== 'hidden') return gated.resume(tool, call, caller);
    }
    return notice("no call to this proxy's tools has that id; give the id from the answer, whole", {
      status: 'failed',
    });
  }

  async #call(host: Server, { method, params }: JSONRPCRequest, caller: Caller): Promise<CallToolResult> {
    if (method !== 'tools/call') throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
    const name = params?.['name'];
    const args = (params?.['arguments'] ?? {}) as JsonObject;
    if (typeof name !== 'string' || !isObject(args)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'A call needs a name, and arguments that are an object');
    }
    const route = name === RESUME_TOOL ? undefined : this.#routes.get(name);
    const working =
      name === RESUME_TOOL ? this.#resume(args['id'], caller) : route?.gated.call(route.tool, args, caller);
    const reply = await working?.catch((error) => notice(messageOf(error), { status: 'unavailable' }));
    caller.answered();
    // The attempt on a hidden tool is recorded, but its answer gives nothing away.
    if (!reply || route?.tool.access === 'hidden') {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${clip(name, 200)}`);
    }
    if ('error' in reply) throw Object.assign(new Error(), reply.error);
    return host.projectCallToolResult(reply.result as CallToolResult, route && listingOf(route)?.outputSchema);
  }
}

/** Serves MCP on stdin and stdout. Resolves once the host has gone, every outcome is recorded and the servers are stopped. */
export async function serveProxy({ signal, ...options }: ServeOptions): Promise<void> {
  const relay = new Relay(options);
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const service = serveStdio(() => relay.newHost(), {
    transport,
    onerror: (error) => options.log(clip(error.message, 300)),
  });
  const { onclose } = transport;
  const ended = new Promise<void>((resolve) => (transport.onclose = () => resolve(onclose?.())));
  const closing = new AbortController();
  const sweeping = keepSweeping(options.store, closing.signal);
  await raceAbort(ended, { signal });
  closing.abort();
  await service.close();
  await Promise.all([relay.close(), sweeping]);
}
