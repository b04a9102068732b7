import type { Dispatcher, fetch as undiciFetch, RequestInit as UndiciInit } from 'undici';
import { proxySettings } from './proxies.ts';

/** A slow model or tool can be silent for many minutes, so only the caller's signal ends a wait. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

async function createClient(): Promise<{ fetch: typeof undiciFetch; dispatcher: Dispatcher }> {
  const { EnvHttpProxyAgent, fetch, Pool } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({
    ...proxySettings(process.env),
    // Many proxies open tunnels only to port 443, so a plain HTTP request is handed to the proxy as it is.
    proxyTunnel: false,
    factory: (origin, options) => new Pool(origin, { ...options, ...NO_TIMEOUTS }),
  });
  return { fetch, dispatcher };
}

let client: ReturnType<typeof createClient> | undefined;

/**
 * `fetch`, but it obeys HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and waits for a reply for as long as `init.signal` lets
 * it. The client is loaded, and the variables are read, at the first request.
 */
export async function httpFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const { fetch, dispatcher } = await (client ??= createClient());
  // The types of the package, of Node and of the page's check describe the same standard, in three versions.
  const response: unknown = await fetch(url, { ...(init as UndiciInit), dispatcher });
  return response as Response;
}

export interface HttpReply {
  readonly status: number;
  readonly text: string;
}

/** One POST through the same client, at a fraction of the cost of `fetch`. It follows no redirect, and fails after `timeoutMs` of silence. */
export async function httpPost(
  { origin, pathname: path }: URL,
  {
    timeoutMs,
    ...request
  }: { headers: Record<string, string>; body: string; timeoutMs: number; signal: AbortSignal | undefined },
): Promise<HttpReply> {
  const { dispatcher } = await (client ??= createClient());
  const { statusCode, body } = await dispatcher.request({
    origin,
    path,
    method: 'POST',
    ...request,
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
  });
  return { status: statusCode, text: await body.text() };
}
