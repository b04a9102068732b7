// The SDK's HTTP transport, adjusted so that it posts a call once, a lost reply is noticed and a session is ended.
// It is given no OAuth provider, with which it would post a call again after a 401 or 403. It resumes a broken stream with a GET.
import {
  InsufficientScopeError,
  isJSONRPCErrorResponse,
  isJSONRPCRequest,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type FetchLike,
  type JSONRPCErrorResponse,
  type RequestId,
} from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { isObject, parseJson, raceAbort, systemClock } from '../core/index.ts';
import { httpFetch } from '../http/index.ts';
import { withExactNumbers } from './exact-numbers.ts';
import type { Login } from './logins.ts';
import type { HttpTarget } from './target.ts';

/** The JSON-RPC code with which gateways report that no reply came. */
export const NO_REPLY = -32001;
export const RELAYED_METHODS = [
  'tools/list',
  'tools/call',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'prompts/list',
  'prompts/get',
];
/** How long a server gets to confirm the end of a session. */
const ENDING_MS = 1500;

/** An HTTP error whose body is a JSON-RPC error for that very request. Its cause is the SDK's error. */
export class HttpErrorReply extends Error {
  readonly reply: JSONRPCErrorResponse['error'];

  constructor(reply: JSONRPCErrorResponse['error'], cause: SdkHttpError) {
    super(cause.message, { cause });
    this.reply = reply;
  }
}

/** The HTTP status that a request failed with, or 0. */
export function statusOf(error: unknown): number {
  if (error instanceof InsufficientScopeError) return 403;
  const source = error instanceof HttpErrorReply ? error.cause : error;
  return source instanceof SdkHttpError ? source.status : 0;
}

function withReply(error: unknown, id: RequestId): unknown {
  if (!(error instanceof SdkHttpError) || typeof error.data['text'] !== 'string') return error;
  const body = parseJson(error.data['text']);
  return isJSONRPCErrorResponse(body) && body.id === id ? new HttpErrorReply(body.error, error) : error;
}

/** A stream of events, with exact numbers in their messages. */
function exactEvents(resumedAfter: string | null): TransformStream<string, string> {
  let parser: ReturnType<typeof createParser>;
  return new TransformStream({
    start(stream) {
      const send = (fields: Record<string, string | undefined>): void => {
        const lines = Object.entries(fields).map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\n`));
        stream.enqueue(`${lines.join('')}\n`);
      };
      // The SDK would forget its place if a resumed stream ended before its first event, and never get the reply.
      if (resumedAfter !== null) send({ id: resumedAfter, data: '' });
      parser = createParser({
        onEvent: ({ id, event, data }) => send({ id, event, data: withExactNumbers(data).replaceAll('\n', ' ') }),
        onRetry: (ms) => send({ retry: String(ms) }),
      });
    },
    transform: (chunk) => parser.feed(chunk),
  });
}

async function withExactBody(response: Response, resumedAfter: string | null): Promise<Response> {
  const { body, status, statusText, headers } = response;
  if (!body) return response;
  const exact = /^text\/event-stream/i.test(headers.get('content-type') ?? '')
    ? body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(exactEvents(resumedAfter))
        .pipeThrough(new TextEncoderStream())
    : withExactNumbers(await response.text());
  return new Response(exact, { status, statusText, headers });
}

/** Sends the login's token. Unless the request may be sent only once, a 401 renews the token and sends it again. */
async function fetchAs(login: Login | undefined, url: string | URL, init: RequestInit | undefined): Promise<Response> {
  if (!login) return httpFetch(url, init);
  const sendWith = (token: string): Promise<Response> => {
    const headers = new Headers(init?.headers);
    headers.set('authorization', `Bearer ${token}`);
    return httpFetch(url, { ...init, headers });
  };
  const token = await login.token();
  const response = await sendWith(token);
  if (response.status !== 401 || init?.body instanceof ReadableStream) return response;
  await response.body?.cancel();
  return sendWith(await login.token(token));
}

/**
 * A `fetch` for one connection. The SDK posts a request again where a 307 or 308 points, and fetch does so after a 421.
 * Other requests may follow redirects, and a call goes straight to where the last of them was answered.
 */
function postingCallsOnce(login: Login | undefined): FetchLike {
  let answeredAt: string | URL | undefined;
  return async (url, init) => {
    if (typeof init?.body !== 'string') {
      const response = await fetchAs(login, url, init);
      return response.ok ? withExactBody(response, new Headers(init?.headers).get('last-event-id')) : response;
    }
    const message = parseJson(init.body);
    if (!isObject(message) || message['method'] !== 'tools/call') {
      const response = await fetchAs(login, url, init);
      if (response.ok) answeredAt = url;
      return response;
    }
    // A stream cannot be sent twice.
    const body = new Blob([init.body]);
    const headers = new Headers(init.headers);
    headers.set('content-length', String(body.size));
    const once = { ...init, headers, body: body.stream(), duplex: 'half', redirect: 'manual' } as const;
    const response = await fetchAs(login, answeredAt ?? url, once);
    if (response.status < 300 || response.status >= 400) return withExactBody(response, null);
    await response.body?.cancel();
    throw new Error(`it answered the call with a redirect (${response.status})`);
  };
}

export class HttpTransport extends StreamableHTTPClientTransport {
  #closing: Promise<void> | undefined;

  constructor({ url, headers }: HttpTarget, login: Login | undefined) {
    super(new URL(url), { requestInit: { headers }, fetch: postingCallsOnce(login) });
  }

  override close(): Promise<void> {
    if (this.sessionId === undefined && !this.#closing) return super.close();
    return (this.#closing ??= this.#endSession().then(() => super.close()));
  }

  /** A server that refuses, or is gone, is left to expire the session. */
  async #endSession(): Promise<void> {
    await raceAbort(
      this.terminateSession().catch(() => {}),
      { clock: systemClock, timeoutMs: ENDING_MS },
    );
  }

  override async send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || !RELAYED_METHODS.includes(message.method)) return super.send(message, options);
    // Without this, a request whose response stream breaks would wait for its time-out. The client ignores it if the
    // real response came first.
    const error = { code: NO_REPLY, message: 'the connection ended before the reply' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    try {
      await super.send(message, { ...options, onRequestStreamEnd });
    } catch (failure) {
      throw withReply(failure, message.id);
    }
  }
}
