// The values that each limit takes, wherever it is set: in code, in an AGENT.md or in a config file.
import type { Limits } from './run.ts';

interface Range {
  readonly least: number;
  readonly whole: boolean;
}

const RANGES: Readonly<Record<keyof Limits, Range>> = {
  maxSteps: { least: 1, whole: true },
  maxFailures: { least: 1, whole: true },
  maxRepeats: { least: 2, whole: true },
  maxModelCalls: { least: 0, whole: true },
  maxTokens: { least: 0, whole: true },
  maxCostUsd: { least: 0, whole: false },
  maxActiveMs: { least: 1, whole: true },
  approvalTtlMs: { least: 1, whole: true },
  grantTtlMs: { least: 1, whole: true },
};

/** A run holds a larger limit as this one, so that a time plus a limit is still a date. It is over 30,000 years. */
export const MAX_LIMIT = 1e15;

/** Undefined if the limit can take `value`. Otherwise what it takes, in words: "a whole number from 2 to …". */
export function expectedOfLimit(name: keyof Limits, value: unknown): string | undefined {
  const { least, whole } = RANGES[name];
  const isInRange = typeof value === 'number' && value >= least && value <= Number.MAX_SAFE_INTEGER;
  if (isInRange && (!whole || Number.isInteger(value))) return undefined;
  return `a ${whole ? 'whole ' : ''}number from ${least} to ${Number.MAX_SAFE_INTEGER}`;
}
