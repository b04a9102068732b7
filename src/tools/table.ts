import { AgentrtError, didYouMean } from '../core/index.ts';
import { type Declaration } from '../permissions/index.ts';
import { listRules } from '../permissions/rules/index.ts';
import { findMisfitRules } from '../runtime/index.ts';
import { ask } from './ask.ts';
import type { Builtin } from './builtin.ts';
import { readOutput } from './command/read-output.ts';
import { runCommand } from './command/run-command.ts';
import { fetchUrl } from './fetch-url.ts';
import { deleteFile, editFile, moveFile, writeFile } from './files/change.ts';
import { listFiles, readFile } from './files/read.ts';
import { gitCommit } from './git/git-commit.ts';
import { catalog, report, validate } from './librarian.ts';
import { isServerTool } from './own/declared.ts';
import { grep } from './search/grep.ts';
import { search } from './search/search.ts';

/** Every built-in tool. Arguments reach a row only after they fit its `input`. */
const TABLE: readonly Builtin<unknown>[] = [
  readFile,
  listFiles,
  search,
  grep,
  writeFile,
  editFile,
  moveFile,
  deleteFile,
  gitCommit,
  ask,
  runCommand,
  readOutput,
  fetchUrl,
  catalog,
  validate,
  report,
];

const builtinNamed = (tool: string): Builtin<unknown> | undefined => TABLE.find(({ name }) => name === tool);

/** A path or a URL can be spelt in many ways, so a rule on one as it was given would be easy to get round. */
const SPELT_BY_THE_MODEL = ['path', 'paths', 'from', 'to', 'out', 'edits', 'glob', 'url'];

/** The arguments that a rule for this tool can name. */
function testableIn({ input, hasPaths }: Builtin<unknown>): string[] {
  const names = Object.keys(input['properties'] ?? {}).filter((name) => !SPELT_BY_THE_MODEL.includes(name));
  return hasPaths ? ['path', ...names] : names;
}

/** The items of `tools` that the agent's modules have to export. */
export function moduleToolNames(declaration: Declaration): string[] {
  return declaration.tools.filter((name) => !builtinNamed(name) && !isServerTool(declaration, name));
}

/**
 * The built-in tools that a declaration names. Throws `invalid_declaration` if it, or a rule, names something
 * that is neither built in nor can be one of the agent's own.
 */
export function builtinsOf(declaration: Declaration): Builtin<unknown>[] {
  const { file, tools, modules, lines } = declaration;
  const fail = (line: number | undefined, problem: string): never => {
    throw new AgentrtError('invalid_declaration', `${file} line ${line ?? 1}: ${problem}`);
  };
  const named = (tool: string, line: number | undefined): Builtin<unknown> | undefined => {
    const builtin = builtinNamed(tool);
    const mayBeInModule = modules.length > 0 && tools.includes(tool) && /^[\w.:/-]{1,200}$/.test(tool);
    if (builtin || mayBeInModule || isServerTool(declaration, tool)) return builtin;
    const names = [...TABLE.map(({ name }) => name), ...(modules.length > 0 ? moduleToolNames(declaration) : [])];
    const wayOut = tool.includes('/') ? 'name the config of its server with "mcp:"' : didYouMean(tool, names);
    return fail(line, `there is no tool "${tool}"; ${wayOut}`);
  };

  for (const { key, tool, names, line } of listRules(declaration)) {
    const builtin = named(tool, line);
    const testable = builtin ? testableIn(builtin) : names;
    const unknown = names.find((name) => !testable.includes(name));
    const wayOut = testable.length > 0 ? `it can test ${testable.join(', ')}` : 'that tool takes no `when`';
    if (unknown !== undefined) fail(line, `${key}: a rule for ${tool} cannot test "${unknown}"; ${wayOut}`);
  }
  for (const { name, input } of TABLE) {
    // `path` was checked above. It is the real path, which is not always in the schema.
    const schema = { ...input, properties: { ...(input['properties'] as object), path: { type: 'string' } } };
    for (const { line, problem } of findMisfitRules(declaration, name, schema)) fail(line, problem);
  }
  return tools.flatMap((tool) => named(tool, lines.get(`tools ${tool}`)) ?? []);
}
