// One session with an upstream server, from its start to its loss.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  InsufficientScopeError,
  isInputRequiredResult,
  ProtocolError,
  type Progress,
  type Tool,
} from '@modelcontextprotocol/client';
import {
  AgentrtError,
  clip,
  codeOf,
  isList,
  isObject,
  MAX_TIMER_MS,
  messageOf,
  UnknownOutcomeError,
  type JsonObject,
} from '../core/index.ts';
import { RelayClient, transportFor } from './client.ts';
import type { Endpoint } from './config.ts';
import { HttpErrorReply, NO_REPLY, statusOf } from './http.ts';
import type { Listing } from './listing.ts';
import { allPages, MAX_PAGES } from './paging.ts';

/** The gate keeps the time, so the SDK's own timer is set as far off as a timer goes. */
const NEVER_MS = MAX_TIMER_MS;
/** Between the rounds of a read that its server is still working on. */
const ROUND_PAUSE_MS = 250;
/** Failures to connect or to get a token, after which nothing can have been sent. */
const UNCONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'login_required'];

const METHOD_NOT_FOUND = -32601;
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
  /** The caller's `traceparent`, `tracestate` and `baggage`. */
  readonly trace?: Readonly<Record<string, string>> | undefined;
}

/** What is asked of a server. A tool's call comes with the tool's listing. */
export interface Request {
  readonly method: string;
  readonly params: JsonObject;
  readonly listing?: Listing;
  readonly isChange: boolean;
}

/** The member that holds the items, and the capability that a server declares, for each method that lists. */
const LISTS = {
  'tools/list': ['tools', 'tools'],
  'resources/list': ['resources', 'resources'],
  'resources/templates/list': ['resourceTemplates', 'resources'],
  'prompts/list': ['prompts', 'prompts'],
} as const;

