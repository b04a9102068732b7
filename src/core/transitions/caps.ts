// What a step has added to the totals of caps (G12). An amount counts from its attempt's intent, until it is known that
// the attempt had no effect.
import type { CountedAmount, StepRecord } from '../records.ts';
import type { Charge, Draft } from './draft.ts';

/** The amount whose place a safe retry takes. The two attempts have one effect between them, at either time. */
export function replacedBy({ series }: Pick<Charge, 'series'>, step: StepRecord): CountedAmount | undefined {
  return step.counted.findLast((counted) => counted.series === series && !counted.isReleased);
}

export function countAttempt(draft: Draft, permitHash: string, charges: readonly Charge[], isSafeRetry: boolean): void {
  // Caps that differ only in their limit or their window share a series, and so one amount.
  for (const [series, amount] of new Map(charges.map((charge) => [charge.series, charge.amount]))) {
    const windows = charges.filter((charge) => charge.series === series);
    // Another machine's clock may have moved a window past this one's time.
    const at = Math.max(draft.now, ...windows.map(({ cutoff }) => cutoff + 1));
    const replaces = isSafeRetry ? replacedBy({ series }, draft.step) : undefined;
    const counted = {
      series,
      amount,
      at,
      permitHash,
      standsForEarlier: draft.step.doubt !== null && isSafeRetry,
      isReleased: false,
    };
    // Of those with one window too, only the lowest limit can be reached. The total is stored under its name.
    const lowest = windows.filter((one) => !windows.some(({ perMs, max }) => perMs === one.perMs && max < one.max));
    for (const charge of lowest) draft.shared.push({ kind: 'check_cap', charge, at, replaces });
    if (replaces) draft.shared.push({ kind: 'uncount', counted: replaces });
    draft.shared.push({ kind: 'count', counted });
    draft.updateStep({ counted: [...draft.step.counted.filter((earlier) => earlier !== replaces), counted] });
  }
}

function setReleased(draft: Draft, isReleased: boolean, isChosen: (counted: CountedAmount) => boolean): void {
  const chosen = draft.step.counted.filter((counted) => counted.isReleased !== isReleased && isChosen(counted));
  if (chosen.length === 0) return;
  for (const counted of chosen) draft.shared.push({ kind: isReleased ? 'uncount' : 'count', counted });
  draft.updateStep({
    counted: draft.step.counted.map((each) => (chosen.includes(each) ? { ...each, isReleased } : each)),
  });
}

/** For an attempt that failed, or never started. */
export function releaseAttempt(draft: Draft, permitHash: string): void {
  setReleased(draft, true, (counted) => counted.permitHash === permitHash && !counted.standsForEarlier);
}

/** For a step of which a person says that it did not happen. */
export function releaseStep(draft: Draft): void {
  setReleased(draft, true, () => true);
}

/** For an attempt that succeeded after it was taken to have had no effect. It counts even if that passes the cap. */
export function countAfterAll(draft: Draft, permitHash: string): void {
  setReleased(draft, false, (counted) => counted.permitHash === permitHash || counted.standsForEarlier);
}
