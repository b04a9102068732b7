// `openai:` is OpenAI's Responses API at OpenAI, and Chat Completions anywhere else.
import type { Model, ModelRequest, ModelResponse } from '../core/index.ts';
import { readChatReply } from './chat-reply.ts';
import { chatBody, isOpenAi, NEEDS, type Need } from './chat-request.ts';
import { withToolsAsText, type CallOptions } from './conversation.ts';
import { urlBelow, type Endpoint } from './endpoint.ts';
import { EndpointError } from './failure.ts';
import { countOf, fieldsOf, type Fields } from './fields.ts';
import { responsesModel } from './hosted.ts';
import { lookUp, post } from './http.ts';

/** A URL that ends in the path of an API chooses that API. */
const API_PATH = /\/(chat\/completions|responses)$/;

function usesResponses(url: URL): boolean {
  const path = API_PATH.exec(urlBelow(url, '').pathname)?.[1];
  return path ? path === 'responses' : isOpenAi(url);
}

export function openAiModel(name: string, endpoint: Endpoint): Model {
  const base = urlBelow(endpoint.url, '', API_PATH);
  const responses = responsesModel(name, { ...endpoint, url: base });
  const known = new Set<Need>(usesResponses(endpoint.url) ? ['responsesApi'] : []);
  let llamaCpp: Fields | undefined;

  /** llama.cpp tells the size of its context, and whether its template has tools. If not, it drops them in silence. */
  async function learnFrom(headers: Headers | undefined, signal: AbortSignal): Promise<void> {
    if (llamaCpp || headers?.get('server') !== 'llama.cpp') return;
    llamaCpp = await lookUp(endpoint, urlBelow(base, '/props', /\/v1$/), signal);
    if (fieldsOf(llamaCpp['chat_template_caps'])['supports_tools'] === false) known.add('toolsAsText');
  }

  /** The reply, or one more need that stood in its way. */
  async function chat(request: ModelRequest, options: CallOptions, needs: Set<Need>): Promise<ModelResponse | Need> {
    const sent = needs.has('toolsAsText') ? withToolsAsText(request) : request;
    const abandon = new AbortController();
    const signal = AbortSignal.any([options.signal, abandon.signal]);
    try {
      const body = chatBody(name, endpoint, sent, needs);
      const response = await post(endpoint, urlBelow(base, '/chat/completions'), body, signal);
      await learnFrom(response.headers, signal);
      if (known.has('toolsAsText') && sent.tools?.length) return 'toolsAsText';
      return await readChatReply({ name, endpoint, request }, response, options);
    } catch (error) {
      if (!(error instanceof EndpointError)) throw error;
      await learnFrom(error.headers, signal);
      const need = (Object.keys(NEEDS) as Need[]).find((need) => !needs.has(need) && error.objectsTo(NEEDS[need]));
      if (!need) throw error;
      return need;
    } finally {
      abandon.abort();
    }
  }

  return {
    name,
    contextTokens: async () => countOf(fieldsOf(llamaCpp?.['default_generation_settings'])['n_ctx']) || undefined,
    // A request is sent again at most once for each need. A need is remembered only if meeting it led to a reply.
    async generate(request, options) {
      for (const needs = new Set(known); ;) {
        const outcome = await (needs.has('responsesApi')
          ? responses.generate(request, options)
          : chat(request, options, needs));
        if (typeof outcome === 'string') needs.add(outcome);
        else {
          for (const need of needs) known.add(need);
          return outcome;
        }
      }
    },
  };
}
