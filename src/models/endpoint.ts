// Where a model is served, and with what key, as the environment says.
import { AgentrtError } from '../core/index.ts';

interface Settings {
  readonly urlVariable: string;
  readonly defaultUrl: string;
  /** The first that is set is used. */
  readonly keyVariables: readonly string[];
}

const PROVIDERS = {
  openai: { urlVariable: 'OPENAI_BASE_URL', defaultUrl: 'https://api.openai.com/v1', keyVariables: ['OPENAI_API_KEY'] },
  anthropic: {
    urlVariable: 'ANTHROPIC_BASE_URL',
    defaultUrl: 'https://api.anthropic.com',
    keyVariables: ['ANTHROPIC_API_KEY'],
  },
  google: {
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    defaultUrl: 'https://generativelanguage.googleapis.com',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  },
  ollama: { urlVariable: 'OLLAMA_HOST', defaultUrl: 'http://127.0.0.1:11434', keyVariables: [] },
} as const satisfies Record<string, Settings>;

export type Provider = keyof typeof PROVIDERS;

export interface Endpoint {
  readonly provider: Provider;
  readonly model: string;
  readonly url: URL;
  readonly key: string | undefined;
  /** The names of the settings, for messages that say what to check. */
  readonly urlVariable: string;
  readonly keyVariable: string | undefined;
  /** The size of context that the user asked for. */
  readonly contextTokens?: number;
}

export const invalidModel = (problem: string): AgentrtError => new AgentrtError('invalid_model', problem);
export const isProvider = (kind: string): kind is Provider => Object.hasOwn(PROVIDERS, kind);

/** Ollama's own programs take `host`, `host:port` and `:port` as well as a URL. */
function ollamaAddress(given: string): string {
  if (given.includes('://')) return given;
  const [, host, port = ':11434', path = ''] = /^(.*?)(:\d+)?(\/.*)?$/s.exec(given) ?? [];
  return `http://${host || '127.0.0.1'}${port}${path}`;
}

function ollamaContext(env: NodeJS.ProcessEnv): number | undefined {
  const given = env['OLLAMA_CONTEXT_LENGTH']?.trim() ?? '';
  if (!/^\d{0,9}$/.test(given)) throw invalidModel('OLLAMA_CONTEXT_LENGTH must be a number of tokens, such as 32768');
  return Number(given) || undefined;
}

/** Throws `invalid_model`. */
export function endpointFor(provider: Provider, model: string, env: NodeJS.ProcessEnv): Endpoint {
  const { urlVariable, defaultUrl, keyVariables }: Settings = PROVIDERS[provider];
  const given = env[urlVariable]?.trim() || defaultUrl;
  const url = URL.parse(provider === 'ollama' ? ollamaAddress(given) : given);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw invalidModel(`${urlVariable} must be an http or https URL without a password, such as ${defaultUrl}`);

  const keyVariable = keyVariables.find((name) => env[name]?.trim()) ?? keyVariables[0];
  const key = (keyVariable && env[keyVariable]?.trim()) || undefined;
  if (keyVariable && !key && url.origin === new URL(defaultUrl).origin)
    throw invalidModel(`set ${keyVariable}, or ${urlVariable} for another endpoint`);
  // An HTTP client would refuse it with a message that quotes it.
  if (key && /[^ -~]/.test(key)) throw invalidModel(`${keyVariable} has a character that no key has; copy it again`);

  const endpoint = { provider, model, url, key, urlVariable, keyVariable };
  return provider === 'ollama' ? { ...endpoint, contextTokens: ollamaContext(env) } : endpoint;
}

/** `path` below `base`, which keeps its query, as Azure's `?api-version=` needs. `ending` is taken off `base` first. */
export function urlBelow(base: URL, path: string, ending?: RegExp): URL {
  const url = new URL(base);
  url.pathname = base.pathname.replace(/\/+$/, '').replace(ending ?? '', '') + path;
  return url;
}

export const isAzureDeployment = ({ pathname, searchParams }: URL): boolean =>
  searchParams.has('api-version') || pathname.includes('/openai/deployments/');
