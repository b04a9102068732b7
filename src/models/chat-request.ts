// The body of a request to a Chat Completions endpoint.
import { isObject, type ModelRequest } from '../core/index.ts';
import { wireMessages, type WireMessage } from './conversation.ts';
import { isAzureDeployment, type Endpoint } from './endpoint.ts';
import { fieldsOf, listOf, type Fields } from './fields.ts';
import { functionTools } from './wire-tools.ts';

/** What some endpoints need, each with the words in which they refuse a request that lacks it. */
export const NEEDS = {
  responsesApi: /v1\/responses|Responses API/i,
  otherCapName: /max_completion_tokens/,
  noStreamOptions: /stream_options/,
  toolsAsText: /does not support tools|support tool use|enable-auto-tool-choice/i,
  // These two are for a turn that another model gave, which has nothing of this one's to send back.
  signatures: /thought_signature/,
  reasoning: /reasoning_content/,
};
export type Need = keyof typeof NEEDS;

/** What Gemini takes in place of a signature. */
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };

export const isOpenAi = ({ hostname }: URL): boolean => /(^|\.)api\.openai\.com$/.test(hostname);

/** No name works everywhere. OpenAI's reasoning models refuse the old one, and Ollama ignores the new one. */
function capName(url: URL, needs: ReadonlySet<Need>): string {
  const knowsNewName = isOpenAi(url) || url.hostname.endsWith('.azure.com') || isAzureDeployment(url);
  return knowsNewName === needs.has('otherCapName') ? 'max_tokens' : 'max_completion_tokens';
}

function chatMessage(message: WireMessage): Fields {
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

function withPlaceholders(message: Fields, needs: ReadonlySet<Need>): Fields {
  const [first, ...others] = listOf(message['tool_calls']).map(fieldsOf);
  if (!first) return message;
  return {
    ...(needs.has('reasoning') && { reasoning_content: '' }),
    ...message,
    ...(needs.has('signatures') && { tool_calls: [{ extra_content: NO_SIGNATURE, ...first }, ...others] }),
  };
}

export const chatBody = (
  name: string,
  endpoint: Endpoint,
  request: ModelRequest,
  needs: ReadonlySet<Need>,
): object => ({
  model: endpoint.model,
  messages: wireMessages(request, name).map((message) => withPlaceholders(chatMessage(message), needs)),
  tools: functionTools(request),
  [capName(endpoint.url, needs)]: request.maxOutputTokens,
  stream: true,
  stream_options: needs.has('noStreamOptions') ? undefined : { include_usage: true },
  ...request.options,
});
