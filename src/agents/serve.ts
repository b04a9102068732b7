// The one path by which a question is answered: by `agent-runner`, by `ask up`, and by an `ask` whose agent is offline.
import { codeOf, isFinished, messageOf, PAUSED, type Run, type RunRecord } from '../core/index.ts';
import type { Reply } from '../models/index.ts';
import { formatApproval, getApproval, getRun, withdraw } from '../operator/index.ts';
import { runStatusOf, waitUntilResumable } from '../runtime/index.ts';
import {
  answerTo,
  collect,
  failure,
  firstOf,
  isUnavailable,
  pause,
  PAUSED_ACTIVITY,
  type Answer,
  type Delivery,
  type Notice,
  type Question,
} from '../transport/index.ts';
import { attempt, type Work } from './attempt.ts';
import { loadAgent } from './baseline.ts';
import { delegateFor } from './delegate.ts';
import { distil } from './distil.ts';
import { bindStore, runIdOf, type Host } from './host.ts';
import { memoryWriterOf } from './memory-writer.ts';
import type { LoadedAgent } from './load.ts';
import { Reporter } from './reporter.ts';
import { bindRun } from './run-binding.ts';
import { backoffMs } from './watchdog.ts';

/** Times that one question may get stuck before its run is cancelled. */
const MAX_STALLS = 3;
/**
 * When a run is cancelled together with the run that it asked, how long to wait for that one's answer, to discard it.
 * If no process was serving them, each agent's next server answers `operator_cancelled`, and that stays in its outbox.
 */
const CANCELLED_CHILD_WAIT_MS = 2000;
const NEVER = new AbortController().signal;

export interface Serving {
  /** Stop serving at once. */
  readonly signal: AbortSignal;
  /** Stop serving as soon as the run would wait for a person. */
  readonly drain?: AbortSignal;
  /** Called whenever the run starts to wait. */
  readonly onIdle?: () => void;
}

/** One question, and all that its run needs. */
type Job = Work & Required<Serving>;

/**
 * Waits until the run can be resumed, or until `orUntil` shows that another runner has moved it on. In that case the
 * asker must be told what the run waits for now.
 */
async function waitForTurn({ host, runId, signal, drain }: Job, orUntil: (run: RunRecord) => boolean): Promise<void> {
  const leave = AbortSignal.any([signal, drain]);
  await waitUntilResumable(host.store, runId, { signal: leave, takeOverDead: true, orUntil });
  leave.throwIfAborted();
}

async function waitForDecision(job: Job, approvalId: string): Promise<void> {
  const { host, delivery, reporter, runId } = job;
  const approval = await getApproval(host.store, runId, approvalId);
  const activity = `waits for approval to use ${approval.tool}`;
  const text = formatApproval(approval, { db: host.store.location });
  await reporter.catchUp();
  reporter.say({ activity, approval: { id: approvalId, run_id: runId, text } });
  host.report(delivery.question.to, `${delivery.question.id} ${activity}, in run ${runId}`, 'info');
  await waitForTurn(job, ({ pendingApprovalId }) => pendingApprovalId !== approvalId);
}

async function waitForUnpause(job: Job): Promise<void> {
  const { host, delivery, reporter, runId } = job;
  await reporter.catchUp();
  reporter.say({ activity: PAUSED_ACTIVITY });
  host.report(delivery.question.to, `${delivery.question.id} ${PAUSED_ACTIVITY}, in run ${runId}`, 'info');
  await waitForTurn(job, ({ reason }) => reason !== PAUSED);
}

/**
 * Waits for the answer of an agent that this run asked, and forwards its notices so that the person sees its approvals.
 */
async function waitForAgent({ host, reporter, runId, signal, drain }: Job, { to, id }: Question): Promise<void> {
  const { store, transport } = host;
  let latest: Notice | undefined;
  const leave = new AbortController();
  const leaveIfBlocked = (): void =>
    void (drain.aborted && (latest?.approval ?? latest?.activity === PAUSED_ACTIVITY) && leave.abort());
  const onNotice = (notice: Notice): void => {
    latest = notice;
    reporter.say(notice);
    leaveIfBlocked();
  };
  const serveHere = (serving: AbortSignal): Promise<void> =>
    serveOne(host, to, id, serving).catch((error: unknown) => {
      // On a network, an agent that cannot be served here has runners elsewhere, and they are waited for.
      if (!transport.network || !isUnavailable(error)) throw error;
      if (drain.aborted) leave.abort();
    });
  drain.addEventListener('abort', leaveIfBlocked);
  try {
    await firstOf<unknown>(
      AbortSignal.any([signal, leave.signal]),
      (waiting) =>
        collect(transport, to, id, {
          signal: waiting,
          onNotice,
          serve: serveHere,
          isLeaving: () => host.leaving.has(to),
        }),
      async (waiting) => {
        await waitUntilResumable(store, runId, { signal: waiting });
        await pause(isFinished((await getRun(store, runId)).status) ? CANCELLED_CHILD_WAIT_MS : Infinity, waiting);
        waiting.throwIfAborted();
      },
    );
  } catch (error) {
    // The `ask` tool gets the same error when the run resumes, and deals with it.
    if (!isUnavailable(error)) throw error;
  } finally {
    drain.removeEventListener('abort', leaveIfBlocked);
  }
}

