// npm run simulate -- [--schedules N] [--seed S] [--trace]
import { parseArgs } from 'node:util';
import { runBatch } from './batch.mjs';
import { loadRuntime } from './load.mjs';
import { simulator } from './schedule.mjs';

const { values } = parseArgs({
  options: {
    schedules: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    trace: { type: 'boolean' },
  },
});
const [schedules, seed] = [Number(values.schedules), Number(values.seed)];
if (![schedules, seed].every((number) => Number.isInteger(number) && number > 0)) {
  console.error('--schedules and --seed take whole numbers above 0');
  process.exit(2);
}
const runtime = await loadRuntime();

async function trace() {
  const { facts, log, violation } = await (await simulator(runtime))(seed);
  let head = 0;
  for (const [index, { type, runs, position, ...fact }] of facts.entries()) {
    if (type !== 'observed') console.log(`fact ${index} ${type} ${JSON.stringify(fact)}`);
    while (head < runs?.[0]?.at(-1)) {
      const event = log[head++];
      console.log(`    seq ${event.seq} ${event.runId.slice(0, 8)} ${event.type} ${JSON.stringify(event.data)}`);
    }
  }
  return violation && { seed, ...violation };
}

async function batch() {
  const onProgress = (report) => report.schedules % 10_000 === 0 && console.error(`${report.schedules} schedules`);
  const report = await runBatch(runtime, { seed, schedules, onProgress });
  for (const part of ['faults', 'states']) {
    console.log(part);
    for (const name of Object.keys(report[part]).sort())
      console.log(`${String(report[part][name]).padStart(10)}  ${name}`);
  }
  const cpuSeconds = Math.round((process.cpuUsage().user + process.cpuUsage().system) / 1e6);
  console.log(
    `${report.schedules} schedules from seed ${seed}: ${report.commits} commits, ${report.events} events, ${cpuSeconds} s of CPU`,
  );
  return report.violation;
}

const violation = await (values.trace ? trace() : batch());
if (violation) {
  console.log(`${violation.guarantee} is violated at ${violation.place}: ${violation.problem}`);
  console.log(`replay it with: npm run simulate -- --seed ${violation.seed} --trace`);
  process.exitCode = 1;
} else console.log('no violation');
