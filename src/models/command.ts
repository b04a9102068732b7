import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { clip, isList, isObject, ModelError, parseJson, type Model, type ModelResponse } from '../core/index.ts';
import { runModelProgram, type Exit } from './program.ts';
import { promptText } from './prompt.ts';
import { countOf, isTransientStatus } from './usage.ts';

const LOGIN_ERROR = /\blog ?in\b|logged in|api[ _-]?key|unauthori[sz]ed|authenticat|no key found/i;
const TRANSIENT_ERROR = /rate.?limit|overloaded|too many requests|temporarily unavailable/i;

export interface Command {
  readonly argv: readonly string[];
  /** Without one it runs in an empty folder, where it finds no project's settings or hooks. */
  readonly cwd?: string;
  readonly env: NodeJS.ProcessEnv;
}

function failed(program: string, what: string, detail: string, retryable = TRANSIENT_ERROR.test(detail)): ModelError {
  const lines = stripVTControlCharacters(detail)
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
  const said = clip(lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1) ?? '', 300);
  const wayOut = LOGIN_ERROR.test(detail)
    ? `run ${program} yourself to log in or set its key`
    : 'check that it works by itself';
  return new ModelError(`the model program "${program}" ${what}${said && ` (${said})`}; ${wayOut}`, { retryable });
}

/** Reads the result object of `claude -p --output-format json`, which can report an error and yet exit 0. */
function unwrap(program: string, result: Record<string, unknown>): ModelResponse {
  const text = typeof result['result'] === 'string' ? result['result'] : '';
  if (result['is_error'] === true || (result['subtype'] ?? 'success') !== 'success') {
    const detail = isList(result['errors']) ? result['errors'].join('; ') : text;
    const status = countOf(result['api_error_status']);
    throw failed(
      program,
      'reported an error',
      detail || String(result['subtype']),
      status ? isTransientStatus(status) : undefined,
    );
  }
  const usage = isObject(result['usage']) ? result['usage'] : {};
  const inputs = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'].flatMap(
    (key) => countOf(usage[key]) ?? [],
  );
  return {
    text,
    usage: {
      inputTokens: inputs.length > 0 ? inputs.reduce((sum, count) => sum + count) : undefined,
      outputTokens: countOf(usage['output_tokens']),
      costUsd: countOf(result['total_cost_usd']),
    },
  };
}

function responseOf(program: string, { status, stdout, stderr }: Exit): ModelResponse {
  const printed = parseJson(stdout);
  // With its verbose setting on, claude prints every message, and the result last.
  const last = isList(printed) ? printed.at(-1) : printed;
  const response = isObject(last) && last['type'] === 'result' ? unwrap(program, last) : { text: stdout };
  if (status !== 0) {
    throw failed(
      program,
      typeof status === 'number' ? `exited with ${status}` : `was ended by ${status}`,
      stderr.trim() || stdout,
    );
  }
  if (response.text.trim() === '') throw failed(program, 'printed no reply', stderr);
  return response;
}

/** A model that is a program: the prompt goes to its stdin, and its stdout is the reply. */
export function commandModel(name: string, { argv, cwd, env }: Command): Model {
  return {
    name,
    async generate(request, { signal }) {
      const folder = cwd ?? mkdtempSync(join(tmpdir(), 'agentrt-model-'));
      try {
        return responseOf(
          argv[0] ?? '',
          await runModelProgram({ argv, cwd: folder, env, input: promptText(request), signal }),
        );
      } finally {
        if (folder !== cwd) rmSync(folder, { recursive: true, force: true });
      }
    },
  };
}
