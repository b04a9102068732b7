import { canonical, clip, sanitize } from '../../core/index.ts';
import { suggestRules, type Suggestion } from '../../operator/index.ts';
import { print, printJson } from '../shared/index.ts';
import { command, noWords } from './command.ts';
import { CALL_FILTERS, filterOf } from './filters.ts';

const MAX_REJECTED_SHOWN = 10;

function linesOf({ owner, rule, prompts_saved: saved, rejected }: Suggestion): string[] {
  const risk =
    rejected.length > 0
      ? `but let through ${rejected.length} that a person did not approve:`
      : 'and let through nothing that was rejected';
  return [
    `# ${owner}: would have saved ${saved} prompts, ${risk}`,
    ...rejected
      .slice(0, MAX_REJECTED_SHOWN)
      .map(({ run_id: runId, args }) => `#   run ${runId} ${clip(canonical(args), 200)}`),
    `- ${rule}`,
  ];
}

export const suggest = command({
  flags: CALL_FILTERS,
  prepare(flags, words) {
    noWords(words);
    const filterIn = filterOf(flags);
    return async ({ store, json }) => {
      const { suggestions, decided } = await suggestRules(store, await filterIn(store));
      if (json) return printJson({ suggestions, decided });
      if (suggestions.length === 0)
        return print(
          `no rule to suggest from ${decided} decision(s); one needs 3 alike that were approved, and calls that would wait whatever auto says, as under review, do not count`,
        );
      const heading = `# From ${decided} decision(s). Nothing was changed: copy the rules that you want under "auto:".`;
      print([heading, ...suggestions.flatMap(linesOf)].map(sanitize).join('\n'));
    };
  },
});
