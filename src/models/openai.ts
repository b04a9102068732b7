// `openai:` is OpenAI's Responses API at OpenAI, and Chat Completions anywhere else.
import { isObject, type Model, type ModelRequest, type ModelResponse } from '../core/index.ts';
import { readChatReply } from './chat-reply.ts';
import { wireMessages, withToolsAsText, type CallOptions, type WireMessage } from './conversation.ts';
import { urlBelow, type Endpoint } from './endpoint.ts';
import { EndpointError } from './failure.ts';
import { countOf, fieldsOf, type Fields } from './fields.ts';
import { responsesModel } from './hosted.ts';
import { lookUp, post } from './http.ts';
import { functionTools } from './wire-tools.ts';

/** A URL that ends in the path of an API chooses that API. */
const API_PATH = /\/(chat\/completions|responses)$/;

/** What some endpoints need, each with the words in which they refuse a request that lacks it. */
const NEEDS = {
  responsesApi: /v1\/responses|Responses API/i,
  newCapName: /max_completion_tokens/,
  noStreamOptions: /stream_options/,
  toolsAsText: /does not support tools|support tool use|enable-auto-tool-choice/i,
};
type Need = keyof typeof NEEDS;

function knownNeeds({ url }: Endpoint): Need[] {
  const isOpenAi = /(^|\.)api\.openai\.com$/.test(url.hostname);
  const path = API_PATH.exec(urlBelow(url, '').pathname)?.[1];
  if (path === 'responses' || (isOpenAi && !path)) return ['responsesApi'];
  return isOpenAi || url.hostname.endsWith('.azure.com') ? ['newCapName'] : [];
}

function chatMessage(message: WireMessage): object {
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.id, content: message.content };
  if (message.role !== 'assistant') return message;
  if (isObject(message.turn)) return message.turn;
  if (message.calls.length === 0) return { role: 'assistant', content: message.content };
  return {
    role: 'assistant',
    content: message.content || null,
    tool_calls: message.calls.map(({ id, name, args }) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    })),
  };
}

export function openAiModel(name: string, endpoint: Endpoint): Model {
  const base = urlBelow(endpoint.url, '', API_PATH);
  const responses = responsesModel(name, { ...endpoint, url: base });
  const needs = new Set(knownNeeds(endpoint));
  let llamaCpp: Fields | undefined;

  /** llama.cpp tells the size of its context, and whether its template has tools. If not, it drops them in silence. */
  async function learnFrom(headers: Headers | undefined, signal: AbortSignal): Promise<void> {
    if (llamaCpp || headers?.get('server') !== 'llama.cpp') return;
    llamaCpp = await lookUp(endpoint, urlBelow(base, '/props', /\/v1$/), signal);
    if (fieldsOf(llamaCpp['chat_template_caps'])['supports_tools'] === false) needs.add('toolsAsText');
  }

  function bodyOf(request: ModelRequest): object {
    return {
      model: endpoint.model,
      messages: wireMessages(request, name).map(chatMessage),
      tools: functionTools(request),
      [needs.has('newCapName') ? 'max_completion_tokens' : 'max_tokens']: request.maxOutputTokens,
      stream: true,
      stream_options: needs.has('noStreamOptions') ? undefined : { include_usage: true },
      ...request.options,
    };
  }

  /** Sends the request again only for a need that is new, so at most once for each. */
  async function generate(request: ModelRequest, options: CallOptions): Promise<ModelResponse> {
    if (needs.has('responsesApi')) return responses.generate(request, options);
    const tried = new Set(needs);
    const sent = needs.has('toolsAsText') ? withToolsAsText(request) : request;
    const abandon = new AbortController();
    const signal = AbortSignal.any([options.signal, abandon.signal]);
    try {
      const response = await post(endpoint, urlBelow(base, '/chat/completions'), bodyOf(sent), signal);
      await learnFrom(response.headers, signal);
      const lostItsTools = needs.has('toolsAsText') && Boolean(sent.tools?.length);
      if (!lostItsTools) return await readChatReply({ name, endpoint, request }, response, options);
    } catch (error) {
      if (!(error instanceof EndpointError)) throw error;
      await learnFrom(error.headers, signal);
      const need = (Object.keys(NEEDS) as Need[]).find((need) => !tried.has(need) && error.objectsTo(NEEDS[need]));
      if (!need) throw error;
      needs.add(need);
    } finally {
      abandon.abort();
    }
    return generate(request, options);
  }

  const contextTokens = async (): Promise<number | undefined> =>
    countOf(fieldsOf(llamaCpp?.['default_generation_settings'])['n_ctx']) || undefined;
  return { name, generate, contextTokens };
}
