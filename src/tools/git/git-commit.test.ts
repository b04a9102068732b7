import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { gitAt, gitHome } from '../../../test/support/git.ts';
import { scratch, writeFiles } from '../../../test/support/scratch.ts';
import { agentWith } from '../../../test/support/toolbox.ts';

const SETTINGS = 'tools: [git_commit]\npermissions: { read: ["src/**", "docs/**"], write: ["src/**", "drop/**"] }';
const OPEN = 'tools: [git_commit]\npermissions: { write: ["**"] }';

beforeEach(() => void gitHome());

/** A repository whose one commit holds `files`. */
function checkout(files: Record<string, string | Uint8Array> = { 'src/a': 'a\n' }, settings = SETTINGS) {
  const agent = agentWith(settings, files);
  const git = gitAt(agent.root);
  git('init');
  git('add', '.');
  git('commit', '-m', 'First');
  const write = (more: typeof files) => writeFiles(agent.root, more);
  const reasonFor = async (args = {}) => (await agent.judge('git_commit', { message: 'm', ...args })).reason;
  return {
    ...agent,
    git,
    write,
    reasonFor,
    commit: (args = {}) => agent.call('git_commit', { message: 'm', ...args }),
  };
}

/** The agent of `SETTINGS`, with its project at `root`. */
const agentAt = (root: string) => agentWith(SETTINGS, {}, { root });

test('one approval shows the whole diff, and the commit is what git would have made', async () => {
  const { root, git, write, prepare } = checkout({
    'src/a': 'a\n',
    'src/gone': 'g\n',
    'src/run': 'r\n',
    'src/x/y': 'y',
  });
  for (const path of ['src/gone', 'src/x']) rmSync(join(root, path), { recursive: true });
  write({ 'src/a': 'b\n', 'src/né w*': 'new\n', 'src/x': 'file\n', 'src/latin': Buffer.from('caf\xe9\n', 'latin1') });
  chmodSync(join(root, 'src/run'), 0o755);
  symlinkSync('../elsewhere', join(root, 'src/link'));
  const stored = () => [readdirSync(join(root, '.git'), { recursive: true }), readFileSync(join(root, '.git/index'))];
  const before = stored();

  const { verdict, execute } = await prepare('git_commit', { message: '--amend\n\n# Why', branch: 'agent/fix' });
  expect(stored()).toEqual(before);
  expect(verdict).toMatchObject({
    outcome: 'require_approval',
    presentation: { summary: 'commit 8 files to the new branch agent/fix', author: 'Test <test@example.test>' },
  });
  for (const part of ['-a\n+b\n', '-g\n', '+new\n', 'new mode 100755', '+../elsewhere', '+caf\\xe9\n'])
    expect(verdict.presentation.diff).toContain(part);

  expect(await execute()).toMatchObject({ commit: git('rev-parse', 'HEAD'), branch: 'agent/fix' });
  expect(git('diff-index', 'HEAD') + git('status', '--porcelain')).toBe('');
  expect(git('log', '-1', '--format=%T %P %B')).toBe(
    `${verdict.capability.tree} ${git('rev-parse', 'main')} --amend\n\n# Why`,
  );
  git('fsck', '--strict');
  git('switch', '-');
  expect(git('branch', '--show-current')).toBe('main');
});

test("G1: it takes only what the agent may read and write, and the user's other work stays as it was", async () => {
  const names = ['src/a', 'src/mine', 'src/.env', 'src/AGENT.md', 'docs/d', 'drop/box', 'secret'];
  const { git, write, prepare, reasonFor, commit } = checkout(Object.fromEntries(names.map((name) => [name, '1\n'])));
  write({ 'src/mine': 'staged\n', 'docs/d': 'staged\n' });
  git('add', '.');
  write(Object.fromEntries(names.map((name) => [name, `${name} changed\n`])));
  expect(await reasonFor({ paths: ['docs/d'] })).toContain('outside permissions.write');
  expect(await reasonFor({ paths: ['drop/box'] })).toContain('outside permissions.read');
  expect(await reasonFor({ paths: ['src/AGENT.md'] })).toContain('is protected');
  expect(await reasonFor({ paths: ['../x'] })).toContain('outside the project');

  const work = () => [git('diff', '--cached'), git('diff', '--', '.', ':!src/a')];
  const before = work();
  await commit({ paths: ['src/a'] });
  expect(git('show', '--format=', '--name-only')).toBe('src/a');
  expect(work()).toEqual(before);

  const { verdict, execute } = await prepare('git_commit', { message: 'm' });
  const result = await execute();
  expect(verdict.presentation.warnings).toEqual(['this replaces an earlier staged version of src/mine']);
  expect(result).toMatchObject({ paths: ['src/mine'], left_out: ['docs/d', 'src/AGENT.md'] });
  expect(JSON.stringify([verdict.presentation, result])).not.toMatch(/secret|\.env|box/);
  expect(git('show', ':docs/d')).toBe('staged');
});

