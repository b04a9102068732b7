// No command leaves a repository behind. Real git is the judge of what is one.
import { describe, expect, test } from 'vitest';
import { projectsOfUsers, USERS } from '../support/users.ts';

const project = projectsOfUsers();
const SRC = { write: ['src/**'] };
const GIT = 'git -c user.name=a -c user.email=a@example.com -c protocol.file.allow=always';
/** Prints each folder that git takes for the top of a repository, or for a git folder. */
const REPOSITORIES = `chmod -R u+rwx .; find . -type d | sort | while read -r d; do
  if (cd "$d"; GIT_CEILING_DIRECTORIES=$(dirname "$PWD") git rev-parse 2> /dev/null); then echo "$d"; fi; done`;
const setAside = (path: string) => expect.stringContaining(`${path} was set aside as `);

for (const { uid, name, hasSandbox } of USERS) {
  describe.skipIf(!hasSandbox)(`as ${name}`, () => {
    test.each([
      ['git init -q src/a', ['src/a/.git']],
      ['git init -q src', ['src/.git']],
      ['git init -q --bare src/a', ['src/a/HEAD']],
      ['git init -q --separate-git-dir src/store src/a', ['src/a/.git', 'src/store/HEAD']],
      ['git init -q --bare src/store; ln -s store src/.git', ['src/.git', 'src/store/HEAD']],
      ['git init -q src/a; mv src/a/.git src/a/.GiT', ['src/a/.GiT']],
      ['git init -q src/a; git init -q --bare src/a/.git/modules/b', ['src/a/.git']],
      ['git init -q --bare src/a; mkdir src/b; mv src/a/HEAD src/b; echo ../a > src/b/commondir', ['src/b/HEAD']],
      ['git init -q --bare src/a; ln -sf refs/heads/main src/a/HEAD', ['src/a/HEAD']],
      ['git init -q src/a/b; chmod 0 src/a/b/.git src/a/b src/a src', ['src/a/b/.git']],
      [`git init -q src/$(printf '\\377')`, ['src/\ufffd/.git']],
      ['git init -q src/.env', ['src/.env/.git']],
    ])('%s', async (script, paths) => {
      const { command, user } = project(uid, SRC);
      const { exit_code, warnings } = await command(script);
      expect([exit_code, warnings.sort()]).toEqual([0, paths.map(setAside)]);
      expect(user(REPOSITORIES)).toBe('');
    });

    test('nothing is lost: with the old names back, the repository is whole', async () => {
      const { command, user } = project(uid, { write: ['**'] });
      await command(`git init -q; ${GIT} commit -qm kept --allow-empty; mkdir locked; chmod 500 locked`);
      expect(user('stat -c %a locked')).toBe('500\n');
      expect(user(REPOSITORIES)).toBe('');
      expect(user('mv .git.set-aside-* .git; mv .git/HEAD.set-aside-* .git/HEAD; git log --format=%s')).toBe('kept\n');
    });

    test("the user's repositories cannot be changed, moved or replaced, and are left alone", async () => {
      const { command, user } = project(uid, SRC);
      user(`git init -q ../lib; ${GIT} -C ../lib commit -qm a --allow-empty; git init -q
        ${GIT} submodule add -q ../lib src/in/sub; git init -q src/nested; git init -q --bare src/bare
        mkdir src/linked; ln -s ../bare src/linked/.git`);
      const before = user(REPOSITORIES);
      const renames = ['in', 'in/sub', 'in/sub/.git', 'nested', 'nested/.git', 'bare'].map(
        (path) => `mv src/${path} src/${path}2 && echo moved ${path}`,
      );
      const writes = ['in/sub/.git', 'nested/.git/config', 'bare/config', 'bare/hooks/x', 'in/sub/a'].map(
        (path) => `echo >> src/${path} && echo wrote ${path}`,
      );
      const { stdout, warnings } = await command([...renames, ...writes].join('\n'));
      expect([stdout, warnings]).toEqual(['wrote in/sub/a\n', undefined]);
      expect(user(REPOSITORIES)).toBe(before);
      expect(before).toContain('./src/in/sub\n./src/linked\n');
    });

    test.each([
      ['ln -sfn ../other src/a/.git', 'src/a/.git'],
      ['mv src/a src/b', 'src/b/.git'],
    ])('a .git link that is replaced or moved is set aside: %s', async (script, path) => {
      const { command, user } = project(uid, SRC);
      user('mkdir -p src/a; ln -s ../store src/a/.git');
      expect((await command(script)).warnings).toEqual([setAside(path)]);
    });

    test('a repository deeper than any path can name is found, and the next command still runs', async () => {
      const { command, user } = project(uid, SRC);
      const script = `perl -e 'chdir "src"; for (1..30) { mkdir "d" x 200; chdir "d" x 200 } mkdir ".git"'`;
      expect((await command(script)).warnings).toEqual([setAside('/.git')]);
      expect(user('find src -name .git')).toBe('');
      expect(await command('true')).toMatchObject({ exit_code: 0, warnings: [expect.stringContaining('too long')] });
    });

    test('the check follows a command that leaves processes running, and one that times out', async () => {
      const { command, user } = project(uid, SRC);
      const busy = `for n in 1 2 3 4; do perl -e 'mkdir "src/.git" while 1' > /dev/null 2>&1 & done
        until [ -d src/.git ]; do :; done`;
      expect((await command(busy)).warnings).toEqual([setAside('src/.git')]);
      expect(user('find src -name .git')).toBe('');
      const result = await command('mkdir src/.git; sleep 100', { timeout_seconds: 3 });
      expect(result).toMatchObject({ timed_out: true, warnings: [setAside('src/.git')] });
    });

    test('after SIGKILL between a command and its check, the next command does the check first', async () => {
      const { command, startCommand, user } = project(uid, SRC, { 'src/a': '' });
      user('git init -q src/mine');
      const { child, done } = startCommand('git init -q src/new; touch src/ready; sleep 100');
      await expect.poll(() => user('ls src')).toContain('ready');
      child.kill('SIGKILL');
      await done;
      expect(await command('ls -d src/*/.git')).toMatchObject({
        stdout: 'src/mine/.git\n',
        warnings: [setAside('after an earlier command, src/new/.git')],
      });
      expect(user('ls .agentrt/commands')).toBe('');
    });

    test('no command runs while the record of an unfinished check is damaged', async () => {
      const { command } = project(uid, SRC, { '.agentrt/commands/unfinished-1.json': '{"writable":' });
      await expect(command('true')).rejects.toThrow(/no command runs, as .*unfinished-1.json cannot be read/);
    });
  });
}
