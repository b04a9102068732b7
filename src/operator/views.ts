// Read models: what every surface shows, in the snake case that commands print.
import {
  cutEnd,
  cutMiddle,
  isFinished,
  isList,
  isObject,
  withPayload,
  type Json,
  type RunEvent,
  type RunRecord,
  type RunStatus,
  type StepRecord,
  succeededAfterAll,
} from '../core/index.ts';
import type { Approval } from '../runtime/index.ts';
import type { Page, RunFilter, Store } from '../store/index.ts';
import { pendingPage } from './approvals.ts';
import { unattendedIdOf } from './unattended.ts';

/** A longer string in an approval is shown by its head and tail. */
export const MAX_FIELD_BYTES = 2000;
const MAX_MEMBERS = 100;
const MAX_VALUE_BYTES = 16 * MAX_FIELD_BYTES;
const MAX_HEADER_BYTES = 4000;

export interface RunSummary {
  readonly id: string;
  readonly status: RunStatus;
  readonly reason: string | null;
  readonly detail: string | null;
  readonly steps: number;
  readonly created_at: string;
  readonly finished_at: string | null;
  readonly pending_approval_id: string | null;
  readonly parent_run_id: string | null;
  readonly waiting_on_run_id: string | null;
  readonly goal: string;
  /** The name of the driver or gate that began it. */
  readonly owner: string;
  readonly manifest_sha256: string | null;
  readonly model_calls: number;
  readonly input_tokens: number;
  /** The part of `input_tokens` that was read from a provider's cache. */
  readonly cached_input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd: number;
}

export interface StepSummary {
  readonly index: number;
  readonly id: string;
  readonly tool: string;
  readonly decision: string;
  readonly status: string;
  readonly policy: string | null;
  readonly observation: string | null;
  readonly summary: string | null;
  readonly attempts: number;
  /** True while an attempt's outcome is unknown. */
  readonly in_doubt: boolean;
}

export interface ApprovalSummary {
  readonly id: string;
  readonly run_id: string;
  readonly step_id: string;
  readonly hash: string;
  readonly status: Approval['status'];
  readonly kind: string;
  readonly tool: string;
  readonly reason: string | null;
  readonly owner: string;
  /** The agent's own words, which nothing checks. */
  readonly agent_reason: string | null;
  readonly args: Json;
  /** What was first asked for, if an approver has amended the call; else null. */
  readonly original_args: Json;
  readonly quorum: Approval['quorum'];
  readonly signatures: Approval['signatures'];
  readonly context: Json;
  readonly capability: Json;
  readonly presentation: Json;
  readonly requested_at: string;
  readonly expires_at: string | null;
  readonly decided_at: string | null;
  readonly decided_by: string | null;
  readonly note: string | null;
  readonly unread: string | null;
}

export interface RunDetails extends Page {
  readonly run: RunSummary;
  readonly steps: readonly StepSummary[];
  readonly steps_total: number;
  /** The pending ones. */
  readonly approvals: readonly Approval[];
  readonly approvals_total: number;
  readonly child_run_ids: readonly string[];
}

/** Not always the stored one: an approval expires, and a permit lapses, before anyone has recorded it. */
async function pendingIdOf(store: Store, run: RunRecord): Promise<string | null> {
  if (run.status === 'RUNNING') return unattendedIdOf(store, await store.load(run.id)) ?? null;
  if (run.pendingApprovalId === null || run.limits.approvalTtlMs === undefined) return run.pendingApprovalId;
  const pending = await store.read.approvalCount({ runId: run.id, pendingAt: store.clock.now() });
  return pending > 0 ? run.pendingApprovalId : null;
}

async function summarize(store: Store, run: RunRecord): Promise<RunSummary> {
  return {
    id: run.id,
    status: run.status,
    reason: run.reason,
    detail: run.detail && cutEnd(run.detail, MAX_HEADER_BYTES),
    steps: run.steps,
    created_at: new Date(run.createdAt).toISOString(),
    finished_at: run.finishedAt === null ? null : new Date(run.finishedAt).toISOString(),
    pending_approval_id: await pendingIdOf(store, run),
    parent_run_id: run.parentRunId,
    waiting_on_run_id: run.waitingOnRunId,
    goal: cutEnd(run.goal, MAX_HEADER_BYTES),
    owner: run.owner,
    manifest_sha256: run.manifestSha256,
    model_calls: run.modelCalls,
    input_tokens: run.inputTokens,
    output_tokens: run.outputTokens,
    cost_usd: run.costUsd,
    cached_input_tokens: run.cachedInputTokens,
  };
}

function stepSummary(step: StepRecord, waiting: readonly Approval[]): StepSummary {
  const { index, id, tool, decision, status, policy, observation, attempts, doubt } = step;
  const isListed = waiting.some(({ stepId, interrupted }) => interrupted && stepId === id);
  const inDoubt = (doubt !== null || isListed) && !succeededAfterAll(step);
  const summary = succeededAfterAll(step) ? 'it DID take effect: its success was reported after this' : step.summary;
  return { index, id, tool, decision, status, policy, observation, summary, attempts, in_doubt: inDoubt };
}

