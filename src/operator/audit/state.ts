// Holds the tables and the bodies against the events, one run at a time.
// No event states these, so they go unchecked: a run's active time, lease and added `needsApproval`; a step's permits,
// retry time, amounts under caps, notes for approvers and the wording of its summary and doubt; an approval's stored
// signatures; the order of approvals; and version counters.
import {
  bodyDigest,
  canonical,
  clip,
  codeOf,
  isFinished,
  isIntact,
  messageOf,
  type StepRecord,
} from '../../core/index.ts';
import type { Snapshot, Store } from '../../store/index.ts';
import { digestsIn, eventsUpTo, foldIn, type Fold, type FoldedApproval, type FoldedStep } from './fold.ts';
import { sharedStateProblems } from './shared-state.ts';

const MAX_PROBLEMS = 100;
const RUNS_PER_READ = 1000;

export interface StateProblem {
  /** Empty for a problem with what all runs share. */
  readonly run_id: string;
  readonly problem: string;
}

export interface StateReport {
  readonly intact: boolean;
  readonly runs: number;
  /** Runs whose bodies a recorded prune erased. */
  readonly pruned: number;
  /** Bodies that were checked against their digests. */
  readonly bodies: number;
  readonly problems: readonly StateProblem[];
  /** The check stopped early, at the most problems that it lists. */
  readonly truncated: boolean;
}

function differences(what: string, folded: object, stored: object | undefined): string[] {
  if (!stored) return [`${what} has events but no row`];
  return Object.entries(folded).flatMap(([field, expected]) => {
    const found: unknown = stored[field as keyof object];
    if (found === expected || canonical(found) === canonical(expected)) return [];
    const name = field.replace(/[A-Z]/g, '_$&').toLowerCase();
    return [`${what} has ${name} ${clip(canonical(found), 100)}, but the events say ${clip(canonical(expected), 100)}`];
  });
}

function runProblems({ run: folded }: Fold, { run, budget, parentsRootRunId }: Snapshot): string[] {
  if (!folded) return ['it has a row but no event that starts it'];
  const isRoot = folded.parentRunId === null;
  const expected = { ...folded, rootRunId: isRoot ? run.id : parentsRootRunId };
  const problems = differences('the run', expected, { ...run, leased: run.leaseHolder !== null });
  if (!isRoot) return problems;
  const { maxModelCalls, maxTokens, maxCostUsd } = { ...folded.limits };
  if ((maxModelCalls ?? maxTokens ?? maxCostUsd) === undefined) {
    return budget ? [...problems, 'its budget has a row but no events'] : problems;
  }
  return [...problems, ...differences('its budget', { limits: folded.limits }, budget)];
}

