import { simulator } from './schedule.mjs';

/** Runs the schedules of `schedules` seeds from `seed` on, and stops at the first violation. */
export async function runBatch(runtime, { seed = 1, schedules, onProgress }) {
  const simulate = await simulator(runtime);
  const report = { schedules: 0, events: 0, commits: 0, faults: {}, states: {} };
  const count = (tally, name) => (tally[name] = (tally[name] ?? 0) + 1);
  while (report.schedules < schedules && !report.violation) {
    const current = seed + report.schedules++;
    const { facts, log, reached, violation } = await simulate(current);
    report.events += log.length;
    for (const { type, kind } of facts) {
      if (type === 'fault') count(report.faults, kind);
      if (type === 'commit') report.commits++;
    }
    for (const state of reached) count(report.states, state);
    if (violation) report.violation = { seed: current, ...violation };
    onProgress?.(report);
  }
  return report;
}