/** Cuts long strings, lists and objects at every depth, saying how much was left out, so that padding hides nothing else. */
export function bound(value: Json, depth = 0): Json {
  if (typeof value === 'string') return cutMiddle(value, MAX_FIELD_BYTES);
  if (!isList(value) && !isObject(value)) return value;
  const entries = Object.entries(value);
  const kept = entries
    .slice(0, MAX_MEMBERS)
    .map(([key, item]): [string, Json] => [cutMiddle(key, 200), bound(item, depth + 1)]);
  const omitted = entries.length - kept.length;
  if (omitted > 0) kept.push(['…', `[${omitted} more omitted]`]);
  const bounded = isList(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  if (depth === 0 && isObject(value)) return bounded;
  const text = JSON.stringify(bounded);
  return text.length > MAX_VALUE_BYTES ? cutMiddle(JSON.stringify(value), MAX_FIELD_BYTES) : bounded;
}

/** An approval as JSON to print or send: bounded, unless `full`. */
export function summarizeApproval(approval: Approval, { full = false } = {}): ApprovalSummary {
  const shown = (value: Json): Json => (full ? value : bound(value));
  return {
    id: approval.id,
    run_id: approval.runId,
    step_id: approval.stepId,
    hash: approval.hash,
    status: approval.status,
    kind: approval.kind,
    tool: approval.tool,
    reason: approval.reason,
    owner: approval.owner,
    agent_reason: approval.agentReason,
    args: shown(approval.args),
    original_args: shown(approval.originalArgs),
    quorum: approval.quorum,
    signatures: approval.signatures,
    context: shown(approval.context),
    capability: shown(approval.capability),
    presentation: shown(approval.presentation),
    requested_at: approval.requestedAt,
    expires_at: approval.expiresAt,
    decided_at: approval.decidedAt,
    decided_by: approval.decidedBy,
    note: approval.note,
    unread: approval.unread,
  };
}

export async function getRun(store: Store, runId: string): Promise<RunSummary> {
  return summarize(store, (await store.load(runId)).run);
}

/** Newest first. Passing back an earlier page's `total` keeps later pages steady while new runs begin. */
export async function listRuns(
  store: Store,
  { limit = 100, offset = 0, total }: Partial<Page> & { readonly total?: number } = {},
): Promise<{ runs: RunSummary[]; total: number }> {
  total ??= await store.read.runCount();
  const records = await store.read.runs(total - offset, limit);
  return { runs: await Promise.all(records.map((run) => summarize(store, run))), total };
}

/** As `listRuns`, for those of the first `newest` runs that a filter selects. It may have to read them all. */
export async function findRuns(
  store: Store,
  filter: RunFilter,
  newest: number,
  page: Page,
): Promise<{ runs: RunSummary[]; total: number }> {
  const records = await store.read.filteredRuns(filter, newest, page);
  const total = await store.read.filteredRunCount(filter, newest);
  return { runs: await Promise.all(records.map((run) => summarize(store, run))), total };
}

/** A run with a page of its steps and of its pending approvals. */
export async function showRun(
  store: Store,
  runId: string,
  { limit = 500, offset = 0 }: Partial<Page> = {},
): Promise<RunDetails> {
  const run = await getRun(store, runId);
  const page = { limit, offset };
  const { approvals, total } = await pendingPage(store, { runId }, page);
  return {
    run,
    steps: (await store.read.steps(runId, page)).map((step) => stepSummary(step, approvals)),
    steps_total: run.steps,
    approvals,
    approvals_total: total,
    child_run_ids: (await store.read.children(runId)).map(({ id }) => id),
    ...page,
  };
}

/** The tool under which the hook records what a person wrote to a coding CLI. The text is the call's result. */
export const PROMPT_TOOL = 'user_prompt';

/** Under another owner, a tool of that name could return anything. */
export const isPrompt = (owner: string, tool: string): boolean => tool === PROMPT_TOOL && owner.startsWith('hook/');

export interface ConversationPage extends Page {
  /** Oldest first. Each is one call. */
  readonly runs: readonly RunSummary[];
  readonly total: number;
}

/**
 * The calls that a run's gate was sent under the same scope. With no `offset`, the page that holds the run itself.
 * Undefined for a run that has no scope.
 */
export async function listConversation(
  store: Store,
  runId: string,
  { limit = 100, offset }: Partial<Page> = {},
): Promise<ConversationPage | undefined> {
  const { conversation } = (await store.load(runId)).run;
  if (conversation === null) return undefined;
  const { total, position } = await store.read.placeIn(conversation, runId);
  const page = { limit, offset: offset ?? position - (position % limit) };
  const records = await store.read.conversation(conversation, page);
  return { runs: await Promise.all(records.map((run) => summarize(store, run))), total, ...page };
}

export interface EventOptions extends Partial<Page> {
  /** Goes on with new events until the run finishes or `signal` aborts. */
  readonly follow?: boolean;
  readonly signal?: AbortSignal;
}

const EVENTS_PER_READ = 500;

/** A run's events in order, read a page at a time. With no `limit`, all of them. */
export async function* runEvents(store: Store, runId: string, options: EventOptions = {}): AsyncGenerator<RunEvent> {
  let { limit: left = Infinity, offset: toSkip = 0 } = options;
  let afterSeq = 0;
  while (left > 0) {
    // Read first, so that a finished run's last events are already there.
    const { run } = await store.load(runId);
    const limit = Math.min(left, EVENTS_PER_READ);
    const events = await store.read.runEvents(runId, afterSeq, { limit, offset: toSkip });
    for (const event of events) yield withPayload(event);
    left -= events.length;
    const last = events.at(-1);
    if (last) [afterSeq, toSkip] = [last.seq, 0];
    if (events.length === limit) continue;
    if (!options.follow || isFinished(run.status)) return;
    if (!(await store.watcher.next(new Map([[runId, run.version]]), options))) return;
  }
}

export function countEvents(store: Store, runId: string): Promise<number> {
  return store.read.runEventCount(runId);
}