export type ListMethod = keyof typeof LISTS;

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
  if (cause instanceof InsufficientScopeError) {
    return `its token lacks the scope ${clip(cause.requiredScope ?? 'for this', 200)}; with oauth, add that to its scopes and log in again`;
  }
  const status = statusOf(cause);
  if (status === 401 || status === 403) {
    return `it answered ${status}; give it a valid token in a header, or set "oauth: true" and run agentrt-proxy login`;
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

/** The answer to a server that asks questions. We declare no way to answer them, since nobody approved the answers. */
function refusalOf(questions: readonly unknown[]): JsonObject {
  const asked = questions.map((question) => {
    const { method, params } = isObject(question) ? question : ({} as JsonObject);
    return isObject(params) && typeof params['message'] === 'string' ? params['message'] : method;
  });
  const text = `agentrt: the server did not finish this call, because it needs input that cannot be given through agentrt: ${clip(JSON.stringify(asked), 500)}`;
  return { content: [{ type: 'text', text }], isError: true };
}

export class Connection {
  readonly #endpoint: Endpoint;
  readonly #events: ConnectionEvents;
  readonly #client: RelayClient;
  readonly #opening = new AbortController();
  #closeTransport: (() => Promise<void>) | undefined;
  #closing: Promise<void> | undefined;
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

  /** Whether it rests on an HTTP session or a login, which the server can drop without telling us. */
  get canLapse(): boolean {
    return this.#hasSession || this.#hasLogin;
  }

  get #hasSession(): boolean {
    return this.#client.transport?.sessionId !== undefined;
  }

  get #hasLogin(): boolean {
    return 'oauth' in this.#endpoint.target;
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
  async list(method: ListMethod): Promise<JsonObject[]> {
    const [key, capability] = LISTS[method];
    if (!this.#client.getServerCapabilities()?.[capability]) return [];
    try {
      const { items, isCut } = await allPages(key, (cursor) =>
        this.#counted<JsonObject | undefined>(() =>
          this.#client.request({ method, params: cursor === undefined ? {} : { cursor } }).catch((error: unknown) => {
            // The server meant the end by its empty cursor, or declares more than it has.
            const reply = errorReplyIn(error);
            const isUnknownMethod = reply && 'error' in reply && reply.error.code === METHOD_NOT_FOUND;
            if (isUnknownMethod || (cursor === '' && (reply || statusOf(error)))) return undefined;
            throw error;
          }),
        ),
      );
      if (isCut) this.#events.log(`${this.#endpoint.name}: only the first ${MAX_PAGES} pages of its ${key} were read`);
      return items;
    } catch (error) {
      throw this.#unavailable(error);
    }
  }

  async listTools(): Promise<Listing[]> {
    return (await this.list('tools/list')).filter((tool): tool is Listing => typeof tool['name'] === 'string');
  }

  /**
   * Sends a change once, and a read for as many rounds as its server asks. It throws `session_lost` if the request may
   * be sent again on a new connection, `upstream_unavailable` if it was not delivered or is a read that was refused,
   * and otherwise `UnknownOutcomeError`.
   */
  async send(request: Request, sending: Sending): Promise<ServerReply> {
    const { isChange } = request;
    const hadSession = this.#hasSession;
    let isSessionLost = false;
    let result: JsonObject | undefined;
    try {
      result = await this.#counted(() =>
        this.#rounds(request, sending).catch(async (error: unknown) => {
          const status = statusOf(error);
          const needsNewToken = this.#hasLogin && !isChange && status === 401;
          isSessionLost = needsNewToken || (hadSession && (await this.#meansSessionLost(status, isChange)));
          throw error;
        }),
      );
    } catch (error) {
      if (isSessionLost) throw this.#unavailable(error, 'session_lost');
      const reply = errorReplyIn(error);
      if (reply) return reply;
      const isUndelivered = UNCONNECTED.includes(codeOf(rootCause(error)) ?? '');
      if (isUndelivered || (!isChange && isRefusal(statusOf(error)))) throw this.#unavailable(error);
      const why = sending.signal.aborted ? messageOf(sending.signal.reason) : problemOf(error);
      throw new UnknownOutcomeError(`no reply came from the server ${this.#endpoint.name}: ${why}`, { cause: error });
    }
    if (result) return { result };
    throw new UnknownOutcomeError(
      `the server ${this.#endpoint.name} has not finished, and asked to be sent the call again, which is never done for a change`,
    );
  }

  async close(): Promise<void> {
    const closeTransport = this.#closeTransport;
    this.#closeTransport = undefined;
    this.#opening.abort();
    this.#retire();
    await (this.#closing ??= closeTransport?.());
  }

  /** The result, or nothing for a change that would need another round. */
  async #rounds({ method, params, listing, isChange }: Request, sending: Sending): Promise<JsonObject | undefined> {
    const { trace, ...rest } = sending;
    // Without `allowInputRequired`, the SDK answers `input_required` by sending the call again.
    const options = { ...rest, timeout: NEVER_MS, allowInputRequired: true };
    for (let state = {}; ; await sleep(ROUND_PAUSE_MS, undefined, { signal: sending.signal })) {
      const sent = { ...params, ...state, ...(trace && { _meta: trace }) };
      // Given the definition, the SDK does not list and then resend on a header mismatch. The output schema is left
      // out, because checking a result against it is the host's job.
      const toolDefinition = listing && ({ name: listing.name, inputSchema: listing['inputSchema'] } as Tool);
      const result: unknown = await (toolDefinition
        ? this.#client.callTool({ ...sent, name: toolDefinition.name }, { ...options, toolDefinition })
        : this.#client.request({ method, params: sent }, options));
      if (!isInputRequiredResult(result)) return result as JsonObject;
      const questions = Object.values(result.inputRequests ?? {});
      if (questions.length > 0) return refusalOf(questions);
      if (isChange) return undefined;
      state = { requestState: result.requestState };
    }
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
    return { listings: await connection.listTools(), isLegacy: connection.isLegacy };
  } catch (error) {
    said.forEach((line) => log(line));
    throw error;
  } finally {
    await connection.close();
  }
}
