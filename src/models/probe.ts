import { messageOf, type Model, type ModelRequest } from '../core/index.ts';
import { quoted } from './failure.ts';
import { fieldsOf } from './fields.ts';
import { parseReply } from './reply.ts';

const REQUEST: ModelRequest = {
  messages: [{ role: 'user', content: 'Call the tool echo with the word "ready".' }],
  tools: [
    {
      name: 'echo',
      description: 'Repeats a word.',
      inputSchema: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
    },
  ],
  // The call itself takes some 20 tokens. The rest is room for a model that thinks first.
  maxOutputTokens: 2048,
};

const INCOMPLETE = { cut_off: 'was cut off', refused: 'was a refusal', failed: 'failed' };

/** Asks a model for one call of a tool, which is not run. Says what is wrong, or nothing if all is well. */
export async function probeModel(model: Model, timeoutMs: number | undefined): Promise<string | undefined> {
  const signal = timeoutMs ? AbortSignal.timeout(timeoutMs) : new AbortController().signal;
  try {
    const { text, toolCall, incomplete } = await model.generate(REQUEST, { signal });
    if (incomplete)
      return `its reply ${INCOMPLETE[incomplete.reason]}${incomplete.message ? ` (${incomplete.message})` : ''}`;
    const written = parseReply(text, ['echo']);
    const call = toolCall ?? (written.kind === 'tool_calls' ? written.calls[0] : undefined);
    if (call?.tool === 'echo' && typeof fieldsOf(call.args)['word'] === 'string') return undefined;
    const said = quoted(call ? JSON.stringify({ tool: call.tool, args: call.args }) : text, []);
    return `it replied, but not with the call that it was asked for (${said}); choose a model that can use tools`;
  } catch (error) {
    return signal.aborted ? 'it gave no reply in time; allow more with --timeout' : messageOf(error);
  }
}
