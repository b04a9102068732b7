// The OAuth tokens of HTTP servers: where they are kept, and how they are renewed. No token is ever part of a message.
import { mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  auth,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { AgentrtError, codeOf, hashOf, isObject, parseJson } from '../core/index.ts';
import { ifPresent, readText, remove, replaceFile } from '../disk/index.ts';
import { httpFetch } from '../http/index.ts';
import { loginsFolder } from '../project/index.ts';
import type { Endpoint } from './config.ts';
import { expanded, type OAuth } from './target.ts';

const VERSION = 1;
const REQUEST_MS = 20_000;
/** A token is renewed this long before it expires, so that it does not expire on its way. */
const MARGIN_MS = 30_000;
/** A lock that is older than this was left by a process that died. */
const STALE_LOCK_MS = 3 * REQUEST_MS;

/** What the SDK's flow learns, from one step to the next. */
export interface Grant {
  redirectUri: string;
  client?: StoredOAuthClientInformation | undefined;
  discovery?: OAuthDiscoveryState | undefined;
  tokens?: StoredOAuthTokens | undefined;
  expiresAt?: number | undefined;
}

export const authFetch: FetchLike = (url, init) => httpFetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });

/** Has the SDK's flow read and change `grant`. `onRedirect` gets the address at which a person must consent. */
export function providerOf(grant: Grant, onRedirect: (url: URL) => void): OAuthClientProvider {
  let verifier = '';
  return {
    redirectUrl: grant.redirectUri,
    clientMetadata: { client_name: 'agentrt', redirect_uris: [grant.redirectUri], token_endpoint_auth_method: 'none' },
    // Its warnings can quote a whole response of the token endpoint.
    sdkLogger: { debug() {}, warn() {} },
    clientInformation: () => grant.client,
    saveClientInformation: (client) => void (grant.client = client),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => void (grant.discovery = discovery),
    tokens: () => grant.tokens,
    saveTokens(tokens) {
      grant.tokens = tokens;
      grant.expiresAt = tokens.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined;
    },
    invalidateCredentials: () => void (grant.tokens = undefined),
    codeVerifier: () => verifier,
    saveCodeVerifier: (text) => void (verifier = text),
    redirectToAuthorization: onRedirect,
  };
}

/** The user's login to one server. It holds only for configs in one folder, and for the URL, client and scopes that they name. */
export class Login {
  readonly url: string;
  readonly oauth: OAuth;
  readonly #name: string;
  readonly #file: string;

  /** Nothing for a server that has no `oauth`. */
  static of({ name, target, folder }: Endpoint): Login | undefined {
    const filled = 'url' in target && target.oauth ? expanded(target) : undefined;
    return filled?.oauth && new Login(name, folder, filled.url, filled.oauth);
  }

  private constructor(name: string, folder: string, url: string, oauth: OAuth) {
    this.url = url;
    this.oauth = oauth;
    this.#name = name;
    const key = hashOf([realpathSync(folder), url, oauth.clientId ?? '', oauth.scopes]);
    this.#file = join(loginsFolder(), `${key.slice(0, 32)}.json`);
  }

  /** An access token, renewed if it is about to expire or is the one that was `refused`. Throws `login_required`. */
  async token(refused?: string): Promise<string> {
    const usable = ({ tokens, expiresAt = Infinity }: Grant): string | undefined => {
      const isExpiring = tokens?.refresh_token !== undefined && expiresAt - MARGIN_MS < Date.now();
      return isExpiring || tokens?.access_token === refused ? undefined : tokens?.access_token;
    };
    // It is read again under the lock, because another process may just have spent the refresh token.
    return usable(this.#read()) ?? this.#locked(async () => usable(this.#read()) ?? this.#renew(this.#read()));
  }

  save(grant: Grant): Promise<void> {
    return this.#locked(() => Promise.resolve(this.#write(grant)));
  }

  forget(): Promise<void> {
    return this.#locked(() => Promise.resolve(remove(this.#file)));
  }

  async #renew(grant: Grant): Promise<string> {
    const provider = providerOf(grant, () => {});
    const result = await auth(provider, { serverUrl: this.url, fetchFn: authFetch }).catch(() => undefined);
    if (result !== 'AUTHORIZED' || !grant.tokens) throw this.#required('its login could not be renewed');
    this.#write(grant);
    return grant.tokens.access_token;
  }

  #read(): Grant {
    const stored = parseJson(readText(this.#file));
    if (!isObject(stored) || stored['version'] !== VERSION) throw this.#required('it needs a login');
    return stored['grant'] as Grant;
  }

  #write(grant: Grant): void {
    replaceFile(this.#file, JSON.stringify({ version: VERSION, grant }), { mode: 0o600 });
  }

  async #locked<Result>(work: () => Promise<Result>): Promise<Result> {
    mkdirSync(loginsFolder(), { recursive: true, mode: 0o700 });
    // For those who keep their home folder in git.
    const ignore = join(loginsFolder(), '.gitignore');
    if (!readText(ignore)) writeFileSync(ignore, '*\n');
    const lock = `${this.#file}.lock`;
    const unlock = (): void => rmSync(lock, { recursive: true, force: true });
    for (;;) {
      try {
        mkdirSync(lock);
        break;
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
        if (Date.now() - (ifPresent(() => statSync(lock).mtimeMs) ?? Infinity) > STALE_LOCK_MS) unlock();
        await sleep(50);
      }
    }
    return work().finally(unlock);
  }

  #required(problem: string): AgentrtError {
    const command = `agentrt-proxy login --config FILE ${this.#name}`;
    return new AgentrtError('login_required', `${problem}; the user can log in with ${command}`);
  }
}
