// Rules, caps and approvers are compared by what they let through.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defineTool, rulesPolicy } from '../../src/api/index.ts';
import { createManifest, parseManifest, renderManifest, verifyManifest } from '../../src/api/manifest.ts';
import { scratch } from '../support/scratch.ts';
import { softSshKey } from '../support/signers.mjs';

const toolOf = (effect: string) => defineTool({ name: 't', description: '', input: {}, effect, execute() {} });
const [change, read] = [toolOf('remote_mutation'), toolOf('read_only')];

/** By way of its file, as a baseline comes. */
const manifestOf = ({ caps, approvers, ...rules }, tool = change) =>
  parseManifest(
    renderManifest(createManifest([{ name: 'a', tools: [tool], policy: rulesPolicy(rules), caps, approvers }])),
  );

const usd = (bounds: object, more = {}) => ({ tool: 't', when: { usd: bounds }, ...more });
const cap = (more = {}) => ({ caps: [{ tool: 't', sum: 'usd', max: 1000, per: '24h', ...more }] });
const leads = (count: number, more = {}) => ({ quorum: { count, role: 'lead', ...more } });
const BASE = { deny: [usd({ min: 5001 })], review: [usd({ min: 501 }, leads(2))], auto: [usd({ max: 49 })], ...cap() };

const found = (now: object, before: object = {}) =>
  verifyManifest(manifestOf({ ...BASE, ...now }), manifestOf({ ...BASE, ...before })).findings.map(
    ({ code, witness }) => `${code} ${witness ?? ''}`.trim(),
  );

test.each([
  [{ auto: [usd({ max: 100 })] }, 'tool.approval.relaxed {"usd":100}'],
  [{ deny: [usd({ min: 6000 })] }, 'tool.approval.relaxed {"usd":5001}'],
  [{ deny: [] }, 'tool.approval.relaxed {"usd":5001}'],
  [{ review: [usd({ min: 501 }, leads(1))] }, 'tool.approval.relaxed {"usd":501}'],
  [{ review: [usd({ min: 501 }, { quorum: 2 })] }, 'tool.approval.relaxed {"usd":501}'],
  [
    { review: [usd({ min: 501, max: 900 }, leads(2)), usd({ min: 901 }, leads(2))] },
    'tool.approval.relaxed {"usd":900.5}',
  ],
  [{ caps: [] }, 'tool.cap.removed'],
  [cap({ by: 'customer' }), 'tool.cap.removed'],
  [cap({ max: 1001 }), 'tool.cap.raised'],
  [cap({ per: '23h' }), 'tool.cap.raised'],
])('%j is wider', (now, finding) => {
  expect(found(now)).toEqual([finding]);
});

test.each([
  { auto: [usd({ max: 10 }), usd({ min: 10, max: 49 })] },
  { auto: [usd({ max: 49 }), usd({ min: 600 })] },
  { review: [usd({ min: 501, max: 900 }, leads(3)), usd({ min: 900, max: 5001 }, leads(2, { except: 'ann' }))] },
  { review: [], deny: [usd({ min: 400 })] },
  { deny: ['t'], review: [], caps: [] },
  cap({ max: 999, per: '2d' }),
  cap({ max: 500, per: '12h' }),
])('%j is not', (now) => {
  expect(found(now)).toEqual([]);
});

test('letting grants cover a call, or a person count again, is wider', () => {
  for (const stricter of [{ ...leads(2), grantable: false }, leads(2, { except: 'ann' })])
    expect(found({}, { review: [usd({ min: 501 }, stricter)] })).toEqual(['tool.approval.relaxed {"usd":501}']);
});

test('a new approver, key or role is wider, and so is having no file', () => {
  const file = (approvers: object) => {
    const path = join(scratch(), 'approvers.yaml');
    writeFileSync(path, JSON.stringify({ version: 1, approvers }));
    return { approvers: path };
  };
  const [one, two] = ['one', 'two'].map((name) => softSshKey(name).line);
  const before = file({ ann: { roles: ['lead'], ssh: [one] }, bob: {} });
  expect(found(file({ Ann: { ssh: [`${one} a new comment`] } }), before)).toEqual([]);
  expect(found(file({ ann: { roles: ['lead', 'finance'] }, cy: {} }), before)).toEqual([
    'agent.approvers.widened finance',
    'agent.approvers.widened cy',
  ]);
  for (const now of [{ ann: { ssh: [two] } }, { bob: { ssh: [one] } }])
    expect(found(file(now), before)).toEqual([expect.stringContaining('widened SHA256:')]);
  expect(found({}, before)).toEqual(['agent.approvers.widened']);
});

test("a Slack id is wider, and so is a key that signs in Slack, or one that becomes a person's own", () => {
  const file = (ann: object, ...ssh: string[]) => {
    const text = JSON.stringify({ version: 1, approvers: { ann }, slack: { ssh } });
    return { approvers: join(scratch({ 'approvers.yaml': text }), 'approvers.yaml') };
  };
  const [one, two] = ['one', 'two'].map((name) => softSshKey(name).line);
  const before = file({ slack: 'U1' }, one);
  expect(found(file({ slack: 'U1' }), before)).toEqual([]);
  expect(found(file({ slack: 'U2' }, one), before)).toEqual(['agent.approvers.widened slack:U2']);
  expect(found(before, file({}, one))).toContain('agent.approvers.widened slack:U1');
  expect(found(file({ slack: 'U1' }, one, two), before)).toEqual([expect.stringMatching(/SHA256:\S+ for Slack$/)]);
  expect(found(file({ ssh: [one] }), before)).toEqual([expect.stringMatching(/widened SHA256:\S+$/)]);
});

