// Logs in to an HTTP server with the SDK's OAuth flow: a person consents in a browser, which comes back to loopback.
import { randomUUID } from 'node:crypto';
import { createServer, type Server } from 'node:http';
import { auth, discoverOAuthServerInfo, extractWWWAuthenticateParams, OAuthError } from '@modelcontextprotocol/client';
import { ABORTED, AgentrtError, clip, messageOf, raceAbort, systemClock } from '../core/index.ts';
import { listenOn, portOf } from '../http/index.ts';
import { authFetch, providerOf, type Grant, type Login } from './logins.ts';
import { isLoopback } from './target.ts';

const CONSENT_MS = 600_000;

/** What the server says to a request with no token: where its metadata is, and which scope it wants. */
async function challengeOf(
  url: string,
): Promise<{ resourceMetadataUrl?: URL | undefined; scope?: string | undefined }> {
  const response = await authFetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  return { resourceMetadataUrl, scope };
}

/** Whether the server names an authorization server. */
export async function offersLogin(url: string): Promise<boolean> {
  try {
    const found = await discoverOAuthServerInfo(url, { ...(await challengeOf(url)), fetchFn: authFetch });
    return found.authorizationServerMetadata !== undefined;
  } catch {
    return false;
  }
}

/** The query with which the browser comes back. Any web page can send it here, so only this login's `state` counts. */
function callbackAt(listener: Server, state: string): Promise<URLSearchParams> {
  return new Promise((resolve) => {
    listener.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?')[1]);
      if (query.get('state') !== state) return void response.writeHead(400).end();
      response.writeHead(200, { 'content-type': 'text/plain' });
      response.end('You can close this page, and go back to the terminal.', () => resolve(query));
    });
  });
}

function requireSecure(url: URL): void {
  if (url.protocol !== 'https:' && !isLoopback(url)) throw new Error(`${clip(url.href, 100)} does not use HTTPS`);
}

async function grantFor({ url, oauth }: Login, listener: Server, show: (url: string) => void): Promise<Grant> {
  requireSecure(new URL(url));
  const redirect = new URL(oauth.redirectUri ?? 'http://127.0.0.1:0/callback');
  await listenOn(listener, { host: '127.0.0.1', port: Number(redirect.port) }, 'oauth.redirect_uri');
  redirect.port = String(portOf(listener));
  const state = randomUUID();
  const callback = callbackAt(listener, state);

  const client = oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined;
  const grant: Grant = { redirectUri: redirect.href, client };
  const onRedirect = (address: URL): void => {
    requireSecure(address);
    show(address.href);
  };
  const provider = { ...providerOf(grant, onRedirect), state: () => state };
  const { resourceMetadataUrl, scope } = await challengeOf(url);
  const options = { serverUrl: url, resourceMetadataUrl, scope: oauth.scopes.join(' ') || scope, fetchFn: authFetch };
  await auth(provider, options);

  const query = await raceAbort(callback, { clock: systemClock, timeoutMs: CONSENT_MS });
  if (query === ABORTED) throw new Error('nobody consented within 10 minutes');
  const authorizationCode = query.get('code');
  if (!authorizationCode) throw new Error(`the authorization server said ${clip(query.get('error') ?? 'no', 100)}`);
  await auth(provider, { ...options, authorizationCode, iss: query.get('iss') ?? undefined });
  return grant;
}

/** `show` gets the address to open in a browser. Throws `login_failed`. */
export async function logIn(login: Login, show: (url: string) => void): Promise<void> {
  const listener = createServer();
  try {
    await login.save(await grantFor(login, listener, show));
  } catch (error) {
    // The message of an OAuthError can quote a whole response, tokens included.
    const said = error instanceof OAuthError ? `the authorization server said ${error.code}` : messageOf(error);
    const wayOut = /dynamic client registration/i.test(said)
      ? '; register a client there, and set oauth.client_id'
      : '';
    throw new AgentrtError('login_failed', `could not log in: ${clip(said, 300)}${wayOut}`);
  } finally {
    listener.close().closeAllConnections();
  }
}
