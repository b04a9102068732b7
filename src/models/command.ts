import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { ModelError, type Model, type ModelResponse } from '../core/index.ts';
import { errorInResult, responseInResult, resultIn, textInLine } from './claude.ts';
import { handlingOf, quoted } from './failure.ts';
import { runModelProgram, type Command, type Exit } from './program.ts';
import { promptText } from './prompt.ts';

const LOGIN_ERROR = /\blog ?in\b|logged in|api[ _-]?key|unauthori[sz]ed|authenticat|no key found/i;
/** The status that a program's words stand for, when it names none. */
const STATUS_BY_WORDS = [
  [/rate.?limit|too many requests|error code: 429/i, 429],
  [/overloaded|temporarily unavailable|error code: 5\d\d|connection (error|refused|dropped)|unable to connect/i, 503],
] as const;

/** A shorter value would turn up in ordinary words. */
const keysIn = (env: NodeJS.ProcessEnv): (string | undefined)[] =>
  Object.keys(env)
    .filter((name) => /KEY|TOKEN|SECRET/.test(name))
    .map((name) => env[name]?.trim())
    .filter((value = '') => value.length >= 8);

function failed({ argv: [program], env }: Command, what: string, detail: string, status?: number): ModelError {
  const lines = stripVTControlCharacters(detail)
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== '');
  const said = quoted(lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1) ?? '', keysIn(env));
  const wayOut = LOGIN_ERROR.test(detail)
    ? `run ${program} yourself to log in or set its key`
    : 'check that it works by itself';
  return new ModelError(
    `the model program "${program}" ${what}${said && ` (${said})`}; ${wayOut}`,
    handlingOf(status ?? STATUS_BY_WORDS.find(([words]) => words.test(detail))?.[1], said),
  );
}

/** Any program may print claude's result object, as a script that wraps claude does. */
function replyOf(command: Command, { status, stdout, stderr }: Exit, reported?: Partial<ModelResponse>): ModelResponse {
  const result = resultIn(stdout);
  const error = result && errorInResult(result);
  if (error) throw failed(command, 'reported an error', error.detail, error.status);
  const response = result ? responseInResult(result) : { text: stdout, ...reported };
  if (response.incomplete) return response;
  if (status !== 0) {
    const what = typeof status === 'number' ? `exited with ${status}` : `was ended by ${status}`;
    throw failed(command, what, stderr.trim() || stdout);
  }
  if (response.text.trim() === '') throw failed(command, 'printed no reply', stderr);
  return response;
}

/** A model that is a program: the prompt goes to its stdin, and its stdout is the reply. */
export function commandModel(name: string, command: Command): Model {
  const { argv, cwd, env, report } = command;
  return {
    name,
    async generate(request, { signal, onText }) {
      const folder = cwd ?? mkdtempSync(join(tmpdir(), 'agentrt-model-'));
      const onLine = (line: string): void => {
        const piece = textInLine(line);
        if (piece) onText?.(piece);
      };
      try {
        const shared = { cwd: folder, env, signal };
        const exit = await runModelProgram({ ...shared, argv, input: promptText(request), onLine });
        if (!report || exit.status !== 0) return replyOf(command, exit);
        const reported = await runModelProgram({ ...shared, argv: report.argv, input: '' });
        if (reported.status !== 0) throw failed(command, 'did not say how its reply ended', reported.stderr);
        return replyOf(command, exit, report.read(reported.stdout));
      } finally {
        if (folder !== cwd) rmSync(folder, { recursive: true, force: true });
      }
    },
  };
}
