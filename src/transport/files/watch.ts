import { watch, type FSWatcher } from 'node:fs';

const TICK_MS = 250;
const TICKS_PER_RESCAN = 20;

interface Watch {
  readonly rescan: () => void;
  watcher?: FSWatcher | undefined;
}

// One timer serves every folder of the process.
const watches = new Set<Watch>();
let timer: NodeJS.Timeout | undefined;
let ticks = 0;

function tick(): void {
  const isDue = ++ticks % TICKS_PER_RESCAN === 0;
  for (const { watcher, rescan } of watches) if (isDue || !watcher) rescan();
}

/**
 * Calls `onChange` with the name of each entry that changes, and every five seconds with none, meaning "look at
 * everything". Where the system has no watch to give, such as past its inotify limits, that is four times a second.
 * Gives the function that stops it.
 */
export function watchFolder(folder: string, onChange: (name?: string) => void): () => void {
  const entry: Watch = { rescan: () => onChange() };
  try {
    entry.watcher = watch(folder, (_, name) => onChange(name ?? undefined));
    entry.watcher.on('error', () => (entry.watcher = undefined));
  } catch {
    entry.watcher = undefined;
  }
  watches.add(entry);
  timer ??= setInterval(tick, TICK_MS);
  return () => {
    entry.watcher?.close();
    watches.delete(entry);
    if (watches.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}
