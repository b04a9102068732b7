// The proxy settings in the environment.
import { AgentrtError } from '../core/index.ts';

const THIS_MACHINE = 'localhost,127.0.0.1,[::1],0.0.0.0';

/** Lower case comes first, as for curl. */
const variablesFor = (name: string): string[] => [name, name.toUpperCase()];

/** The proxy's URL, or '' for none. `host:port` is an HTTP proxy. An error never quotes the value, which can hold a password. */
function proxyIn(env: NodeJS.ProcessEnv, name: string): string {
  const variable = variablesFor(name).find((candidate) => env[candidate]?.trim());
  if (!variable) return '';
  const value = env[variable]?.trim() ?? '';
  // The client always leaves names to a SOCKS proxy to resolve, which is what the `h` asks for.
  const url = URL.parse(value.includes('://') ? value.replace(/^socks5h:/, 'socks5:') : `http://${value}`);
  if (url && /^(https?|socks5):$/.test(url.protocol)) return url.href;
  const problem = `${variable} must be an http, https or socks5 URL, such as http://proxy.example:3128`;
  throw new AgentrtError('invalid_argument', problem);
}

/** A proxy elsewhere cannot reach this machine's own servers, so they go direct unless the list is set and empty. */
function directHosts(env: NodeJS.ProcessEnv): string {
  const lists = variablesFor('no_proxy').flatMap((variable) => env[variable]?.trim() ?? []);
  const listed = lists.find(Boolean) ?? lists[0];
  return listed === '' || listed === '*' ? listed : `${THIS_MACHINE},${listed ?? ''}`;
}

/** Throws `invalid_argument`. */
export const proxySettings = (env: NodeJS.ProcessEnv): { httpProxy: string; httpsProxy: string; noProxy: string } => ({
  httpProxy: proxyIn(env, 'http_proxy'),
  httpsProxy: proxyIn(env, 'https_proxy'),
  noProxy: directHosts(env),
});

/** The names of the variables that name a proxy, for messages that say what to check. */
export const proxyVariables = (env: NodeJS.ProcessEnv): string[] =>
  ['http_proxy', 'https_proxy'].flatMap((name) => variablesFor(name).find((variable) => env[variable]?.trim()) ?? []);