async function recoverFromStall({ host, delivery, runId, signal, drain }: Job, stalls: number): Promise<void> {
  const { id, to } = delivery.question;
  const problem = `it was stuck for ${host.stuckAfterMs / 1000} s`;
  if (stalls >= MAX_STALLS) {
    // If it was stuck in a side effect, this leaves the run alone, and its next turn asks a person.
    return withdraw(host.store, { runId, reason: 'stuck', by: 'watchdog', note: `${problem}, ${stalls} times` });
  }
  host.report(to, `${id}: ${problem}; restarting it in ${backoffMs(stalls) / 1000} s`, 'warning');
  const leave = AbortSignal.any([signal, drain]);
  await pause(backoffMs(stalls), leave);
  leave.throwIfAborted();
}

/**
 * Takes the run to its end. AGENT.md is read again after each wait, so a permission removed meanwhile no longer
 * applies.
 */
async function finish(job: Job): Promise<{ run: Run; loaded: LoadedAgent }> {
  const { host, delivery, delegate } = job;
  for (let stalls = 0; ;) {
    const loaded = loadAgent(host.project, delivery.question.to, host.model);
    await memoryWriterOf(host, delivery.question.to).refresh(job.signal);
    const run = await attempt(job, loaded);
    if (typeof run === 'object') await delegate.discardAnswers(isFinished(run.status));
    if (typeof run === 'object' && isFinished(run.status)) return { run, loaded };
    job.onIdle();
    if (run === 'stuck') await recoverFromStall(job, ++stalls);
    else if (run === 'held') await waitForTurn(job, ({ status }) => status !== 'RUNNING');
    else if (run.pendingApprovalId) await waitForDecision(job, run.pendingApprovalId);
    else if (run.reason === PAUSED) await waitForUnpause(job);
    else await waitForAgent(job, delegate.lastSent());
  }
}

function answerFrom(question: Question, { id, status, result, reason, detail }: Run): Answer {
  if (status === 'COMPLETED') return answerTo(question, { ...(result as unknown as Reply), run_id: id });
  const code = reason ?? 'failed';
  const words = code.replaceAll('_', ' ');
  const rationale =
    detail && ['model_unavailable', 'stuck'].includes(code) ? detail : [words, detail].filter(Boolean).join(': ');
  return answerTo(question, { ...failure(code, rationale), run_id: id });
}

/** The reply to a message that is not to be tried again. Undefined for any other error. */
function refusalFor(error: unknown, hasRun: boolean): ReturnType<typeof failure> | undefined {
  const refusal = (code: string, problem: string): ReturnType<typeof failure> =>
    failure(code, `the message was refused: ${problem}`);
  const code = codeOf(error);
  // A run that has begun may hold an approval or a call in doubt, so it waits for its tools to come back.
  if (code === 'tools_unavailable' && !hasRun) return failure(code, messageOf(error));
  if (code === 'key_conflict') return refusal('invalid_message', 'its id was used before, for another question');
  return code === 'invalid_message' || code === 'agent_moved' ? refusal(code, messageOf(error)) : undefined;
}

/** Answers a question, or throws and leaves it for another server. After a crash at any point, nothing is done twice. */
export async function serve(
  host: Host,
  delivery: Delivery,
  { signal, drain = NEVER, onIdle = () => {} }: Serving,
): Promise<void> {
  const { question } = delivery;
  const runId = runIdOf(question.to, question.id);
  try {
    const { isBegun: isRepeat } = await bindRun(host, delivery);
    const delegate = delegateFor(host, question);
    const reporter = new Reporter(host.store, delivery, runId);
    const { run, loaded } = await finish({
      host,
      delivery,
      delegate,
      reporter,
      runId,
      signal,
      drain: AbortSignal.any([drain]),
      onIdle,
    });
    const answer = answerFrom(question, run);
    await memoryWriterOf(host, question.to).remember(question, answer, { isRepeat, signal });
    // The answer does not depend on what is only for display.
    await delivery.answer({ ...answer, work: await reporter.workDone().catch(() => undefined) });
    host.report(
      question.to,
      `${answer.error ? `could not answer (${answer.error})` : 'answered'}: ${question.id}`,
      'info',
    );
    host.inBackground(distil(host, loaded));
  } catch (error) {
    const refusal = refusalFor(error, (await runStatusOf(host.store, runId)) !== undefined);
    if (!refusal) throw error;
    await delivery.answer(answerTo(question, refusal));
    host.report(question.to, `${question.id}: ${refusal.rationale}`, 'info');
  } finally {
    await delivery.release();
  }
}

/** Serves one question of an offline agent, unless another process holds it. */
export async function serveOne(host: Host, agent: string, id: string, signal: AbortSignal): Promise<void> {
  const { declaration } = loadAgent(host.project, agent, host.model);
  await bindStore(host, agent);
  const delivery = await host.transport.claim(agent, id);
  if (!delivery) return;
  for (const warning of declaration.warnings) host.report(agent, warning, 'warning');
  await serve(host, delivery, { signal });
}
