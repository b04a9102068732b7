// What a run has recorded, for the layers above, which do not read the store themselves.
import { codeOf, readBody, type RunRecord, type Step, type StepRecord } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { History } from './history.ts';

/** Throws `run_not_found`. */
export const runRecordOf = async (store: Store, runId: string): Promise<RunRecord> => (await store.load(runId)).run;

export const stepRecordsOf = (store: Store, runId: string, offset: number, limit: number): Promise<StepRecord[]> =>
  store.read.steps(runId, { offset, limit });

/** The runs that this one began. */
export const childrenOf = (store: Store, runId: string): Promise<RunRecord[]> => store.read.children(runId);

/** Undefined if the step has none, or it was erased. */
export async function stepOutputOf(store: Store, { runId, index, output }: StepRecord): Promise<unknown> {
  return output === null ? undefined : readBody(await store.read.bodies(runId, index), output);
}

/** A run's ended steps as its agent saw them, up to the first whose arguments were erased. */
export async function endedStepsOf(store: Store, runId: string): Promise<readonly Step[]> {
  const history = new History();
  try {
    await history.catchUp(store, await store.load(runId), new Map());
  } catch (error) {
    if (codeOf(error) !== 'body_erased') throw error;
  }
  return history.steps;
}
