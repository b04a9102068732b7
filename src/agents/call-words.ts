// How a step went, in the few words that a terminal shows of it.
import type { StepRecord } from '../core/index.ts';

/** What the gate said of an ended step, and how it went. `exitCode` is that of a command. */
export function verdictOf({ status, observation, policy, approvalId, summary }: StepRecord, exitCode: unknown): string {
  const why = summary ? ` (${summary})` : '';
  if (status === 'cancelled') return 'cancelled';
  if (status === 'denied' || status === 'rejected') return status + why;
  if (observation === 'invalid_reply') return `sent back${why}`;
  if (policy === null) return `refused${why}`;
  if (observation === 'resolved') return `interrupted, and ${status === 'done' ? 'happened' : 'did not happen'}`;
  const verdict = approvalId === null ? 'allowed' : 'approved';
  if (status !== 'done') return `${verdict}, but failed${why}`;
  if (exitCode === null) return `${verdict}, but was stopped`;
  return typeof exitCode === 'number' && exitCode !== 0 ? `${verdict}, exit code ${exitCode}` : verdict;
}
