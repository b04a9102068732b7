import { expect, test } from 'vitest';
import { runBatch } from './batch.mjs';
import { loadRuntime, patchedSources } from './load.mjs';
import { MUTANTS } from './mutants.mjs';
import { simulator } from './schedule.mjs';

const SCHEDULES = 500;
const runtime = await loadRuntime();

test(`G1 to G8, G11 and G12 hold in ${SCHEDULES} schedules of faults`, async () => {
  const { violation, schedules, states } = await runBatch(runtime, { schedules: SCHEDULES });
  expect({ violation, schedules }).toEqual({ violation: undefined, schedules: SCHEDULES });
  // A batch that reached none of the hard cases would pass too.
  expect(Object.keys(states)).toEqual(
    expect.arrayContaining([
      'interrupted side effect',
      'lease taken over',
      'late outcome ends its step',
      'child run',
      'tool ran elsewhere',
      'doubt noticed with no owner',
      'retry after a pause',
      'the same call under a new key',
      'ran on a quorum',
      'approval reopened',
      'standing grant used',
      'amended call ran',
      'denied by a cap',
      'a change waited for a pause',
      "a read's outcome shares a commit",
      "a read's outcome is committed alone",
    ]),
  );
});

test.each([
  ['a forged row hid a question about doubt', 167_122],
  ['an amount was committed after a later one', 235_581],
  ['a forged row was really signed', 682_065],
  ['a job changed runs during an intrusion', 738_522],
])('the checker accepts a rare schedule in which %s', async (state, seed) => {
  const { violation, states } = await runBatch(runtime, { seed, schedules: 1 });
  expect(violation).toBeUndefined();
  expect(Object.keys(states)).toContain(state);
});

test('a seed gives the same chain head, whatever ran before it', async () => {
  const simulate = await simulator(runtime);
  const headOf = async (seed: number) => (await simulate(seed)).log.at(-1).hash;
  const [first, other, again] = [await headOf(7), await headOf(8), await headOf(7)];
  expect(first).toMatch(/^[0-9a-f]{64}$/);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});

test.each(Object.keys(MUTANTS))('the patch that removes "%s" still fits the source', (name) => {
  expect(patchedSources(MUTANTS[name]).size).toBeGreaterThan(0);
});

test.each([
  'G1 a risky call waits for approval',
  'G3 commits compare and set',
  'G4 an interrupted effect is not retried',
  'G7 a held lease is not taken',
  'G11 a quorum needs its count',
  'G12 a cap is checked in the commit',
])('the checker catches a runtime without "%s"', async (name) => {
  const { violation } = await runBatch(await loadRuntime(MUTANTS[name]), { schedules: SCHEDULES });
  expect(violation?.guarantee).toMatch(/^G\d+$/);
});
