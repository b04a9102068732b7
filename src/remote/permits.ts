// The permits of a gate in another process, and the running of tools under them.
import { randomUUID } from 'node:crypto';
import {
  AgentrtError,
  codeOf,
  isObject,
  messageOf,
  systemClock,
  type AttemptReport,
  type Json,
} from '../core/index.ts';
import {
  checkContext,
  executeJob,
  invalid,
  noCode,
  onAbort,
  performedAfter,
  rawArguments,
  reportOfError,
  stopped,
  type Execution,
  type GateOutcome,
  type GateWait,
  type KeyedCall,
  type PeekOutcome,
  type Performed,
  type Tool,
  type ToolCode,
} from '../runtime/index.ts';
import type { Link } from './link.ts';
import { MAX_WAIT_MS, type RemoteOutcome } from './protocol.ts';

/** A report that never arrives leaves its call in doubt, so it is sent again for longer than other requests. */
const REPORT_PATIENCE = 4;

type Target = KeyedCall | { readonly runId: string };
type Issued = Extract<RemoteOutcome, { status: 'permitted' }>;

export interface RemoteSettings {
  readonly link: Link;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly retryMs: number;
  readonly leaseTtlMs: number | undefined;
}

function requestFor(report: AttemptReport): { status: string; result?: Json; message?: Json } {
  if (report.status === 'unknown') return { status: 'unknown', message: report.cause };
  if (!('value' in report)) return { status: 'not_started' };
  return report.kind === 'result'
    ? { status: report.status, result: report.value }
    : { status: report.status, message: report.value };
}

export class RemotePermits {
  readonly settings: RemoteSettings;

  constructor(settings: RemoteSettings) {
    this.settings = settings;
  }

  async begin(target: Target, waiting: GateWait, ttlMs = this.settings.leaseTtlMs): Promise<RemoteOutcome> {
    return this.#advance<RemoteOutcome>('begin', { ...(await this.#requestOf(target)), ttl_ms: ttlMs }, waiting);
  }

  async peek(target: Target, waiting: GateWait = {}): Promise<PeekOutcome> {
    return this.#advance<PeekOutcome>('peek', await this.#requestOf(target), waiting);
  }

  async wait(
    runId: string,
    { signal, timeoutMs = Infinity }: { signal?: AbortSignal | undefined; timeoutMs?: number | undefined } = {},
  ): Promise<boolean> {
    const { link, retryMs } = this.settings;
    const giveUpAt = performance.now() + timeoutMs;
    try {
      do {
        const waitMs = Math.max(0, Math.min(Math.ceil(giveUpAt - performance.now()), MAX_WAIT_MS));
        const { ready } = await link.send<{ ready: boolean }>(
          'wait',
          { run_id: runId, wait_ms: waitMs },
          { retryMs, signal, waitMs },
        );
        if (ready) return true;
      } while (performance.now() < giveUpAt);
    } catch (error) {
      if (codeOf(error) !== 'stopped') throw error;
    }
    return false;
  }

  /** Whether the gate has asked a person about the call with this key. It records nothing. */
  async wasAsked(scope: string, key: string): Promise<boolean> {
    return (await this.settings.link.send<{ wasAsked: boolean }>('find', { scope, key }, this.settings)).wasAsked;
  }

  renew(token: string, retryMs = this.settings.retryMs): Promise<{ expiresAt: string }> {
    return this.settings.link.send('renew', { token }, { retryMs });
  }

  async report(token: string, report: AttemptReport): Promise<PeekOutcome> {
    const { link, retryMs } = this.settings;
    try {
      return await link.send('report', { token, ...requestFor(report) }, { retryMs: retryMs * REPORT_PATIENCE });
    } catch (error) {
      if (codeOf(error) !== 'too_large' || report.status !== 'done' || report.kind !== 'result') throw error;
      return this.report(
        token,
        reportOfError('done', `the tool ran, but its result cannot be stored: ${messageOf(error)}`),
      );
    }
  }

