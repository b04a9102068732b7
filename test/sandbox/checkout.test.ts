// What passes outside the sandbox passes inside, or the result and the doctor say what was hidden.
import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readDeclaration } from '../../src/agents/team.ts';
import { whyBroken } from '../../src/tools/command/find-sandbox.ts';
import { commandWarnings, toolboxFor } from '../../src/tools/index.ts';
import { gitAt, gitHome } from '../support/git.ts';
import { bwrapPath, hasSandbox } from '../support/sandbox.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

/** An agent in the project at `root`, which is made if need be. */
function agentAt(root: string, permissions: object = {}) {
  const declared = JSON.stringify({ exec: ['sh', 'git'], ...permissions });
  writeFiles(root, { 'agents/me/AGENT.md': `---\ntools: [run_command]\npermissions: ${declared}\n---\n` });
  const agentsDir = join(root, 'agents');
  const options = {
    root,
    agentsDir,
    db: join(root, '.agentrt/runs.db'),
    declaration: readDeclaration(agentsDir, 'me'),
  };
  const [tool] = toolboxFor(options).tools;
  const run = (...argv: string[]) =>
    tool.code.execute({ argv, timeout_seconds: 60 }, { signal: new AbortController().signal, capability: {} });
  return { run, sh: (script: string) => run('sh', '-c', script), doctor: () => commandWarnings(options) };
}
const saying = (text: string) => [expect.stringContaining(text)];

function repository(files: Record<string, string>) {
  gitHome();
  const root = scratch(files);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'first']]) gitAt(root)(...args);
  return root;
}

/** A version manager in a home of its own, whose shim starts a program that reads a file there. */
function versionManager() {
  const home = scratch({ '.pyenv/version': '3.12\n', '.ssh/id': 'secret' });
  const programs = {
    '.pyenv/shims/snake': `#!/bin/sh\nexec ${home}/.pyenv/versions/bin/snake\n`,
    '.pyenv/versions/bin/snake': '#!/bin/sh\ncat ~/.pyenv/version "$PYENV_ROOT/version"\n',
  };
  writeFiles(home, programs);
  for (const program of Object.keys(programs)) chmodSync(join(home, program), 0o755);
  vi.stubEnv('HOME', home);
  vi.stubEnv('PYENV_ROOT', join(home, '.pyenv'));
  vi.stubEnv('PATH', `${home}/.pyenv/shims:${dirname(bwrapPath)}:/bin`);
  return home;
}

test('AppArmor is named where it is the cause', () => {
  const said = 'setting up uid map: Permission denied';
  expect([whyBroken(said, true), whyBroken(said, false)].map((text) => text.includes('AppArmor'))).toEqual([
    true,
    false,
  ]);
});

