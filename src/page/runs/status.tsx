import type { VNode } from 'preact';
import type { RunSummary } from '../../web/protocol.ts';
import type { Tone } from '../common/parts.tsx';

export const STATUS_WORDS = {
  RUNNING: 'Running',
  WAITING_FOR_APPROVAL: 'Needs a decision',
  WAITING_FOR_RUN: 'Waits for an agent',
  paused: 'Paused',
  COMPLETED: 'Completed',
  FAILED: 'Failed',
  CANCELLED: 'Cancelled',
};

function statusOf({ status, reason, pending_approval_id: pending }: RunSummary): [Tone, string] {
  if (pending !== null) return ['warn', STATUS_WORDS.WAITING_FOR_APPROVAL];
  if (reason === 'paused') return ['warn', STATUS_WORDS.paused];
  if (status === 'WAITING_FOR_APPROVAL') return ['warn', 'Not resumed'];
  return [status === 'COMPLETED' ? 'good' : status === 'FAILED' ? 'bad' : 'plain', STATUS_WORDS[status]];
}

export function RunStatus({ run }: { run: RunSummary }): VNode {
  const [tone, words] = statusOf(run);
  return <span class={`pill ${tone}`}>{words}</span>;
}
