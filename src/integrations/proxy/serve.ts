// The MCP server that the host talks to.
import { Writable } from 'node:stream';
import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolResult,
  type Result,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { clip, isObject, messageOf, raceAbort, systemClock, type JsonObject } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { notice } from './answers.ts';
import { Caller, traceIn } from './caller.ts';
import {
  IDENTITY,
  MAX_MESSAGE_BYTES,
  RESUME_TOOL,
  saltOf,
  unmarked,
  type Listing,
  type ServerReply,
  type ToolConfig,
} from '../../mcp/index.ts';
import { GatedServer, type Setting } from './calls.ts';
import { manifestOfConfig } from './manifest.ts';
import {
  isPassedList,
  isRead,
  paramsFor,
  passedList,
  passes,
  verdictOnRead,
  type PassedList,
  type ReadMethod,
} from './passed.ts';

/** How long a list waits for a slow server. The first waits only for one with a tool whose pinned copy is missing. */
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
  /** The copies of pinned tools, by pin. */
  readonly reviewed: ReadonlyMap<string, Listing>;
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

const listingOf = ({ gated, tool }: Route): Tool | undefined => gated.listingOf(tool) as Tool | undefined;

function callerOf({ mcpReq: { signal, _meta, notify } }: ServerContext): Caller {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return new Caller(signal, traceIn(_meta));
  return new Caller(signal, traceIn(_meta), (progress) => {
    notify({ method: 'notifications/progress', params: { ...progress, progressToken } }).catch(() => {});
  });
}

class Relay {
  readonly #servers: GatedServer[];
  readonly #routes: Map<string, Route>;
  readonly #log: Setting['log'];
  readonly #working = new Set<Promise<unknown>>();
  /** The servers whose tools cannot all be listed from the pinned copies. */
  readonly #uncopied = new Set<GatedServer>();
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
    this.#log = options.log;
    this.#servers = options.config.servers.map((server) => new GatedServer(server, setting));
    this.#routes = routesOf(this.#servers);
    for (const gated of this.#servers) {
      const copies = [...gated.server.tools.values()].flatMap(({ name, pin, access }) => {
        const copy = options.reviewed.get(pin);
        if (copy?.name === name) return [copy];
        if (access === 'open') this.#uncopied.add(gated);
        return [];
      });
      gated.upstream.assume(copies);
    }
  }

  /** The SDK asks for one for each revision that the host tries; the last is the one in use. */
  newHost(): Server {
    const configs = this.#servers.map(({ server }) => server);
    const capabilities = {
      tools: { listChanged: true },
      ...(passes(configs, 'resources') && { resources: {} }),
      ...(passes(configs, 'prompts') && { prompts: {} }),
    };
    const host = new Server(IDENTITY, { capabilities });
    host.setRequestHandler('tools/list', () => this.#list());
    // A handler set for tools/call would have its results stripped of the fields that the SDK does not know.
    host.fallbackRequestHandler = ({ method, params = {} }, context) => {
      const [given, caller] = [params as JsonObject, callerOf(context)];
      if (method === 'tools/call') return this.#track(this.#call(host, given, caller));
      const isOffered = Object.hasOwn(capabilities, method.split('/')[0] ?? '');
      if (isOffered && isPassedList(method)) return this.#listPassed(method);
      if (isOffered && isRead(method)) return this.#track(this.#read(method, given, caller));
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
    };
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
    const isFirst = this.#told === undefined;
    const refreshes = this.#servers.flatMap((gated) => {
      const refreshed = gated.upstream.refresh();
      return (isFirst ? this.#uncopied.has(gated) : gated.upstream.hasListed) ? [refreshed] : [];
    });
    await raceAbort(Promise.all(refreshes), { clock: systemClock, timeoutMs: isFirst ? FIRST_LIST_MS : LATER_LIST_MS });
    this.#told = this.#names();
    return { tools: [...this.#tools(), RESUME] };
  }

  /** A server that is down or slow costs only its own items. */
  #listPassed(method: PassedList): Promise<Result> {
    const upstreams = new Map(this.#servers.map(({ server, upstream }) => [server, upstream]));
    return passedList(method, [...upstreams.keys()], async (server) => {
      const listing = Promise.resolve(upstreams.get(server)?.list(method)).catch((error) =>
        this.#log(messageOf(error)),
      );
      const items = await raceAbort(listing, { clock: systemClock, timeoutMs: FIRST_LIST_MS });
      return Array.isArray(items) ? items : [];
    });
  }

  /** Asks each server that lets it through, until one has it. If none does, the first is asked, to record the denial. */
  async #read(method: ReadMethod, params: JsonObject, caller: Caller): Promise<Result> {
    const candidates = this.#servers.flatMap((gated) => {
      const args = paramsFor(gated.server, method, params);
      return args ? [{ gated, args }] : [];
    });
    const allowed = candidates.filter(
      ({ gated, args }) => verdictOnRead(gated.server, method, args).outcome === 'allow',
    );
    let reply: ServerReply = { error: { code: ProtocolErrorCode.InvalidParams, message: 'No server has that' } };
    for (const { gated, args } of allowed.length > 0 ? allowed : candidates.slice(0, 1)) {
      reply = await gated.read(method, args, caller);
      if ('result' in reply) break;
    }
    caller.answered();
    if ('error' in reply) throw Object.assign(new Error(), reply.error);
    return reply.result;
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

  async #call(host: Server, params: JsonObject, caller: Caller): Promise<CallToolResult> {
    const { name } = params;
    const args = params['arguments'] ?? {};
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
  const output = new Writable({
    decodeStrings: false,
    write: (message: string, _, done) => void process.stdout.write(unmarked(message), done),
  });
  // A failed write reaches the transport through `done`.
  process.stdout.on('error', () => {});
  const transport = new StdioServerTransport(process.stdin, output, { maxBufferSize: MAX_MESSAGE_BYTES });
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
