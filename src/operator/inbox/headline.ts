import { argumentWords, clip, isObject } from '../../core/index.ts';
import type { Approval } from '../../runtime/index.ts';

const MAX_SUMMARY_CHARACTERS = 200;
/** The kinds of approval whose `presentation.summary` reads on from "wants to". */
const SUMMED_UP = ['file_change', 'command', 'git_commit'];

/** Who wants to do what, to what. `text` is the parts as one line. */
export interface Headline {
  readonly who: string;
  readonly verb: string;
  readonly action: string;
  readonly target: string;
  readonly text: string;
}

/** An agent's own name, or else that of the driver or gate. */
export const ownerName = (owner: string): string => owner.replace(/^agent\//, '');

/** The kind that the policy gave, which a question about doubt keeps in its capability. */
export function policyKindOf({ kind, interrupted, capability }: Approval): unknown {
  const verdict = interrupted && isObject(capability) ? capability['verdict'] : undefined;
  return isObject(verdict) ? verdict['kind'] : kind;
}

export function summaryOf(approval: Approval): string | undefined {
  const summary = isObject(approval.presentation) ? approval.presentation['summary'] : undefined;
  return typeof summary === 'string' && SUMMED_UP.includes(String(policyKindOf(approval))) ? summary : undefined;
}

function actionOf(approval: Approval): [action: string, target: string] {
  const summary = summaryOf(approval);
  if (summary === undefined) return [`call ${approval.tool}`, argumentWords(approval.args)];
  const [action = '', ...rest] = clip(summary, MAX_SUMMARY_CHARACTERS).split(' ');
  return [action, rest.join(' ')];
}

export function headlineOf(approval: Approval): Headline {
  const who = ownerName(approval.owner);
  const verb = approval.interrupted
    ? 'was cut off trying to'
    : approval.repeatsDoubt
      ? 'wants once more to'
      : 'wants to';
  const [action, target] = actionOf(approval);
  return { who, verb, action, target, text: [who, verb, action, target].join(' ').trim() };
}
