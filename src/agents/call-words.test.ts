import { expect, test } from 'vitest';
import { targetOf } from '../core/index.ts';
import { verdictOf } from './call-words.ts';

test.each([
  [{ content: 'text', path: 'a.md' }, 'a.md'],
  [{ argv: ['git', 'log', '--format=%h %s'] }, "git log '--format=%h %s'"],
  [{ from: 'a', to: 'b c' }, "a -> 'b c'"],
  [{ edits: [{ path: 'a' }, { path: 'b' }, { path: 'a' }, 3] }, 'a, b'],
  [{ question: 'why?', agent: 'b' }, 'b'],
  [{ path: 'a: allowed' }, "'a: allowed'"],
  [{ other: 'x'.repeat(500) }, `${'x'.repeat(99)}…`],
  [{ path: 3 }, ''],
  ['text', ''],
])('the target of %j', (args, target) => {
  expect(targetOf(args)).toBe(target);
});

const done = { status: 'done', observation: 'result', policy: 'allow', approvalId: null, summary: 'why' };

test.each([
  [{}, 0, 'allowed'],
  [{}, 2, 'allowed, exit code 2'],
  [{}, null, 'allowed, but was stopped'],
  [{ approvalId: '1', status: 'failed' }, undefined, 'approved, but failed (why)'],
  [{ status: 'rejected' }, undefined, 'rejected (why)'],
  [{ status: 'failed', policy: null }, undefined, 'refused (why)'],
  [{ status: 'failed', observation: 'resolved' }, undefined, 'interrupted, and did not happen'],
])('the verdict of %j with exit code %j', (step, exitCode, verdict) => {
  expect(verdictOf({ ...done, ...step }, exitCode)).toBe(verdict);
});
