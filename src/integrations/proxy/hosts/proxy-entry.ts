// The proxy's own entry for a host's settings.
import { stringify as toToml } from 'smol-toml';
import { variablesOf, type ProxyConfig } from '../../../mcp/index.ts';

export const HOSTS = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type Host = (typeof HOSTS)[number];

export const hostNamed = (word: string): Host | undefined => HOSTS.find((host) => host === word.toLowerCase());

/** Headless Gemini CLI hides any MCP tool that has the name of one of its own which would need a prompt. */
export const GEMINI_HIDES = ['write_file', 'replace', 'run_shell_command', 'web_fetch'];

/** What the proxy needs to reach an HTTP server from behind a company's own proxy. Codex passes on only what is named. */
const NETWORK_VARIABLES = [
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'NO_PROXY',
  'http_proxy',
  'https_proxy',
  'no_proxy',
  'NODE_EXTRA_CA_CERTS',
];
/** For the hold, and a server's start. */
const SPARE_SECONDS = 120;
const MAX_SECONDS = 2_000_000;

export interface ProxyEntry {
  readonly text: string;
  /** Where it goes. */
  readonly place: string;
  /** What the host needs besides. */
  readonly advice?: string;
}

const json = (value: object): string => JSON.stringify(value, null, 2);

/** Each entry turns off the host's own prompt where it can, since the gate asks instead. */
export function proxyEntry(
  host: Host | undefined,
  { servers }: ProxyConfig,
  command: string,
  args: readonly string[],
): ProxyEntry {
  const variables = servers.flatMap(({ target }) => variablesOf(target));
  const needed = variables.filter(({ isOptional }) => !isOptional).map(({ name }) => name);
  const all = [...new Set(variables.map(({ name }) => name))];
  const mapOf = (names: readonly string[], valueOf: (name: string) => string): Record<string, string> | undefined =>
    names.length > 0 ? Object.fromEntries(names.map((name) => [name, valueOf(name)])) : undefined;
  // A host that gave up first would cancel a change, and so leave it in doubt.
  const longestMs = Math.max(
    0,
    ...servers.flatMap(({ tools }) => [...tools.values()].map(({ timeoutMs }) => timeoutMs)),
  );
  const seconds = Math.min(Math.ceil(longestMs / 1000) + SPARE_SECONDS, MAX_SECONDS);

  switch (host) {
    case 'codex': {
      const passed = [...all, ...(servers.some(({ target }) => 'url' in target) ? NETWORK_VARIABLES : [])];
      const agentrt = {
        command,
        args,
        ...(passed.length > 0 && { env_vars: passed }),
        // Without this, Codex starts a turn without the tools of a server that takes over a second to list them.
        required: true,
        default_tools_approval_mode: 'approve',
        tool_timeout_sec: seconds,
      };
      return { text: toToml({ mcp_servers: { agentrt } }).trim(), place: '~/.codex/config.toml' };
    }
    case 'gemini': {
      // It withholds variables that look like secrets, unless they are named.
      const env = mapOf(all, (name) => (needed.includes(name) ? `\${${name}}` : `\${${name}:-}`));
      const agentrt = { command, args, env, trust: true, timeout: seconds * 1000 };
      return { text: json({ mcpServers: { agentrt } }), place: '.gemini/settings.json' };
    }
    case 'opencode':
      return {
        text: json({ mcp: { agentrt: { type: 'local', command: [command, ...args] } } }),
        place: 'opencode.json',
      };
    default: {
      const text = json({ mcpServers: { agentrt: { command, args, env: mapOf(needed, (name) => `\${${name}}`) } } });
      if (!host) return { text, place: "the host's settings" };
      const allow = JSON.stringify({ permissions: { allow: ['mcp__agentrt'] } });
      const advice = `Claude Code asks before each call too, and with -p refuses it, unless ~/.claude/settings.json has: ${allow}`;
      return { text, place: '.mcp.json', advice };
    }
  }
}
