const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? ['ms', 1];
  return `${Math.floor(Math.max(0, ms) / size)} ${unit}`;
}

export const between = (from: string, to: string): string => duration(Date.parse(to) - Date.parse(from));

export const dateTime = (at: string): string =>
  new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

export const clockTime = (at: string): string => new Date(at).toLocaleTimeString([], { hour12: false });

export const number = (value: number): string => value.toLocaleString('en-US', { maximumFractionDigits: 6 });

export const dollars = (usd: number): string =>
  `$${usd.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 4 : 2 })}`;

export const count = (amount: number, one: string, many = `${one}s`): string =>
  `${number(amount)} ${amount === 1 ? one : many}`;

/** Our messages are written for a terminal, where they begin in lower case and have no full stop. */
export const sentence = (text: string): string =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');

export const ownerName = (owner: string): string => owner.replace(/^agent\//, '');
