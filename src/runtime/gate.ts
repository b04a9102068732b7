// The gate as the library offers it.
import { isFinished, isObject, MAX_TIMER_MS, type AttemptReport, type Json, type JsonObject } from '../core/index.ts';
import { reportOfError, reportOfResult } from './executor.ts';
import type { KeyedCall } from './gate-call.ts';
import { checkKeys, invalid, refuseMisspelt } from './options.ts';
import type { GateOutcome } from './outcome.ts';
import { perform } from './perform.ts';
import { Permits, type GateOptions, type GateWait, type Issued } from './permits.ts';

export interface GateCall extends KeyedCall, GateWait {}

export interface BeginCall extends GateCall {
  /** How long the permit lasts, from now and from each renewal. The gate's `leaseTtlMs` by default. */
  readonly ttlMs?: number;
}

/** The right to make one attempt at a call. */
export interface GatePermit {
  /** A secret: whoever has it can renew the permit and report on it. */
  readonly token: string;
  /** What was judged, after defaults. Run the tool with exactly these. */
  readonly args: JsonObject;
  /** The same for every attempt at the call. */
  readonly idempotencyKey: string;
  /** That of the verdict that let the call through. */
  readonly capability: Json;
  /** RFC 3339. If it is neither renewed nor reported on by then, the call is in doubt. */
  readonly expiresAt: string;
}

export type BeginOutcome =
  GateOutcome | { readonly status: 'permitted'; readonly runId: string; readonly permit: GatePermit };

export type PeekOutcome = GateOutcome | { readonly status: 'permitted'; readonly runId: string };

export type PermitReport =
  | { readonly status: 'done'; readonly result?: unknown }
  /** `failed` says that the attempt certainly had no effect. When that is not certain, say `unknown`. */
  | { readonly status: 'failed' | 'unknown'; readonly message: string }
  /** The permit was not used. The attempt does not count. Its approval is still good, unless a lapse was recorded. */
  | { readonly status: 'not_started' };

export interface Gate {
  /** Takes a call as far as it can go. Sent again, it gives the recorded outcome or carries an approved call out. */
  call(call: GateCall): Promise<GateOutcome>;
  /** As sending again the call that began this run. */
  resume(runId: string, options?: GateWait): Promise<GateOutcome>;
  /** Resolves to true once sending the call again would get somewhere, and to false on abort or time-out. */
  wait(runId: string, options?: { readonly signal?: AbortSignal; readonly timeoutMs?: number }): Promise<boolean>;
  /** As `call`, but where that would run the tool, this gives a permit to run it anywhere. */
  begin(call: BeginCall): Promise<BeginOutcome>;
  /** What `begin` would say. A refusal or a request for approval is recorded; no attempt starts. */
  peek(call: BeginCall): Promise<PeekOutcome>;
  /** Makes a permit last for another `ttlMs`. Throws `permit_lapsed` once it is too late, or the run was cancelled. */
  renew(token: string): Promise<{ readonly expiresAt: string }>;
  /** Says how the attempt went, from any process, twice or late. Resolves to what `peek` would then say. */
  report(token: string, report: PermitReport): Promise<PeekOutcome>;
}

export const CALL_MEMBERS = ['key', 'scope', 'tool', 'args', 'context', 'waitMs', 'signal'];

export function checkMembers(call: GateCall, known: readonly string[]): void {
  if (!isObject(call)) throw invalid('a call is an object with key, tool and args');
  checkKeys(call, known);
  if (typeof call.tool !== 'string') throw invalid("tool must be a tool's name");
}

export function checkReport(report: PermitReport): AttemptReport {
  const statuses = 'done, failed, unknown or not_started';
  if (!isObject(report)) throw invalid(`a report is an object whose status is ${statuses}`);
  checkKeys(report, ['status', 'result', 'message']);
  switch (report.status) {
    case 'done':
      return reportOfResult(() => report.result);
    case 'failed':
    case 'unknown':
      return reportOfError(report.status, report.message ?? `the attempt was reported as ${report.status}`);
    case 'not_started':
      return { status: 'not_started' };
    default:
      throw invalid(`a report's status must be ${statuses}`);
  }
}

export function gatePermitOf({ permit: { token, args, capability, attempt }, expiresAt }: Issued): GatePermit {
  return { token, args, idempotencyKey: attempt.stepId, capability, expiresAt: new Date(expiresAt).toISOString() };
}

export const noCode = (name: string): Error =>
  invalid(`${name} was made by declareTool, so this gate cannot run it; use begin and report`);

/** For when someone else owns the loop: one call is one run, remembered by its key. */
export function createGate(options: GateOptions): Gate {
  const permits = new Permits(options);
  const { store, tools, leaseTtlMs } = permits.runtime;
  const hasNoCode = (name: string): boolean => tools.has(name) && !tools.get(name)?.code;

  return {
    async call(call) {
      checkMembers(call, CALL_MEMBERS);
      if (hasNoCode(call.tool)) throw noCode(call.tool);
      return (await perform(permits, call, call)).outcome;
    },

    async resume(runId, waiting = {}) {
      refuseMisspelt(waiting, ['waitMs', 'signal']);
      if ([...tools.keys()].some(hasNoCode)) {
        const { run, step } = await store.load(runId);
        if (step && hasNoCode(step.tool) && !isFinished(run.status)) throw noCode(step.tool);
      }
      return (await perform(permits, { runId }, { waitMs: waiting.waitMs, signal: waiting.signal })).outcome;
    },

    wait: (runId, waiting) => permits.wait(runId, waiting),

    async begin(call) {
      checkMembers(call, [...CALL_MEMBERS, 'ttlMs']);
      const { ttlMs = leaseTtlMs } = call;
      if (!Number.isInteger(ttlMs) || ttlMs < 1 || ttlMs > MAX_TIMER_MS) {
        throw invalid(`ttlMs must be a whole number from 1 to ${MAX_TIMER_MS}`);
      }
      const begun = await permits.begin(call, { kind: 'elsewhere', ttlMs }, call);
      if (begun.status !== 'permitted') return begun;
      return { status: 'permitted', runId: begun.runId, permit: gatePermitOf(begun) };
    },

    async peek(call) {
      checkMembers(call, [...CALL_MEMBERS, 'ttlMs']);
      return permits.peek(call, call);
    },

    async renew(token, ...more: unknown[]) {
      if (isObject(more[0])) throw invalid('renew takes only the token; a permit keeps the ttlMs that it began with');
      return { expiresAt: new Date(await permits.renew(token)).toISOString() };
    },

    report: async (token, report) => permits.reportByToken(token, checkReport(report)),
  };
}