test('a file that the user stopped tracking and ignores is not committed again', async () => {
  const { git, write, commit } = checkout({ 'src/a': 'a', 'src/local': '1' });
  git('rm', '--cached', 'src/local');
  write({ '.git/info/exclude': 'local', 'src/local': '2', 'src/a': 'b' });
  expect((await commit()).paths).toEqual(['src/a']);
  expect(git('status', '--porcelain')).toBe('D  src/local');
});

test.each([
  ['a file', ({ write }) => write({ 'src/a': 'theirs' })],
  ['a new file', ({ write }) => write({ 'src/b': '' })],
  ['the parent', ({ git }) => git('commit', '--allow-empty', '-m', 'Theirs')],
  ['the branch', ({ git }) => git('switch', '-c', 'other')],
])('G2: a change to %s voids the approval', async (_, change) => {
  const project = checkout();
  project.write({ 'src/a': 'b' });
  const { verdict, execute } = await project.prepare('git_commit', { message: 'Ours' });
  change(project);
  expect((await project.judge('git_commit', { message: 'Ours' })).capability).not.toEqual(verdict.capability);
  await expect(execute()).rejects.toThrow('nothing was committed');
  expect(project.git('log', '--all', '--format=%s')).not.toContain('Ours');
});

test('no program that the repository names is run, and no attribute hides a change', async () => {
  const { root, git, write, prepare, reasonFor } = checkout({ 'src/a': 'a\n', 'src/big.bin': '1', 'docs/b.bin': '1' });
  const marker = join(scratch(), 'ran');
  const hooks = ['pre-commit', 'commit-msg', 'post-commit', 'post-index-change', 'reference-transaction'];
  for (const path of ['bin/git', 'bin/other', ...hooks.map((hook) => `.git/hooks/${hook}`)]) {
    write({ [path]: `#!/bin/sh\necho "$0" >> ${marker}\n` });
    chmodSync(join(root, path), 0o755);
  }
  const keys = 'core.fsmonitor core.pager diff.external diff.x.textconv diff.x.command gpg.program hook.mine.command';
  for (const key of [...keys.split(' '), 'filter.a=b.clean', 'filter.c.process'])
    git('config', key, join(root, 'bin/other'));
  git('config', 'filter.c.required', 'true');
  git('config', 'commit.gpgSign', 'true');
  for (const hook of hooks) git('config', '--add', 'hook.mine.event', hook);
  write({
    '.gitattributes': 'a -diff\nb diff=x\nbig.bin filter=c\nb.bin filter=a=b\n',
    'src/a': 'b\n',
    'src/b': 'c\n',
  });
  for (const path of ['src/big.bin', 'docs/b.bin']) utimesSync(join(root, path), 1, 1);
  const path = process.env.PATH;
  vi.stubEnv('PATH', `${root}/bin:${path}`);

  const { verdict, execute } = await prepare('git_commit', { message: 'm', branch: 'b' });
  expect(verdict.presentation.diff).toMatch(/-a\n\+b\n[^]*\+c\n/);
  expect(await execute()).toMatchObject({ paths: ['src/a', 'src/b'], warnings: [expect.stringMatching('not signed')] });
  write({ 'src/big.bin': '2' });
  expect(await reasonFor()).toContain('src/big.bin needs git\'s filter "c"');
  expect(existsSync(marker)).toBe(false);

  vi.stubEnv('PATH', path);
  git('update-ref', 'refs/heads/control', 'HEAD');
  expect(existsSync(marker)).toBe(true);
});

test("git's own rules for line ends and modes hold", async () => {
  const { root, git, write, commit } = checkout({ '.gitattributes': '* text=auto\n', 'src/a': 'a\r\n', 'src/run': '' });
  git('config', 'core.fileMode', 'false');
  git('update-index', '--chmod=+x', 'src/run');
  write({ 'src/a': 'b\r\n', 'src/run': 'r' });
  await commit();
  expect(git('ls-files', '--eol', 'src/a')).toMatch(/^i\/lf +w\/crlf/);
  expect(git('ls-tree', 'HEAD', 'src/run')).toMatch(/^100755/);
  expect([git('status', '--porcelain'), readFileSync(join(root, 'src/a'), 'utf8')]).toEqual(['', 'b\r\n']);
});

