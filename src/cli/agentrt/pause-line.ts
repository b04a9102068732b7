import { sanitize, shellWord } from '../../core/index.ts';
import { formatTime, type PauseSummary } from '../../operator/index.ts';

export function pauseLine({ owner, paused_at: at, paused_by: by, note }: PauseSummary): string {
  const wayOut = `agentrt unpause${owner === null ? '' : ` -owner ${shellWord(owner)}`}`;
  return sanitize(
    `PAUSED: no change${owner === null ? '' : ` of ${owner}`} starts, since ${formatTime(at)}, by ${by}${note ? ` (${note})` : ''}; end it with: ${wayOut}`,
  );
}
