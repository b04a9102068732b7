import {
  clip,
  codeOf,
  isList,
  isObject,
  messageOf,
  ModelError,
  parseJson,
  type Model,
  type ModelMessage,
  type ModelRequest,
  type ModelResponse,
} from '../core/index.ts';
import { countOf, isTransientStatus } from './usage.ts';

const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;

export interface Endpoint {
  readonly url: URL;
  readonly key: string | undefined;
  readonly model: string;
}

const fieldsOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});
const firstOf = (value: unknown): Record<string, unknown> => fieldsOf(isList(value) ? value[0] : undefined);

function wireMessage(message: ModelMessage): object {
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.toolCallId, content: message.content };
  if (message.role !== 'assistant' || !message.toolCall) return { role: message.role, content: message.content };
  const { id, tool, args } = message.toolCall;
  // A name that the model made up is shown back to it, and must not make the endpoint refuse the request.
  const call = { name: tool.replace(/[^\w-]/g, '_').slice(0, 64), arguments: JSON.stringify(args) };
  return {
    role: 'assistant',
    content: message.content || null,
    tool_calls: [{ id, type: 'function', function: call }],
  };
}

function requestBody(model: string, { messages, tools = [], maxOutputTokens, options }: ModelRequest): string {
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  return JSON.stringify({
    model,
    messages: messages.map(wireMessage),
    ...(functions.length > 0 && { tools: functions }),
    max_completion_tokens: maxOutputTokens,
    ...options,
  });
}

/** `Retry-After` is seconds or a date. */
function retryAfterMs(header: string | null): number | undefined {
  if (!header) return undefined;
  return countOf(/^[\d.]+$/.test(header) ? Number(header) * 1000 : Math.max(0, Date.parse(header) - Date.now()));
}

function refusal({ url, key }: Endpoint, { status, headers }: Response, text: string): ModelError {
  const { error } = fieldsOf(parseJson(text));
  const detail = error ? messageOf(error) : text;
  const said = clip((key ? detail.replaceAll(key, '[key]') : detail).replace(/\s+/g, ' ').trim(), 300);
  const retryable = isTransientStatus(status) && codeOf(error) !== 'insufficient_quota';
  const wayOut = [401, 403].includes(status)
    ? 'check OPENAI_API_KEY'
    : retryable
      ? 'try again later'
      : "check the model's name, your account and OPENAI_BASE_URL";
  return new ModelError(`${url.host} answered ${status}${said && ` (${said})`}; ${wayOut}`, {
    retryable,
    retryAfterMs: retryAfterMs(headers.get('retry-after')),
  });
}

async function bodyText(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_RESPONSE_BYTES) throw new ModelError('the model sent over 8 MiB');
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/**
 * If a reply has several tool calls, only the first is taken. The model sees its result, and can ask for the others
 * again.
 */
function responseOf(body: Record<string, unknown>): ModelResponse {
  const message = fieldsOf(firstOf(body['choices'])['message']);
  const call = firstOf(message['tool_calls']);
  const { name, arguments: given } = fieldsOf(call['function']);
  const args = typeof given === 'string' ? (parseJson(given.trim() || '{}') ?? given) : (given ?? {});
  const usage = fieldsOf(body['usage']);
  return {
    text: typeof message['content'] === 'string' ? message['content'] : '',
    ...(typeof name === 'string' && { toolCall: { id: String(call['id']), tool: name, args } }),
    usage: {
      inputTokens: countOf(usage['prompt_tokens']),
      outputTokens: countOf(usage['completion_tokens']),
      costUsd: countOf(usage['cost']),
    },
  };
}

/** A model behind an OpenAI-compatible Chat Completions endpoint. */
export function openAiModel(name: string, endpoint: Endpoint): Model {
  const { url, key, model } = endpoint;
  return {
    name,
    async generate(request, { signal }) {
      try {
        const response = await fetch(url, {
          method: 'POST',
          headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
          body: requestBody(model, request),
          redirect: 'manual',
          signal,
        });
        const text = await bodyText(response);
        const body = fieldsOf(parseJson(text));
        if (!response.ok || body['error'] || !isList(body['choices'])) throw refusal(endpoint, response, text);
        const reply = responseOf(body);
        if (reply.toolCall || reply.text.trim() !== '') return reply;
        throw new ModelError(`${url.host} sent an empty reply; check that ${model} can call tools`);
      } catch (error) {
        if (error instanceof ModelError || signal.aborted) throw error;
        const cause = codeOf((error as Error).cause) ?? 'the request failed';
        throw new ModelError(`cannot reach ${url.host} (${cause}); check OPENAI_BASE_URL`, { retryable: true });
      }
    },
  };
}
