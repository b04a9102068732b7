import type { ToolContext } from '../../core/index.ts';
import { attachmentOf, currentStepOf, stepRecordsOf, WithAttachment } from '../../runtime/index.ts';
import { MAX_OUTPUT_BYTES, objectSchema, type Builtin, type Scope } from '../builtin.ts';
import type { CommandResult } from './process.ts';

/** A line, or the next 2,000 characters of a longer one, so that any line fits in a page. */
const LINE = /[^\n]{1,2000}\n?|\n/gu;
/** A longer `find` could not be looked for across the cut in a long line. */
const MAX_FIND_LENGTH = 200;

/** What `run_command` returns. Output that was cut is kept with the step, if the agent can read it there. */
export async function keepingOutput(
  { whole, isCut, ...result }: CommandResult,
  { store, declaration }: Scope,
  { runId }: ToolContext,
): Promise<unknown> {
  if (!isCut || !store || !declaration.tools.includes(readOutput.name)) return result;
  // The command has run, so a database that cannot be read just now must not make the call fail.
  const step = await currentStepOf(store, runId).catch(() => undefined);
  if (step === undefined) return result;
  return new WithAttachment({ ...result, more: `for what is omitted, call read_output with step ${step}` }, whole);
}

interface PageRequest {
  readonly start_line?: number;
  readonly find?: string;
}

/** One page of `output`: its lines from `start_line` on, or only those that hold `find`, with their numbers. */
export function pageOf(
  output: string,
  { start_line: first = 1, find }: PageRequest,
): { total_lines: number; text: string; more?: string } {
  const lines = output.match(LINE) ?? [];
  if (first > lines.length) throw new Error(`the output has only ${lines.length} lines`);
  const wanted = find?.toLowerCase();
  const holdsWanted = (line: string, next = ''): boolean => {
    const runOn = line.endsWith('\n') ? line : line + next.slice(0, (wanted?.length ?? 1) - 1);
    return runOn.toLowerCase().includes(wanted ?? '');
  };

  let [text, room] = ['', MAX_OUTPUT_BYTES];
  for (const [at, line] of lines.entries()) {
    if (at + 1 < first || !holdsWanted(line, lines[at + 1])) continue;
    const shown = find === undefined ? line : `${at + 1}: ${line.trimEnd()}\n`;
    room -= Buffer.byteLength(shown);
    if (room < 0) return { total_lines: lines.length, text, more: `call again with start_line ${at + 1}` };
    text += shown;
  }
  return { total_lines: lines.length, text };
}

export const readOutput: Builtin<PageRequest & { step: number }> = {
  name: 'read_output',
  description:
    'Read the whole output of a command whose result omitted some, a page at a time. With `find`, get the numbers of the lines that hold a text.',
  input: objectSchema(
    { step: { type: 'integer', minimum: 0, maximum: 1_000_000_000, description: "From the command's `more`" } },
    {
      start_line: { type: 'integer', minimum: 1 },
      find: { type: 'string', minLength: 1, maxLength: MAX_FIND_LENGTH, description: 'Plain text, in any letter case' },
    },
  ),
  effect: 'read_only',
  risk: 'low',
  uses: [],
  judge: () => ({ outcome: 'allow', reason: "it reads only the output of this run's own commands" }),
  async execute({ step, ...request }, { store }, { runId }) {
    const [record] = store ? await stepRecordsOf(store, runId, step, 1) : [];
    // What other tools keep, such as a file before its change, may be what the agent cannot read.
    const output = store && record?.tool === 'run_command' ? await attachmentOf(store, record) : undefined;
    if (output === undefined) {
      throw new Error(
        `no output is kept for step ${step} of this run; a command's result names its step in \`more\` when it omits some`,
      );
    }
    return pageOf(output, request);
  },
};
