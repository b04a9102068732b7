// The SDK's HTTP transport, adjusted so that it posts a call once and a lost reply is noticed.
// With no OAuth provider it has no retry after a 401 or 403, and it resumes a broken stream with a GET.
import {
  isJSONRPCErrorResponse,
  isJSONRPCRequest,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type FetchLike,
  type JSONRPCErrorResponse,
  type RequestId,
} from '@modelcontextprotocol/client';
import { isObject, parseJson } from '../core/index.ts';
import { httpFetch } from '../http/index.ts';

/** The JSON-RPC code with which gateways report that no reply came. */
export const NO_REPLY = -32001;
export const TOOL_METHODS = ['tools/list', 'tools/call'];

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
  const source = error instanceof HttpErrorReply ? error.cause : error;
  return source instanceof SdkHttpError ? source.status : 0;
}

function withReply(error: unknown, id: RequestId): unknown {
  if (!(error instanceof SdkHttpError) || typeof error.data['text'] !== 'string') return error;
  const body = parseJson(error.data['text']);
  return isJSONRPCErrorResponse(body) && body.id === id ? new HttpErrorReply(body.error, error) : error;
}

/**
 * A `fetch` for one connection. The SDK posts a request again where a 307 or 308 points, and fetch does so after a 421.
 * Other requests may follow redirects, and a call goes straight to where the last of them was answered.
 */
function postingCallsOnce(): FetchLike {
  let answeredAt: string | URL | undefined;
  return async (url, init) => {
    if (typeof init?.body !== 'string') return httpFetch(url, init);
    const message = parseJson(init.body);
    if (!isObject(message) || message['method'] !== 'tools/call') {
      const response = await httpFetch(url, init);
      if (response.ok) answeredAt = url;
      return response;
    }
    // A stream cannot be sent twice.
    const body = new Blob([init.body]);
    const headers = new Headers(init.headers);
    headers.set('content-length', String(body.size));
    const once = { ...init, headers, body: body.stream(), duplex: 'half', redirect: 'manual' } as const;
    const response = await httpFetch(answeredAt ?? url, once);
    if (response.status < 300 || response.status >= 400) return response;
    await response.body?.cancel();
    throw new Error(`it answered the call with a redirect (${response.status})`);
  };
}

export class HttpTransport extends StreamableHTTPClientTransport {
  constructor(url: string, headers: Readonly<Record<string, string>>) {
    super(new URL(url), { requestInit: { headers }, fetch: postingCallsOnce() });
  }

  override async send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || !TOOL_METHODS.includes(message.method)) return super.send(message, options);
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
