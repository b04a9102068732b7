import { homedir } from 'node:os';
import { join } from 'node:path';
import type { HostName } from './hosts/index.ts';

/** Where each host lists its MCP servers. No agent can write these. */
export function mcpSettings(root: string): Record<HostName, [users: string, projects: string]> {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME } = process.env;
  const home = homedir();
  return {
    claude: [join(CLAUDE_CONFIG_DIR || home, '.claude.json'), join(root, '.mcp.json')],
    codex: [join(CODEX_HOME || join(home, '.codex'), 'config.toml'), join(root, '.codex/config.toml')],
    gemini: [join(GEMINI_CLI_HOME || home, '.gemini/settings.json'), join(root, '.gemini/settings.json')],
  };
}