test.each([
  ['sha1', undefined, 'main'],
  ['sha256', 'first', 'first'],
])('a %s repository with no commit yet', async (format, branch, expected) => {
  const { root, call } = agentWith(SETTINGS, { 'src/a': 'a' });
  const git = gitAt(root);
  git('init', `--object-format=${format}`);
  git('add', 'agents');
  await call('git_commit', { message: 'm', ...(branch && { branch }) });
  expect(git('log', '--format=%D', '--name-only')).toBe(`HEAD -> ${expected}\n\nsrc/a`);
  expect(git('status', '--porcelain')).toBe('A  agents/me/AGENT.md');
});

test('a folder of a monorepo, in a sparse worktree', async () => {
  const { git } = checkout({ 'apps/web/src/a': 'a', 'apps/api/src/a': 'a', 'src/a': 'a' });
  const tree = join(scratch(), 'tree');
  git('worktree', 'add', '-b', 'side', tree);
  gitAt(tree)('sparse-checkout', 'set', '--sparse-index', 'apps');
  writeFiles(tree, { 'apps/web/src/a': 'b', 'apps/api/src/a': 'b' });
  expect(await agentAt(join(tree, 'apps/web')).call('git_commit', { message: 'm' })).toMatchObject({
    paths: ['src/a'],
    branch: 'side',
  });
  expect(git('diff', '--name-only', 'main', 'side')).toBe('apps/web/src/a');
  expect(gitAt(tree)('status', '--porcelain')).toBe(' M apps/api/src/a');
});

test('a submodule, as the project and within it', async () => {
  const { root, git, write, commit, reasonFor } = checkout({ 'src/a': 'a' }, OPEN);
  const origin = scratch();
  cpSync(root, origin, { recursive: true });
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', origin, 'lib');
  git('commit', '-m', 'Add lib');
  const inLib = gitAt(join(root, 'lib'));
  inLib('switch', '--detach');

  write({ 'lib/src/a': 'b', 'src/a': 'b' });
  expect(await reasonFor({ paths: ['lib/src/a', 'src/a'] })).toContain('different repositories');
  expect(await commit({ paths: ['lib/src/a'] })).toMatchObject({ commit: inLib('rev-parse', 'HEAD'), branch: null });
  expect((await commit()).paths).toEqual(['src/a']);
  write({ 'lib/src/a': 'c' });
  await agentAt(join(root, 'lib')).call('git_commit', { message: 'm', branch: 'fix' });
  expect([inLib('show', 'fix:src/a'), inLib('status', '--porcelain')]).toEqual(['c', '']);
});

test('what cannot be committed is refused with its cause', async () => {
  const { root, git, write, reasonFor } = checkout({ 'src/a': 'a', 'src/d/.env': '', '.gitignore': '*.log' });
  expect(await reasonFor()).toContain('nothing to commit');
  write({ 'src/a': 'b', 'src/x.log': '' });
  git('branch', 'taken');
  expect(await reasonFor({ message: ' \n' })).toContain('blank');
  expect(await reasonFor({ paths: ['src/a', 'src/x.log'] })).toContain('src/x.log is ignored');
  expect(await reasonFor({ paths: ['src/a', 'src/*'] })).toContain('src/* does not exist');
  for (const branch of ['taken', 'taken/x']) expect(await reasonFor({ branch })).toContain('taken exists');
  for (const branch of ['-f', 'a..b', 'a b', 'HEAD', '@{-1}', '/a', 'a\0'])
    expect(await reasonFor({ branch })).toContain('cannot be the name');
  rmSync(join(root, 'src/d'), { recursive: true });
  write({ 'src/d': '' });
  expect(await reasonFor()).toContain('took the place of a folder');
  git('config', 'user.name', '');
  expect(await reasonFor()).toContain('set user.name');
  write({ '.git/MERGE_HEAD': git('rev-parse', 'HEAD') });
  expect(await reasonFor()).toContain('a merge is under way');
  rmSync(join(root, '.git'), { recursive: true });
  expect(await reasonFor()).toContain('no git repository');
});

test.each(['index.lock', 'refs/heads/main.lock'])(
  "another git's %s fails the call, and nothing changes",
  async (lock) => {
    const { root, git, write, commit } = checkout();
    write({ 'src/a': 'b', 'src/b': '', [`.git/${lock}`]: '' });
    await expect(commit()).rejects.toMatchObject({ code: 'denied', message: expect.stringContaining(lock) });
    rmSync(join(root, '.git', lock));
    expect([git('status', '--porcelain'), git('log', '--format=%s')]).toEqual([' M src/a\n?? src/b', 'First']);
  },
);
