// The room under a cap, as an approver is told it. The page imports this file too.
import { sanitize } from './text.ts';

export interface CapRoom {
  /** The cap, in words. */
  readonly cap: string;
  /** The same for calls that count toward one total. */
  readonly series: string;
  readonly max: number;
  readonly used: number;
  /** What this call would add. */
  readonly amount: number;
}

export const OVERRUN_WARNING = 'They do not all fit a cap, so some would be denied.';

/** A sentence for each cap that these calls would pass together. */
export function overrunCaps(rooms: readonly CapRoom[]): string[] {
  const sums = new Map<string, CapRoom>();
  for (const room of rooms) {
    const key = `${room.series} ${room.cap}`;
    sums.set(key, { ...room, amount: room.amount + (sums.get(key)?.amount ?? 0) });
  }
  // Caps count in millionths, below which a sum of fractions is not exact.
  const overrun = [...sums.values()].filter(({ used, amount, max }) => used + amount - max > 5e-7);
  const shown = (value: number): string => value.toLocaleString('en-US', { maximumFractionDigits: 6 });
  return overrun.map(
    ({ cap, used, amount, max }) =>
      `They add ${shown(amount)}, and there is room for ${shown(Math.max(0, max - used))}: ${sanitize(cap)}.`,
  );
}
