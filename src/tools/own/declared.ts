// The user's own tools, as far as they are known without running a module or starting a server.
import { join, relative, sep } from 'node:path';
import { AgentrtError, didYouMean, messageOf } from '../../core/index.ts';
import {
  declareServerTool,
  loadConfig,
  qualifiedRules,
  type ProxyConfig,
  type ServerConfig,
  type ToolConfig,
} from '../../mcp/index.ts';
import type { Declaration } from '../../permissions/index.ts';
import { joinRules, listRules, mapRules, rulesFor, type RuleSet } from '../../permissions/rules/index.ts';
import { approversPath, type Project } from '../../project/index.ts';
import { toolWithSchema, uncheckedSchema, type Tool } from '../../runtime/index.ts';
import { realPath } from '../files/real-path.ts';
import { importGraph } from './imports.ts';

export interface ServerTool {
  /** As the agent knows it: `server/tool`. */
  readonly name: string;
  readonly server: ServerConfig;
  readonly tool: ToolConfig;
}

/** An error at the line of `key`, which is a key of AGENT.md or an item of one of its lists. */
export function declarationError({ file, lines }: Declaration, key: string, problem: string): AgentrtError {
  return new AgentrtError('invalid_declaration', `${file} line ${lines.get(key) ?? 1}: ${problem}`);
}

/** Whether an item of `tools` that is not built in names tools of an MCP server. Otherwise it names a module's. */
export const isServerTool = ({ mcp }: Declaration, name: string): boolean => mcp !== undefined && name.includes('/');

/** The SHA-256 of each module and of each file that one imports, by its path from the project root. */
export function moduleHashes(declaration: Declaration, root: string): Record<string, string> {
  if (declaration.modules.length === 0) return {};
  const realRoot = realPath(root);
  const shown = (file: string): string => relative(realRoot, file).replaceAll(sep, '/');
  const { files, problem } = importGraph(declaration.modules.map((path) => join(realRoot, path)));
  if (problem) throw declarationError(declaration, 'modules', `cannot use ${shown(problem.file)}: ${problem.why}`);
  return Object.fromEntries([...files].map(([file, hash]) => [shown(file), hash]));
}

function configOf(declaration: Declaration, file: string): ProxyConfig {
  try {
    return loadConfig(file);
  } catch (error) {
    throw declarationError(declaration, 'mcp', messageOf(error));
  }
}

function configuredTools(declaration: Declaration, root: string): ServerTool[] {
  if (declaration.mcp === undefined) return [];
  return configOf(declaration, join(root, declaration.mcp)).servers.flatMap((server) =>
    [...server.tools.values()].map((tool) => ({ name: `${server.name}/${tool.name}`, server, tool })),
  );
}

/** Of every tool in the agent's MCP config, whether the agent has it or not. */
export const configuredToolNames = (declaration: Declaration, root: string): string[] =>
  configuredTools(declaration, root).map(({ name }) => name);

/** The MCP tools that `tools` names, where `server/*` is each open tool of that server. */
export function serverToolsOf(declaration: Declaration, root: string): ServerTool[] {
  if (declaration.mcp === undefined) return [];
  const all = configuredTools(declaration, root);
  const matching = (typed: string, key: string): ServerTool[] => {
    const found = all.filter(
      ({ name, server, tool }) =>
        name.toLowerCase() === typed || (tool.access === 'open' && `${server.name.toLowerCase()}/*` === typed),
    );
    if (found.length > 0) return found;
    const names = all.map(({ name }) => name);
    throw declarationError(declaration, key, `${declaration.mcp} has no tool "${typed}"; ${didYouMean(typed, names)}`);
  };
  for (const { key, tool } of listRules(declaration).filter((rule) => isServerTool(declaration, rule.tool))) {
    if (tool.endsWith('*')) throw declarationError(declaration, key, `${key}: name one tool, and not ${tool}`);
    matching(tool, key);
  }
  const named = declaration.tools.filter((name) => isServerTool(declaration, name));
  return [...new Set(named.flatMap((name) => matching(name, `tools ${name}`)))];
}

/** The declaration's rules for one tool, under that tool's own spelling of its name. */
export const declaredRules = (declaration: Declaration, name: string): RuleSet =>
  mapRules(rulesFor(declaration, name.toLowerCase()), (list) => list.map((rule) => ({ ...rule, tool: name })));

/** Those of the config hold for an agent too, beside its own. */
export const serverToolRules = (declaration: Declaration, { name, server, tool }: ServerTool): RuleSet =>
  joinRules(qualifiedRules(server, tool), declaredRules(declaration, name));

/** The team's approvers file, or else that of the agent's MCP config. */
export function approversFileFor(
  declaration: Declaration,
  { root, agentsDir }: Pick<Project, 'root' | 'agentsDir'>,
): string | undefined {
  const { mcp } = declaration;
  return approversPath(agentsDir) ?? (mcp && configOf(declaration, join(root, mcp)).approvers);
}

export const ANY_OBJECT = uncheckedSchema({ type: 'object' });

/** The tool as its config alone describes it. It can be judged, and cannot run. */
export function unlistedTool({ name, server, tool }: ServerTool): Tool {
  const { description, effect, sensitive, timeoutMs, revision } = declareServerTool(server, tool).definition;
  const execute = (): never => {
    throw new Error(`${name} is blocked`);
  };
  return toolWithSchema({ name, description, effect, sensitive, timeoutMs, revision }, ANY_OBJECT, { execute });
}
