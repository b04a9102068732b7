import { expect, test } from 'vitest';
import { parseDeclaration } from '../declaration.ts';
import { rulesPolicy } from './policy.ts';
import { parseDuration } from './read.ts';

const decide = (rules: object, args: object, effect = 'remote_mutation') =>
  rulesPolicy(rules)({ tool: { name: 't', effect }, args });

/** Whether an `auto` rule lets the call through, and whether a `deny` rule stops it. */
function judged(when: object, args: object) {
  const rules = [{ tool: 't', when }];
  return [decide({ auto: rules }, args).outcome === 'allow', decide({ deny: rules }, args).outcome === 'deny'];
}
const [YES, NO, UNKNOWN] = [
  [true, true],
  [false, false],
  [false, true],
];

test.each([
  [{ a: { min: 1, max: 5 } }, [1, 5, 2.5], [0.99, 5.01, -3], [undefined, null, '3', [3], {}, true]],
  [{ a: { above: 0, below: 50 } }, [1e-300, 49.99999999999999], [0, -0.1, 50], ['1']],
  [{ a: { above: -5, below: -1 } }, [-4.999999999999999, -1.0000000000000002], [-5, -1], []],
  [
    { a: ['EUR', 'U*'] },
    ['EUR', 'USD', ['EUR', 'USD']],
    ['eur', 7, ['GBP']],
    [undefined, null, '', [], {}, ['EUR', 'GBP'], [['EUR']]],
  ],
  [
    { a: 'docs/**' },
    ['docs/a'],
    ['src/a', '/docs/a'],
    ['src/../docs/a', './docs/a', 'docs//a', 'docs/.env', 'docs/a\0'],
  ],
  [{ a: { is: 'https://a/*' } }, ['https://a/*'], ['https://a/b'], [undefined, 1, ['https://a/*']]],
  [{ a: { is: { b: [1], c: null } } }, [{ c: null, b: [1] }], [{ b: [1] }], [null, 'x']],
  [
    { 'a.b': { max: 5 } },
    [{ b: 5 }, [{ b: 1 }, { b: 2 }]],
    [{ b: 6 }],
    [5, {}, [], [{ b: 1 }, { b: 9 }], [{ b: 9 }, {}]],
  ],
])('%j: what cannot be judged gets the stricter verdict', (when, yes, no, unknown) => {
  for (const [values, expected] of [
    [yes, YES],
    [no, NO],
    [unknown, UNKNOWN],
  ])
    for (const a of values) expect(judged(when, { a }), JSON.stringify(a)).toEqual(expected);
});

test('a decoy or an inherited name escapes nothing', () => {
  expect(judged({ 'a.b': { max: 5 } }, { 'a.b': 1, a: { b: 9 } })).toEqual(UNKNOWN);
  expect(judged({ constructor: '*' }, {})).toEqual(UNKNOWN);
  expect(
    ['git push', ['git', 1], ['git', 'push', '-f'], ['git']].map((argv) => judged({ argv: 'git push' }, { argv })),
  ).toEqual([UNKNOWN, UNKNOWN, YES, NO]);
});

test('deny comes before review, and review before auto; with no match a read runs and any change waits', () => {
  const outcomes = (rules) =>
    ['read_only', 'local_mutation', 'destructive'].map((effect) => decide(rules, {}, effect).outcome).join(' ');
  expect(outcomes({})).toBe('allow require_approval require_approval');
  expect(outcomes({ auto: ['t'], deny: ['other'] })).toBe('allow allow allow');
  expect(outcomes({ auto: ['t'], review: ['t'] })).toBe('require_approval require_approval require_approval');
  expect(outcomes({ auto: ['t'], review: ['t'], deny: ['t'] })).toBe('deny deny deny');
});

test('the quorums of all matching rules count, in any order', () => {
  const review = [{ role: 'lead' }, { count: 2, role: 'Lead' }, 2, { role: 'finance' }].map((quorum) => ({
    tool: 't',
    quorum,
  }));
  for (const rules of [review, review.toReversed()])
    expect(decide({ review: rules }, {}).quorum).toEqual({
      count: 2,
      role: 'lead',
      also: [{ count: 1, role: 'finance' }],
    });
});

test.each([
  ['deny: [{ tool: t, when: { a: { gt: 5 } } }]', 'line 2: deny.when.a.gt: unknown key'],
  ['deny: [{ tool: t, when: { a: { min: 9, max: 1 } } }]', 'min above its max'],
  ['deny: [{ tool: t, when: { a: { min: "1,000" } } }]', 'in digits alone'],
  ['deny: [{ tool: t, when: { a: "> 500" } }]', 'would be read as text'],
  ['deny: [{ tool: t, when: { a: { min: 1,000 } } }]', 'without commas'],
  ['auto: [{ tool: t, when: { a: {} } }]', 'is empty'],
  ['auto: [{ tool: t, quorum: 2 }]', 'unknown key'],
  ['review: [{ tool: t, quorum: { count: 0 } }]', 'from 1'],
  ['review: [{ tool: t, quorum: { role: [a, b] } }]', 'write a rule for each'],
  ['review: [{ tool: t, quorum: }]', 'from 1'],
  ['caps: [{ tool: [t, u], max: 1, per: 1h }]', 'for one tool'],
  ['cap: [{ tool: t, max: 1, per: 1h }]', 'did you mean caps?'],
  ['reviews: [{ tool: t }]', 'did you mean review?'],
])('%s is refused', (front, problem) => {
  expect(() => parseDeclaration('a', `---\n${front}\n---\n`)).toThrow(problem);
});

test('a time is a number and its unit', () => {
  expect(['24h', '1d', '1 Day', 'day', '1440 min'].map(parseDuration)).toEqual(Array(5).fill(86_400_000));
  for (const text of ['24', '0h', '-1h', '2y', '367d', '1h30m', ''])
    expect(() => parseDuration(text)).toThrow('its unit');
});

test('a rule is told in the words that it was written with', () => {
  const when = { a: { above: 0, below: 50 }, b: { min: 0, max: 49.99 }, c: { is: 3 } };
  expect(decide({ deny: [{ tool: 't', when }] }, { a: 1, b: 1 }).reason).toBe(
    'deny: t when a is above 0 and below 50 and b is at least 0 and at most 49.99 and c is 3 (c: missing, or not in a form that the rule can test)',
  );
});