  /** As the library's `perform`: with as many attempts as the gate permits. With no `code`, the tool's own code runs. */
  async perform<Value = unknown>(
    target: Target,
    { code, waitMs = 0, signal }: GateWait & { readonly code?: ToolCode<Value> },
  ): Promise<Performed<Value>> {
    const startedAt = performance.now();
    const request = { ...(await this.#requestOf(target)), ttl_ms: this.settings.leaseTtlMs };
    for (let leftMs = waitMs; ; leftMs = Math.max(0, startedAt + waitMs - performance.now())) {
      const begun = await this.#advance<RemoteOutcome>('begin', request, { waitMs: leftMs, signal });
      if (begun.status !== 'permitted') {
        // Whoever runs the tool also makes the retries, and so waits out their pauses whatever waitMs is.
        const retries = begun.status === 'running' && begun.retryAt !== undefined;
        if (retries && (await this.wait(begun.runId, { signal }))) continue;
        return { outcome: begun };
      }
      const execution = await this.#execute(begun, code, signal);
      const performed = performedAfter(execution, await this.#reportOn(begun, execution.report), signal);
      if (performed) return performed;
    }
  }

  /** Arguments are parsed here first, so that the gate judges what the tool will get. */
  async #requestOf(target: Target): Promise<object> {
    if (!('tool' in target)) return { run_id: target.runId };
    const { key, scope, tool: name, needsApproval } = target;
    const context = checkContext(target.context);
    const raw = rawArguments(target.args);
    const tool = this.settings.tools.get(name);
    const parsed =
      'problem' in raw
        ? raw
        : tool
          ? await tool.parse(raw.value)
          : isObject(raw.value)
            ? { args: raw.value }
            : { problem: 'args must be an object' };
    if ('problem' in parsed) return { key, scope, tool: name, context, args_problem: parsed.problem.slice(0, 2000) };
    return {
      key,
      scope,
      tool: name,
      context,
      args: parsed.args,
      needs_approval: needsApproval && Boolean(await needsApproval()),
    };
  }

  /** It waits in requests of their own, so that one which is cut short cannot have taken a permit. */
  async #advance<Outcome extends PeekOutcome>(
    route: 'begin' | 'peek',
    request: object,
    { waitMs = 0, signal }: GateWait,
  ): Promise<Outcome> {
    if (typeof waitMs !== 'number' || !(waitMs >= 0)) throw invalid('waitMs must be a number from 0');
    const { link, retryMs } = this.settings;
    const giveUpAt = performance.now() + waitMs;
    for (;;) {
      if (signal?.aborted) throw new AgentrtError('stopped', 'the call was stopped; send it again to go on');
      const nonce = route === 'begin' ? randomUUID() : undefined;
      const outcome = await link.send<Outcome>(route, { ...request, nonce }, { retryMs, signal });
      const timeoutMs = giveUpAt - performance.now();
      const mayGoOn = (outcome.status === 'pending' || outcome.status === 'running') && timeoutMs > 0;
      if (!mayGoOn || !(await this.wait(outcome.runId, { signal, timeoutMs }))) return outcome;
    }
  }

  async #reportOn({ runId, permit }: Issued, report: AttemptReport): Promise<GateOutcome> {
    const outcome = await this.report(permit.token, report).catch((cause: unknown) => {
      if (codeOf(cause) !== 'gate_unavailable') throw cause;
      const message = `the call of run ${runId} may have taken effect, so it must not be repeated: ${messageOf(cause)}`;
      throw new AgentrtError('gate_unavailable', message, { cause });
    });
    return outcome.status === 'permitted' ? { runId, status: 'running' } : outcome;
  }

  /** Renews the permit while the tool runs, and aborts the tool if the permit is lost or the caller stops. */
  async #execute<Value>(
    { runId, permit }: Issued,
    given: ToolCode<Value> | undefined,
    stop: AbortSignal | undefined,
  ): Promise<Execution<Value>> {
    const { token, args, context, capability, ttlMs } = permit;
    const tool = this.settings.tools.get(permit.tool);
    const code = given ?? (tool?.code as ToolCode<Value> | undefined);
    if (!tool || !code) {
      await this.report(token, { status: 'not_started' });
      throw tool ? noCode(tool.name) : lacksTool(permit.tool);
    }
    // The gate has held an amendment to its own schema, which may be looser than the tool's.
    const parsed = permit.amended ? await tool.parse(args) : { args };
    if ('problem' in parsed) {
      return {
        report: reportOfError('failed', `an approver changed the arguments, and they do not fit: ${parsed.problem}`),
      };
    }

    const cancel = new AbortController();
    const stopListening = onAbort(stop, () => cancel.abort(stopped(runId)));
    let isRunning = true;
    // Any other failure changes nothing: the next renewal may get through, and a late report still counts.
    const renew = (): void =>
      void this.renew(token, ttlMs / 3).catch(
        (error: unknown) => isRunning && codeOf(error) === 'permit_lapsed' && cancel.abort(error),
      );
    const renewing = setInterval(renew, ttlMs / 3);
    const job = {
      runId,
      args,
      context,
      capability,
      tool,
      attempt: { stepId: permit.idempotencyKey, attempt: permit.attempt },
    };
    const bounds = { cancel: cancel.signal, cancelOrDeadline: cancel.signal };
    try {
      return await executeJob(job, code, bounds, {
        clock: systemClock,
        reportLate: (success) => this.report(token, success),
      });
    } finally {
      isRunning = false;
      clearInterval(renewing);
      stopListening();
    }
  }
}

export const lacksTool = (name: string): AgentrtError =>
  invalid(`the gate permits ${name}, but connectGate was given no such tool; add it to tools, or use begin and report`);
