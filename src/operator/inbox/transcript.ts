// A run as a person reads it: each step with its arguments, its result, its cost and what happened around it.
import {
  AgentrtError,
  argumentWords,
  cutMiddle,
  isFinished,
  succeededAfterAll,
  withPayload,
} from '../../core/index.ts';
import type { Effect, Json, StepRecord } from '../../core/index.ts';
import { attachmentOf, inputOf } from '../../runtime/index.ts';
import type { Page, Store } from '../../store/index.ts';
import { typed } from '../audit/fold.ts';
import { bound, getRun, isPrompt, listConversation, type RunSummary } from '../views.ts';
import { waitsFor, type Explanation } from './explain.ts';
import { maskedArgs, maskedOutput, maskEchoes } from './masked.ts';
import { momentOf, type Moment } from './moments.ts';

const EVENTS_PER_READ = 500;
const MAX_CHILDREN = 200;
const MAX_REQUEST_BYTES = 2 ** 20;
/** In a transcript, a step whose values are longer is cut. */
const MAX_STEP_CHARACTERS = 32_000;

interface Logged {
  began_at: string | null;
  ended_at: string | null;
  /** What the policy said. */
  rule: string | null;
  /** Of the model calls that led to it. */
  cost_usd: number;
  tokens: number;
  readonly moments: Moment[];
  hasAttachment?: boolean;
}

export interface TranscriptStep extends Readonly<Omit<Logged, 'hasAttachment'>> {
  readonly index: number;
  readonly decision: StepRecord['decision'];
  readonly tool: string;
  /** Its arguments in a few words. */
  readonly words: string;
  readonly effect: Effect | null;
  readonly status: StepRecord['status'];
  readonly observation: StepRecord['observation'];
  readonly in_doubt: boolean;
  readonly model_reason: string | null;
  readonly args: Json;
  /** What an approver changed them to; else null. */
  readonly amended_args: Json;
  /** The result, or for any other observation its message. Absent while there is none, and once it is erased. */
  readonly result?: Json | undefined;
  /** A command's whole output, where its result holds only a part. Only `wholeStep` gives it. */
  readonly output?: Json | undefined;
  readonly is_erased: boolean;
  /** There is more of it, which `wholeStep` gives. */
  readonly is_cut: boolean;
}

/** A page of the calls of one conversation, each of which is a run of one step. */
export interface Conversation extends Page {
  readonly calls: readonly { readonly run_id: string; readonly is_prompt: boolean; readonly step: TranscriptStep }[];
  readonly total: number;
}

export interface Transcript {
  readonly run: RunSummary;
  /** The whole goal. Null for a gate's run. */
  readonly request: string | null;
  readonly steps: readonly TranscriptStep[];
  /** Null unless it is one of several calls under one scope. */
  readonly conversation: Conversation | null;
  readonly children: readonly RunSummary[];
  readonly waits_for: Explanation['waits_for'];
  readonly approved_at: string | null;
  /** It is `RUNNING`, and no process holds it. */
  readonly is_abandoned: boolean;
}

const nothingLogged = (): Logged => ({
  began_at: null,
  ended_at: null,
  rule: null,
  cost_usd: 0,
  tokens: 0,
  moments: [],
});

/** What the log says of each of these steps, by its id. `before` is the step before the first. */
async function loggedOf(store: Store, steps: readonly StepRecord[], before?: StepRecord): Promise<Map<string, Logged>> {
  const logged = new Map<string, Logged>();
  const last = steps.at(-1);
  if (!last) return logged;
  let [current, next] = [nothingLogged(), nothingLogged()];
  for (let after = before ? await store.read.stepSeq(before) : 0; ;) {
    const events = await store.read.runEvents(last.runId, after, { limit: EVENTS_PER_READ, offset: 0 });
    for (const event of events.map(withPayload).map(typed)) {
      const { type, payload, at } = event;
      after = event.seq;
      if (type === 'model.settled') {
        next.cost_usd += payload.cost_usd;
        next.tokens += payload.input_tokens + payload.output_tokens;
      } else if (type === 'step.decided') {
        if (payload.index > last.index) return logged;
        [current, next] = [{ ...next, began_at: at }, nothingLogged()];
        logged.set(event.stepId, current);
      }
      const step = logged.get(event.stepId) ?? current;
      if (type === 'step.policy') step.rule = payload.reason ?? null;
      if (type === 'step.tool_finished' || type === 'step.ended') step.ended_at ??= at;
      if (type === 'step.tool_finished' && payload.attachment) step.hasAttachment = true;
      const moment = momentOf(event);
      if (moment) step.moments.push(moment);
    }
    if (events.length < EVENTS_PER_READ) return logged;
  }
}

