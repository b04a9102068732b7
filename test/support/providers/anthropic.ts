// Anthropic's Messages API, for a model whose thinking is bound to all that came before it.
import { createHash } from 'node:crypto';
import { checkTool, demand, halves, KEY, type Dialect, type Turn } from './dialect.ts';

const STOP = { cut_off: 'max_tokens', refused: 'refusal' };
const usage = { input_tokens: 30, cache_read_input_tokens: 60, cache_creation_input_tokens: 10 };
const start = { id: 'msg_1', type: 'message', role: 'assistant', model: 'claude-opus-5-5' };

const sign = ({ system, tools, messages }) =>
  createHash('sha256')
    .update(JSON.stringify([system, tools, messages]))
    .digest('base64');
const stopOf = ({ stop, calls }: Turn) => STOP[stop] ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
const blocksOf = ({ thought, signature, text, calls }: Turn) => [
  { type: 'thinking', thinking: thought, signature },
  ...(text ? [{ type: 'text', text }] : []),
  ...calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args })),
];

function piecesOf(block): [object, ...object[]] {
  if (block.type === 'text')
    return [{ ...block, text: '' }, ...halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'tool_use') {
    const json = halves(JSON.stringify(block.input));
    return [{ ...block, input: {} }, ...json.map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  }
  return [
    { type: 'thinking', thinking: '' },
    ...halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    { type: 'signature_delta', signature: block.signature },
  ];
}

export const anthropic: Dialect = {
  model: 'anthropic:claude-opus-5-5',
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY }),
  keyIn: (headers) => headers['x-api-key'],
  sign,
  capIn: (body) => body.max_tokens,
  check({ url, headers, body }, given) {
    demand(url.pathname === '/v1/messages', 'not found');
    demand(headers['anthropic-version'] === '2023-06-01', 'anthropic-version is required');
    demand(body.max_tokens > 0, 'max_tokens is required');
    demand(body.temperature === undefined && !body.thinking?.type, 'this model takes no such setting');
    const drops = body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
    demand(!drops || headers['anthropic-beta']?.includes('thinking-binding-controls'), 'block_binding needs its beta');
    for (const tool of body.tools ?? []) checkTool(tool.name, tool.input_schema);
    for (const [at, { role, content }] of body.messages.entries()) {
      demand(role === (at % 2 ? 'assistant' : 'user'), 'roles must alternate');
      for (const block of content) {
        demand(block.type !== 'text' || block.text.trim(), 'text blocks must not be empty');
        if (block.type === 'thinking') {
          const isBound = block.signature === sign({ ...body, messages: body.messages.slice(0, at) });
          demand(isBound || drops, 'the signature of a thinking block does not match what came before it');
        }
        if (block.type !== 'tool_use') continue;
        demand(/^[\w-]+$/.test(block.id) && typeof block.input === 'object', 'invalid tool_use block');
        const isAnswered = body.messages[at + 1]?.content.some(({ tool_use_id }) => tool_use_id === block.id);
        demand(isAnswered, 'a tool_use block has no tool_result');
        const turn = given.find(({ calls }) => calls.some(({ id }) => id === block.id));
        demand(!turn || JSON.stringify(content) === JSON.stringify(blocksOf(turn)), 'a turn was modified');
      }
    }
  },
  events: (turn) => [
    { type: 'message_start', message: { ...start, content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: 'ping' },
    ...blocksOf(turn).flatMap((block, index) => {
      const [content_block, ...deltas] = piecesOf(block);
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason: stopOf(turn) }, usage: { output_tokens: 10 } },
    { type: 'message_stop' },
  ],
  plain: (turn) => ({
    ...start,
    content: blocksOf(turn),
    stop_reason: stopOf(turn),
    usage: { ...usage, output_tokens: 10 },
  }),
  error: (status, message) => ({
    type: 'error',
    error: { type: { 429: 'rate_limit_error', 503: 'overloaded_error' }[status] ?? 'invalid_request_error', message },
  }),
};
