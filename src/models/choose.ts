import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { AgentrtError, closest, type Model } from '../core/index.ts';
import { commandModel, type Command } from './command.ts';
import { openAiModel, type Endpoint } from './openai.ts';

export const MODEL_CHOICES =
  'builtin, claude[:model], llm:<model>, ollama:<model>, openai:<model> or cmd:<command line>';

const KINDS = ['builtin', 'claude', 'llm', 'ollama', 'openai', 'cmd'];
const OPENAI_URL = 'https://api.openai.com/v1';
const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const QUOTING = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

// Everything that would let claude act by itself is off, so that every effect passes our gate.
const CLAUDE = [
  ...['claude', '-p', '--output-format', 'json', '--tools', '', '--strict-mcp-config', '--disable-slash-commands'],
  ...['--no-session-persistence', '--permission-mode', 'dontAsk'],
  ...['--system-prompt', 'Act as the agent that the message describes, and reply in the form that it asks for.'],
];

export type ModelChoice =
  | { readonly kind: 'builtin'; readonly name: string }
  | { readonly kind: 'command'; readonly name: string; readonly command: Command }
  | { readonly kind: 'openai'; readonly name: string; readonly endpoint: Endpoint };

const invalid = (problem: string): AgentrtError => new AgentrtError('invalid_model', problem);

/** Quotes and backslashes work as in a shell. Nothing else does: there are no variables, globs or pipes. */
export function splitCommandLine(line: string): string[] {
  if (line.replace(WORD, '').trim() !== '') throw invalid('the cmd: line has a quote that is not closed');
  const unquote = (_: string, escaped?: string, single?: string, double?: string): string =>
    escaped ?? single ?? double?.replace(/\\(["\\])/g, '$1') ?? '';
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTING, unquote));
}

function endpointFor(model: string, env: NodeJS.ProcessEnv): Endpoint {
  const address = `${(env['OPENAI_BASE_URL']?.trim() || OPENAI_URL).replace(/\/+$/, '')}/chat/completions`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username) {
    throw invalid(`OPENAI_BASE_URL must be an http or https URL without a password, such as ${OPENAI_URL}`);
  }
  const key = env['OPENAI_API_KEY']?.trim() || undefined;
  if (!key && address.startsWith(OPENAI_URL))
    throw invalid('set OPENAI_API_KEY, or OPENAI_BASE_URL for another endpoint');
  return { url, key, model };
}

/** Reads a model setting, and starts nothing. A `cmd:` program will run in `root`. Throws `invalid_model`. */
export function chooseModel(setting: string, root: string, env: NodeJS.ProcessEnv): ModelChoice {
  const name = setting.trim();
  const [, typed = '', rest = ''] = /^([^:]*):?\s*(.*)$/s.exec(name) ?? [];
  const kind = typed.trim().toLowerCase();
  const model = (): string => {
    if (/^[^\s-]\S*$/.test(rest)) return rest;
    throw invalid(`"${name}" needs the name of a model after the colon, as in ${kind}:<model>`);
  };
  const preset = (argv: string[], extra = {}): ModelChoice => ({
    kind: 'command',
    name,
    command: { argv, env: { ...env, ...extra } },
  });
  if (kind === 'builtin' && rest === '') return { kind, name: kind };
  if (kind === 'openai') return { kind, name, endpoint: endpointFor(model(), env) };
  if (kind === 'llm') return preset(['llm', '-m', model(), '--no-stream', '-n', '-R']);
  if (kind === 'ollama') return preset(['ollama', 'run', model(), '--nowordwrap', '--hidethinking']);
  // Otherwise an @path in a prompt makes claude read that file itself.
  if (kind === 'claude')
    return preset([...CLAUDE, ...(rest ? ['--model', model()] : [])], { CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1' });
  if (kind === 'cmd') {
    const argv = splitCommandLine(rest);
    if (!argv[0]) throw invalid('cmd: needs a command line after the colon');
    return { kind: 'command', name, command: { argv, cwd: root, env } };
  }
  const guess = closest(kind, KINDS);
  throw invalid(
    `"${name}" is not a model${guess && guess !== kind ? ` (did you mean ${guess}?)` : ''}; choose ${MODEL_CHOICES}`,
  );
}

/** Nothing for `builtin`, which is an agent with no model behind it. */
export function modelOf(choice: ModelChoice): Model | undefined {
  if (choice.kind === 'builtin') return undefined;
  return choice.kind === 'command'
    ? commandModel(choice.name, choice.command)
    : openAiModel(choice.name, choice.endpoint);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The chosen model's program, if it is not there to be run. */
export function missingProgram(choice: ModelChoice): string | undefined {
  if (choice.kind !== 'command') return undefined;
  const {
    argv: [program = ''],
    cwd = '.',
    env,
  } = choice.command;
  const folders = program.includes('/') ? ['.'] : (env['PATH'] ?? '/usr/bin:/bin').split(delimiter);
  return folders.some((folder) => isExecutable(resolve(cwd, folder, program))) ? undefined : program;
}
