import { AgentrtError, sanitize } from '../../core/index.ts';
import {
  listPauses,
  pause as pauseOwner,
  resolveOwner,
  unpause as unpauseOwner,
  type Attribution,
  type PauseSummary,
} from '../../operator/index.ts';
import { notify, print, printJson, UsageError, type Flags } from '../shared/index.ts';
import { command, noWords } from './command.ts';
import { ATTRIBUTION, attributionOf } from './decide.ts';
import { pauseLine } from './pause-line.ts';

const FLAGS = { ...ATTRIBUTION, owner: 'text', yes: 'switch' } as const;

function checked(flags: Flags<typeof FLAGS>, words: readonly string[]): Attribution {
  noWords(words);
  if (flags.owner === '') throw new UsageError('-owner needs a name');
  return attributionOf(flags);
}

export const pause = command({
  flags: FLAGS,
  writes: true,
  prepare({ owner, ...flags }, words) {
    const attribution = checked({ owner, ...flags }, words);
    return async ({ store, json }) => {
      const changed = await pauseOwner(store, { ...attribution, owner });
      if (owner && !(await resolveOwner(store, owner)))
        notify(sanitize(`warning: nothing named ${owner} has a run yet; check the name`));
      const pauses = await listPauses(store);
      if (json) return printJson({ changed, pauses });
      for (const each of pauses) print(pauseLine(each));
    };
  },
});

const shortName = (owner: string | null | undefined): string | undefined =>
  owner?.replace(/^(agent\/|hook\/|proxy:)/, '');

export const unpause = command({
  flags: FLAGS,
  writes: true,
  prepare(flags, words) {
    const attribution = checked(flags, words);
    const isMeant = ({ owner }: PauseSummary): boolean =>
      owner === (flags.owner ?? null) ||
      owner === shortName(flags.owner) ||
      (owner !== null && shortName(owner) === flags.owner);
    return async ({ store, json }) => {
      const meant = (await listPauses(store)).filter(isMeant);
      for (const { owner } of meant) await unpauseOwner(store, { ...attribution, owner: owner ?? undefined });
      const pauses = await listPauses(store);
      if (json) printJson({ changed: meant.length > 0, pauses });
      else
        print(
          [meant.length > 0 ? 'the pause has ended' : 'there was no such pause', ...pauses.map(pauseLine)].join('\n'),
        );
      if (meant.length === 0 && pauses.length > 0)
        throw new AgentrtError('declined', 'no pause was ended; give the -owner that it was made with');
    };
  },
});
