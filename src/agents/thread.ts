// The earlier questions of a thread, read back from their runs.
import { isFinished } from '../core/index.ts';
import type { EarlierQuestion } from '../models/index.ts';
import { endedStepsOf, inputOf, runRecordOf, runStatusOf } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import type { Question } from '../transport/index.ts';
import { runIdOf } from './host.ts';

/** No prompt has room for more, so older runs are not read. */
const MAX_STEPS = 1000;

/** Oldest first. Only this agent's own runs can be named. */
export async function earlierQuestions(store: Store, { to, earlier = [] }: Question): Promise<EarlierQuestion[]> {
  const found: EarlierQuestion[] = [];
  let stepCount = 0;
  for (const id of earlier.toReversed()) {
    const status = await runStatusOf(store, runIdOf(to, id));
    if (!status || !isFinished(status)) continue;
    const run = await runRecordOf(store, runIdOf(to, id));
    const question = (await inputOf(store, run)) ?? run.goal;
    const failure = status === 'COMPLETED' ? undefined : (run.detail ?? run.reason ?? status);
    found.unshift({ question, steps: await endedStepsOf(store, run.id), failure });
    if ((stepCount += run.steps) > MAX_STEPS) break;
  }
  return found;
}
