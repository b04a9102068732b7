// Ollama's own HTTP API. Unlike its program and its Chat Completions endpoint, it can be told never to cut a prompt.
import { isObject, messageOf, parseJson, type Model, type ModelRequest, type ModelResponse } from '../core/index.ts';
import { responseOf, wireMessages, withToolsAsText, type CallOptions, type WireMessage } from './conversation.ts';
import { textOf, withDelta } from './deltas.ts';
import { urlBelow, type Endpoint } from './endpoint.ts';
import { brokenOff, EndpointError, quoted } from './failure.ts';
import { countOf, fieldsOf, listOf, parseChunk, stringOf, type Fields } from './fields.ts';
import { jsonLinesIn, post } from './http.ts';
import { callsOf, functionTools } from './wire-tools.ts';

/** Ollama takes memory for the whole context at once, so a model's full size is used only if it is asked for. */
const DEFAULT_CONTEXT_TOKENS = 32_768;

interface Abilities {
  readonly contextTokens: number;
  readonly hasTools: boolean;
  /** Its Modelfile sets `repeat_penalty`. */
  readonly hasOwnPenalty: boolean;
}

async function abilitiesOf(endpoint: Endpoint, signal: AbortSignal): Promise<Abilities> {
  const response = await post(endpoint, urlBelow(endpoint.url, '/api/show'), { model: endpoint.model }, signal);
  const shown = fieldsOf(parseJson(await response.text()));
  const info = fieldsOf(shown['model_info']);
  const most = countOf(info[`${stringOf(info['general.architecture'])}.context_length`]) || Infinity;
  const inModelfile = Number(/^num_ctx\s+(\d+)/m.exec(stringOf(shown['parameters']))?.[1]);
  return {
    contextTokens: Math.min(most, endpoint.contextTokens ?? (inModelfile || DEFAULT_CONTEXT_TOKENS)),
    hasTools: listOf(shown['capabilities']).includes('tools'),
    hasOwnPenalty: /^repeat_penalty\s/m.test(stringOf(shown['parameters'])),
  };
}

function ollamaMessage(message: WireMessage): object {
  const { role, content } = message;
  if (role === 'tool') return { role, content, tool_name: message.name, tool_call_id: message.id };
  if (role !== 'assistant') return message;
  if (isObject(message.turn)) return message.turn;
  const calls = message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } }));
  return { role, content, tool_calls: calls };
}

/** The whole message, and the line that ended it. */
async function readLines(endpoint: Endpoint, response: Response, { onText }: CallOptions): Promise<[Fields, Fields]> {
  let message: Fields | undefined;
  for await (const text of jsonLinesIn(response)) {
    const line = parseChunk(text);
    if (!isObject(line) && text.startsWith('{')) break;
    if (!isObject(line) || (line['error'] && !message)) throw new EndpointError(endpoint, { status: 200, body: text });
    const delta = fieldsOf(line['message']);
    message = withDelta(message ?? {}, delta);
    if (delta['content']) onText?.(textOf(delta['content']));
    if (line['done'] || line['error']) return [message, line];
  }
  throw brokenOff(endpoint.url.host);
}

function incompleteOf({ error, done_reason: reason }: Fields): ModelResponse['incomplete'] {
  if (error) return { reason: 'failed', message: quoted(messageOf(error), []) };
  return reason === 'length' ? { reason: 'cut_off' } : undefined;
}

export function ollamaModel(name: string, endpoint: Endpoint): Model {
  let known: Abilities | undefined;
  const abilities = async (signal: AbortSignal): Promise<Abilities> => (known ??= await abilitiesOf(endpoint, signal));

  function bodyOf(request: ModelRequest, { contextTokens, hasTools, hasOwnPenalty }: Abilities): object {
    const { options, ...more } = request.options ?? {};
    const sent = hasTools ? request : withToolsAsText(request);
    // Ollama's default works against the words that were just read, and a call written as text has to repeat them.
    const penalty = sent !== request && !hasOwnPenalty && { repeat_penalty: 1 };
    return {
      model: endpoint.model,
      messages: wireMessages(sent, name).map(ollamaMessage),
      tools: functionTools(sent),
      // Otherwise the start of a prompt that is too long is dropped, before the reply or during it.
      truncate: false,
      shift: false,
      options: { num_ctx: contextTokens, num_predict: request.maxOutputTokens, ...penalty, ...fieldsOf(options) },
      ...more,
    };
  }

  return {
    name,
    contextTokens: ({ signal }) =>
      abilities(signal).then(
        ({ contextTokens }) => contextTokens,
        () => undefined,
      ),
    async generate(request, options) {
      const body = bodyOf(request, await abilities(options.signal));
      const response = await post(endpoint, urlBelow(endpoint.url, '/api/chat'), body, options.signal);
      const [message, last] = await readLines(endpoint, response, options);
      const given = listOf(message['tool_calls']).map(fieldsOf);
      return responseOf(name, {
        text: textOf(message['content']),
        calls: callsOf(
          given.map((call) => ({ id: call['id'], ...fieldsOf(call['function']) })),
          request,
        ),
        turn: message,
        incomplete: incompleteOf(last),
        usage: { inputTokens: countOf(last['prompt_eval_count']), outputTokens: countOf(last['eval_count']) },
      });
    },
  };
}
