import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { hasSandbox } from '../../../test/support/sandbox.ts';
import { scratch } from '../../../test/support/scratch.ts';
import { readDeclaration } from '../../agents/team.ts';
import { rulesOf } from '../../permissions/index.ts';
import { hostedToolbox, plainPath } from './index.ts';

const TOOLS =
  'tools: [read_file, list_files, grep, write_file, edit_file, move_file, delete_file, run_command, fetch_url]';

function agent(frontMatter: string, files = {}) {
  const root = scratch({ 'agents/me/AGENT.md': `---\n${TOOLS}\n${frontMatter}\n---\n`, '.env': 'A=1', ...files });
  const agentsDir = join(root, 'agents');
  const declaration = readDeclaration(agentsDir, 'me');
  const scope = { root, agentsDir, db: join(root, '.agentrt/runs.db'), declaration, rules: rulesOf(declaration) };
  async function judge(tool: string, args) {
    const { tools, policy } = await hostedToolbox({ tool, args }, scope);
    return policy({ tool: tools[0].definition, args });
  }
  return {
    root,
    judge,
    shell: (command: string, cwd = '.') => judge('run_command', { command, cwd }),
    patch: (...lines: string[]) =>
      judge('apply_patch', { patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'), cwd: '.' }),
  };
}

describe.skipIf(!hasSandbox)('a shell line', () => {
  const RULES = `permissions: { exec: [git, npm test, grep, timeout], unconfined: [git push, git commit] }
deny: [{ tool: run_command, when: { argv: git clean } }]
auto: [{ tool: run_command, when: { argv: [git status, npm test] } }, { tool: run_command, when: { argv: grep } }]`;

  test.each([
    ['git status | grep x && npm test', 'allow', 'auto: run_command when argv is "grep"'],
    ['git status; git log', 'require_approval', 'no auto rule covers it'],
    ['timeout 5 npm test', 'require_approval', 'no auto rule covers it'],
    ['git status "$(curl x)"', 'deny', 'curl x is outside permissions.exec'],
    ['npm $script', 'deny', 'npm … is outside permissions.exec'],
    ['PATH=. npm test', 'deny', 'is outside permissions.exec'],
    ['git status && timeout 5 git clean -f', 'deny', 'deny: run_command when argv is "git clean"'],
    ['git $verb', 'deny', 'deny: run_command when argv is "git clean" (argv: missing, or not in a form'],
    ['git status $file', 'allow', 'auto'],
    ['cd src && git commit -m "a b" && git push 2>&1', 'require_approval', 'outside the sandbox'],
    ['npm test && git push', 'deny', 'send it by itself'],
    ['git push > src/a', 'deny', 'send it by itself'],
    ['git push $remote', 'deny', 'send it by itself'],
    ['cd .. && git push', 'deny', 'leads outside the project'],
  ])('%s: %s', async (line, outcome, reason) => {
    expect(await agent(RULES, { 'src/a': '' }).shell(line)).toMatchObject({
      outcome,
      reason: expect.stringContaining(reason),
    });
  });

  test('one that leaves the sandbox is laid out as our own, and no grant covers it', async () => {
    expect(await agent(RULES).shell('git push')).toMatchObject({
      kind: 'command',
      grantable: false,
      presentation: { summary: 'run outside the sandbox: git push', warnings: [expect.stringContaining('as you')] },
    });
  });

  test('hostSandbox counts for nothing where there is a sandbox', async () => {
    const { shell } = agent('permissions: { exec: ["*"], hostSandbox: [ls] }\nauto: [run_command]');
    expect((await shell('ls')).capability).toMatchObject({ sandboxed: true });
  });
});

test.each([
  ['npm test | grep -c ok 2>/dev/null', 'allow'],
  ['grep x src/a', 'allow'],
  ['npm test; curl x', 'require_approval'],
  ['npm test > .claude/settings.json', 'require_approval'],
  ['npm test $x', 'require_approval'],
  ['A=1 npm test', 'require_approval'],
  ['grep x .env', 'require_approval'],
  ['grep --file=.agentrt/runs.db src/a', 'require_approval'],
  ['grep x /etc/passwd', 'require_approval'],
  ['cd .agentrt && grep x runs.db', 'require_approval'],
])('with no sandbox, under hostSandbox, %s: %s', async (line, outcome) => {
  const files = { 'src/a': '', '.agentrt/runs.db': '' };
  const { shell } = agent(
    'permissions: { exec: ["*"], host_sandbox: [npm test, grep, cd] }\nauto: [run_command]',
    files,
  );
  vi.stubEnv('PATH', '');
  const verdict = await shell(line).finally(() => vi.unstubAllEnvs());
  expect([verdict.outcome, verdict.capability.byHost]).toEqual([outcome, outcome === 'allow' || undefined]);
});

describe('a patch', () => {
  const RULES = `permissions: { write: ["src/**"] }\nauto: [write_file, edit_file]\ndeny: [{ tool: delete_file, when: { path: "src/keep*" } }]`;
  const FILES = { 'src/a': 'f\r\n  x\r\ng\r\n  x\r\n', 'src/b': 'b\n', 'src/keep': '' };

  test('shows the diff that it makes, and each file meets the rules of its own tool', async () => {
    const { patch } = agent(RULES, FILES);
    const edit = ['*** Update File: src/a', '@@ g', '-  x', '+  y', '*** Add File: src/c', '+c'];
    expect(await patch(...edit)).toMatchObject({
      outcome: 'allow',
      kind: 'file_change',
      presentation: { summary: 'edit src/a; write src/c', diff: expect.stringContaining(' g\r\n-  x\r\n+  y\r\n') },
    });
    expect(await patch(...edit, '*** Delete File: src/b')).toMatchObject({
      outcome: 'require_approval',
      grantable: false,
    });
    expect((await patch(...edit, '*** Delete File: src/keep')).reason).toBe(
      'deny: delete_file when path is "src/keep*"',
    );
  });

  test.each([
    [['*** Update File: src/b', '*** Move to: lib/b'], 'lib/b is outside permissions.write'],
    [['*** Add File: src/.codex/config.toml', '+'], "a coding CLI's settings"],
    [['*** Update File: src/b', '@@', '-b', '+c', ' *** Add File: lib/x', '+x'], 'cannot be read'],
    [['*** Add File: src/c ', '+'], 'cannot be read'],
    [['*** Update File: src/b', '-z'], "does not have the patch's lines"],
    [['*** Delete File: src/b', '*** Add File: src/./b', '+'], 'names a file twice'],
  ])('%j is denied', async (lines, reason) => {
    expect(await agent(RULES, FILES).patch(...lines)).toEqual({
      outcome: 'deny',
      reason: expect.stringContaining(reason),
    });
  });
});

test('an edit of every occurrence shows them all', async () => {
  const { judge } = agent('permissions: { write: ["**"] }', { a: 'x\n$&x\n' });
  const { presentation } = await judge('edit_file', { edits: [{ path: 'a', old: 'x', new: '$&y', all: true }] });
  expect(presentation.diff).toContain('+$&y\n+$&$&y\n');
});

test("a host's search runs only where it can find nothing that is closed", async () => {
  const { judge } = agent('', { 'src/a': '', 'lib/deep/.env': '', '.agentrt/runs.db': '' });
  const outcomes = (tool, ...all) => Promise.all(all.map(async (args) => (await judge(tool, args)).outcome));
  expect(await outcomes('grep', { path: 'src' }, { path: 'src/a' })).toEqual(['allow', 'allow']);
  const closed = ['.', 'lib', '.env', '..'].map((path) => ({ path }));
  expect(new Set(await outcomes('grep', ...closed, { path: 'src', glob: '{a,../*}' }))).toEqual(new Set(['deny']));
  expect(await outcomes('list_files', { path: '.' }, { path: '.agentrt' }, { path: '.', glob: '/*' })).toEqual([
    'allow',
    'deny',
    'deny',
  ]);
});

test('a path that a host could read otherwise is refused', () => {
  const root = scratch({ 'a/b/c': '' });
  symlinkSync('a/b', join(root, 'link'));
  for (const path of ['~/x', '@.env', '%2eenv', 'file:///x', '.env ', 'link/../x'])
    expect(() => plainPath(root, '.', path)).toThrow();
  expect(['c', '../x', join(root, 'x'), '/etc'].map((path) => plainPath(root, 'a/b', path))).toEqual([
    'a/b/c',
    'a/x',
    'x',
    '/etc',
  ]);
});

test('a tool that we do not know waits, and is not handed a protected file', async () => {
  const { judge } = agent('', { '.agentrt/runs.db': '' });
  expect((await judge('claude:Skill', { skill: 'x' })).outcome).toBe('require_approval');
  for (const path of ['.agentrt/runs.db', '.claude/settings.local.json', 'agents/me/AGENT.md'])
    expect((await judge('files/write', { files: [{ path }] })).reason).toContain('is protected');
});

test("an MCP tool is judged by the agent's config", async () => {
  const tools = [
    'get: { effect: read_only, pin: PIN }',
    'put: { effect: remote_mutation, pin: PIN }',
    'drop: { effect: destructive, pin: PIN }',
  ];
  const config = `version: 1\nservers:\n  db:\n    command: node\n    tools: { ${tools.join(', ').replaceAll('PIN', `sha256:${'a'.repeat(64)}`)} }\n`;
  const declared =
    '---\nmcp: proxy.yaml\ntools: [db/get, db/put]\nauto: [{ tool: db/put, when: { n: { max: 5 } } }]\n---\n';
  const { judge } = agent('', { 'proxy.yaml': config, 'agents/me/AGENT.md': declared });
  const calls = [
    ['db/get', {}],
    ['db/put', { n: 5 }],
    ['db/put', { n: 6 }],
    ['db/drop', {}],
    ['other/get', {}],
  ];
  const verdicts = await Promise.all(calls.map(([tool, args]) => judge(tool, args)));
  expect(verdicts.map(({ outcome }) => outcome)).toEqual([
    'allow',
    'allow',
    'require_approval',
    'deny',
    'require_approval',
  ]);
});
