// The `claude` program as a plain model: how it is started, and what it prints.
import { isList, isObject, parseJson, type ModelResponse } from '../core/index.ts';
import type { Command } from './program.ts';
import { countOf, fieldsOf, stringOf, type Fields } from './fields.ts';

// Everything that would let claude act by itself is off, so that every effect passes our gate. `--safe-mode` keeps out
// hooks, and the CLAUDE.md files of the user and of the folders above, and leaves the login working.
const ARGV = [
  ...['claude', '-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
  ...['--safe-mode', '--tools', '', '--strict-mcp-config', '--disable-slash-commands'],
  ...['--no-session-persistence', '--permission-mode', 'dontAsk'],
  ...['--system-prompt', 'Act as the agent that the message describes, and reply in the form that it asks for.'],
];

const ENV = {
  // Otherwise an @path in a prompt makes claude read that file itself. It needs version 2.1.299 or later.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
  // Otherwise it tries a wrong key for three minutes. The runtime retries what is worth retrying.
  CLAUDE_CODE_MAX_RETRIES: '0',
};

/** With no `model`, claude's own setting chooses. */
export const claudeCommand = (model: string, env: NodeJS.ProcessEnv): Command => ({
  argv: model ? [...ARGV, '--model', model] : ARGV,
  env: { ...env, ...ENV },
});

const deltaIn = (printed: unknown): Fields => fieldsOf(fieldsOf(fieldsOf(printed)['event'])['delta']);
const isCutOff = (reason: unknown): boolean => reason === 'max_tokens' || reason === 'model_context_window_exceeded';

/** The piece of the reply's text that one line of its output holds, if any. */
export function textInLine(line: string): string {
  const { type, text } = deltaIn(parseJson(line));
  return type === 'text_delta' ? stringOf(text) : '';
}

/** The result object: alone, last in a list, or on a line of a stream. */
export function resultIn(stdout: string): Fields | undefined {
  const whole = parseJson(stdout);
  const printed = whole === undefined ? stdout.split('\n').map(parseJson) : isList(whole) ? whole : [whole];
  // A reply in prose may quote such an object.
  if (!isObject(printed[0])) return undefined;
  const result = printed.map(fieldsOf).findLast(({ type }) => type === 'result');
  // After a cut, claude has the model go on, and then gives the rest alone as a whole reply.
  const wasCutOff = printed.some((line) => isCutOff(deltaIn(line)['stop_reason']));
  return result && wasCutOff ? { ...result, stop_reason: 'max_tokens' } : result;
}

/** What went wrong, if anything did. The program can report an error and yet exit 0. */
export function errorInResult(result: Fields): { detail: string; status: number | undefined } | undefined {
  const { is_error: isError, subtype = 'success', errors, api_error_status: status } = result;
  if ((isError !== true && subtype === 'success') || incompleteOf(result)) return undefined;
  const detail = isList(errors) ? errors.join('; ') : stringOf(result['result']);
  return { detail: detail || stringOf(subtype), status: countOf(status) };
}

function incompleteOf({ stop_reason: reason, result, is_error: isError }: Fields): ModelResponse['incomplete'] {
  if (reason === 'refusal') return { reason: 'refused' };
  const ranOut = isError === true && /output token maximum/.test(stringOf(result));
  return isCutOff(reason) || ranOut ? { reason: 'cut_off' } : undefined;
}

export function responseInResult(result: Fields): ModelResponse {
  const usage = fieldsOf(result['usage']);
  const [fresh, written, read] = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'].map((key) =>
    countOf(usage[key]),
  );
  return {
    text: stringOf(result['result']),
    incomplete: incompleteOf(result),
    usage: {
      inputTokens: fresh === undefined ? undefined : fresh + (written ?? 0) + (read ?? 0),
      cachedInputTokens: read,
      cacheWriteTokens: written,
      outputTokens: countOf(usage['output_tokens']),
      costUsd: countOf(result['total_cost_usd']),
    },
  };
}
