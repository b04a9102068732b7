import { delimiter, resolve } from 'node:path';
import { closest, type Model } from '../core/index.ts';
import { isProgram } from '../disk/index.ts';
import { claudeCommand } from './claude.ts';
import { commandModel } from './command.ts';
import { endpointFor, invalidModel, isProvider, type Endpoint } from './endpoint.ts';
import { anthropicModel, googleModel } from './hosted.ts';
import { llmCommand } from './llm.ts';
import { ollamaModel } from './ollama.ts';
import { openAiModel } from './openai.ts';
import type { Command } from './program.ts';

export const MODEL_CHOICES =
  'builtin, claude[:model], anthropic:<model>, google:<model>, openai:<model>, ollama:<model>, llm:<model> or cmd:<command line>';

const HTTP_MODELS = { anthropic: anthropicModel, google: googleModel, openai: openAiModel, ollama: ollamaModel };
const KINDS = ['builtin', 'claude', 'llm', 'cmd', ...Object.keys(HTTP_MODELS)];
const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const QUOTING = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

export type ModelChoice =
  | { readonly kind: 'builtin'; readonly name: string }
  | { readonly kind: 'command'; readonly name: string; readonly command: Command }
  | { readonly kind: 'http'; readonly name: string; readonly endpoint: Endpoint };

/** Quotes and backslashes work as in a shell. Nothing else does: there are no variables, globs or pipes. */
export function splitCommandLine(line: string): string[] {
  if (line.replace(WORD, '').trim() !== '') throw invalidModel('the cmd: line has a quote that is not closed');
  const unquote = (_: string, escaped?: string, single?: string, double?: string): string =>
    escaped ?? single ?? double?.replace(/\\(["\\])/g, '$1') ?? '';
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTING, unquote));
}

/** Reads a model setting, and starts nothing. A `cmd:` program will run in `root`. Throws `invalid_model`. */
export function chooseModel(setting: string, root: string, env: NodeJS.ProcessEnv): ModelChoice {
  const name = setting.trim();
  const [, typed = '', rest = ''] = /^([^:]*):?\s*(.*)$/s.exec(name) ?? [];
  const kind = typed.trim().toLowerCase();
  const model = (): string => {
    if (/^[^\s-]\S*$/.test(rest)) return rest;
    throw invalidModel(`"${name}" needs the name of a model after the colon, as in ${kind}:<model>`);
  };
  if (kind === 'builtin' && rest === '') return { kind, name: kind };
  if (isProvider(kind)) return { kind: 'http', name, endpoint: endpointFor(kind, model(), env) };
  if (kind === 'llm') return { kind: 'command', name, command: llmCommand(model(), env) };
  if (kind === 'claude') return { kind: 'command', name, command: claudeCommand(rest && model(), env) };
  if (kind === 'cmd') {
    const argv = splitCommandLine(rest);
    if (!argv[0]) throw invalidModel('cmd: needs a command line after the colon');
    return { kind: 'command', name, command: { argv, cwd: root, env } };
  }
  const guess = closest(kind, KINDS);
  throw invalidModel(
    `"${name}" is not a model${guess && guess !== kind ? ` (did you mean ${guess}?)` : ''}; choose ${MODEL_CHOICES}`,
  );
}

/** Nothing for `builtin`, which is an agent with no model behind it. */
export function modelOf(choice: ModelChoice): Model | undefined {
  if (choice.kind === 'builtin') return undefined;
  return choice.kind === 'command'
    ? commandModel(choice.name, choice.command)
    : HTTP_MODELS[choice.endpoint.provider](choice.name, choice.endpoint);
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
  return folders.some((folder) => isProgram(resolve(cwd, folder, program))) ? undefined : program;
}
