import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { rulesOf } from '../../permissions/index.ts';
import type { ToolboxOptions } from '../builtin.ts';
import { whyNotText } from './text.ts';
import { contentOf, locateExisting, workspaceOf } from './workspace.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const READING_TOOLS = ['read_file', 'search', 'grep', 'run_command'];
const MAX_MIB = 4;

export interface Instructions {
  readonly found?: { readonly file: string; readonly text: string };
  /** A sentence for each file that was passed over, as it is not text. */
  readonly warnings: readonly string[];
}

/** What the project says to the agents that work in it, if this one could read that with a tool of its own. */
export function projectInstructions(options: ToolboxOptions): Instructions {
  const warnings: string[] = [];
  for (const file of options.declaration.tools.some((tool) => READING_TOOLS.includes(tool)) ? NAMES : []) {
    // Making a workspace looks at the whole team.
    if (!existsSync(join(options.root, file))) continue;
    try {
      const workspace = workspaceOf({ ...options, rules: rulesOf(options.declaration) });
      const bytes = contentOf(locateExisting(workspace, file, 'read'), MAX_MIB);
      const [problem, text] = [whyNotText(bytes), new TextDecoder().decode(bytes).replaceAll('\r\n', '\n')];
      if (problem) warnings.push(`${file} is left out of the prompt, as ${problem}; save it as UTF-8`);
      else if (text.trim() !== '') return { found: { file, text }, warnings };
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
    }
  }
  return { warnings };
}