test('dropping own_key is wider, and adding it is not', () => {
  const own = { review: [usd({ min: 501 }, leads(2, { own_key: true }))] };
  expect([found(own).length, found({}, own).length]).toEqual([0, 1]);
});

test('when verify passes, no call has become easier for any approvers; and every witness is a call that has', () => {
  const number = fc.constantFrom(0, 10, 20);
  const bounds = fc.oneof(
    fc.record({ min: number }),
    fc.record({ max: number }),
    fc.constantFrom({ min: 0, max: 10 }, { min: 10, max: 20 }, { is: 10 }),
  );
  const text = fc.oneof(
    fc.subarray(['a', 'b', 'a*', '*', 'a/**'], { minLength: 1, maxLength: 2 }),
    fc.constant({ is: 'a' }),
  );
  const when = fc.record({ usd: bounds, to: text, 'items.n': bounds }, { requiredKeys: [] });
  const rule = when.map((tests) => ({ tool: 't', ...(Object.keys(tests).length > 0 && { when: tests }) }));
  const quorum = fc.record(
    {
      count: fc.constantFrom(1, 2),
      role: fc.constantFrom('lead', 'finance'),
      except: fc.constant('ann'),
      own_key: fc.boolean(),
    },
    { requiredKeys: [] },
  );
  const review = fc
    .tuple(rule, fc.record({ quorum, grantable: fc.boolean() }, { requiredKeys: [] }))
    .map((parts) => Object.assign({}, ...parts));
  const lists = fc.record({
    deny: fc.array(rule, { maxLength: 2 }),
    review: fc.array(review, { maxLength: 3 }),
    auto: fc.array(rule, { maxLength: 3 }),
  });

  const calls = [undefined, '10', -1, 0, 5, 10, 15, 20, 21].flatMap((amount) =>
    [undefined, 1, 'a', 'ab', 'b', 'c', 'a/x', '../a', ['a', 'b'], ['a', 'c']].flatMap((to) =>
      [undefined, [5], [10], [15], [-1, 21], [5, 15]].map((ns) => ({
        usd: amount,
        to,
        items: ns?.map((n) => ({ n })),
      })),
    ),
  );
  const people = [
    'ann lead finance',
    'bob lead',
    'cy lead in-slack',
    'dee finance',
    'eve finance in-slack',
    'fay',
    'gus lead finance',
  ].map((one) => one.split(' '));
  const groups = Array.from({ length: 128 }, (_, bits) => people.filter((_, at) => bits & (1 << at)));
  const ableTo = new Map();
  const meets = (group, { count = 1, role, except = [], own_key: ownKey, also = [] } = {}) =>
    group
      .filter((person) => !(ownKey && person.includes('in-slack')))
      .filter(([name, ...roles]) => !except.includes(name) && (!role || roles.includes(role))).length >= count &&
    also.every((more) => meets(group, more));
  /** Each way to get the call through: a group of signers, or a standing grant. */
  function waysThrough({ outcome, quorum: needed, grantable, reviews }) {
    if (outcome !== 'require_approval') return Array(groups.length + 2).fill(outcome === 'allow');
    const key = JSON.stringify(needed);
    if (!ableTo.has(key))
      ableTo.set(
        key,
        groups.map((group) => meets(group, needed)),
      );
    return [...ableTo.get(key), grantable !== false, grantable !== false && !reviews];
  }

  const seen = { passed: 0, witnesses: 0 };
  fc.assert(
    fc.property(
      lists,
      lists,
      fc.constantFrom('deny', 'review', 'auto'),
      fc.nat(3),
      fc.constantFrom(change, change, read),
      (old, other, key, kept, tool) => {
        const changed = { ...old, [key]: [...old[key].slice(0, kept), ...other[key].slice(0, 2)] };
        const [now, before] = [changed, old].map((rules) => rulesPolicy(rules));
        const isEasier = (args) => {
          const [is, was] = [now, before].map((policy) => waysThrough(policy({ tool: tool.definition, args })));
          return is.some((way, at) => way && !was[at]);
        };
        const { ok, findings } = verifyManifest(manifestOf(changed, tool), manifestOf(old, tool));
        if (ok && JSON.stringify(changed) !== JSON.stringify(old)) {
          expect(calls.find(isEasier)).toBeUndefined();
          seen.passed++;
        }
        for (const { witness } of findings.filter((finding) => finding.witness?.startsWith('{'))) {
          expect(isEasier(JSON.parse(witness)), witness).toBe(true);
          seen.witnesses++;
        }
      },
    ),
    { numRuns: Number(process.env.RULE_RUNS ?? 500) },
  );
  expect(Math.min(seen.passed, seen.witnesses)).toBeGreaterThan(40);
});
