import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitAt, gitHome } from '../../../test/support/git.ts';
import { writeFiles } from '../../../test/support/scratch.ts';
import { agentWith } from '../../../test/support/toolbox.ts';

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));
const project = (files: object) => {
  const { root, call } = agentWith('tools: [list_files]', { ...files });
  const listed = async () => (await call('list_files', {})).files.filter((path) => !/^agents|\.gitignore$/.test(path));
  return { root, listed };
};

test('in a repository the listing is that of git, with every source of its rules', async () => {
  gitHome({ '.config/git/ignore': '*.swp\n' });
  const files = empty('build/tracked', 'build/new', 'private', 'a.swp', 'node_modules/a', 'open', 'inner/a', 'inner/b');
  const { root, listed } = project({ '.gitignore': 'build/\n', ...files });
  gitAt(root)('init');
  gitAt(root)('add', '-f', 'build/tracked');
  gitAt(join(root, 'inner'))('init');
  writeFiles(root, { '.git/info/exclude': 'private\n', 'inner/.git/info/exclude': 'b\n' });
  expect(await listed()).toEqual(['open', 'build/tracked', 'inner/a', 'node_modules/a']);
});

test('without one, node_modules is left out', async () => {
  const { listed } = project(empty('node_modules/a', 'app/node_modules/b', 'app/c'));
  expect(await listed()).toEqual(['app/c']);
});
