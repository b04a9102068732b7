// Whether a step's approval covers its call, under the verdict that was just given (G2, G3, G11).
import { argumentSpecsOf } from '../argument-specs.ts';
import { MAX_INLINE_FIELD_BYTES } from '../bodies.ts';
import { signersOf, votesFor, type DecisionRecord } from '../decisions.ts';
import { canonical } from '../hash.ts';
import { isObject } from '../json.ts';
import { ANY_ONE, missingFrom } from '../quorum.ts';
import type { ApprovalRecord, CapCharge, StepRecord, StepReview } from '../records.ts';
import type { Secrets } from '../secrets.ts';
import { expiryOf } from './approvals.ts';
import type { Draft } from './draft.ts';
import type { Judged, Verdict } from './judged.ts';
import { AMENDED, amendedTerms, type Basis, type BothTerms, type Terms } from './terms.ts';

interface Signatures {
  readonly valid: readonly DecisionRecord[];
  readonly areEnough: boolean;
}

const isSame = (a: unknown, b: unknown): boolean => canonical(a) === canonical(b);

function basisOf({ outcome, ...verdict }: Verdict, mask: Secrets['redact'] = (value) => value): Basis {
  if (!('kind' in verdict)) return { verdict: { outcome, kind: outcome, capability: null }, presentation: null };
  const { kind, capability, presentation } = verdict;
  return { verdict: { outcome, kind, capability: mask(capability) }, presentation: mask(presentation) };
}

export function callTerms({ verdict: { kind = '', capability = null }, presentation }: Basis): Terms {
  return { kind, capability, presentation };
}

/** Both forms are compared: the one decides what runs, and the other is what people signed for. */
export function termsFor({ verdict, secrets }: Judged, termsOn: (basis: Basis) => Terms): BothTerms {
  return { exact: termsOn(basisOf(verdict)), masked: termsOn(basisOf(verdict, secrets.redact)) };
}

/** The terms on which an approval lets a call with no doubt start. */
export function acceptedTerms(judged: Judged): BothTerms[] {
  const own = termsFor(judged, callTerms);
  const { verdict: now, original } = judged;
  if (!original || !('kind' in original.verdict) || !('kind' in now)) return [own];
  // Whoever amends sees the terms of the old call. If the new one is of another sort, they must see its own.
  const isAlike = original.verdict.kind === now.kind && original.verdict.grantable === now.grantable;
  return isAlike ? [own, termsFor(original, (basis) => amendedTerms(callTerms(basis)))] : [own];
}

/** An approval pays for one effect (G3). Once spent, it covers only an attempt that cannot add a second. */
function mayReuseGrant({ permits }: StepRecord, isSafe: boolean): boolean {
  return isSafe || permits.at(-1)?.reported === 'not_started';
}

/** Why the step's approval does not let it start on any of the `accepted` terms, however it is signed. */
export function flawInGrant(
  draft: Draft,
  { tool, approvalTerms }: Judged,
  isSafe: boolean,
  accepted: readonly BothTerms[],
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
export function signaturesOn(draft: Draft, approval: ApprovalRecord, { verify = () => undefined }: Judged): Signatures {
  const quorum = draft.step.review?.quorum;
  if (!quorum) return { valid: [], areEnough: approval.status === 'approved' };
  const valid = votesFor(approval.decisions, 'approve').filter((decision) => verify(approval, decision));
  return { valid, areEnough: missingFrom(quorum, signersOf(approval, valid, verify)) === 0 };
}

/** Whether more signatures on this very approval could make it enough. */
export function canReopen({ step, now }: Draft, approval: ApprovalRecord): boolean {
  const isOpen = approval.spentAt === null && (expiryOf(approval) ?? Infinity) > now;
  return isOpen && isSame(approval.quorum, step.review?.quorum);
}

/** A refusal lowers nothing: whoever could settle the step before still has to. */
export function reviewOf(
  { review, doubt }: StepRecord,
  { tool, verdict, approversFile }: Judged,
  charges: readonly CapCharge[],
): StepReview | null {
  const said = 'kind' in verdict && (verdict.outcome === 'allow' || verdict.outcome === 'require_approval') && verdict;
  const mayNeedPeople =
    said && (said.outcome === 'require_approval' || (approversFile !== null && tool?.effect !== 'read_only'));
  if (!mayNeedPeople && doubt === null) return said ? null : review;
  const quorum = approversFile === null ? null : ((said ? said.quorum : review?.quorum) ?? ANY_ONE);
  const waits = tool && (verdict.outcome === 'require_approval' || doubt !== null);
  const { grantable = false, reviews = [], paths = null, commands, repeatsDoubt = false } = said || {};
  const { properties, additionalProperties } = tool?.inputSchema ?? {};
  const argumentNames = additionalProperties === false && isObject(properties) ? Object.keys(properties) : null;
  return {
    quorum,
    approversFile,
    sensitive: tool?.sensitive ?? [],
    argumentNames,
    ...(waits && {
      argumentSpecs: argumentSpecsOf(tool.inputSchema),
      charges: charges.map(({ cap, series, amount, max, perMs }) => ({ cap, series, amount, max, perMs })),
    }),
    grantable,
    reviews,
    paths,
    // A step's row is never erased, so it keeps no more of a shell line than it keeps of any argument.
    ...(commands && JSON.stringify(commands).length <= MAX_INLINE_FIELD_BYTES && { commands }),
    repeatsDoubt,
  };
}
