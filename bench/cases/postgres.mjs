// What a step costs on a PostgreSQL server on this machine, with its default settings.
import { interleaved } from '../measure.mjs';
import { LARGE, manyRuns, oneRun, rateRow, ratioRow, READ, SMALL, withPostgres } from '../workload.mjs';

export default async function* () {
  yield* await withPostgres(async (postgres) => [
    ratioRow('a read, N=400, small result', await interleaved(21, oneRun(postgres, 400, SMALL, READ))),
    ratioRow('a change, N=400, small result', await interleaved(21, oneRun(postgres, 400, SMALL)), 2),
    ratioRow('a change, N=400, 8 KiB result', await interleaved(21, oneRun(postgres, 400, LARGE)), 2),
    rateRow('100 concurrent runs', await interleaved(9, manyRuns(postgres))),
  ]);
}
