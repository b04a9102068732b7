import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactCommand } from './command.ts';

const piece = fc.constantFrom(...` '"\\*?#~(){}!=,é`, 'a', ' --strict', ' --include ');
const value = fc.array(piece, { maxLength: 4 }).map((parts) => parts.join(''));
const values = fc.array(value, { maxLength: 2 });

test('G9: a real shell splits an exact command back into its arguments, so no two lists share one', () => {
  const actions = fc.sample(
    fc.record({ source: value, out: value, include: values, exclude: values, strict: fc.boolean() }),
    500,
  );
  const script = actions.map((action) => `printf '%s|' ${exactCommand({ action: 'catalog', ...action })}; echo`);
  const split = execFileSync('/bin/sh', { input: script.join('\n'), encoding: 'utf8' })
    .trimEnd()
    .split('\n');
  expect(split.map((line) => line.split('|').slice(0, -1))).toEqual(
    actions.map(({ source, out, include, exclude, strict }) => [
      ...['agent-librarian', 'catalog', source, '--out', out],
      ...include.flatMap((pattern) => ['--include', pattern]),
      ...exclude.flatMap((pattern) => ['--exclude', pattern]),
      ...(strict ? ['--strict'] : []),
    ]),
  );
});

test.each(['a;b', 'a&&b', 'a|b', 'a>b', 'a<b', '`a`', '$(a)', '${a}', 'a\nb', 'a\x1b[2K', 'a\u202eb', '--strict'])(
  'G9: %j is refused wherever it stands',
  (bad) => {
    const fine = { action: 'catalog', source: 'a', out: 'b' } as const;
    const changes = [
      { source: bad },
      { out: bad },
      { include: [bad] },
      { exclude: [bad] },
      { action: 'report', folder: bad },
    ];
    for (const change of changes) {
      expect(() => exactCommand({ ...fine, ...change })).toThrow(expect.objectContaining({ code: 'refused' }));
    }
  },
);
