import type { StoredEvent } from '../../core/index.ts';
import { follow, formatTime, prune as pruneRuns } from '../../operator/index.ts';
import { flushed, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords, untilStopped } from './command.ts';
import { attributionOf } from './decide.ts';

const EXPORT_VERSION = 1;

/** The fields as stored, so that the chain can be checked from an export alone. */
function exportLine({ seq, runId, stepId, at, type, payloadJson, hash }: StoredEvent): string {
  const line = {
    version: EXPORT_VERSION,
    seq,
    run_id: runId,
    step_id: stepId,
    at,
    type,
    payload_json: payloadJson,
    hash,
  };
  return `${JSON.stringify(line)}\n`;
}

export const exportEvents = command({
  flags: { cursor: 'text', follow: 'switch' },
  prepare({ cursor: cursorFile, follow: live = false }, words) {
    noWords(words);
    if (cursorFile === '') throw new UsageError('-cursor takes the path of a file');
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

function parseTime(text: string | undefined): Date {
  const [, day, time] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/i.exec(text ?? '') ?? [];
  const at = new Date(`${day}T${time?.toUpperCase() ?? '00:00'}`);
  // Date rolls the 30th of February over into March.
  if (!Number.isNaN(at.getTime()) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) return at;
  throw new UsageError('-before takes a local date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z');
}

export const prune = command({
  flags: { before: 'text', by: 'text', 'dry-run': 'switch' },
  writes: true,
  prepare(flags, words) {
    noWords(words);
    const before = parseTime(flags.before);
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
