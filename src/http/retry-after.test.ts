import { expect, onTestFinished, test, vi } from 'vitest';
import { parseRetryAfter } from './retry-after.ts';

test.each([
  ['120', 120_000],
  ['0.5', 500],
  ['0', 0],
  ['Thu, 01 Jan 2026 00:00:30 GMT', 30_000],
  ['Wed, 31 Dec 2025 23:00:00 GMT', 0],
  ['soon', undefined],
  ['1.2.3', undefined],
  ['', undefined],
  [null, undefined],
])('Retry-After: %s is %s ms', (text, ms) => {
  vi.setSystemTime('2026-01-01T00:00:00Z');
  onTestFinished(() => void vi.useRealTimers());
  expect(parseRetryAfter(text)).toBe(ms);
});
