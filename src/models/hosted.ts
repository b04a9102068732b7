// Anthropic, Google and OpenAI's Responses API. Their rules change with each model, and the AI SDK's packages keep up
// with them. A package is loaded at its model's first call.
import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { parseJson, type Model, type ModelRequest, type ModelResponse } from '../core/index.ts';
import { readStream, sdkResponse } from './ai-sdk-reply.ts';
import { failureIn, sdkCall, withProviderDefaults } from './ai-sdk.ts';
import type { CallOptions } from './conversation.ts';
import { urlBelow, type Endpoint } from './endpoint.ts';
import { EndpointError, modelErrorIn, modelFailure } from './failure.ts';
import { countOf, fieldsOf } from './fields.ts';
import { keyHeaders, lookUp, send } from './http.ts';

type Connect = (settings: { baseURL: string; apiKey: string; fetch: typeof fetch }) => Promise<LanguageModelV3>;

const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key'];

/** Sends a package's request, with the key and the query that the endpoint has. */
function sendFor(endpoint: Endpoint, address: string, init: RequestInit = {}): Promise<Response> {
  const url = new URL(address);
  for (const [key, value] of endpoint.url.searchParams) url.searchParams.set(key, value);
  const others = [...new Headers(init.headers)].filter(([header]) => !KEY_HEADERS.includes(header));
  return send(endpoint, url, { ...init, headers: { ...Object.fromEntries(others), ...keyHeaders(endpoint) } });
}

/** An `Error` with no status is the package's own, such as one about a setting. */
function asModelError(name: string, endpoint: Endpoint, error: unknown): Error {
  const isFromEndpoint = !(error instanceof Error) || 'statusCode' in error;
  const failure = failureIn(error);
  return (
    modelErrorIn(error) ??
    (isFromEndpoint ? new EndpointError(endpoint, failure) : modelFailure(name, failure, endpoint.key))
  );
}

function hostedModel(
  name: string,
  endpoint: Endpoint,
  connect: Connect,
  adjust = (call: LanguageModelV3CallOptions) => call,
): Model {
  const { url, key } = endpoint;
  // `sendFor` adds the real key. Without one here, a package would look for its own in the environment.
  const settings = { baseURL: url.origin + url.pathname, apiKey: 'none' };

  async function generate(request: ModelRequest, options: CallOptions): Promise<ModelResponse> {
    const call = adjust(withProviderDefaults(sdkCall(name, request, options.signal)));
    let plain: Response | undefined;
    const streaming = await connect({
      ...settings,
      fetch: async (address, init) => {
        const response = await sendFor(endpoint, address as string, init);
        if (/event-stream/.test(response.headers.get('content-type') ?? '')) return response;
        plain = response;
        throw new Error('the reply is not a stream');
      },
    });
    try {
      const { stream } = await streaming.doStream(call);
      return sdkResponse({ name, request, key }, await readStream(name, stream, options));
    } catch (error) {
      if (!plain) throw error;
    }
    // Some gateways answer with plain JSON. The package reads that as the reply to a plain request, which is not sent.
    const body = await plain.text();
    const parsed = fieldsOf(parseJson(body));
    if (parsed['error'] || Object.keys(parsed).length === 0) throw new EndpointError(endpoint, { status: 200, body });
    const reading = await connect({ ...settings, fetch: async () => new Response(body) });
    return sdkResponse({ name, request, key }, await reading.doGenerate(call));
  }

  return {
    name,
    generate: (request, options) =>
      generate(request, options).catch((error: unknown) => {
        options.signal.throwIfAborted();
        throw asModelError(name, endpoint, error);
      }),
  };
}

/** Reads the size of the context from the endpoint's page about the model, until it has been given once. */
function contextLookup(endpoint: Endpoint, member: string): Model['contextTokens'] {
  const url = urlBelow(endpoint.url, `/models/${endpoint.model.replace(/^models\//, '')}`);
  let tokens: number | undefined;
  return async ({ signal }) => (tokens ||= countOf((await lookUp(endpoint, url, signal))[member]) || undefined);
}

export const responsesModel = (name: string, endpoint: Endpoint): Model =>
  hostedModel(name, endpoint, async (settings) =>
    (await import('@ai-sdk/openai')).createOpenAI(settings).responses(endpoint.model),
  );

export function googleModel(name: string, given: Endpoint): Model {
  const hasVersion = /\/v1\w*\/*$/.test(given.url.pathname);
  const endpoint = { ...given, url: urlBelow(given.url, hasVersion ? '' : '/v1beta') };
  const connect: Connect = async (settings) =>
    (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings)(endpoint.model);
  return { ...hostedModel(name, endpoint, connect), contextTokens: contextLookup(endpoint, 'inputTokenLimit') };
}

function droppingStaleThinking(call: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
  const thinking = { blockBinding: { prefixMismatchBehavior: 'drop_block' } };
  const anthropic = { thinking, ...call.providerOptions?.['anthropic'] };
  return { ...call, providerOptions: { ...call.providerOptions, anthropic } };
}

export function anthropicModel(name: string, given: Endpoint): Model {
  const endpoint = { ...given, url: urlBelow(given.url, '/v1', /\/v1$/) };
  const connect: Connect = async (settings) =>
    (await import('@ai-sdk/anthropic')).createAnthropic(settings)(endpoint.model);
  const dropping = hostedModel(name, endpoint, connect, droppingStaleThinking);
  let current = hostedModel(name, endpoint, connect);
  return {
    name,
    contextTokens: contextLookup(endpoint, 'max_input_tokens'),
    // The newest models refuse earlier thinking once the history before it has been shortened, unless they are told to
    // drop it. Older ones do not know that setting, so it is sent only after such a refusal.
    async generate(request, options) {
      const tried = current;
      try {
        return await tried.generate(request, options);
      } catch (error) {
        if (tried === dropping || !(error instanceof EndpointError && error.objectsTo(/thinking/i))) throw error;
        const response = await dropping.generate(request, options);
        current = dropping;
        return response;
      }
    },
  };
}
