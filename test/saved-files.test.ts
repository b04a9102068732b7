// Files of settings as editors save them, and as people type them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readDeclaration } from '../src/agents/team.ts';
import { serversIn } from '../src/integrations/proxy/hosts/settings.ts';
import { loadConfig, parseConfig } from '../src/mcp/index.ts';
import { PATH } from './hosts/project.ts';
import { command } from './support/process.ts';
import { scratch } from './support/scratch.ts';
import { softSshKey } from './support/signers.mjs';

const server = JSON.stringify([join(import.meta.dirname, 'proxy/server.mjs'), '.', 'stdio']);
const TOOLS = { 'tools.json': JSON.stringify([{ name: 'pay', inputSchema: { type: 'object' } }]) };

describe.each([
  [
    'agents/approvers.yaml',
    '# Zürich\nversion:\u00a01\n',
    ['agentrt', 'approvers', 'add', 'ann', '--ssh', softSshKey('ann').line],
    'ann:',
  ],
  ['gate.yaml', '# Zürich\nversion: 1\n', ['agentrt-gate', 'client', 'add', 'bot'], 'bot:'],
  [
    'proxy.yaml',
    `# Zürich\nversion: 1\nsalt: 0012345678901234567890\nservers:\n  bank:\n    command: node\n    args: ${server}\n`,
    ['agentrt-proxy', 'pin', '--config', 'proxy.yaml', '--yes'],
    'salt: 0012345678901234567890[^]*pay:',
  ],
  ['.codex/hooks.json', '{\n  "note": "Zürich"\n}\n', ['agentrt-hook', 'install', 'codex'], 'PreToolUse'],
])('%s', (file, text, [name, ...args], added) => {
  async function rewritten(saved: Buffer) {
    const cwd = scratch({ ...TOOLS, [file]: saved });
    return { ...(await command(name, args, { cwd, env: { PATH } })), bytes: readFileSync(join(cwd, file)) };
  }

  test('keeps its byte order mark and line endings when it is rewritten', async () => {
    const { code, stderr, bytes } = await rewritten(Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`));
    expect(code, stderr).toBe(0);
    expect(bytes.toString()).toMatch(new RegExp(`^\ufeff[^]*Zürich[^]*${added}`));
    expect(bytes.toString()).not.toMatch(/(?<!\r)\n/);
  });

  test.each(['latin1', 'utf16le'] as const)('in %s is refused, and left as it is', async (encoding) => {
    const saved = Buffer.from(text, encoding);
    expect(await rewritten(saved)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('save it as UTF-8'),
      bytes: saved,
    });
  });
});

test("a proxy's config in Latin-1 is refused only if more than a comment would be misread", () => {
  const config = (rest: string) =>
    `# "Zürich"\nversion: 1 # Zürich\nsalt: 0012345678901234567890\nservers:\n  bank: ${rest}\n`;
  const load = (text: string) => loadConfig(join(scratch({ 'proxy.yaml': Buffer.from(text, 'latin1') }), 'proxy.yaml'));
  expect(load(config('{ command: node }')).servers).toHaveLength(1);
  expect(() => load(config('{ command: "a #Zürich" }'))).toThrow('save it as UTF-8');
});

test('an AGENT.md in Latin-1 is refused only if a restriction would be misread', () => {
  const read = (text: string) => readDeclaration(scratch({ 'a/AGENT.md': Buffer.from(text, 'latin1') }), 'a');
  expect(() => read('---\ndeny: [{ tool: read_file, when: { path: Zürich } }]\n---\n')).toThrow('save it as UTF-8');
  expect(read('---\nmodel: builtin\n---\nZürich').model).toBe('builtin');
});

test.each([
  ['```yaml\nversion: 1\n```\n', 'line 1: this line is a Markdown fence'],
  ['version:\u00a01\nservers: {}\n', 'line 1: this line holds a no-break space'],
  ['version: 1\nservers:\n  a: { command: "" }\n', 'line 3: servers.a.command: is empty'],
])('a config that was pasted as %j says what is wrong', (text, cause) => {
  expect(() => parseConfig(text, 'proxy.yaml')).toThrow(cause);
});

test('servers and tools that a host leaves out stay out when their list is one text', () => {
  const [a, b] = [{ command: 'x', excludeTools: 'pay(usd, to), drop' }, { command: 'x' }];
  const root = scratch({ 'settings.json': JSON.stringify({ mcpServers: { a, b, c: b }, mcp: { excluded: 'b, c' } }) });
  const found = serversIn(join(root, 'settings.json'), () => {});
  expect(found.map(({ name, hides }) => [name, ['pay', 'drop', 'look'].filter(hides)])).toEqual([
    ['a', ['pay', 'drop']],
  ]);
});
