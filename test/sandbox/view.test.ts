// No command widens the next one's view, and what cannot be inspected is absent.
import { describe, expect, test } from 'vitest';
import { projectsOfUsers, USERS } from '../support/users.ts';

const project = projectsOfUsers();
const SRC = { write: ['src/**'] };
const ALL = { write: ['**'] };
const OTHER_PROJECT = 'mkdir -p ../other/node_modules/lib; echo secret > ../other/node_modules/lib/a';
const READ_OTHER = 'cat ../other/node_modules/lib/a';

for (const { uid, name, hasSandbox } of USERS) {
  describe.skipIf(!hasSandbox)(`as ${name}`, () => {
    test('the command runs as that user', async () => {
      expect((await project(uid, {}).command('id -u')).stdout).toBe(`${uid}\n`);
    });

    test.each(['311', '644', '000'])(
      'a folder left with mode %s shows the next command no hidden file',
      async (mode) => {
        const { command } = project(uid, SRC, { 'src/app/.env': 'secret', 'src/app/AGENT.md': 'old', 'src/a': 'open' });
        expect(await command(`chmod ${mode} src/app`)).toMatchObject({ exit_code: 0 });
        const next = await command(
          'chmod 755 src/app; cat src/app/.env src/a; echo x > src/app/AGENT.md && echo written',
        );
        expect(next.stdout).toBe('open');
        if (uid !== 0) expect(next.warnings).toContain('src/app is hidden from commands: it cannot be listed (EACCES)');
      },
    );

    test.skipIf(uid === 0)('nothing runs if the project or its agents cannot be listed', async () => {
      const { command, call, user } = project(uid, ALL);
      await command('chmod 311 .');
      await expect(command('true')).rejects.toThrow("the project's folder cannot be listed (EACCES), so nothing ran");
      await expect(call('write_file', { path: 'HEAD', content: '' })).rejects.toThrow(/^deny: .*cannot be listed/);
      user('chmod 755 .; chmod 311 agents');
      await expect(command('true')).rejects.toThrow(/^the agents folder cannot be listed/);
    });

    test('what has a name that is not UTF-8 is hidden, and its neighbours are not', async () => {
      const { command, user } = project(uid, SRC, { 'src/\ufffd': 'open' });
      user(`bad=$(printf '\\377'); mkdir src/d$bad; echo secret | tee src/d$bad/.env src/.env$bad`);
      const { stdout, warnings } = await command('cat src/d*/.env src/.env* src/\ufffd');
      expect(stdout).toBe('open');
      expect(warnings.filter((text) => text.includes('UTF-8')).sort()).toEqual(
        ['src/.env\ufffd', 'src/d\ufffd'].map((path) => `${path} is hidden from commands: its name is not UTF-8`),
      );
    });

    test('a hidden file cannot be moved to where it may be read, by any folder above it', async () => {
      const { command, user } = project(
        uid,
        { ...SRC, read: ['src/open/**/.env'] },
        { 'src/app/deep/.env': 'secret', 'src/plain/a': '' },
      );
      const rename = (from: string, to: string) => `perl -e 'print "${from} " if rename "src/${from}", "src/${to}"';`;
      const moves = rename('app', 'open') + rename('app/deep', 'app/other') + rename('plain', 'moved');
      expect((await command(moves)).stdout).toBe('plain ');
      expect(user('cat src/app/deep/.env')).toBe('secret');
    });

    test('a protected file that a link names cannot be supplied by a command', async () => {
      const { command, user } = project(uid, ALL, { 'roles/a': '', 'team/b/notes': '', 'agents/a/notes': '' });
      user('ln -s ../../roles/a.md agents/a/AGENT.md; ln -s ../team/b agents/b; ln -s ../more/c agents/c; mkdir more');
      const { stdout } = await command(
        'for f in roles/a.md team/b/AGENT.md more/c team/new; do touch $f && echo $f; done',
      );
      expect(stdout).toBe('team/new\n');
    });

    test.each([
      'ln -s ../../../other/node_modules node_modules/.cache/x',
      'ln -s ../../other/node_modules/lib node_modules/lib',
      'mkdir node_modules/@s; ln -s "$PWD/../other/node_modules/lib" node_modules/@s/lib',
      'ln -s ../../other/node_modules src/node_modules',
      'ln -s ../../other/node_modules/lib src/hop; ln -s ../src/hop node_modules/lib',
      'rm -r src/workspace; ln -s ../../other/node_modules/lib src/workspace',
      'ln -sfn ../../other/node_modules/lib node_modules/mine',
      `ln -s ../../other/node_modules/lib node_modules/${'x'.repeat(255)}`,
    ])('a planted link opens nothing: %s', async (plant) => {
      const { command, user } = project(uid, ALL, { 'node_modules/.cache/a': '', 'src/workspace/a': '' });
      user(`${OTHER_PROJECT}; ln -s ../src/workspace node_modules/workspace; ln -s ../../gone node_modules/mine`);
      expect(await command(plant)).toMatchObject({ exit_code: 0 });
      expect(await command(READ_OTHER)).toMatchObject({ stdout: '', stderr: expect.stringContaining('No such file') });
    });

    test('a link that a running command has planted opens nothing to another', async () => {
      const { command, startCommand, user } = project(uid, ALL);
      user(OTHER_PROJECT);
      startCommand('ln -s ../other/node_modules node_modules; sleep 100');
      await expect.poll(() => user('ls')).toContain('node_modules');
      expect((await command(`readlink node_modules; ${READ_OTHER}`)).stdout).toBe('../other/node_modules\n');
    });

    test.each(['ln -s ../other/node_modules .', 'mkdir node_modules; ln -s ../../other/node_modules/lib node_modules'])(
      "the user's own link to packages keeps working: %s",
      async (link) => {
        const { command, user } = project(uid, ALL);
        user(`${OTHER_PROJECT}; ${link}`);
        for (let turn = 0; turn < 2; turn++) {
          expect(await command('cat node_modules/lib/a')).toEqual({ exit_code: 0, stdout: 'secret\n', stderr: '' });
        }
      },
    );

    test('ignore files decide nothing', async () => {
      const { command } = project(uid, ALL, { '.env': 'secret', '.gitignore': '', 'app/.env': 'secret' });
      await command(`printf '*\\n!.env\\n' > .gitignore`);
      expect((await command('cat .env app/.env .gitignore')).stdout).toBe('*\n!.env\n');
    });
  });
}
