import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { AgentrtError, codeOf, messageOf } from '../core/index.ts';
import { parseDeclaration, type Declaration } from '../permissions/index.ts';
import { builtinsOf } from './table.ts';

/** Reads and checks an agent's AGENT.md. Throws `unknown_agent` if there is none, or else `invalid_declaration`. */
export function readDeclaration(agentsDir: string, name: string): Declaration {
  const file = `${basename(resolve(agentsDir))}/${name}/AGENT.md`;
  const unknown = (): AgentrtError => new AgentrtError('unknown_agent', `there is no agent "${name}" in ${agentsDir}`);
  if (/^\.|[/\\\0]|^$/.test(name)) throw unknown();
  let text: string;
  try {
    text = readFileSync(join(agentsDir, name, 'AGENT.md'), 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') throw unknown();
    throw new AgentrtError('invalid_declaration', `cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
  const declaration = parseDeclaration(name, text, file);
  builtinsOf(declaration);
  return declaration;
}
