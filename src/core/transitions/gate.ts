// The one place that decides whether a call runs (G1 to G4). Only `startAttempt` makes a step `executing`.
import { canonical } from '../hash.ts';
import { isObject, type Json } from '../json.ts';
import type { Secrets } from '../secrets.ts';
import type { PolicyDecision, ToolDefinition } from '../tool.ts';
import { INTERRUPTED, requestApproval, type Terms } from './approvals.ts';
import { storable, type Draft } from './draft.ts';
import { voidApproval } from './runs.ts';
import { endStep, withDoubtWarning } from './steps.ts';

/** Attempts that a call which is safe to repeat gets without anyone being asked. */
const MAX_UNASKED_ATTEMPTS = 3;

const WARNING =
  'The first attempt may have taken effect, and may still be running. Approving runs the call again. ' +
  'To run nothing, record what happened with: agentrt resolve';

export type Verdict =
  | ({ readonly outcome: PolicyDecision['outcome']; readonly reason: string | null } & Terms)
  /** The policy threw or gave no decision. */
  | { readonly outcome: 'error'; readonly reason: string }
  /** The call never reached the policy. */
  | { readonly outcome: 'unknown_tool' | 'invalid_arguments'; readonly reason: string };

export interface Judged {
  readonly tool: ToolDefinition | undefined;
  readonly secrets: Secrets;
  readonly verdict: Verdict;
  /** The terms of the step's latest approval, as stored. */
  readonly agreed?: Terms | undefined;
}

/** Notes that the running attempt's outcome is unknown. `rule` must follow in the same commit. */
export function interruptStep(draft: Draft, cause: string): void {
  const doubt = storable(cause, 500);
  draft.updateStep({ status: 'interrupted', doubt });
  draft.emit('step.interrupted', { attempt: draft.step.attempts, cause: doubt }, draft.step.id);
}

function startAttempt(draft: Draft, grantId?: string): void {
  const attempt = draft.step.attempts + 1;
  draft.updateStep({ status: 'executing', attempts: attempt });
  draft.emit('step.tool_started', { tool: draft.step.tool, attempt, approval_id: grantId }, draft.step.id);
}

function termsOf({ verdict, secrets }: Judged): Terms {
  if (!('kind' in verdict)) return { kind: verdict.outcome, capability: null, presentation: null };
  const { kind, capability, presentation } = verdict;
  return { kind, capability: secrets.redact(capability), presentation: secrets.redact(presentation) };
}

/** The terms for running a call again. They hold the policy's own, so that a changed verdict voids them too. */
function rerunTerms(draft: Draft, judged: Judged): Terms {
  const { kind, capability, presentation } = termsOf(judged);
  const details: Json = presentation === null || isObject(presentation) ? presentation : { details: presentation };
  const notice = { warning: WARNING, interrupted_because: draft.step.doubt };
  return {
    kind: INTERRUPTED,
    capability: { after_attempt: draft.step.attempts, verdict: { outcome: judged.verdict.outcome, kind, capability } },
    presentation: { ...notice, ...details, ...notice },
  };
}

/** Why the step's approval does not cover `terms`; undefined when it does. */
function flawInGrant(draft: Draft, { tool, agreed }: Judged, terms: Terms, mayReuse: boolean): string | undefined {
  const { approval, run, now } = draft;
  if (approval?.status !== 'approved' || (approval.spentAt !== null && !mayReuse)) return 'no_grant';
  if (approval.toolHash !== tool?.hash) return 'tool_changed';
  if (canonical(agreed) !== canonical(terms)) return 'verdict_changed';
  const { grantTtlMs = Infinity } = run.limits;
  return (approval.decidedAt ?? 0) + grantTtlMs <= now ? 'grant_expired' : undefined;
}

function spendGrant(draft: Draft): void {
  const { approval } = draft;
  if (approval?.spentAt === null) draft.putApproval({ ...approval, spentAt: draft.now });
  startAttempt(draft, approval?.id);
}

function refuse(draft: Draft, { verdict, secrets }: Judged): void {
  const { outcome } = verdict;
  const value = secrets.redactText(verdict.reason ?? 'the policy does not allow this call');
  voidApproval(draft, 'verdict_changed');
  if (outcome === 'unknown_tool' || outcome === 'invalid_arguments') {
    return endStep(draft, withDoubtWarning(draft.step, { status: 'failed', kind: outcome, value }));
  }
  const stop = outcome === 'abort' ? 'policy_aborted' : 'policy_error';
  const ending = outcome === 'deny' ? undefined : ({ status: 'FAILED', reason: stop, detail: value } as const);
  endStep(draft, withDoubtWarning(draft.step, { status: 'denied', kind: 'denied', value }), { ending });
}

/** Applies a fresh verdict to the open step: starts it, parks it on an approval, or ends it. */
export function rule(draft: Draft, judged: Judged): void {
  const { tool, verdict, secrets } = judged;
  const { status, effect, toolHash, attempts, doubt, id } = draft.step;
  const interrupted = status === 'interrupted';
  const readOnly = effect === 'read_only';
  // A read leaves nothing to be in doubt about.
  if (interrupted && readOnly) draft.updateStep({ doubt: null });
  if (interrupted && readOnly && attempts >= MAX_UNASKED_ATTEMPTS) {
    return endStep(draft, { status: 'failed', kind: 'timeout', value: `${doubt} (${attempts} attempts)` });
  }

  const { outcome } = verdict;
  const reason = verdict.reason === null ? null : storable(secrets.redactText(verdict.reason), 1000);
  // A step takes on a definition only once its arguments have been found to fit it.
  if (tool && outcome !== 'unknown_tool' && outcome !== 'invalid_arguments') {
    draft.updateStep({ policy: outcome, toolHash: tool.hash, effect: tool.effect });
    draft.emit('step.policy', { outcome, reason: reason ?? undefined, effect: tool.effect, tool_hash: tool.hash }, id);
  }

  const terms = termsOf(judged);
  if (interrupted && !readOnly) {
    const repeatable = tool?.idempotent && tool.hash === toolHash && attempts < MAX_UNASKED_ATTEMPTS;
    if (repeatable && outcome === 'allow') return startAttempt(draft);
    if (repeatable && outcome === 'require_approval' && !flawInGrant(draft, judged, terms, true)) {
      return spendGrant(draft);
    }
    // Even a denial waits here: someone has to find out what the first attempt did.
    return requestApproval(draft, rerunTerms(draft, judged), reason);
  }
  if (outcome !== 'allow' && outcome !== 'require_approval') return refuse(draft, judged);

  const inDoubt = draft.step.doubt !== null;
  if (outcome === 'allow' && !inDoubt) {
    voidApproval(draft, 'verdict_changed');
    return startAttempt(draft);
  }
  const needed = inDoubt ? rerunTerms(draft, judged) : terms;
  const flaw = flawInGrant(draft, judged, needed, interrupted || status === 'awaiting_run');
  if (!flaw) return spendGrant(draft);
  voidApproval(draft, flaw);
  requestApproval(draft, needed, reason);
}
