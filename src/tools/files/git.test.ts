import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentWith } from '../../../test/support/toolbox.ts';

const OPEN = 'tools: [write_file, edit_file, move_file, delete_file]\npermissions: { write: ["**"] }';
const HEAD = 'ref: refs/heads/main\n';

function isRepository(root: string, folder: string) {
  const { status, error } = spawnSync('git', ['rev-parse', '--resolve-git-dir', join(root, folder)], { cwd: root });
  if (error) throw error;
  return status === 0;
}

test('no order of writes and moves makes a folder that git takes for a repository', async () => {
  const parts = Object.entries({
    'a/HEAD': HEAD,
    'a/objects/x': '',
    'a/refs/heads/x': '',
    'a/commondir': '../b',
    'b/objects/x': '',
    'b/refs/x': '',
  });
  expect(isRepository(agentWith(OPEN, Object.fromEntries(parts)).root, 'a')).toBe(true);
  const orders = fc.shuffledSubarray(parts, { minLength: 4 });
  const property = fc.asyncProperty(orders, fc.boolean(), async (order, isMoved) => {
    const { root, call } = agentWith(OPEN);
    for (const [index, [path, content]] of order.entries()) {
      if (isMoved) await call('write_file', { path: `draft${index}`, content });
      const made = isMoved
        ? call('move_file', { from: `draft${index}`, to: path })
        : call('write_file', { path, content });
      await made.catch((error) => expect(error.message).toMatch(/git would take the folder a for a repository/));
    }
    expect(isRepository(root, 'a')).toBe(false);
  });
  await fc.assert(property, { numRuns: 40 });
});

test('no file tool changes a bare repository, in any letter case', async () => {
  const { judge } = agentWith(OPEN, { 'a/head': HEAD, 'a/OBJECTS/x': '', 'a/Refs/x': '', 'a/config': 'old' });
  for (const [tool, args] of Object.entries({
    write_file: { path: 'a/hooks/pre-receive', content: '' },
    edit_file: { edits: [{ path: 'a/config', old: 'old', new: 'new' }] },
    move_file: { from: 'a/head', to: 'b' },
    delete_file: { path: 'a/head' },
  })) {
    expect(await judge(tool, args)).toMatchObject({ outcome: 'deny', reason: expect.stringContaining('is protected') });
  }
});

test('folders that merely have some of those names stay writable', async () => {
  const { call } = agentWith(OPEN, { 'src/objects/a.ts': '', 'src/refs/a.ts': '' });
  for (const path of ['src/head/a.ts', 'src/objects/HEAD']) {
    expect(await call('write_file', { path, content: '' })).toMatchObject({ done: `create ${path}` });
  }
});
