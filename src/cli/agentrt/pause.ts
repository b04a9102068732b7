import { sanitize, shellWord } from '../../core/index.ts';
import {
  formatTime,
  listPauses,
  pause as pauseOwner,
  resolveOwner,
  unpause as unpauseOwner,
  type PauseSummary,
} from '../../operator/index.ts';
import { notify, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords, type Command } from './command.ts';
import { ATTRIBUTION, attributionOf } from './decide.ts';

export function pauseLine({ owner, paused_at: at, paused_by: by, note }: PauseSummary): string {
  const wayOut = `agentrt unpause${owner === null ? '' : ` -owner ${shellWord(owner)}`}`;
  return sanitize(
    `PAUSED: no change${owner === null ? '' : ` of ${owner}`} starts, since ${formatTime(at)}, by ${by}${note ? ` (${note})` : ''}; end it with: ${wayOut}`,
  );
}

const pausing = (starts: boolean): Command =>
  command({
    flags: { ...ATTRIBUTION, owner: 'text', yes: 'switch' },
    writes: true,
    prepare(flags, words) {
      noWords(words);
      if (flags.owner === '') throw new UsageError('-owner needs a name');
      const attribution = attributionOf(flags);
      return async ({ store, json }) => {
        const typed = flags.owner;
        const isPausedAsTyped = !starts && (await listPauses(store)).some(({ owner }) => owner === typed);
        const known = typed && (isPausedAsTyped ? typed : await resolveOwner(store, typed));
        if (starts && typed && !known) {
          notify(
            sanitize(
              `warning: no run has the owner ${typed} yet; an agent's is agent/NAME, and a proxied server's is proxy:NAME`,
            ),
          );
        }
        const changed = await (starts ? pauseOwner : unpauseOwner)(store, { ...attribution, owner: known ?? typed });
        const pauses = await listPauses(store);
        if (json) return printJson({ changed, pauses });
        if (!starts) print(changed ? 'the pause has ended' : 'there was no such pause');
        for (const each of pauses) print(pauseLine(each));
      };
    },
  });

export const pause = pausing(true);
export const unpause = pausing(false);
