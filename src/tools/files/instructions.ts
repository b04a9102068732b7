import { codeOf } from '../../core/index.ts';
import { rulesOf } from '../../permissions/index.ts';
import type { ToolboxOptions } from '../builtin.ts';
import { contentOf, locateExisting, workspaceOf } from './workspace.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const READING_TOOLS = ['read_file', 'search', 'grep', 'run_command'];
const MAX_MIB = 4;

/** What the project says to the agents that work in it, if this one could read that with a tool of its own. */
export function projectInstructions(options: ToolboxOptions): { file: string; text: string } | undefined {
  if (!options.declaration.tools.some((tool) => READING_TOOLS.includes(tool))) return undefined;
  for (const file of NAMES) {
    try {
      const workspace = workspaceOf({ ...options, rules: rulesOf(options.declaration) });
      const text = new TextDecoder().decode(contentOf(locateExisting(workspace, file, 'read'), MAX_MIB));
      if (text.trim() !== '') return { file, text: text.replaceAll('\r\n', '\n') };
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
    }
  }
  return undefined;
}
