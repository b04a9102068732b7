// What a step costs on SQLite.
import { statSync } from 'node:fs';
import { approveShown } from '../../dist/index.js';
import { pendingApproval } from '../../dist/view.js';
import { interleaved, median } from '../measure.mjs';
import { withReleased } from '../released.mjs';
import {
  againstFloor,
  COMMITS,
  completed,
  LARGE,
  manyRuns,
  oneRun,
  randomResults,
  rateRow,
  ratioRow,
  READ,
  scriptedDriver,
  SMALL,
  sqlite,
  withStore,
} from '../workload.mjs';

const ROUNDS = 21;

/** The mean time of the 200 steps around step 100 and around step 10,000 of one run. */
function earlyAndLate() {
  const began = [];
  const options = { onStep: () => began.push(performance.now()) };
  return sqlite.fresh(async (location) => {
    await withStore(location, (store) =>
      completed(scriptedDriver(store, randomResults(10_100, SMALL), options).start('work')),
    );
    return [100, 10_000].map((step) => (began[step + 100] - began[step - 100]) / 200);
  });
}

function approvedSteps(steps) {
  const prepare = (store) => {
    const driver = scriptedDriver(store, randomResults(steps, SMALL), { outcome: 'require_approval' });
    return async () => {
      let run = await driver.start('work');
      while (run.status === 'WAITING_FOR_APPROVAL') {
        const { id, hash } = await pendingApproval(store, run.id);
        await approveShown(store, { runId: run.id, approvalId: id, hash, by: 'bench' });
        run = await driver.resume(run.id);
      }
      await completed(run);
    };
  };
  return againstFloor(sqlite, { commits: COMMITS.approved, steps, prepare });
}

export default async function* () {
  for (const [size, bytes] of Object.entries({ small: SMALL, '8 KiB': LARGE })) {
    const [read, change] = [oneRun(sqlite, 400, bytes, READ), oneRun(sqlite, 400, bytes)];
    const ms = await withReleased((library) =>
      interleaved(ROUNDS, {
        read: read.ours,
        change: change.ours,
        released: oneRun(sqlite, 400, bytes, { library }).ours,
        floor: change.floor,
      }),
    );
    yield ratioRow(`a read, N=400, ${size} result`, { ours: ms.read, floor: ms.floor }, 1.2);
    yield ratioRow(`a change, N=400, ${size} result`, { ours: ms.change, floor: ms.floor }, 1.5);
    yield { ...ratioRow('the same, against the last release', { ours: ms.change, floor: ms.released }, 1), unit: 'x' };
  }
  for (const [what, options] of Object.entries({ 'a read': READ, 'a change': {} })) {
    const withModel = oneRun(sqlite, 400, SMALL, { ...options, withModel: true });
    yield ratioRow(`${what} with a model call, N=400`, await interleaved(ROUNDS, withModel));
  }
  yield ratioRow('a change, N=100', await interleaved(ROUNDS, oneRun(sqlite, 100, SMALL)), 2.5);
  yield ratioRow('a change, N=10,000', await interleaved(3, oneRun(sqlite, 10_000, SMALL)), 2.5);

  const runs = [];
  for (let round = 0; round < 5; round++) runs.push(await earlyAndLate());
  const [early, late] = [0, 1].map((part) => median(runs.map((run) => run[part])));
  yield {
    measure: 'step 10,000 against step 100',
    value: late / early,
    unit: 'x',
    atMost: 1.3,
    detail: `${late.toFixed(3)} ms against ${early.toFixed(3)} ms`,
  };

  const bytes = await sqlite.fresh(async (location) => {
    // Closing checkpoints the log into the file.
    await withStore(location, (store) => completed(scriptedDriver(store, randomResults(400, LARGE)).start('work')));
    return statSync(location).size;
  });
  yield {
    measure: 'stored bytes, N=400, 8 KiB results',
    value: bytes / (400 * LARGE),
    unit: 'x results',
    atMost: 1.4,
    detail: `${(bytes / 1e6).toFixed(2)} MB`,
  };

  yield rateRow('100 concurrent runs', await interleaved(5, manyRuns(sqlite)));
  yield ratioRow('pause, approve, resume, N=200', await interleaved(ROUNDS, approvedSteps(200)), 1.5);
}
