// The one place that decides whether a call runs (G1 to G4 and G11 in docs/guarantees.md). ARCHITECTURE.md draws the
// table below.
import { signersOf, votesFor, type DecisionRecord } from '../decisions.ts';
import { canonical } from '../hash.ts';
import { isObject } from '../json.ts';
import { ANY_ONE, missingFrom } from '../quorum.ts';
import type { ApprovalRecord, StepRecord, StepReview } from '../records.ts';
import type { Secrets } from '../secrets.ts';
import type { ToolDefinition } from '../tool.ts';
import { expiryOf, reopenApproval, requestApproval } from './approvals.ts';
import { mayRepeatUnasked, startAttempt, type NewPermit, type Payment } from './attempts.ts';
import { markDecided } from './decide.ts';
import { storable, type Draft } from './draft.ts';
import type { Judged, Standing, Verdict } from './judged.ts';
import { pauseRun, voidApproval } from './runs.ts';
import { endStep } from './steps.ts';
import { AMENDED, amendedTerms, ANY_ALLOW, rerunTerms, type Basis, type Terms } from './terms.ts';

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

interface Signatures {
  readonly valid: readonly DecisionRecord[];
  readonly areEnough: boolean;
}

const isSame = (a: unknown, b: unknown): boolean => canonical(a) === canonical(b);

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

/** Whether an attempt that starts now cannot add an effect to that of the one before. */
export function isSafeRetry(step: StepRecord, tool: ToolDefinition | undefined): boolean {
  return situationOf(step, tool) === 'may_retry' || (step.effect === 'read_only' && tool?.effect === 'read_only');
}

/** An approval pays for one effect (G3). Once spent, it covers only an attempt that cannot add a second. */
function mayReuseGrant({ permits }: StepRecord, isSafe: boolean): boolean {
  return isSafe || permits.at(-1)?.reported === 'not_started';
}

/** Why the step's approval does not let it start on any of the `accepted` terms, however it is signed. */
function flawInGrant(
  draft: Draft,
  { tool, approvalTerms }: Judged,
  isSafe: boolean,
  accepted: readonly Terms[],
): string | undefined {
  const { approval, run, step, now } = draft;
  // An amendment may need fewer signatures than the call that it replaced, and so have enough while still pending.
  const isAmendment = approval?.kind === AMENDED;
  if (approval?.status !== 'approved' && !(isAmendment && approval.status === 'pending')) return 'no_grant';
  if (approval.spentAt !== null && !mayReuseGrant(step, isSafe)) return 'no_grant';
  if (approval.toolHash !== tool?.hash) return 'tool_changed';
  if (!isSame(approval.amended, step.amended)) return 'verdict_changed';
  if (!accepted.some((terms) => isSame(terms, approvalTerms))) return 'verdict_changed';
  if (!isAmendment && !isSame(approval.quorum, step.review?.quorum)) return 'verdict_changed';
  const { grantTtlMs = Infinity } = run.limits;
  return (approval.decidedAt ?? now) + grantTtlMs <= now ? 'grant_expired' : undefined;
}

/** The decisions on the step's approval that count, and whether they are enough for the verdict's quorum (G11). */
function signaturesOn(draft: Draft, approval: ApprovalRecord, { verify = () => undefined }: Judged): Signatures {
  const quorum = draft.step.review?.quorum;
  if (!quorum) return { valid: [], areEnough: approval.status === 'approved' };
  const valid = votesFor(approval.decisions, 'approve').filter((decision) => verify(approval, decision));
  return { valid, areEnough: missingFrom(quorum, signersOf(approval, valid, verify)) === 0 };
}

/** The terms on which an approval lets a call with no doubt start. */
function acceptedTerms({ verdict, original }: Judged): Terms[] {
  const own = callTerms(basisOf(verdict));
  // Whoever amends sees the terms of the old call. If the new one is of another sort, they must see its own.
  const isAlike =
    original &&
    'kind' in original &&
    'kind' in verdict &&
    original.kind === verdict.kind &&
    original.grantable === verdict.grantable;
  return isAlike ? [own, amendedTerms(callTerms(basisOf(original)))] : [own];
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

/** A refusal lowers nothing: whoever could settle the step before still has to. */
function reviewOf({ review, doubt }: StepRecord, { tool, verdict, approversFile }: Judged): StepReview | null {
  const said = 'kind' in verdict && (verdict.outcome === 'allow' || verdict.outcome === 'require_approval') && verdict;
  const mayNeedPeople =
    said && (said.outcome === 'require_approval' || (approversFile !== null && tool?.effect !== 'read_only'));
  if (!mayNeedPeople && doubt === null) return said ? null : review;
  const quorum = approversFile === null ? null : ((said ? said.quorum : review?.quorum) ?? ANY_ONE);
  const { grantable = false, reviews = [], paths = null, repeatsDoubt = false } = said || {};
  const { properties, additionalProperties } = tool?.inputSchema ?? {};
  const argumentNames = additionalProperties === false && isObject(properties) ? Object.keys(properties) : null;
  return {
    quorum,
    approversFile,
    sensitive: tool?.sensitive ?? [],
    argumentNames,
    grantable,
    reviews,
    paths,
    repeatsDoubt,
  };
}

/** A step takes on a tool's definition only once its arguments have been found to fit that. */
function recordVerdict(draft: Draft, judged: Judged, reason: string | null): void {
  const { tool } = judged;
  const { outcome } = judged.verdict;
  draft.updateStep({ review: reviewOf(draft.step, judged) });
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
  recordVerdict(draft, judged, stored(verdict.reason));

  const basis = basisOf(verdict);
  const rerun = (from: Basis): Terms => rerunTerms(draft.step, from);

  function ask(whyNotGranted: string): void {
    const termsOn = situation === 'clear' ? callTerms : rerun;
    const reason = stored(capRefusal ?? verdict.reason);
    voidApproval(draft, whyNotGranted);
    requestApproval(draft, { exact: termsOn(basis), masked: termsOn(basisOf(verdict, secrets.redact)), reason });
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
    if (!areEnough) {
      const canReopen = approval.spentAt === null && (expiryOf(approval) ?? Infinity) > draft.now;
      const isSameQuorum = isSame(approval.quorum, draft.step.review?.quorum);
      return canReopen && isSameQuorum ? reopenApproval(draft, approval, valid) : ask('not_signed');
    }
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

  function startOrAsk(accepted: readonly Terms[]): void {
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
      return startOrAsk(outcome === 'allow' ? [rerun(basis), rerun(ANY_ALLOW)] : [rerun(basis)]);
    case 'ask':
      return ask('verdict_changed');
    case 'refuse':
      voidApproval(draft, 'verdict_changed');
      return refuse(draft, judged, capRefusal);
  }
}
