// The one place that decides whether a call runs (G1 to G4 in docs/guarantees.md). ARCHITECTURE.md draws the table below.
import { canonical } from '../hash.ts';
import type { StepRecord } from '../records.ts';
import type { Secrets } from '../secrets.ts';
import type { PolicyDecision, ToolDefinition } from '../tool.ts';
import { requestApproval } from './approvals.ts';
import { mayRepeatUnasked, startAttempt, type NewPermit } from './attempts.ts';
import { storable, type Draft } from './draft.ts';
import { voidApproval } from './runs.ts';
import { endStep } from './steps.ts';
import { ANY_ALLOW, rerunTerms, type Basis, type Terms } from './terms.ts';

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
  /** The terms of the step's latest approval, unmasked. */
  readonly approvalTerms?: Terms | undefined;
}

type Situation =
  /** No side effect can have happened so far. */
  | 'clear'
  /** One may have happened, and the tool is safe to repeat. */
  | 'may_retry'
  /** One may have happened, and only a person can let the tool run again. */
  | 'in_doubt';

type Move =
  | 'start'
  /** Start if a person has approved the call on these terms. Otherwise ask. */
  | 'start_if_approved'
  /** Start if a person has approved running the call again. Otherwise ask. */
  | 'start_if_rerun_approved'
  /** Ask a person what became of the earlier attempt. */
  | 'ask'
  | 'refuse';

const MOVES: Record<Situation, Record<'allow' | 'require_approval' | 'refusal', Move>> = {
  clear: { allow: 'start', require_approval: 'start_if_approved', refusal: 'refuse' },
  may_retry: { allow: 'start', require_approval: 'start_if_approved', refusal: 'ask' },
  in_doubt: { allow: 'start_if_rerun_approved', require_approval: 'start_if_rerun_approved', refusal: 'ask' },
};

function situationOf(step: StepRecord, tool: ToolDefinition | undefined): Situation {
  if (step.doubt === null) return 'clear';
  const isSafe = tool?.hash === step.toolHash && mayRepeatUnasked(step, tool.idempotent);
  return isSafe && step.status === 'interrupted' ? 'may_retry' : 'in_doubt';
}

function basisOf({ outcome, ...verdict }: Verdict, mask: Secrets['redact'] = (value) => value): Basis {
  if (!('kind' in verdict)) return { verdict: { outcome, kind: outcome, capability: null }, presentation: null };
  const { kind, capability, presentation } = verdict;
  return { verdict: { outcome, kind, capability: mask(capability) }, presentation: mask(presentation) };
}

function callTerms({ verdict: { kind = '', capability = null }, presentation }: Basis): Terms {
  return { kind, capability, presentation };
}

/** An approval pays for one effect (G3). Once spent, it covers only an attempt that cannot add a second. */
function mayReuseGrant({ effect, permits }: StepRecord, situation: Situation): boolean {
  return situation === 'may_retry' || effect === 'read_only' || permits.at(-1)?.reported === 'not_started';
}

/** Why the step's approval does not let it start on any of the `accepted` terms; undefined when it does. */
function flawInGrant(
  draft: Draft,
  { tool, approvalTerms }: Judged,
  situation: Situation,
  accepted: readonly Terms[],
): string | undefined {
  const { approval, run, step, now } = draft;
  if (approval?.status !== 'approved') return 'no_grant';
  if (approval.spentAt !== null && !mayReuseGrant(step, situation)) return 'no_grant';
  if (approval.toolHash !== tool?.hash) return 'tool_changed';
  if (!accepted.some((terms) => canonical(terms) === canonical(approvalTerms))) return 'verdict_changed';
  const { grantTtlMs = Infinity } = run.limits;
  return (approval.decidedAt ?? 0) + grantTtlMs <= now ? 'grant_expired' : undefined;
}

function refuse(draft: Draft, { verdict, secrets }: Judged): void {
  const { outcome } = verdict;
  const value = secrets.redactText(verdict.reason ?? 'the policy does not allow this call');
  if (outcome === 'unknown_tool' || outcome === 'invalid_arguments') {
    return endStep(draft, { status: 'failed', kind: outcome, value });
  }
  const stop = outcome === 'abort' ? 'policy_aborted' : 'policy_error';
  const ending = outcome === 'deny' ? undefined : ({ status: 'FAILED', reason: stop, detail: value } as const);
  endStep(draft, { status: 'denied', kind: 'denied', value }, { ending });
}

/** A step takes on a tool's definition only once its arguments have been found to fit that. */
function recordVerdict(draft: Draft, { tool, verdict: { outcome } }: Judged, reason: string | null): void {
  if (!tool || outcome === 'unknown_tool' || outcome === 'invalid_arguments') return;
  const { step } = draft;
  // A tool can be declared anew while its step is open. A change that is in doubt then stays a change,
  const effect = (step.doubt !== null && tool.effect === 'read_only' && step.effect) || tool.effect;
  // and what was permitted as a read cannot settle a change.
  const permits = step.effect === 'read_only' && effect !== 'read_only' ? [] : step.permits;
  draft.updateStep({ policy: outcome, toolHash: tool.hash, effect, permits });
  const payload = { outcome, reason: reason ?? undefined, effect, tool_hash: tool.hash };
  draft.emit('step.policy', payload, draft.step.id);
}

/** Applies a fresh verdict to the open step: starts it under `permit`, parks it on an approval, or ends it. */
export function applyVerdict(draft: Draft, judged: Judged, permit: NewPermit): void {
  const { tool, verdict, secrets } = judged;
  const { outcome } = verdict;
  const situation = situationOf(draft.step, tool);
  const move = MOVES[situation][outcome === 'allow' || outcome === 'require_approval' ? outcome : 'refusal'];
  const reason = verdict.reason === null ? null : storable(secrets.redactText(verdict.reason), 1000);
  recordVerdict(draft, judged, reason);

  const basis = basisOf(verdict);
  const rerun = (from: Basis): Terms => rerunTerms(draft.step, from);

  function ask(whyNotGranted: string): void {
    const termsOn = situation === 'clear' ? callTerms : rerun;
    voidApproval(draft, whyNotGranted);
    requestApproval(draft, { exact: termsOn(basis), masked: termsOn(basisOf(verdict, secrets.redact)), reason });
  }

  function startOrAsk(accepted: readonly Terms[]): void {
    const flaw = flawInGrant(draft, judged, situation, accepted);
    if (flaw) ask(flaw);
    else startAttempt(draft, permit, draft.approval);
  }

  switch (move) {
    case 'start':
      voidApproval(draft, 'verdict_changed');
      return startAttempt(draft, permit);
    case 'start_if_approved':
      return startOrAsk([callTerms(basis)]);
    case 'start_if_rerun_approved':
      return startOrAsk(outcome === 'allow' ? [rerun(basis), rerun(ANY_ALLOW)] : [rerun(basis)]);
    case 'ask':
      return ask('verdict_changed');
    case 'refuse':
      voidApproval(draft, 'verdict_changed');
      return refuse(draft, judged);
  }
}
