// Whether a process on this machine still lives.
import { readFileSync } from 'node:fs';
import { codeOf } from '../core/index.ts';

const MS_PER_TICK = 10;

/** What Linux knows of a process. Nothing on other systems, which leaves only its id to go by. */
function inspect(pid: number): { isZombie: boolean; startTick: number } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { isZombie: fields[0] === 'Z', startTick: Number(fields[19]) };
  } catch {
    return undefined;
  }
}

function exists(pid: number): boolean {
  try {
    return Number.isInteger(pid) && pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Names a process and no later one that gets its id. */
export const processName = (pid: number): string => `${pid}-${inspect(pid)?.startTick ?? 0}`;

export const ownName = (): string => processName(process.pid);

/** The id of the process of this name, while it lives. */
export function livingPid(name: string): number | undefined {
  const [pid = 0, startTick] = name.split('-').map(Number);
  const found = inspect(pid);
  return (found ? !found.isZombie && found.startTick === startTick : exists(pid)) ? pid : undefined;
}

/** Whether `pid` lives, and is old enough to have been running at `atMs`. */
export function hasRunSince(pid: number, atMs: number): boolean {
  const [found, own] = [inspect(pid), inspect(process.pid)];
  if (!found || !own) return exists(pid);
  return !found.isZombie && performance.timeOrigin + (found.startTick - own.startTick) * MS_PER_TICK <= atMs;
}
