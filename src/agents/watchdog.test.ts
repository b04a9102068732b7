import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { startWatchdog } from './watchdog.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('it aborts only after the limit passes with no progress', () => {
  const { signal, feed } = startWatchdog(10_000);
  vi.advanceTimersByTime(9000);
  feed();
  vi.advanceTimersByTime(10_000);
  expect(signal.aborted).toBe(false);
  vi.advanceTimersByTime(1000);
  expect(signal.aborted).toBe(true);
});

test('time that a step is allowed does not count, and does not carry over to the next', () => {
  const { signal, feed } = startWatchdog(600_000);
  feed(1_800_000);
  vi.advanceTimersByTime(1_800_000);
  expect(signal.aborted).toBe(false);
  feed(1_800_000);
  feed();
  vi.advanceTimersByTime(601_000);
  expect(signal.aborted).toBe(true);
});

test('waking from sleep is not being stuck', () => {
  const { signal } = startWatchdog(10_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  vi.advanceTimersToNextTimer();
  expect(signal.aborted).toBe(false);
});
