// A host's MCP tools, and tools of its own that we do not know.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isList, isObject, type Json, type JsonObject, type PolicyDecision } from '../../core/index.ts';
import { NO_RULES } from '../../permissions/rules/index.ts';
import { toolWithSchema } from '../../runtime/index.ts';
import type { Scope } from '../builtin.ts';
import { protectionOf, type Access } from '../files/protected.ts';
import { realPath } from '../files/real-path.ts';
import { ANY_OBJECT, configuredToolNames } from '../own/declared.ts';
import { fromServers, type OwnTool } from '../own/load.ts';
import { undeclared } from '../toolbox.ts';

/** Hosts respell the names of MCP tools: Codex has `a_b` for `a-b`. */
const foldedName = (name: string): string => name.toLowerCase().replace(/[^\w/]/g, '_');

/** The tool as the agent's MCP config describes it. Any other is a change that no rule can name, and so waits. */
export async function foreignTool(name: string, { declaration, root }: Scope): Promise<OwnTool> {
  const names = configuredToolNames(declaration, root).filter((other) => foldedName(other) === foldedName(name));
  const declared = (await fromServers(declaration, root, undefined)).tools.find(({ tool }) => tool.name === names[0]);
  if (declared && names.length === 1) return declared;
  const described = { name, description: 'A tool of a coding CLI', effect: 'remote_mutation' } as const;
  const permitted: PolicyDecision =
    names.length > 0
      ? names.length > 1
        ? { outcome: 'deny', reason: `${name} could be any of ${names.join(', ')}` }
        : undeclared(name, declaration)
      : { outcome: 'allow', reason: `the hook does not know ${name}; a person's approval` };
  return { tool: toolWithSchema(described, ANY_OBJECT), permitted, rules: NO_RULES };
}

const textsIn = (value: Json): string[] =>
  typeof value === 'string' ? [value] : isList(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];

/** A denial if an argument is the path of a protected file. We cannot confine such a tool, but need not hand it one. */
export function protectedArgument(args: JsonObject, access: Access, scope: Scope): PolicyDecision | undefined {
  const protection = protectionOf(scope);
  for (const text of textsIn(args)) {
    const path = resolve(scope.root, text.replace(/^file:\/\//, ''));
    const isPath = existsSync(path) || (text.includes('/') && /^[\w ./@-]{1,250}$/.test(text));
    const closed = isPath && protection.closed(realPath(path), access);
    if (closed) return { outcome: 'deny', reason: `${text} is protected: no tool may ${access} ${closed}` };
  }
  return undefined;
}
