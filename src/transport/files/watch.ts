import { watch, type FSWatcher } from 'node:fs';
import { basename } from 'node:path';

const TICK_MS = 250;
const TICKS_PER_RESCAN = 20;

interface Watch {
  readonly folder: string;
  readonly onChange: (name?: string) => void;
  watcher?: FSWatcher | undefined;
}

// One timer serves every folder of the process.
const watches = new Set<Watch>();
let timer: NodeJS.Timeout | undefined;
let ticks = 0;

function detach(entry: Watch): void {
  entry.watcher?.close();
  entry.watcher = undefined;
}

function attach(entry: Watch): void {
  try {
    entry.watcher = watch(entry.folder, (_, name) => {
      // The folder itself has gone, as after `git clean`, and this watch would never see the one that replaces it.
      if (name === basename(entry.folder)) detach(entry);
      entry.onChange(name ?? undefined);
    }).on('error', () => detach(entry));
  } catch {
    // The next tick reports a change anyway, and tries to set the watch again.
  }
}

function tick(): void {
  const isDue = ++ticks % TICKS_PER_RESCAN === 0;
  for (const entry of watches) {
    const wasBlind = !entry.watcher;
    if (wasBlind) attach(entry);
    if (wasBlind || isDue) entry.onChange();
  }
}

/**
 * Calls `onChange` with the name of each entry that changes. Every five seconds it also calls it with no name, which
 * means that anything may have changed. If the system cannot watch the folder, as past its inotify limits, it does so
 * four times a second. Gives the function that stops it.
 */
export function watchFolder(folder: string, onChange: (name?: string) => void): () => void {
  const entry: Watch = { folder, onChange };
  attach(entry);
  watches.add(entry);
  timer ??= setInterval(tick, TICK_MS);
  return () => {
    detach(entry);
    watches.delete(entry);
    if (watches.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}
