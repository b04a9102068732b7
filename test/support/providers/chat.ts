// A Chat Completions endpoint with the rules of DeepSeek, Gemini, Mistral, OpenRouter and llama.cpp all at once.
import { isDeepStrictEqual } from 'node:util';
import { checkTool, demand, halves, KEY, type Dialect, type Turn } from './dialect.ts';

const STOP = { cut_off: 'length', refused: 'content_filter' };
const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 60 } };

const stopOf = ({ stop, calls }: Turn) => STOP[stop] ?? (calls.length > 0 ? 'tool_calls' : 'stop');
const messageOf = ({ thought, signature, text, calls }: Turn) => ({
  role: 'assistant',
  content: text || null,
  reasoning_content: thought,
  reasoning_details: [{ type: 'reasoning.text', index: 0, text: thought, signature }],
  ...(calls.length > 0 && {
    tool_calls: calls.map(({ id, name, args }, at) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
      ...(at === 0 && { extra_content: { google: { thought_signature: signature } } }),
    })),
  }),
});

const deltasOf = (turn: Turn) => [
  { role: 'assistant', content: null },
  ...halves(turn.thought).map((text) => ({
    reasoning_content: text,
    reasoning_details: [{ type: 'reasoning.text', index: 0, text }],
  })),
  { reasoning_details: [{ type: 'reasoning.text', index: 0, signature: turn.signature }] },
  ...halves(turn.text).map((content) => ({ content, reasoning_content: null })),
  ...(messageOf(turn).tool_calls ?? []).flatMap((call, index) => [
    { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] },
    ...halves(call.function.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
  ]),
];

export const chat: Dialect = {
  model: 'openai:strict',
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY }),
  keyIn: (headers) => headers.authorization?.replace('Bearer ', ''),
  capIn: (body) => body.max_tokens,
  check({ url, body }, given) {
    demand(url.pathname === '/v1/chat/completions', 'not found');
    demand(body.tools?.length !== 0, 'tools cannot be empty');
    for (const tool of body.tools ?? []) checkTool(tool.function.name, tool.function.parameters);
    demand(!/"max(Length|Items)":\d{4}/.test(JSON.stringify(body.tools)), 'failed to parse grammar');
    for (const [at, message] of body.messages.entries()) {
      demand(message.role !== 'user' || body.messages[at - 1]?.role !== 'user', 'roles must alternate');
      if (!message.tool_calls) continue;
      for (const [place, { id }] of message.tool_calls.entries()) {
        demand(/^[a-z\d]{9}$/i.test(id), 'a tool call id must be nine letters or digits');
        demand(body.messages[at + 1 + place]?.tool_call_id === id, 'each call needs its result');
      }
      demand(typeof message.reasoning_content === 'string', 'reasoning_content must be passed back');
      demand(message.tool_calls[0].extra_content?.google.thought_signature, 'a call is missing a thought_signature');
      const turn = given.find(({ calls }) => calls[0]?.id === message.tool_calls[0].id);
      demand(!turn || isDeepStrictEqual(message, messageOf(turn)), 'a turn was modified');
    }
  },
  events: (turn, body) => [
    ...deltasOf(turn).map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: stopOf(turn) }] },
    ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    '[DONE]',
  ],
  plain: (turn) => ({ choices: [{ index: 0, message: messageOf(turn), finish_reason: stopOf(turn) }], usage }),
  error: (code, message) => ({ error: { code, message } }),
};
