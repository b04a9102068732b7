import { sanitize } from '../../core/index.ts';
import { collectorAt, exportLine, exportSpans, follow, formatTime, prune as pruneRuns } from '../../operator/index.ts';
import { flushed, notify, print, printJson, UsageError } from '../shared/index.ts';
import { untilStopped } from '../shared/serving.ts';
import { command, noWords, type Invocation } from './command.ts';
import { attributionOf } from './decide.ts';
import { parseTime } from './filters.ts';

function toCollector(
  url: string,
  options: { cursorFile: string | undefined; live: boolean; withContent: boolean },
): (invocation: Invocation) => Promise<void> {
  const collector = collectorAt(url, process.env);
  const warn = (text: string): void => notify(`warning: ${sanitize(text)}`);
  return async ({ store, json }) => {
    const signal = options.live ? untilStopped() : undefined;
    const spans = await exportSpans(store, collector, { ...options, signal, warn });
    if (json) printJson({ spans });
    else print(`sent ${spans} span(s)`);
  };
}

export const exportEvents = command({
  flags: { cursor: 'text', follow: 'switch', otlp: 'text', content: 'switch' },
  prepare({ cursor: cursorFile, follow: live = false, otlp, content: withContent = false }, words) {
    noWords(words);
    if (cursorFile === '') throw new UsageError('-cursor takes the path of a file');
    if (otlp !== undefined) return toCollector(otlp, { cursorFile, live, withContent });
    if (withContent) throw new UsageError('-content goes with -otlp');
    return async ({ store }) => {
      const signal = live ? untilStopped() : undefined;
      // Awaited, so that the cursor never passes a line which did not get out.
      for await (const { events } of follow(store, { cursorFile, live, signal })) {
        print(events.map(exportLine).join(''), '');
        await flushed();
      }
    };
  },
});

export const prune = command({
  flags: { before: 'text', by: 'text', 'dry-run': 'switch' },
  writes: true,
  prepare(flags, words) {
    noWords(words);
    const before = parseTime(flags.before);
    if (!before)
      throw new UsageError('-before takes a local date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z');
    const { by } = attributionOf(flags);
    const { 'dry-run': dryRun = false } = flags;
    return async ({ store, json }) => {
      const { runs } = await pruneRuns(store, { before, by, dryRun });
      if (json) return printJson({ runs, before: before.toISOString(), dry_run: dryRun });
      print(
        `${dryRun ? 'would prune' : 'pruned'} ${runs} run(s) that finished before ${formatTime(before.toISOString())}`,
      );
    };
  },
});
