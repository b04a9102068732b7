// Runs an agent's modules, for the tools that they export.
import { register } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { deepFreeze, didYouMean, hashOf, isList, isObject, messageOf } from '../../core/index.ts';
import type { Declaration } from '../../permissions/index.ts';
import type { Tool } from '../../runtime/index.ts';
import { declarationError, moduleHashes } from './declared.ts';

const MARK = '?agentrt=';

// Node never loads one URL twice. So a module's URL carries the hash of its code, and this hook hands that on to the
// files that it imports. It also gives them this very agentrt, so that a project need not install one.
const RESOLVE_HOOK = `export async function resolve(specifier, context, next) {
  const mark = context.parentURL?.split('${MARK}')[1];
  if (!mark) return next(specifier, context);
  if (/^agentrt(\\/|$)/.test(specifier)) return next(specifier, { ...context, parentURL: ${JSON.stringify(import.meta.url)} });
  const found = await next(specifier, context);
  return /^(\\.{0,2}\\/|file:)/.test(specifier) ? { ...found, url: found.url.split('?')[0] + '${MARK}' + mark } : found;
}`;

let isHooked = false;

async function exportsOf(file: string, revision: string): Promise<unknown[]> {
  if (!isHooked) register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`);
  isHooked = true;
  return Object.values((await import(pathToFileURL(file).href + MARK + revision)) as Record<string, unknown>);
}

const isTool = (value: unknown): value is Tool => isObject(value) && isObject(value['definition']) && 'parse' in value;

/** An export may be a tool, or a list or an object of tools. */
function toolsIn(value: unknown): Tool[] {
  if (isTool(value)) return [value];
  return isList(value) || isObject(value) ? Object.values<unknown>(value).filter(isTool) : [];
}

/** The tool with the module's code as part of its definition, so that a change of that code voids its approvals (G2). */
function revised(tool: Tool, revision: string): Tool {
  return { ...tool, definition: deepFreeze({ ...tool.definition, hash: hashOf([tool.definition.hash, revision]) }) };
}

/** The tools with these lower-case `names`, and the names of the others. Throws `invalid_declaration`. */
export async function moduleTools(
  declaration: Declaration,
  root: string,
  names: readonly string[],
): Promise<{ tools: Tool[]; unused: string[] }> {
  const fail = (key: string, problem: string): never => {
    throw declarationError(declaration, key, problem);
  };
  const revision = hashOf(moduleHashes(declaration, root));
  const exported = new Map<string, Tool>();
  for (const path of declaration.modules) {
    const key = `modules ${path}`;
    const values = await exportsOf(join(root, path), revision).catch((error: unknown) =>
      fail(key, `cannot load ${path}: ${messageOf(error).replace(/ imported from .*/s, '')}`),
    );
    const tools = values.flatMap(toolsIn);
    if (tools.length === 0) fail(key, `${path} exports no tool; export what defineTool returns`);
    for (const tool of tools) {
      const name = tool.name.toLowerCase();
      if ((exported.get(name) ?? tool) !== tool) fail(key, `two tools are named ${name}; rename one`);
      exported.set(name, tool);
    }
  }
  if (hashOf(moduleHashes(declaration, root)) !== revision) fail('modules', 'a module changed while it was loaded');

  const toolNamed = (name: string, key: string): Tool => {
    const tool = exported.get(name);
    if (!tool) return fail(key, `no module exports a tool "${name}"; ${didYouMean(name, [...exported.keys()])}`);
    return tool.code ? tool : fail(key, `${name} has no code; make it with defineTool`);
  };
  return {
    tools: names.map((name) => revised(toolNamed(name, `tools ${name}`), revision)),
    unused: [...exported.keys()].filter((name) => !names.includes(name)),
  };
}