describe.skipIf(!hasSandbox)('in the sandbox', () => {
  test('a toolchain that is hidden is named, and once granted it is found and read-only', async () => {
    const home = versionManager();
    const root = scratch();
    const hint = saying('add "~/.pyenv" to permissions.toolchains in agents/me/AGENT.md');
    const without = agentAt(root, { exec: ['snake'] });
    expect(await without.run('snake')).toMatchObject({ exit_code: 127, warnings: hint });
    expect(await without.sh('snake')).toMatchObject({ warnings: hint });
    expect(await without.doctor()).toEqual(hint);

    const { run, sh, doctor } = agentAt(root, { exec: ['snake'], toolchains: ['~/.pyenv', '~/.absent'] });
    expect(await run('snake')).toEqual({ exit_code: 0, stdout: '3.12\n3.12\n', stderr: '' });
    expect(await doctor()).toEqual([]);
    expect(await sh(`cat ${home}/.ssh/id`)).toEqual({ exit_code: 1, stdout: '', stderr: expect.any(String) });
    await sh('touch ~/.pyenv/new');
    expect(existsSync(join(home, '.pyenv/new'))).toBe(false);
  });

  test("a toolchain shows no home, no process, nothing behind a link in the project, and none of the project's secrets", async () => {
    const home = versionManager();
    const outer = scratch({ 'app/.env': 'secret', 'app/.agentrt/runs.db': 'secret' });
    const root = join(outer, 'app');
    symlinkSync(home, join(root, 'link'));
    const alias = join(scratch(), 'alias');
    symlinkSync(outer, alias);
    const { sh } = agentAt(root, { toolchains: [home, '/proc', `${root}/link/.ssh`, alias] });
    const { stdout, warnings } = await sh(
      `cat ${home}/.ssh/id link/.ssh/id .env ${alias}/app/.env ../app/.agentrt/*; true`,
    );
    expect([stdout, warnings.filter((text) => text.includes('is not shown to commands')).length]).toEqual(['', 3]);
  });

  test('git works in a worktree and in a submodule, and cannot write there', async () => {
    const main = repository({ a: 'old' });
    const tree = join(scratch(), 'tree');
    gitAt(main)('worktree', 'add', tree);
    const outer = repository({ b: '' });
    gitAt(outer)('-c', 'protocol.file.allow=always', 'submodule', 'add', main, 'inner');
    for (const root of [tree, join(outer, 'inner')]) {
      writeFiles(root, { a: 'new' });
      const { run, sh } = agentAt(root);
      expect(await run('git', 'status', '-s', '-uno')).toEqual({ exit_code: 0, stdout: ' M a\n', stderr: '' });
      expect((await sh(`git branch other || git config x.y z || cat ${main}/a`)).exit_code).toBe(1);
    }
    expect((await agentAt(tree, { read: ['a'] }).run('git', 'log')).exit_code).toBe(128);
  });

  test('one folder of a monorepo is told to name the rest', async () => {
    const root = join(repository({ 'packages/app/a': '', 'packages/lib/b': 'shared' }), 'packages/app');
    const hint = saying('add "../.." to permissions.toolchains');
    const without = agentAt(root);
    expect(await without.run('git', 'log')).toMatchObject({ warnings: hint });
    expect(await without.sh('cat ../lib/b')).toMatchObject({ warnings: hint });
    expect(await without.doctor()).toEqual(hint);
    const { sh } = agentAt(root, { toolchains: ['../..'] });
    expect(await sh('git log --format=%s; cat ../lib/b')).toMatchObject({ exit_code: 0, stdout: 'first\nshared' });
  });

  test('a tracked template that appears empty is named, until a glob names it', async () => {
    const root = repository({ '.env.example': 'A=1' });
    const hint = saying('add ".env.example" to permissions.read');
    const without = agentAt(root);
    expect(await without.run('git', 'diff')).toMatchObject({ exit_code: 0, warnings: hint });
    expect(await without.doctor()).toEqual(hint);
    expect(await agentAt(root, { read: ['**', '.env.example'] }).run('git', 'diff')).toEqual({
      exit_code: 0,
      stdout: '',
      stderr: '',
    });
  });

  test.for([
    ['mkdir coverage', 'add "coverage" to permissions.scratch'],
    ['mkdir node_modules/.cache', 'add "node_modules/.cache" to permissions.scratch'],
    ['rm -r dist', 'rm -rf dist/*'],
    ['rm index.js', 'granted as a single file'],
    ['cat fixtures/a.json', 'add "fixtures/a.json" to permissions.read'],
    ['echo DATABASE_URL is not set; exit 1', 'add "DATABASE_URL" to permissions.env'],
    ['echo getaddrinfo EAI_AGAIN example.test; exit 1', 'permissions.network'],
  ])('a failure names the line that would allow it: %s', async ([script, hint]) => {
    vi.stubEnv('DATABASE_URL', 'x');
    const root = scratch({ 'node_modules/a': '', 'fixtures/a.json': '', 'index.js': '' });
    const { sh } = agentAt(root, { read: ['node_modules/**'], write: ['index.js'], scratch: ['dist'] });
    expect((await sh(script)).warnings).toEqual(saying(hint));
  });

  test('a cache lasts from one command to the next where .cache is scratch', async () => {
    const { sh } = agentAt(scratch(), { scratch: ['.cache'] });
    await sh('echo kept > "$XDG_CACHE_HOME/a"');
    expect((await sh('cat "$XDG_CACHE_HOME/a"')).stdout).toBe('kept\n');
  });

  test('the doctor knows what cargo has to write', async () => {
    const workspace = scratch({ 'Cargo.toml': '[workspace]', 'member/Cargo.toml': '' });
    const said = async (root: string) => (await agentAt(root, { exec: ['cargo test'] }).doctor()).join();
    expect(await said(workspace)).toContain('run cargo fetch once');
    expect(await said(join(workspace, 'member'))).toContain(`run ask init in ${workspace}`);
  });

  test('the doctor says that a program is missing or does not start', async () => {
    const root = scratch({ 'run.sh': '#!/absent/shell\n' });
    chmodSync(join(root, 'run.sh'), 0o755);
    const warnings = await agentAt(root, { exec: ['absent test', './run.sh', 'sh'] }).doctor();
    expect(warnings.sort()).toEqual([
      ...saying('"./run.sh" cannot run in the sandbox'),
      ...saying('no program absent'),
    ]);
  });

  test('folders made for a command go if they stay empty, but not while another command has them', async () => {
    const root = scratch({ 'go/a': '' });
    mkdirSync(join(root, 'mine'));
    const { sh } = agentAt(root, { scratch: ['go', 'mine', 'a/b/c', 'used', 'late'] });
    const slow = sh('touch go/started; until [ -e go/on ]; do sleep 0.05; done; touch late/x');
    await expect.poll(() => existsSync(join(root, 'go/started'))).toBe(true);
    await sh('touch used/x');
    writeFiles(root, { 'go/on': '' });
    expect(await slow).toMatchObject({ exit_code: 0 });
    expect(readdirSync(root).sort()).toEqual(['.agentrt', 'agents', 'go', 'late', 'mine', 'used']);
  });

  test("a package's .env stays hidden, also one that came with a new version", async () => {
    const root = scratch({
      '.agentrt/x': '',
      'node_modules/a/deep/.env': 'secret',
      'node_modules/@s/b/index.js': 'open',
    });
    const read = async () =>
      (await agentAt(root).sh('cd node_modules; cat a/deep/.env @s/b/.env @s/b/index.js')).stdout;
    expect([await read(), await read()]).toEqual(['open', 'open']);
    writeFiles(root, { 'node_modules/@s/b/.env': 'secret' });
    expect(await read()).toBe('open');
  });
});
