// One session with an upstream server, from its start to its loss.
import { ProtocolError, SdkHttpError, type Progress, type Tool } from '@modelcontextprotocol/client';
import {
  AgentrtError,
  clip,
  codeOf,
  isList,
  isObject,
  MAX_TIMER_MS,
  messageOf,
  UnknownOutcomeError,
  type Json,
  type JsonObject,
} from '../core/index.ts';
import { NO_REPLY, RelayClient, transportFor } from './client.ts';
import type { Endpoint } from './config.ts';
import type { Listing } from './listing.ts';

/** The gate keeps the time, so the SDK's own timer is set as far off as a timer goes. */
const NEVER_MS = MAX_TIMER_MS;
const MAX_PAGES = 1000;
/** Failures to connect at all, after which nothing can have been sent. */
const UNCONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

const EXITED = 'its command ended before it answered; run it by hand to see why, and check that it serves MCP on stdio';

/** What a server answered to a call. */
export type ServerReply =
  { readonly result: JsonObject } | { readonly error: { code: number; message: string; data?: unknown } };

export interface Sending {
  readonly signal: AbortSignal;
  readonly onprogress?: ((progress: Progress) => void) | undefined;
}

export interface ConnectionEvents {
  readonly log: (line: string) => void;
  readonly onToolsChanged?: () => void;
  /** Called once, when it takes no more calls. */
  readonly onLost?: () => void;
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause !== undefined ? rootCause(error.cause) : error;
}

function problemOf(cause: unknown): string {
  if (codeOf(cause) === 'ENOENT') {
    return 'its command or its cwd does not exist; name the program alone in command, and the rest in args';
  }
  const status = cause instanceof SdkHttpError ? cause.status : 0;
  if (status === 401 || status === 403) {
    return `it answered ${status}; give it a valid token in a header, since the proxy has no OAuth flow`;
  }
  const said = clip(messageOf(rootCause(cause)), 300);
  return status === 404 || status === 405
    ? `it answered ${status}; check that its url is a Streamable HTTP endpoint`
    : said;
}

export class Connection {
  readonly #endpoint: Endpoint;
  readonly #events: ConnectionEvents;
  readonly #client: RelayClient;
  readonly #opening = new AbortController();
  #closeTransport: (() => Promise<void>) | undefined;
  #inFlight = 0;
  #lost = false;

  constructor(endpoint: Endpoint, events: ConnectionEvents) {
    this.#endpoint = endpoint;
    this.#events = events;
    this.#client = new RelayClient(endpoint, () => events.onToolsChanged?.());
    this.#client.onclose = () => this.#retire();
  }

  get isLegacy(): boolean {
    return this.#client.getProtocolEra() !== 'modern';
  }

  /** Throws `upstream_unavailable`. */
  async open(): Promise<void> {
    try {
      const transport = transportFor(this.#endpoint, (line) =>
        this.#events.log(`[${this.#endpoint.name}] ${clip(line, 2000)}`),
      );
      this.#closeTransport = () => transport.close();
      await this.#client.connect(transport, { signal: this.#opening.signal });
    } catch (error) {
      const exited = this.#lost && 'command' in this.#endpoint.target && /AbortError|closed/i.test(messageOf(error));
      void this.close();
      // The SDK would report only that we then gave up waiting.
      throw this.#unavailable(exited ? new Error(EXITED) : error);
    }
    // Without its subscription we would not hear of a changed tool.
    void this.#client.autoOpenedSubscription?.closed.then(() => this.#retire());
  }

  /** Every page. Throws `upstream_unavailable`. */
  async list(): Promise<Listing[]> {
    const listed: Json[] = [];
    let cursor: Json | undefined;
    try {
      for (let pages = 0; pages === 0 ? this.#client.getServerCapabilities()?.tools : cursor; pages++) {
        if (pages === MAX_PAGES) throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
        const request = { method: 'tools/list', params: cursor ? { cursor } : {} };
        const page = await this.#counted<JsonObject>(() => this.#client.request(request));
        for (const tool of isList(page['tools']) ? page['tools'] : []) listed.push(tool);
        cursor = page['nextCursor'];
      }
    } catch (error) {
      throw this.#unavailable(error);
    }
    return listed.filter((tool): tool is Listing => isObject(tool) && typeof tool['name'] === 'string');
  }

  /** Throws `UnknownOutcomeError` unless it is certain that the server did not take the call up. */
  async call({ name, inputSchema }: Listing, args: JsonObject, sending: Sending): Promise<ServerReply> {
    const hadSession = this.#client.transport?.sessionId !== undefined;
    // Without the output schema: holding a result to that is for the host.
    const options = { ...sending, timeout: NEVER_MS, toolDefinition: { name, inputSchema } as Tool };
    try {
      return {
        result: (await this.#counted(() => this.#client.callTool({ name, arguments: args }, options))) as JsonObject,
      };
    } catch (error) {
      if (error instanceof ProtocolError && error.code !== NO_REPLY) {
        return { error: { code: error.code, message: error.message, data: error.data } };
      }
      const status = error instanceof SdkHttpError ? error.status : 0;
      // The protocol says 404 for a session that is gone, and many servers say 400.
      if (hadSession && (status === 400 || status === 404)) throw this.#unavailable(error, 'session_lost');
      const turnedAway = status >= 400 && status < 500 && status !== 408 && status !== 499;
      if (turnedAway || UNCONNECTED.includes(codeOf(rootCause(error)) ?? '')) throw this.#unavailable(error);
      const why = sending.signal.aborted ? messageOf(sending.signal.reason) : clip(messageOf(rootCause(error)), 300);
      throw new UnknownOutcomeError(`no reply came from the server ${this.#endpoint.name}: ${why}`, { cause: error });
    }
  }

  async close(): Promise<void> {
    const closeTransport = this.#closeTransport;
    this.#closeTransport = undefined;
    this.#opening.abort();
    this.#retire();
    await closeTransport?.();
  }

  async #counted<Result>(request: () => Promise<Result>): Promise<Result> {
    this.#inFlight++;
    try {
      return await request();
    } catch (error) {
      // HTTP has no event for a lost server, and one that comes back may have other tools.
      const answered = error instanceof ProtocolError && error.code !== NO_REPLY;
      if ('url' in this.#endpoint.target && !answered && codeOf(error) !== 'REQUEST_TIMEOUT') this.#retire();
      throw error;
    } finally {
      this.#inFlight--;
      if (this.#lost) this.#retire();
    }
  }

  /** The calls under way may still be answered, so it closes only after the last of them. */
  #retire(): void {
    if (!this.#lost) {
      this.#lost = true;
      this.#events.onLost?.();
    }
    if (this.#inFlight === 0 && this.#closeTransport) void this.close();
  }

  #unavailable(cause: unknown, code = 'upstream_unavailable'): AgentrtError {
    return new AgentrtError(code, `the server ${this.#endpoint.name} is not available: ${problemOf(cause)}`, { cause });
  }
}

/** Starts a server only to see what it offers. */
export async function survey(
  endpoint: Endpoint,
  log: (line: string) => void,
): Promise<{ listings: Listing[]; isLegacy: boolean }> {
  // A server's own chatter matters only when it fails.
  let said: string[] = [];
  const connection = new Connection(endpoint, { log: (line) => (said = [...said.slice(-19), line]) });
  try {
    await connection.open();
    return { listings: await connection.list(), isLegacy: connection.isLegacy };
  } catch (error) {
    said.forEach((line) => log(line));
    throw error;
  } finally {
    await connection.close();
  }
}
