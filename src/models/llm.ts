// The `llm` program as a model. It prints a reply that was cut off like any other, and only its log tells them apart.
import { parseJson, type ModelResponse } from '../core/index.ts';
import type { Command } from './program.ts';
import { countOf, fieldsOf, listOf } from './fields.ts';

/** In the call's own folder, so it is removed with that, and the user's log gets nothing. */
const DATABASE = ['--database', 'reply.db'];

/** Each plugin logs its provider's reply in that provider's form, so the stop reason is looked for at any depth. */
const STOP_REASON = /"(?:finish_?reason|stop_reason|done_reason|incomplete_details":\{"reason)":"(\w+)"/gi;

function incompleteOf(reply: unknown): ModelResponse['incomplete'] {
  const reasons = [...JSON.stringify(reply ?? null).matchAll(STOP_REASON)].map(([, reason]) => reason).join();
  if (/length|max_(output_)?tokens|context_window/i.test(reasons)) return { reason: 'cut_off' };
  if (/content_filter|refusal|safety|recitation|prohibited/i.test(reasons)) return { reason: 'refused' };
  return /error/i.test(reasons) ? { reason: 'failed', message: 'its provider ended it with an error' } : undefined;
}

function readLog(stdout: string): Pick<ModelResponse, 'incomplete' | 'usage'> {
  const entry = fieldsOf(listOf(parseJson(stdout))[0]);
  return {
    incomplete: incompleteOf(entry['response_json']),
    usage: { inputTokens: countOf(entry['input_tokens']), outputTokens: countOf(entry['output_tokens']) },
  };
}

/** Uses only flags that old and new versions share. */
export const llmCommand = (model: string, env: NodeJS.ProcessEnv): Command => ({
  argv: ['llm', '-m', model, '--no-stream', '--log', ...DATABASE],
  env,
  report: { argv: ['llm', 'logs', '--json', '--count', '1', ...DATABASE], read: readLog },
});
