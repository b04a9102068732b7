import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch, writeFiles } from '../../../../test/support/scratch.ts';
import { serversIn } from './settings.ts';

function read(text: string) {
  const project = scratch();
  const file = join(project, '.vscode/mcp.json');
  mkdirSync(join(project, '.vscode'));
  writeFileSync(file, text);
  const endpoints = serversIn(file, (line) => expect.fail(line));
  for (const { folder } of endpoints) expect(folder).toBe(project);
  return { project, targets: Object.fromEntries(endpoints.map(({ name, target }) => [name, target])) };
}

test('comments and trailing commas in settings are passed over, and a server that is commented out stays out', () => {
  const { targets } = read(`// mine: "quoted
{
	"servers": {
		// "old": { "command": "old" },
		/* "older": {
		  "command": "older" }, */
		"web": { "url": "https://example.com/*/a", "headers": { "X": "a \\" // b */" }, }, // see: this
	},
}`);
  expect(targets).toEqual({ web: { url: 'https://example.com/*/a', headers: { X: 'a " // b */' } } });
});

test("an editor's variables become ours, and are not passed to the server as they stand", () => {
  const args = ['${workspaceFolder}/a', '${userHome}', '${env:TOKEN}', '${input:api-key}', '${env:-default}'];
  const { project, targets } = read(JSON.stringify({ servers: { a: { command: 'a', args } } }));
  expect(targets['a']).toMatchObject({
    args: [`${project}/a`, '${HOME}', '${TOKEN}', '${api_key}', '${env:-default}'],
  });
});

test.for(['serverUrl', 'httpUrl'])('%s is taken for url', (key) => {
  const { targets } = read(JSON.stringify({ mcpServers: { a: { [key]: 'https://example.com' } } }));
  expect(targets).toEqual({ a: { url: 'https://example.com', headers: {} } });
});

/** What a host uses in a project, given the files in the home folder, where the project is `work`. */
function used(host: string, filesFor: (project: string) => Record<string, string | object>) {
  const home = scratch({ 'work/README': '' });
  const project = join(home, 'work');
  const files = Object.entries(filesFor(project)).map(([path, text]) => [
    path,
    typeof text === 'string' ? text : JSON.stringify(text),
  ]);
  writeFiles(home, Object.fromEntries(files));
  vi.stubEnv('HOME', home);
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME', 'XDG_CONFIG_HOME']) vi.stubEnv(name, '');
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(project);
  try {
    const servers = serversIn(host, () => {});
    for (const { folder } of servers) expect(folder).toBe(project);
    return Object.fromEntries(servers.map((server) => [server.name, server]));
  } finally {
    cwd.mockRestore();
    vi.unstubAllEnvs();
  }
}

test("Codex's servers keep their variables, filters and time-outs", () => {
  const servers = used('codex', () => ({
    '.codex/config.toml': `\ufeffsince = 2026-01-01\r
[mcp_servers.git]
command = "git-mcp"
env_vars = ["TOKEN", { name = "USERNAME" }]
enabled_tools = ["log", "push"]
disabled_tools = ["push"]
tool_timeout_sec = 90.5
[mcp_servers.off]
command = "off"
enabled = false
[mcp_servers.agentrt]
command = "node"
args = ["/a/agentrt-proxy.cjs"]
`,
    'work/.codex/config.toml': `[mcp_servers.web]
url = "https://example.com"
bearer_token_env_var = "KEY"
http_headers = { A = "a" }
env_http_headers = { B = "BEE" }`,
  }));
  expect(Object.keys(servers)).toEqual(['git', 'web']);
  expect(servers.git).toMatchObject({
    timeoutSeconds: 90.5,
    target: { env: { TOKEN: '${TOKEN:-}', USERNAME: '${USERNAME:-}' } },
  });
  expect(['log', 'push', 'other'].map(servers.git.hides)).toEqual([false, true, true]);
  expect(servers.web.target.headers).toEqual({ A: 'a', B: '${BEE}', Authorization: 'Bearer ${KEY}' });
});

test('broken TOML is named by its line, and not quoted', () => {
  expect(() => used('codex', () => ({ '.codex/config.toml': 'a = 1\ntoken = secret' }))).toThrow(
    /config\.toml: line 2: [^\n]*$/,
  );
});

test("Claude Code's servers come from its three scopes, and not from other projects", () => {
  const oauth = { clientId: 'me', callbackPort: 8080 };
  const servers = used('claude', (project) => ({
    '.claude.json': {
      mcpServers: { a: { command: 'user' }, web: { type: 'http', url: 'https://example.com', oauth } },
      projects: {
        [project]: { mcpServers: { b: { command: 'local' } }, disabledMcpjsonServers: ['c'] },
        '/other': { mcpServers: { d: { command: 'other' } } },
      },
    },
    'work/.mcp.json': { mcpServers: { a: { command: 'project' }, b: { command: 'project' }, c: { command: 'c' } } },
  }));
  expect(Object.values(servers).map(({ target }) => target.command ?? target.oauth)).toEqual([
    'project',
    { scopes: [], clientId: 'me', redirectUri: 'http://localhost:8080/callback' },
    'local',
  ]);
});

test("Gemini CLI's and opencode's spellings become ours", () => {
  const a = { command: 'a', env: { KEY: '$KEY' }, excludeTools: ['rm'], timeout: 5000 };
  const gemini = used('gemini', () => ({
    '.gemini/settings.json': { mcpServers: { a, b: a } },
    'work/.gemini/settings.json': { mcp: { excluded: ['b'] } },
  }));
  expect(Object.values(gemini)).toMatchObject([{ timeoutSeconds: 5, target: { env: { KEY: '${KEY}' } } }]);
  expect(['rm', 'ls'].map(gemini.a.hides)).toEqual([true, false]);
  const local = { type: 'local', command: ['a', '-b'], environment: { KEY: '{env:KEY}' } };
  const opencode = used('opencode', () => ({ 'work/opencode.json': { mcp: { local } } }));
  expect(opencode.local.target).toEqual({ command: 'a', args: ['-b'], env: { KEY: '${KEY}' }, cwd: '.' });
});
