import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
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

test("git's other lines are kept with their file", () => {
  const diff =
    'diff --git a/run b/run\nold mode 100644\nnew mode 100755\ndiff --git a/n b/n\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+hi\n';
  expect(splitDiff(diff).map(({ path, change, added, lines }) => [path, change, added, lines.length])).toEqual([
    ['', 'changed', 0, 3],
    ['n', 'created', 1, 3],
  ]);
});
