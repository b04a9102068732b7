import { AgentrtError, didYouMean } from '../core/index.ts';
import { type Declaration } from '../permissions/index.ts';
import { ask } from './ask.ts';
import type { Builtin } from './builtin.ts';
import { readOutput } from './command/read-output.ts';
import { runCommand } from './command/run-command.ts';
import { fetchUrl } from './fetch-url.ts';
import { deleteFile, editFile, moveFile, writeFile } from './files/change.ts';
import { listFiles, readFile } from './files/read.ts';
import { catalog, report, validate } from './librarian.ts';
import { search } from './search/search.ts';

/** Every tool that an AGENT.md can name. Arguments reach a row only after they fit its `input`. */
const TABLE: readonly Builtin<unknown>[] = [
  readFile,
  listFiles,
  search,
  writeFile,
  editFile,
  moveFile,
  deleteFile,
  ask,
  runCommand,
  readOutput,
  fetchUrl,
  catalog,
  validate,
  report,
];

/** The tools that a declaration names. Throws `invalid_declaration` if it, or an `auto` rule, names something unknown. */
export function builtinsOf({ file, tools, auto, lines }: Declaration): Builtin<unknown>[] {
  const fail = (line: number | undefined, problem: string): never => {
    throw new AgentrtError('invalid_declaration', `${file} line ${line ?? 1}: ${problem}`);
  };
  const names = TABLE.map(({ name }) => name);
  const named = (tool: string, line: number | undefined): Builtin<unknown> =>
    TABLE[names.indexOf(tool)] ?? fail(line, `there is no tool "${tool}"; ${didYouMean(tool, names)}`);

  for (const { tool, when, line } of auto) {
    const { autoArgument } = named(tool, line);
    const unknown = Object.keys(when).find((key) => key !== autoArgument);
    const wayOut = autoArgument ? `it can test ${autoArgument}` : 'that tool takes no `when`';
    if (unknown !== undefined) fail(line, `auto: a rule for ${tool} cannot test "${unknown}"; ${wayOut}`);
  }
  return tools.map((tool) => named(tool, lines.get(`tools ${tool}`)));
}
