import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A piece of a streamed reply: text, other members of its message, or something to wait for first. */
type Piece = string | object | (() => Promise<unknown>);

/** The piece that makes these calls. */
export const toolCalls = (...calls: { tool: string; args: object }[]) => ({
  tool_calls: calls.map(({ tool, args }, index) => ({
    index,
    id: `call_${index}`,
    type: 'function',
    function: { name: tool, arguments: JSON.stringify(args) },
  })),
});

/**
 * A Chat Completions endpoint on loopback that streams `replies` in turn. Each costs 1,000 tokens in and 50 out, and
 * after the first, 800 of them are cached.
 */
export async function streamingModel(...replies: Piece[][]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const turn = requests.push(await json(request)) - 1;
    if (!replies[turn]) return void response.writeHead(400).end('{"error": "no reply is left"}');
    const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of replies[turn]) {
      if (typeof piece === 'function') await piece();
      else send({ choices: [{ delta: typeof piece === 'string' ? { content: piece } : piece }] });
    }
    const usage = { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: turn && 800 } };
    send({ choices: [{ delta: {}, finish_reason: 'stop' }], usage });
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { env: { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` }, requests };
}