async function readSteps(
  store: Store,
  runId: string,
  { offset, limit }: Page,
  isWhole: boolean,
): Promise<TranscriptStep[]> {
  const [before] = offset > 0 ? await store.read.steps(runId, { offset: offset - 1, limit: 1 }) : [];
  const records = await store.read.steps(runId, { offset, limit });
  const logged = await loggedOf(store, records, before);
  const steps: TranscriptStep[] = [];
  for (const step of records) {
    const { index, decision, tool, effect, status, observation } = step;
    const { hasAttachment: isAttached = false, ...fromLog } = logged.get(step.id) ?? nothingLogged();
    // What a file tool attaches is for undoing its change, and is no output.
    const hasAttachment = isAttached && tool === 'run_command';
    const bodies = await store.read.bodies(runId, index);
    const args = maskedArgs(step.args, bodies);
    const amended = step.amended && maskedArgs(step.amended, bodies);
    const result = maskedOutput(step, bodies);
    const isLong = !isWhole && JSON.stringify([args, amended, result]).length > MAX_STEP_CHARACTERS;
    const shown = (value: Json): Json => (isLong ? bound(value, 1) : value);
    const attachment = isWhole && hasAttachment ? await attachmentOf(store, step) : undefined;
    steps.push({
      ...{ index, decision, tool, words: argumentWords(amended ?? args), effect, status, observation },
      in_doubt: step.doubt !== null && !succeededAfterAll(step),
      model_reason: step.reason,
      args: shown(args),
      amended_args: shown(amended),
      result: result === undefined ? undefined : shown(result),
      output: attachment === undefined ? undefined : maskEchoes(step, bodies, attachment),
      is_erased: step.output !== null && result === undefined,
      is_cut: isLong || (!isWhole && hasAttachment),
      ...fromLog,
    });
  }
  return steps;
}

/** With its whole arguments and result. Throws `step_not_found`. */
export async function wholeStep(store: Store, runId: string, index: number): Promise<TranscriptStep> {
  const { run } = await store.load(runId);
  const [step] = index < run.steps ? await readSteps(store, runId, { offset: index, limit: 1 }, true) : [];
  if (step) return step;
  const known = run.steps === 0 ? 'it has none' : `its steps are 0 to ${run.steps - 1}`;
  throw new AgentrtError('step_not_found', `run ${runId} has no step ${index}; ${known}`);
}

async function conversationOf(store: Store, runId: string, page: Partial<Page>): Promise<Conversation | null> {
  const listed = await listConversation(store, runId, page);
  if (!listed || listed.total < 2) return null;
  const { runs, ...place } = listed;
  const calls = [];
  for (const { id, owner } of runs) {
    const [step] = await readSteps(store, id, { offset: 0, limit: 1 }, false);
    if (step) calls.push({ run_id: id, is_prompt: isPrompt(owner, step.tool), step });
  }
  return { calls, ...place };
}

/** A run with a page of its steps, and one of its conversation: from call number `from`, or else around the run. */
export async function transcriptOf(
  store: Store,
  runId: string,
  page: Page & { from?: number | undefined },
): Promise<Transcript> {
  const state = await store.load(runId);
  const { run, approval } = state;
  const children = (await store.read.children(runId)).slice(-MAX_CHILDREN);
  const request = run.kind === 'driver' ? ((await inputOf(store, run)) ?? run.goal) : null;
  const decidedAt = isFinished(run.status) ? null : (approval?.decidedAt ?? null);
  return {
    run: await getRun(store, runId),
    request: request && cutMiddle(request, MAX_REQUEST_BYTES),
    steps: await readSteps(store, runId, page, false),
    conversation: await conversationOf(store, runId, { limit: page.limit, offset: page.from }),
    children: await Promise.all(children.map(({ id }) => getRun(store, id))),
    waits_for: await waitsFor(store, state),
    approved_at: decidedAt === null ? null : new Date(decidedAt).toISOString(),
    is_abandoned: run.status === 'RUNNING' && state.leaseLeftMs <= 0,
  };
}
