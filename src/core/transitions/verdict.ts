// The one place that decides whether a call runs (G1 to G4 and G11 in docs/guarantees.md). ARCHITECTURE.md draws the
// table below.
import type { ApprovalRecord, StepRecord } from '../records.ts';
import type { ToolDefinition } from '../tool.ts';
import { reopenApproval, requestApproval } from './approvals.ts';
import { mayRepeatUnasked, startAttempt, type NewPermit, type Payment } from './attempts.ts';
import { acceptedTerms, callTerms, canReopen, flawInGrant, reviewOf, signaturesOn, termsFor } from './cover.ts';
import { markDecided } from './decide.ts';
import { storable, type Draft } from './draft.ts';
import type { Judged, Standing } from './judged.ts';
import { pauseRun, voidApproval } from './runs.ts';
import { endStep } from './steps.ts';
import { ANY_ALLOW, rerunTerms, type Basis, type BothTerms, type Terms } from './terms.ts';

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

/** Whether an attempt that starts now cannot add an effect to that of the one before. */
export function isSafeRetry(step: StepRecord, tool: ToolDefinition | undefined): boolean {
  return situationOf(step, tool) === 'may_retry' || (step.effect === 'read_only' && tool?.effect === 'read_only');
}

function refuse(draft: Draft, { verdict, secrets }: Judged, capRefusal: string | undefined): void {
  const outcome = capRefusal === undefined ? verdict.outcome : 'deny';
  const value = secrets.redactText(capRefusal ?? verdict.reason ?? 'the policy does not allow this call');
  if (outcome === 'unknown_tool' || outcome === 'invalid_arguments') {
    return endStep(draft, { status: 'failed', kind: outcome, value });
  }
  const stop = outcome === 'abort' ? 'policy_aborted' : 'policy_error';
  const ending = outcome === 'deny' ? undefined : ({ status: 'FAILED', reason: stop, detail: value } as const);
  endStep(draft, { status: 'denied', kind: 'denied', value }, { ending });
}

/** A step takes on a tool's definition only once its arguments have been found to fit that. */
function recordVerdict(draft: Draft, judged: Judged, { charges }: Standing, reason: string | null): void {
  const { tool } = judged;
  const { outcome } = judged.verdict;
  draft.updateStep({ review: reviewOf(draft.step, judged, charges) });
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

/** Applies a fresh verdict to the open step: starts it under `permit`, parks it, or ends it. */
export function applyVerdict(draft: Draft, judged: Judged, standing: Standing, permit: NewPermit): void {
  const { tool, verdict, secrets } = judged;
  const { outcome } = verdict;
  const { capRefusal, charges } = standing;
  const situation = situationOf(draft.step, tool);
  const isSafe = isSafeRetry(draft.step, tool);
  const isRefused = capRefusal !== undefined || (outcome !== 'allow' && outcome !== 'require_approval');
  const move = MOVES[situation][isRefused ? 'refusal' : outcome];
  const stored = (text: string | null): string | null =>
    text === null ? null : storable(secrets.redactText(text), 1000);
  recordVerdict(draft, judged, standing, stored(verdict.reason));

  const rerun = (from: Basis): Terms => rerunTerms(draft.step, from);

  function ask(whyNotGranted: string): void {
    const termsOn = situation === 'clear' ? callTerms : rerun;
    const reason = stored(capRefusal ?? verdict.reason);
    voidApproval(draft, whyNotGranted);
    requestApproval(draft, { ...termsFor(judged, termsOn), reason });
  }

  function start(paidBy: Pick<Payment, 'approval' | 'standingGrant'>): void {
    if (!standing.isPaused || draft.step.effect === 'read_only') {
      return startAttempt(draft, permit, { ...paidBy, charges, isSafeRetry: isSafe });
    }
    // A paused run is on no list of what waits, and a call in doubt has to be on one.
    if (situation === 'may_retry') ask('paused');
    else pauseRun(draft);
  }

  function startIfSigned(approval: ApprovalRecord): void {
    const { valid, areEnough } = signaturesOn(draft, approval, judged);
    if (!areEnough) return canReopen(draft, approval) ? reopenApproval(draft, approval, valid) : ask('not_signed');
    if (approval.status === 'pending') {
      const signers = valid.map(({ by }) => by);
      const members = {
        approval_id: approval.id,
        hash: approval.hash,
        answer: 'approve',
        by: signers.join(', '),
      } as const;
      markDecided(draft, approval, { ...members, quorum: draft.step.review?.quorum ?? undefined }, signers);
    }
    start({ approval: draft.approval });
  }

  function startOrAsk(accepted: readonly BothTerms[]): void {
    const flaw = flawInGrant(draft, judged, isSafe, accepted);
    if (draft.approval && !flaw) return startIfSigned(draft.approval);
    const { grant } = standing;
    const isCovered = grant && situation === 'clear' && draft.now < Date.parse(grant.terms.expires_at);
    if (!isCovered) return ask(flaw ?? 'no_grant');
    voidApproval(draft, flaw ?? 'no_grant');
    start({ standingGrant: grant });
  }

  switch (move) {
    case 'start':
      voidApproval(draft, 'verdict_changed');
      return start({});
    case 'start_if_approved':
      return startOrAsk(acceptedTerms(judged));
    case 'start_if_rerun_approved':
      return startOrAsk([
        termsFor(judged, rerun),
        ...(outcome === 'allow' ? [termsFor(judged, () => rerun(ANY_ALLOW))] : []),
      ]);
    case 'ask':
      return ask('verdict_changed');
    case 'refuse':
      voidApproval(draft, 'verdict_changed');
      return refuse(draft, judged, capRefusal);
  }
}
