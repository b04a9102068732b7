import { execFileSync } from 'node:child_process';
import { chmodSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../../../test/support/scratch.ts';
import { splitDiff } from './diff.ts';

const line = fc.constantFrom(
  'a',
  'b',
  '',
  '-- a/evil',
  '++ b/evil',
  '@@ -1 +1 @@',
  'diff --git a/x b/x',
  '\\ x',
  'c\r',
);
const lines = fc.array(line, { maxLength: 12 });
const text = (of) => of.map((each) => `${each}\n`).join('');

test('both sides of every file can be read back, whatever their lines look like', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(lines, lines), { minLength: 1, maxLength: 3 }), (pairs) => {
      const changed = pairs.filter(([before, after]) => text(before) !== text(after));
      const options = { context: 99, headerOptions: FILE_HEADERS_ONLY };
      const diff = changed
        .map(([before, after], n) =>
          createTwoFilesPatch(`a/${n}`, `b/${n}`, text(before), text(after), undefined, undefined, options),
        )
        .join('');
      const side = (file, number) =>
        file.lines.filter((each) => each[number]).map((each, at) => (expect(each[number]).toBe(at + 1), each.text));
      expect(splitDiff(diff).map((file) => [file.path, side(file, 'old_number'), side(file, 'new_number')])).toEqual(
        changed.map(([before, after], n) => [String(n), before, after]),
      );
    }),
  );
});

test("each file of git's own diff is named, with what happens to it in words", () => {
  const cwd = scratch({ 'a.js': 'a\n', 'old name': 'kept\n', run: 'x\n', 'my é.sql': '1\n' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'core.quotePath=false', ...args], {
      cwd,
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });
  const tree = () => (git('add', '.'), git('write-tree').trim());
  git('init', '-q', '-b', 'main');
  const before = tree();
  writeFiles(cwd, { 'a.js': 'b\n', empty: '', logo: Buffer.from([0, 1]), 'my é.sql': '2\n' });
  renameSync(join(cwd, 'old name'), join(cwd, 'new name'));
  chmodSync(join(cwd, 'run'), 0o755);
  const files = splitDiff(git('diff-tree', '--patch', '--find-renames', '--full-index', before, tree()));
  expect(files.map(({ path, change, remarks, lines }) => [path, change, ...remarks, lines.length])).toEqual([
    ['a.js', 'changed', 3],
    ['empty', 'created', 0],
    ['logo', 'created', 'binary, so its content is not shown', 0],
    ['my é.sql', 'changed', 3],
    ['old name → new name', 'changed', 'renamed', 0],
    ['run', 'changed', 'now executable', 0],
  ]);
});
