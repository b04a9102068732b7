// What a call adds to each cap that it comes under (G12).
import { counted, foldName, hashOf, storable, type Charge, type JsonObject } from '../../core/index.ts';
import { describeCondition, mayMeet, valuesAt } from './condition.ts';
import { describeDuration, type Cap } from './read.ts';

/** Amounts are kept as whole millionths, so that sums such as 0.1 + 0.2 are exact. */
const UNIT = 1e6;
const inUnits = (amount: number): number => Number((amount * UNIT).toPrecision(15));

export const fromUnits = (units: number): number => units / UNIT;

export function describeCap({ tool, when, sum, by, max, perMs }: Omit<Cap, 'line'>): string {
  const what = sum === undefined ? counted(max, 'call') : `${max} ${sum}`;
  const condition = Object.keys(when).length > 0 ? `, ${describeCondition(when)}` : '';
  return `${tool} up to ${what}${by === undefined ? '' : ` for each ${by}`} in ${describeDuration(perMs)}${condition}`;
}

/** How the value of the argument `by` may be stored and shown. */
type ShowGroup = (by: string, group: string) => string;

function chargesTo(cap: Cap, subjects: readonly JsonObject[], show: ShowGroup): Omit<Charge, 'cutoff'>[] | string {
  const { tool, when, sum, by, perMs } = cap;
  const caught = subjects.filter((subject) => mayMeet(when, subject));
  if (caught.length === 0) return [];
  const refusal = (problem: string): string => `caps: ${describeCap(cap)}; ${problem}`;
  const amounts = sum === undefined ? [1] : valuesAt(caught[0], sum);
  if (!amounts.every((amount) => typeof amount === 'number')) return refusal(`${sum} must be given, as a number`);
  const groups = by === undefined ? [''] : caught.flatMap((subject) => valuesAt(subject, by)).flat();
  if (groups.length === 0 || !groups.every((group) => typeof group === 'string' || typeof group === 'number')) {
    return refusal(`${by} must be given, as text or a number`);
  }
  const amount = amounts.reduce((total, each) => total + Math.ceil(inUnits(Math.max(0, each))), 0);
  const max = Math.floor(inUnits(cap.max));
  if (amount > max) return refusal('this call alone is past that');
  // Another spelling of one customer must not open another total.
  return [...new Map(groups.map((group) => [foldName(String(group)), String(group)]))].map(([group, spelt]) => ({
    cap: storable(describeCap(cap)),
    group: by === undefined ? null : storable(show(by, spelt), 200),
    series: hashOf([tool.toLowerCase(), sum ?? null, by ?? null, when, group]).slice(0, 32),
    amount,
    max,
    perMs,
  }));
}

/** `caps` are those of the call's tool. Gives a refusal instead if the call can never fit one of them. */
export function chargesOf(
  caps: readonly Cap[],
  subjects: readonly JsonObject[],
  show: ShowGroup = (_, group) => group,
): Omit<Charge, 'cutoff'>[] | string {
  const charges = caps.map((cap) => chargesTo(cap, subjects, show));
  return (
    charges.find((each) => typeof each === 'string') ??
    charges.flatMap((each) => (typeof each === 'string' ? [] : each))
  );
}