/** Rows that a later commit may change are taken from `snapshot`, so that a busy run raises no alarm. */
async function* problemsIn(store: Store, snapshot: Snapshot): AsyncGenerator<string> {
  const { run, prunedSeq } = snapshot;
  const fold: Fold = { unsettled: new Map() };
  const named = { steps: 0, approvals: 0, bodies: 0 };
  let endedSeq = 0;

  async function stepProblems(folded: FoldedStep): Promise<string[]> {
    const { index } = folded;
    const stored: StepRecord | undefined =
      index === snapshot.step?.index
        ? snapshot.step
        : (await store.read.steps(run.id, { offset: index, limit: 1 })).find((row) => row.index === index);
    named.steps++;
    const erased = endedSeq < prunedSeq && { summary: null };
    return differences(
      `step ${index}`,
      { ...folded, ...erased },
      // Under schema 1, a read that was cancelled while it ran was marked too.
      stored && { ...stored, inDoubt: stored.doubt !== null && stored.effect !== 'read_only' },
    );
  }

  async function approvalProblems(folded: FoldedApproval): Promise<string[]> {
    const { id } = folded;
    const [stored] = await store.read.approvals({ id }, { offset: 0, limit: 1 });
    named.approvals++;
    const found = differences(
      `approval ${id}`,
      folded,
      id === snapshot.approval?.id ? snapshot.approval : stored?.approval,
    );
    if (!stored || isIntact(stored.run, stored.step, stored.approval)) return found;
    return [...found, `approval ${id} does not match its hash`];
  }

  for await (const event of eventsUpTo(store, snapshot)) {
    const { step, approval } = fold;
    foldIn(fold, event);
    if (approval && approval !== fold.approval) yield* await approvalProblems(approval);
    if (step && step !== fold.step) yield* await stepProblems(step);

    const { payload } = event;
    if ('output' in payload && payload.output === fold.step?.output) endedSeq = event.seq;
    if (event.seq < prunedSeq) continue;
    const stepIndex = ('index' in payload ? payload.index : undefined) ?? fold.step?.index ?? -1;
    for (const digest of digestsIn(event)) {
      const body = await store.audit.body(run.id, Number(stepIndex), digest);
      if (body) named.bodies++;
      if (!body) yield `the body that event ${event.seq} names is missing, and no prune is recorded`;
      else if (bodyDigest(body.salt, body.content) !== digest) {
        yield `the body that event ${event.seq} names does not match its digest`;
      }
    }
  }
  if (fold.approval) yield* await approvalProblems(fold.approval);
  if (fold.step) yield* await stepProblems(fold.step);
  yield* runProblems(fold, snapshot);
  for (const table of ['steps', 'approvals', 'bodies'] as const) {
    const extra = snapshot.rows[table] - named[table];
    if (extra > 0) yield `it has ${extra} row(s) in ${table} that no event accounts for`;
  }
}

async function checkRun(store: Store, runId: string): Promise<{ problems: string[]; snapshot?: Snapshot }> {
  const problems: string[] = [];
  try {
    const snapshot = await store.audit.snapshot(runId);
    if (!snapshot) return { problems: ['its row was deleted during the check'] };
    for await (const problem of problemsIn(store, snapshot)) if (problems.push(problem) > MAX_PROBLEMS) break;
    // Only a prune changes what the snapshot leaves out, and a finished run does not keep changing.
    const now = problems.length > 0 ? await store.read.run(runId) : undefined;
    if (now && now.run.version !== snapshot.run.version && isFinished(now.run.status)) return checkRun(store, runId);
    return { problems, snapshot };
  } catch (error) {
    if (codeOf(error) !== 'store_corrupt') throw error;
    return { problems: [...problems, messageOf(error)] };
  }
}

/** Finds where the tables and bodies differ from what the events say. Check the events first, with `verifyChain`. */
export async function verifyState(store: Store): Promise<StateReport> {
  const problems: StateProblem[] = [];
  const counts = { runs: 0, pruned: 0, bodies: 0 };
  const newest = await store.read.runCount();
  for (let after = 0; after < newest && problems.length <= MAX_PROBLEMS;) {
    const runs = await store.audit.runs(after, newest, RUNS_PER_READ);
    for (const [, runId] of runs) {
      const { problems: found, snapshot } = await checkRun(store, runId);
      counts.runs++;
      counts.pruned += snapshot?.prunedSeq ? 1 : 0;
      counts.bodies += snapshot?.rows.bodies ?? 0;
      if (problems.push(...found.map((problem) => ({ run_id: runId, problem }))) > MAX_PROBLEMS) break;
    }
    after = runs.at(-1)?.[0] ?? newest;
  }
  for await (const { runId, problem } of store.audit.strays(MAX_PROBLEMS + 1))
    problems.push({ run_id: runId, problem });
  for (const problem of await sharedStateProblems(store)) problems.push({ run_id: '', problem });
  if (problems.length === 0 && !(await store.audit.isFileSound()))
    problems.push({ run_id: '', problem: "the database's file is damaged" });
  const truncated = problems.length > MAX_PROBLEMS;
  return { intact: problems.length === 0, ...counts, problems: problems.slice(0, MAX_PROBLEMS), truncated };
}
