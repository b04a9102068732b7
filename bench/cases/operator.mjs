// The agentrt command on a large database: 100,000 runs and a million events, written by the real runtime.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bareNodeMs, cleanEnv, commandPath, interleaved, processMs } from '../measure.mjs';
import { randomResults, scriptedDriver, SMALL, sqlite, withStore } from '../workload.mjs';

const RUNS = 100_000;
const AT_ONCE = 250;

/** Runs of one or two steps, eight or twelve events each; one in a thousand waits for approval. Gives the id of one that does. */
async function fill(store) {
  const [short, long] = [1, 2].map((steps) => scriptedDriver(store, randomResults(steps, SMALL)));
  const waiting = scriptedDriver(store, randomResults(1, SMALL), { outcome: 'require_approval' });
  let waitingId;
  for (let begun = 0; begun < RUNS; begun += AT_ONCE) {
    const batch = Array.from({ length: AT_ONCE }, (_, index) => begun + index);
    const runs = await Promise.all(
      batch.map((n) => (n % 1000 === 0 ? waiting : n % 2 || n % 500 === 2 ? long : short).start(`job ${n}`)),
    );
    waitingId = runs.find(({ pendingApprovalId }) => pendingApprovalId)?.id ?? waitingId;
  }
  return waitingId;
}

function peakMegabytes(args) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const { stderr, stdout } = spawnSync(process.execPath, ['--import', report, ...args], {
    env: cleanEnv,
    encoding: 'utf8',
  });
  return { megabytes: Number(stderr) / 1000, said: stdout.split('\n')[1] };
}

export default async function* () {
  yield* await sqlite.fresh(async (db) => {
    const runId = await withStore(db, fill);
    const agentrt = (...words) => [commandPath('agentrt'), '-db', db, ...words];
    const listing = await interleaved(21, {
      node: bareNodeMs,
      runs: () => processMs(agentrt('runs')),
      pending: () => processMs(agentrt('pending')),
      show: () => processMs(agentrt('show', runId)),
    });
    const checking = await interleaved(5, {
      verify: () => processMs(agentrt('verify')),
      bare: () => processMs([join(import.meta.dirname, '../bare-verify.mjs'), db]),
    });
    const { megabytes, said } = peakMegabytes(agentrt('verify'));
    return [
      ...['runs', 'pending', 'show'].map((name) => ({
        measure: `agentrt ${name}, 100,000 runs`,
        value: listing[name] / listing.node,
        unit: 'x node -e 0',
        atMost: 2.5,
        detail: `${listing[name].toFixed(0)} ms against ${listing.node.toFixed(0)} ms`,
      })),
      {
        measure: 'agentrt verify, a million events',
        value: checking.bare / checking.verify,
        unit: 'x the bare rate',
        atLeast: 0.7,
        detail: `${checking.verify.toFixed(0)} ms against ${checking.bare.toFixed(0)} ms; ${said}`,
      },
      { measure: 'its peak memory', value: megabytes, unit: 'MB', atMost: 150 },
    ];
  });
}
