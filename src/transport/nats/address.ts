// From a URL and the environment to the client's own options.
import { readFileSync } from 'node:fs';
import type * as Client from '@nats-io/transport-node';
import { AgentrtError, codeOf } from '../../core/index.ts';

export interface Address {
  /** With no user, password or token: the only form that is ever printed. */
  readonly location: string;
  readonly urls: readonly URL[];
}

function decoded(part: string): string | undefined {
  try {
    return decodeURIComponent(part);
  } catch {
    return undefined;
  }
}

/** Parses one URL, or a cluster's URLs with commas between. Errors never quote the text, as it may hold a password. */
export function parseAddress(text: string): Address {
  const urls = text.split(/,\s*(?=\w+:\/\/)/).map((one) => {
    const url = /^(nats|tls):\/\/[^/?#]+\/?$/i.test(one) && URL.canParse(one) ? new URL(one) : undefined;
    if (url && decoded(url.username + url.password) !== undefined) return url;
    const form = 'the transport must be "files" or a URL such as nats://user:password@host:4222';
    throw new AgentrtError('usage', `${form}; percent-encode any / ? # % in a password`);
  });
  return { urls, location: urls.map(({ protocol, host }) => `${protocol}//${host}`).join() };
}

export function optionsFor({ urls }: Address, env: NodeJS.ProcessEnv, client: typeof Client): Client.ConnectionOptions {
  const file = (variable: string): string | undefined => {
    const path = env[variable];
    try {
      return path ? readFileSync(path, 'utf8') : undefined;
    } catch (error) {
      // The value is not shown: it may be the secret itself, put there in place of its path.
      throw new AgentrtError('usage', `${variable} must name a file that can be read (${codeOf(error)})`);
    }
  };
  const signer = (variable: string, make: (text: string) => Client.Authenticator): Client.Authenticator[] => {
    const text = file(variable);
    try {
      const authenticators = text === undefined ? [] : [make(text.trim())];
      // Sign once now to check the key, because the client would report a failure to sign only as a time-out.
      for (const authenticate of authenticators) authenticate('nonce');
      return authenticators;
    } catch {
      throw new AgentrtError('usage', `${variable} names a file that holds no usable key`);
    }
  };
  const [ca, cert, key] = ['NATS_CA', 'NATS_CERT', 'NATS_KEY'].map(file);
  const named = urls.find(({ username }) => username);
  const user = (named && decoded(named.username)) || env['NATS_USER'];
  const pass = (named && decoded(named.password)) || env['NATS_PASSWORD'];
  const needsTls = urls.some(({ protocol }) => protocol === 'tls:') || Boolean(ca ?? cert);
  return {
    servers: urls.map(({ host }) => host),
    // By NATS's custom, a name with no password is a token.
    ...(pass ? { user, pass } : { token: user || env['NATS_TOKEN'] }),
    authenticator: [
      ...signer('NATS_CREDS', (text) => client.credsAuthenticator(Buffer.from(`${text.replaceAll('\r', '')}\n`))),
      ...signer('NATS_NKEY', (text) => client.nkeyAuthenticator(Buffer.from(text))),
    ],
    ...(needsTls && { tls: { ca, cert, key } }),
  };
}
