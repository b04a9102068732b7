import { existsSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { AgentrtError } from '../../core/index.ts';
import { hasRunSince, ifPresent, livingPid, namesIn, readText, remove, replaceFile } from '../../disk/index.ts';
import type { Inbox, Presence } from '../contract.ts';
import { createWakeup } from '../wait.ts';
import { claim, SETTLE_MS } from './claim.ts';
import { idOfFile, messagePath, type Layout } from './layout.ts';
import { lockHolder, tryLock } from './lock.ts';
import { watchFolder } from './watch.ts';

const CLOCK_SLACK_MS = 2000;

/** A pid file is copied and renamed with its agent's folder. So where it names a server of ours, only the lock counts. */
function isOurServer(pid: number, onlineLock: string): boolean {
  if (pid === process.pid || namesIn(onlineLock).some((holder) => holder.startsWith(`${pid}-`))) return true;
  const states = dirname(dirname(onlineLock));
  const holders = namesIn(states).flatMap((agent) => namesIn(join(states, agent, basename(onlineLock))));
  return holders.some((holder) => livingPid(holder) === pid);
}

/**
 * Who serves the agent. Our own servers hold a lock. Other programs only write a pid file, which is stale if no such
 * process exists or if it started after the file was written.
 */
export function presenceOf({ onlineLock, pidFile }: Layout): Presence | undefined {
  const holder = lockHolder(onlineLock);
  if (holder) return { pid: holder };
  const pid = Number(readText(pidFile));
  if (!pid || isOurServer(pid, onlineLock)) return undefined;
  const writtenMs = ifPresent(() => statSync(pidFile).mtimeMs);
  return writtenMs !== undefined && hasRunSince(pid, writtenMs + CLOCK_SLACK_MS) ? { pid } : undefined;
}

/** The ids in an inbox, oldest first. */
export function idsIn(inbox: string): string[] {
  return namesIn(inbox)
    .flatMap((name) => idOfFile(name) ?? [])
    .map((id) => ({ id, atMs: lstatSync(messagePath(inbox, id), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => a.atMs - b.atMs || (a.id < b.id ? -1 : 1))
    .map(({ id }) => id);
}

export function openInbox(layout: Layout): Inbox {
  const unlock = presenceOf(layout) ? undefined : tryLock(layout.onlineLock);
  if (!unlock) {
    const { agent } = layout;
    const pid = presenceOf(layout)?.pid ?? 'unknown';
    throw new AgentrtError(
      'already_online',
      `${agent} is already online (pid ${pid}); stop it with: ask down ${agent}`,
    );
  }
  try {
    for (const box of [layout.inbox, layout.outbox]) mkdirSync(box, { recursive: true });
    remove(layout.stopRequest);
    replaceFile(layout.pidFile, `${process.pid}\n`, { sync: false });
  } catch (error) {
    unlock();
    throw error;
  }

  const stop = new AbortController();
  const wakeup = createWakeup();
  const candidates = new Set<string>();
  let mustRescan = true;
  const unwatch = watchFolder(layout.inbox, (name) => {
    const id = name && idOfFile(name);
    if (id) candidates.add(id);
    if (name === undefined) mustRescan = true;
    if ((name === undefined || name === basename(layout.stopRequest)) && existsSync(layout.stopRequest)) stop.abort();
    wakeup.wake();
  });

  return {
    stopRequested: stop.signal,
    async next(signal) {
      while (!signal.aborted) {
        if (mustRescan) for (const id of idsIn(layout.inbox)) candidates.add(id);
        mustRescan = false;
        for (const id of candidates) {
          candidates.delete(id);
          const claimed = await claim(layout, id);
          if (typeof claimed === 'object') return claimed;
          if (claimed === 'unfinished') setTimeout(() => (candidates.add(id), wakeup.wake()), SETTLE_MS).unref();
        }
        await wakeup.wait(signal);
      }
      return undefined;
    },
    async close() {
      unwatch();
      remove(layout.stopRequest);
      remove(layout.pidFile);
      unlock();
    },
  };
}
