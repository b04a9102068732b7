// OpenAI's Responses API, for a reasoning model, on an account that lets it store nothing.
import { checkTool, demand, halves, KEY, type Dialect, type Turn } from './dialect.ts';

const start = { id: 'resp_1', created_at: 1, model: 'gpt-5.6' };
const usage = {
  input_tokens: 100,
  input_tokens_details: { cached_tokens: 60 },
  output_tokens: 10,
  output_tokens_details: { reasoning_tokens: 7 },
};

function itemsOf({ thought, signature, text, calls }: Turn, { include }) {
  const encrypted_content = include?.includes('reasoning.encrypted_content') ? signature : null;
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    { type: 'reasoning', id: `rs_${signature}`, encrypted_content, summary: [{ type: 'summary_text', text: thought }] },
    ...(text ? [{ type: 'message', id: `msg_${signature}`, role: 'assistant', content }] : []),
    ...calls.map(({ id, name, args }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      name,
      arguments: JSON.stringify(args),
      status: 'completed',
    })),
  ];
}

function piecesOf({ type, summary, content, arguments: args }): object[] {
  if (type === 'message')
    return halves(content[0].text).map((delta) => ({ type: 'response.output_text.delta', delta }));
  if (type === 'function_call')
    return halves(args).map((delta) => ({ type: 'response.function_call_arguments.delta', delta }));
  return [
    { type: 'response.reasoning_summary_part.added', summary_index: 0 },
    { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: summary[0].text },
    { type: 'response.reasoning_summary_part.done', summary_index: 0 },
  ];
}

const plain = (turn: Turn, body) => ({
  ...start,
  status: turn.stop ? 'incomplete' : 'completed',
  incomplete_details: turn.stop ? { reason: turn.stop === 'cut_off' ? 'max_output_tokens' : 'content_filter' } : null,
  error: null,
  output: itemsOf(turn, body),
  usage,
});

export const responses: Dialect = {
  model: 'openai:gpt-5.6',
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1/responses`, OPENAI_API_KEY: KEY }),
  keyIn: (headers) => headers.authorization?.replace('Bearer ', ''),
  capIn: (body) => body.max_output_tokens,
  check({ url, body }, given) {
    demand(url.pathname === '/v1/responses', 'function tools are not supported here; use /v1/responses');
    demand(body.store === false && body.temperature === undefined, 'unsupported parameter');
    for (const { name, parameters, strict } of body.tools ?? []) {
      checkTool(name, parameters);
      const isAllRequired = Object.keys(parameters.properties).every((key) => parameters.required?.includes(key));
      demand(strict === false || isAllRequired, 'in strict mode every property must be required');
    }
    for (const [at, item] of body.input.entries()) {
      demand(item.type !== 'item_reference', 'items are not stored');
      if (item.type !== 'function_call') continue;
      const isAnswered = body.input.some(
        ({ type, call_id }) => type === 'function_call_output' && call_id === item.call_id,
      );
      demand(isAnswered, 'no tool output found for a function call');
      const turn = given.find(({ calls }) => calls.some(({ id }) => id === item.call_id));
      const hasReasoning = body.input.slice(0, at).some((other) => other.encrypted_content === turn?.signature);
      demand(!turn || hasReasoning, 'a function call was provided without its required reasoning item');
    }
  },
  events: (turn, body) => [
    { type: 'response.created', response: start },
    ...itemsOf(turn, body).flatMap((item, output_index) => [
      // The encrypted reasoning comes only when its item is done.
      { type: 'response.output_item.added', output_index, item: { ...item, encrypted_content: null, arguments: '' } },
      ...piecesOf(item).map((piece) => ({ ...piece, item_id: item.id, output_index })),
      { type: 'response.output_item.done', output_index, item },
    ]),
    { type: turn.stop ? 'response.incomplete' : 'response.completed', response: plain(turn, body) },
  ],
  plain,
  error: (status, message) => ({
    error: { message, code: { 429: 'rate_limit_exceeded', 503: 'server_error' }[status] ?? null },
  }),
  errorEvent: (message) => ({
    type: 'response.failed',
    sequence_number: 9,
    response: { ...start, error: { code: 'server_error', message } },
  }),
};
