// `ask init`, `ask import`, and what `ask doctor` says of grants.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readDeclaration } from '../../src/agents/team.ts';
import { importAgent, surveyProject } from '../../src/authoring/index.ts';
import { parseDeclaration } from '../../src/permissions/index.ts';
import { locateProject } from '../../src/project/index.ts';
import { gitAt, gitHome } from '../support/git.ts';
import { hasSandbox, sandboxEnv } from '../support/sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { agentFile, script, STAND_IN, team } from '../support/team.ts';

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));
const surveyOf = (root: string) => surveyProject(locateProject({ AGENTS_DIR: join(root, 'agents') }));
const scripts = (all: object) => ({ 'package.json': JSON.stringify({ scripts: all }) });

test.for([
  [
    { ...scripts({ pretest: 'npm run build', build: 'tsc', test: 'vitest run' }), '.gitignore': 'dist/\n' },
    [
      'lib/a.ts',
      'spec/a.json',
      'scripts/release.js',
      'index.js',
      'vite.config.js',
      'pnpm-lock.yaml',
      '.env.example',
      '.env',
    ],
    {
      read: ['**', '**/.env.example'],
      write: ['lib/**', 'spec/**', 'index.js'],
      tests: ['pnpm test'],
      scratch: ['coverage', 'node_modules/.vite', 'node_modules/.vite-temp', 'dist'],
    },
  ],
  [
    { 'pyproject.toml': '[tool.pytest]' },
    ['shop/a.py', 'tests/test_a.py', 'docs/conf.py', 'setup.py', '.venv/pyvenv.cfg', '.venv/lib/a.py'],
    { write: ['shop/**', 'tests/**'], tests: ['.venv/bin/python -m pytest'], scratch: ['.pytest_cache'] },
  ],
  [{ 'test_a.py': 'import unittest' }, ['a.py'], { write: ['a.py', 'test_a.py'], tests: ['python3 -m unittest'] }],
  [
    {},
    ['Cargo.toml', 'crates/a/src/lib.rs', 'target/a.rs'],
    { write: ['crates/**'], tests: ['cargo test'], scratch: ['target'] },
  ],
  [
    {},
    ['go.mod', 'main.go', 'internal/a.go', 'vendor/b.go'],
    { write: ['internal/**', '*.go'], tests: ['go test ./...'], scratch: ['.cache'] },
  ],
  [{ 'tests/test_a.py': 'import unittest' }, [], { tests: ['python3 -m unittest discover -s tests'] }],
  [{ 'package.json': 'broken' }, [], { write: ['src/**', 'test/**'], tests: ['node --test'] }],
])('init fits the project: %#', async ([files, others, expected]) => {
  expect(await surveyOf(scratch({ ...files, ...empty(...others) }))).toMatchObject(expected);
});

test.skipIf(!hasSandbox)(
  'after init, five files are changed, tested and committed on a branch with one approval',
  async () => {
    const HOME = gitHome();
    const paths = ['a', 'b', 'c', 'd', 'e'].map((name) => `lib/${name}.js`);
    const check = `for (const path of ${JSON.stringify(paths)}) require('node:assert').equal(require('../' + path), 2);`;
    const t = team(
      {},
      {
        'package.json': '{}',
        'test/all.js': check,
        ...Object.fromEntries(paths.map((path) => [path, 'module.exports = 1;'])),
      },
    );
    const git = gitAt(t.root);
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'first']]) git(...args);
    await t.ask('init');
    const question = script(
      { tool: 'edit_file', args: { edits: paths.map((path) => ({ path, old: '1', new: '2' })) } },
      { tool: 'run_command', args: { argv: ['node', '--test'] } },
      { tool: 'git_commit', args: { message: 'Count to two', branch: 'two' } },
    );
    const asking = t.startAsk(['engineer', question, '--model', STAND_IN], { env: { ...sandboxEnv, HOME } });
    await (
      await t.approvalOf(asking)
    )('approve');
    const { code, stderr } = await asking.done;
    expect([code, stderr.match(/Waiting for a decision/g).length]).toEqual([0, 1]);
    expect(t.calls().at(-1).prompt).toContain('"exit_code":0');
    expect(git('show', '--name-only', '--format=', 'two').split('\n')).toEqual(paths);
  },
);

test('the doctor says when a grant matches nothing', async () => {
  const t = team(
    { a: agentFile('tools: [write_file]\npermissions: { read: ["doc/**", "*.md", "docs/**"], write: ["notes/**"] }') },
    empty('docs/a.md'),
  );
  expect((await t.ask('doctor')).stdout.split('\n').slice(1, -1)).toEqual([
    'warning a: agents/a/AGENT.md line 4: the read glob "doc/**" matches nothing; did you mean "docs/**"?',
    'warning a: agents/a/AGENT.md line 4: the read glob "*.md" matches nothing; did you mean "**/*.md"?',
    'note    a: agents/a/AGENT.md line 4: the write glob "notes/**" matches nothing',
  ]);
});

