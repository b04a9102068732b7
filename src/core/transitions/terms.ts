// What a person is asked to agree to, besides the call itself.
import { hashOf } from '../hash.ts';
import { isObject, type Json } from '../json.ts';
import type { StepRecord } from '../records.ts';

/** The kind of an approval that asks what became of a side effect. */
export const INTERRUPTED = 'interrupted_side_effect';

/** The kind of an approval whose arguments a person changed, and which no policy has seen yet. */
export const AMENDED = 'amended_call';

const WARNING =
  'The first attempt may have taken effect, and may still be running. Approving runs the call again. ' +
  'To run nothing, record what happened with: agentrt resolve';

export interface Terms {
  readonly kind: string;
  readonly capability: Json;
  readonly presentation: Json;
}

export interface BothTerms {
  readonly exact: Terms;
  /** With sensitive fields masked, which is what people and the log get. */
  readonly masked: Terms;
}

/** The parts of a policy's verdict that terms are made from. */
export interface Basis {
  readonly verdict: { readonly outcome: string; readonly kind?: string; readonly capability?: Json };
  readonly presentation: Json;
}

/** Stands for any verdict of `allow`. Nothing more is stored about a call that needed no approval. */
export const ANY_ALLOW: Basis = { verdict: { outcome: 'allow' }, presentation: null };

/**
 * The terms for running a call again. They name the attempt in doubt, so an approval covers one more attempt and no
 * other. They hold the policy's verdict, so a changed one voids the approval.
 */
export function rerunTerms({ attempts, doubt }: StepRecord, { verdict, presentation }: Basis): Terms {
  const details: Json = presentation === null || isObject(presentation) ? presentation : { details: presentation };
  const notice = { warning: WARNING, interrupted_because: doubt };
  return {
    kind: INTERRUPTED,
    capability: { after_attempt: attempts, verdict },
    // The notice is shown first, and no member of the policy's replaces it.
    presentation: { ...notice, ...details, ...notice },
  };
}

/** The verdict that an approval's terms were made from. */
export function basisIn({ kind, capability, presentation }: Terms): Basis {
  if (kind !== INTERRUPTED) return { verdict: { outcome: 'require_approval', kind, capability }, presentation };
  return { verdict: (capability as Pick<Basis, 'verdict'>).verdict, presentation };
}

/** The terms of an amendment. They name those of the call as it was shown, so a changed verdict on that voids it. */
export function amendedTerms(shown: Terms): Terms {
  return shown.kind === AMENDED ? shown : { kind: AMENDED, capability: { amends: hashOf(shown) }, presentation: null };
}
