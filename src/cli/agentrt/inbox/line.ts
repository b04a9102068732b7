import type { InboxItem } from '../../../operator/inbox/index.ts';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

/** How long it has waited, in its largest unit. */
export function waitedFor({ requested_at: since }: InboxItem): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000);
  const [unit, size] = UNITS.find(([, each]) => seconds >= each) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

/** Our own marks come first, where no long call can push them out of sight. Not sanitised. */
export function lineOf({ in_doubt: inDoubt, signatures, headline }: InboxItem, { isTerse = false } = {}): string {
  const { who, action, target, text } = headline;
  const signed = signatures && `[${signatures.given}/${signatures.needed} signed]`;
  return [inDoubt && 'IN DOUBT:', signed, isTerse ? `${who}: ${action.replace(/^call /, '')} ${target}` : text]
    .filter(Boolean)
    .join(' ');
}