describe('import', () => {
  async function imported(path: string, text: string, more = {}) {
    const root = scratch({ [path]: text, ...scripts({ test: 'mocha' }), 'lib/a.js': '', ...more });
    const { name, text: written, notes } = importAgent(join(root, path), root, await surveyOf(root));
    return { ...parseDeclaration(name, written), notes };
  }
  const claude = (settings: string) => imported('.claude/agents/x.md', `---\n${settings}\n---\nYou review.\n`);

  test('a Claude Code agent gets what its tools need and no more, and hears of the rest', async () => {
    const agent = await claude(
      'name: Code Reviewer\ndescription: Use when: a diff is ready\nmodel: opus\nmaxTurns: 9\npermissionMode: acceptEdits\n' +
        'tools: Read, Edit(docs/**), Bash(git diff:*), Bash(a | b), WebFetch(domain:example.test), Agent(x, y), WebSearch, mcp__bank__pay',
    );
    expect(agent).toMatchObject({
      name: 'code-reviewer',
      description: 'Use when: a diff is ready',
      role: 'You review.',
      model: 'claude:opus',
      tools: ['read_file', 'edit_file', 'run_command', 'read_output', 'fetch_url', 'ask'],
      permissions: {
        write: ['docs/**'],
        exec: ['git diff'],
        network: ['example.test'],
        ask: ['x', 'y'],
        unconfined: [],
      },
      auto: [],
      limits: { maxModelCalls: 9 },
      warnings: [],
    });
    expect(agent.notes).toEqual(
      ['Bash(a | b)', 'WebSearch', 'bank/pay', 'permissionmode'].map((text) => expect.stringContaining(text)),
    );
  });

  test.for([
    ['', ['read_file', 'list_files', 'grep', 'search'], { write: [], exec: [] }],
    ['tools: Bash(git add:*), Bash(git commit:*)', ['git_commit'], { read: ['lib/**'], write: ['lib/**'], exec: [] }],
    ['tools: Bash\ndisallowedTools: Bash(git commit:*)', [], { exec: [] }],
    ['tools: []', [], { read: [] }],
    [
      'tools: Write, Bash, WebFetch',
      ['write_file', 'run_command', 'read_output'],
      { write: ['lib/**'], exec: ['npm test', 'git status', 'git diff', 'git log'], network: [] },
    ],
    ['tools: Read, Write\ndisallowedTools: Write', ['read_file'], { write: [] }],
    ['Tools:\n  - read\n  - GREP', ['read_file', 'grep'], {}],
  ])('%j is never given everything', async ([settings, tools, permissions]) => {
    expect(await claude(settings)).toMatchObject({ tools, permissions });
  });

  test('a Copilot agent, saved with a byte order mark and CRLF', async () => {
    const text =
      "\ufeff---\r\ntools: ['search/codebase', 'edit', 'github/*']\r\nmodel: ['Claude Sonnet 4.5 (copilot)']\r\n---\r\nPlan.\r\n";
    expect(await imported('.github/agents/planner.agent.md', text)).toMatchObject({
      name: 'planner',
      role: 'Plan.',
      model: 'anthropic:claude-sonnet-4-5',
      tools: ['read_file', 'list_files', 'search', 'grep', 'write_file', 'edit_file'],
      notes: expect.arrayContaining([expect.stringContaining('github/*')]),
    });
  });

  test('a skill is told where its files are', async () => {
    const skill = await imported(
      'skills/pdf/SKILL.md',
      '---\nallowed-tools: Read Bash(python3 fill.py *)\n---\nFill forms.',
      empty('skills/pdf/fill.py'),
    );
    expect(skill).toMatchObject({
      name: 'pdf',
      role: expect.stringContaining('skills/pdf/'),
      permissions: { exec: ['python3 fill.py'] },
    });
  });

  test("a file's text cannot add a setting, or choose a folder or a program", async () => {
    const agent = await claude(
      'name: ../../x\nmodel: "cmd:sh"\ndescription: "a\\nauto: [x]"\n"b\\nauto: [x]": 1\ntools: Read(../**)',
    );
    expect(agent).toMatchObject({ name: 'x', model: 'builtin', auto: [], tools: [] });
  });

  test('the command takes folders, overwrites nothing, and goes on past a bad file', async () => {
    const t = team(
      { mine: agentFile() },
      {
        'from/agents/one.md': 'One.',
        'from/agents/mine.md': 'Two.',
        'from/agents/open.md': '---\ntools: Read\nThree.',
        'from/skills/s/SKILL.md': 'Four.',
      },
    );
    const { code, stderr } = await t.ask('import', 'from', 'absent.md', '--model', STAND_IN);
    expect([code, t.list('agents')]).toEqual([1, ['mine', 'one', 's']]);
    expect(stderr).toMatch(/an agent mine already[^]*never ends[^]*no such file/);
    expect(readDeclaration(join(t.root, 'agents'), 'mine').role).toBe('You help.');
    expect((await t.ask('one', 'hi')).stdout).toContain('one heard: hi');
  });
});
