import { expect, test } from 'vitest';
import { notableValues, patternFor } from './values.ts';

const found = (args) => notableValues(args).map(({ kind, value }) => `${kind} ${value}`);

test('values are known by their look or by their name, and whole arguments come first', () => {
  expect(found({ body: 'See https://x.test/a?b=1, or mail <bo@x.test>.', to: ['Ann <ann@x.test>'], usd: 500 })).toEqual(
    ['address ann@x.test', 'url https://x.test/a?b=1', 'address bo@x.test'],
  );
  expect(found({ accountNumber: 12345678, edits: [{ path: 'src/a.ts' }], argv: ['rm', '-rf', 'a/b'], id: 7 })).toEqual([
    'account 12345678',
    'path src/a.ts',
    'path a/b',
  ]);
  expect(found({ account: '[sensitive]' })).toEqual([]);
});

test.each([
  ['address', 'ann@x.test', 'Mail Ann@X.test.', true],
  ['address', 'ann@x.test', 'joann@x.test', false],
  ['address', 'ann@x.test', 'jo.ann@x.test', false],
  ['address', 'ann@x.test', 'ann@x.test.example', false],
  ['address', '\u212aim@x.test', 'kim@x.test', false],
  ['account', 'DE89370400440532013000', 'pay DE89 3704 0044 0532 0130 00 today', true],
  ['account', 'A-1', 'order A-12', false],
  ['url', 'https://x.test/a', 'at https://x.test/a/b', false],
  ['url', 'https://x.test/(a)*', '(https://x.test/(a)*)', true],
  ['path', 'src/a.ts', 'fix ./src/a.ts:12', true],
  ['path', 'a.ts', 'data.ts', false],
])('the %s %s in "%s": %s', (kind, value, text, holds) => {
  expect(patternFor({ kind, value }).test(text)).toBe(holds);
});

test('an invisible character does not let an address pass for a known one', () => {
  expect(found({ to: 'evil\u200bann@x.test' })).toEqual(['address evil\u200bann@x.test']);
});
