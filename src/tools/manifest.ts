import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { AgentrtError, type ToolDefinition, type ToolPermissions } from '../core/index.ts';
import {
  manifestTool,
  sealManifest,
  type Declaration,
  type Manifest,
  type ManifestAgent,
} from '../permissions/index.ts';
import { agentsIn } from '../transport/index.ts';
import type { Builtin } from './builtin.ts';
import { builtinsOf } from './table.ts';
import { readDeclaration } from './team.ts';
import { toolOf } from './toolbox.ts';

const definitions = new Map<Builtin<unknown>, ToolDefinition>();

function definitionOf(builtin: Builtin<unknown>): ToolDefinition {
  const definition = definitions.get(builtin) ?? toolOf(builtin, () => null).definition;
  definitions.set(builtin, definition);
  return definition;
}

/** An agent's entry, from the same declaration and tool table as its policy. `model` replaces the declared one. */
export function manifestAgent(declaration: Declaration, model = declaration.model): ManifestAgent {
  const { name, permissions, limits, price, auto } = declaration;
  const builtins = builtinsOf(declaration);
  const tools = builtins.map((builtin) => {
    const used = builtin.uses.filter((key) => key !== 'ask').map((key) => [key, permissions[key]]);
    const authority = builtin.authority?.(permissions) ?? (Object.fromEntries(used) as ToolPermissions);
    const rules = auto.filter(({ tool }) => tool === builtin.name).map(({ when }) => when);
    const mode = builtin.effect === 'read_only' ? 'none' : 'required';
    return manifestTool({ ...definitionOf(builtin), permissions: authority }, { enforced: true, mode, auto: rules });
  });
  const delegation = builtins.some(({ uses }) => uses.includes('ask')) ? permissions.ask : [];
  return { name, model: model ?? null, price, limits, delegation, tools };
}

/** Every declaration in an agents folder. Throws if there is none, or if one is invalid. */
export function readTeam(agentsDir: string): Declaration[] {
  const names = agentsIn(agentsDir);
  if (names.length === 0) {
    throw new AgentrtError(
      'unknown_agent',
      `there is no <name>/AGENT.md in ${agentsDir}; name the agents folder, or run ask init`,
    );
  }
  return names.map((name) => readDeclaration(agentsDir, name));
}

/** The manifest of an agents folder. `model` stands for every agent's own, as `--model` does when they are served. */
export function manifestOfAgents(agentsDir: string, { model }: { readonly model?: string } = {}): Manifest {
  return sealManifest(readTeam(agentsDir).map((declaration) => manifestAgent(declaration, model)));
}

function isThere(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Whoever reads it will say what is wrong.
    return true;
  }
}

/** The team's baseline, in JSON or else YAML, or where it would be. A broken link counts as one. */
export function baselinePath(agentsDir: string): string {
  const stem = join(agentsDir, 'permissions.baseline');
  return [`${stem}.json`, `${stem}.yaml`, `${stem}.yml`].find(isThere) ?? `${stem}.json`;
}
