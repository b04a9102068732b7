import type { ToolDefinition, ToolPermissions } from '../core/index.ts';
import { listedApprovers, manifestTool, type Declaration, type ManifestAgent } from '../permissions/index.ts';
import { rulesFor } from '../permissions/rules/index.ts';
import type { Project } from '../project/index.ts';
import type { Builtin } from './builtin.ts';
import { approversFileFor } from './own/declared.ts';
import { ownManifest } from './own/manifest.ts';
import { builtinsOf } from './table.ts';
import { toolOf } from './toolbox.ts';

const definitions = new Map<Builtin<unknown>, ToolDefinition>();

function definitionOf(builtin: Builtin<unknown>): ToolDefinition {
  const definition = definitions.get(builtin) ?? toolOf(builtin).definition;
  definitions.set(builtin, definition);
  return definition;
}

/** An agent's entry, from the same declaration and tool table as its policy. `model` replaces the declared one. */
export function manifestAgent(
  declaration: Declaration,
  project: Pick<Project, 'root' | 'agentsDir'>,
  model = declaration.model,
): ManifestAgent {
  const { name, permissions, limits, price } = declaration;
  const builtins = builtinsOf(declaration);
  const tools = builtins.map((builtin) => {
    const used = builtin.uses.filter((key) => key !== 'ask').map((key) => [key, permissions[key]]);
    const authority = builtin.authority?.(permissions) ?? (Object.fromEntries(used) as ToolPermissions);
    const rules = rulesFor(declaration, builtin.name);
    const mode = builtin.effect === 'read_only' ? 'none' : 'required';
    return manifestTool({ ...definitionOf(builtin), permissions: authority }, { enforced: true, mode, rules });
  });
  const delegation = builtins.some(({ uses }) => uses.includes('ask')) ? permissions.ask : [];
  const { unconfined, hostSandbox, toolchains } = permissions;
  const own = ownManifest(declaration, project.root);
  const approvers = listedApprovers(approversFileFor(declaration, project));
  const outside = {
    ...own.outside,
    ...(builtins.some(({ uses }) => uses.includes('exec')) && { unconfined, hostSandbox, toolchains }),
  };
  return { name, model: model ?? null, price, limits, delegation, outside, approvers, tools: [...tools, ...own.tools] };
}
