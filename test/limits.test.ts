import { expect, test } from 'vitest';
import { LIMIT_NAMES } from '../src/core/index.ts';
import { parseDeclaration } from '../src/permissions/index.ts';
import { checkLimits } from '../src/runtime/options.ts';

const VALUES = [-1, 0, 0.5, 1, 1.5, 2, 1e15, Number.MAX_SAFE_INTEGER, 1e16];

function accepted(check: (value: number) => unknown): number[] {
  return VALUES.filter((value) => {
    try {
      return check(value);
    } catch {
      return false;
    }
  });
}

test.each(LIMIT_NAMES)('%s takes the same values in code and in an AGENT.md', (name) => {
  const inCode = accepted((value) => checkLimits({ [name]: value }));
  expect(accepted((value) => parseDeclaration('a', `---\nlimits: { ${name}: ${value} }\n---\n`))).toEqual(inCode);
  expect(inCode).toEqual(expect.arrayContaining([2, Number.MAX_SAFE_INTEGER]));
  expect([inCode.includes(-1), inCode.includes(1e16), inCode.includes(1.5)]).toEqual([
    false,
    false,
    name === 'maxCostUsd',
  ]);
});

test('the longest time limit still ends on a date', () => {
  const { approvalTtlMs } = checkLimits({ approvalTtlMs: Number.MAX_SAFE_INTEGER });
  expect(() => new Date(Date.now() + approvalTtlMs).toISOString()).not.toThrow();
});
