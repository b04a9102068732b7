// One session with an upstream server, from its start to its loss.
import { isInputRequiredResult, ProtocolError, type Progress, type Tool } from '@modelcontextprotocol/client';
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
import { RelayClient, transportFor } from './client.ts';
import type { Endpoint } from './config.ts';
import { HttpErrorReply, NO_REPLY, statusOf } from './http.ts';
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

/** The server's words, if its reply says that the call failed. */
export function errorIn(reply: ServerReply): string | undefined {
  if ('error' in reply) return reply.error.message;
  const { isError, content } = reply.result;
  if (isError !== true) return undefined;
  const texts = (isList(content) ? content : []).map((block) => (isObject(block) ? block['text'] : undefined));
  return texts.filter((text) => typeof text === 'string').join('\n') || 'the server said that the call failed';
}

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
  const status = statusOf(cause);
  if (status === 401 || status === 403) {
    return `it answered ${status}; give it a valid token in a header, since the proxy has no OAuth flow`;
  }
  const said = clip(messageOf(rootCause(cause)), 300);
  return status === 404 || status === 405
    ? `it answered ${status}; check that its url is a Streamable HTTP endpoint`
    : said;
}

/** A status with which a server itself refuses a request. 408, 499 and 5xx often come from a gateway that gave up. */
const isRefusal = (status: number): boolean => status >= 400 && status < 500 && status !== 408 && status !== 499;

/** The server's own JSON-RPC error, if that is what `error` holds. */
function errorReplyIn(error: unknown): ServerReply | undefined {
  const inBody = error instanceof HttpErrorReply && isRefusal(statusOf(error)) ? error.reply : undefined;
  const reply = error instanceof ProtocolError ? error : inBody;
  if (!reply || reply.code === NO_REPLY) return undefined;
  return { error: { code: reply.code, message: reply.message, data: reply.data } };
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

  /** Whether the server has given this connection an HTTP session, which it can lose without telling us. */
  get hasSession(): boolean {
    return this.#client.transport?.sessionId !== undefined;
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

  /**
   * Sends a call once. It throws `session_lost` if the call may be sent again in a new session, `upstream_unavailable`
   * if the call was not delivered or is a read that was refused, and otherwise `UnknownOutcomeError`.
   */
  async call(
    { name, inputSchema }: Listing,
    args: JsonObject,
    { isChange, ...sending }: Sending & { readonly isChange: boolean },
  ): Promise<ServerReply> {
    const hadSession = this.hasSession;
    const options = {
      ...sending,
      timeout: NEVER_MS,
      // Given the definition, the SDK does not list and then resend on a header mismatch. The output schema is left
      // out, because checking a result against it is the host's job.
      toolDefinition: { name, inputSchema } as Tool,
      // Otherwise the SDK answers `input_required` by sending the call again.
      allowInputRequired: isChange,
    };
    let isSessionLost = false;
    try {
      const result = await this.#counted(() =>
        this.#client.callTool({ name, arguments: args }, options).catch(async (error: unknown) => {
          isSessionLost = hadSession && (await this.#meansSessionLost(statusOf(error), isChange));
          throw error;
        }),
      );
      if (isInputRequiredResult(result))
        throw new Error('it asked for the call again with more input, which is not supported');
      return { result: result as JsonObject };
    } catch (error) {
      if (isSessionLost) throw this.#unavailable(error, 'session_lost');
      const reply = errorReplyIn(error);
      if (reply) return reply;
      const isUndelivered = UNCONNECTED.includes(codeOf(rootCause(error)) ?? '');
      if (isUndelivered || (!isChange && isRefusal(statusOf(error)))) throw this.#unavailable(error);
      const why = sending.signal.aborted ? messageOf(sending.signal.reason) : problemOf(error);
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

  /**
   * The protocol says 404 for a session that is gone. Many servers say 400, which is reason enough to send a read
   * again. A server may also say 404 of a change that it has acted on, but then the session still works.
   */
  async #meansSessionLost(status: number, isChange: boolean): Promise<boolean> {
    if (!isChange) return status === 400 || status === 404;
    if (status !== 404) return false;
    return this.#client.request({ method: 'tools/list' }).then(
      () => false,
      (error: unknown) => statusOf(error) === 404,
    );
  }

  /** Runs a request, and keeps the transport open until it has ended. */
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
