// A lease holder is named machine/process/nonce, so that a neighbour can tell when it has died.
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from '../core/index.ts';
import { livingPid, ownName } from '../disk/index.ts';

let self: { machine: string; process: string } | undefined;

/** Virtual machines can share a host name but not a boot, and containers a boot but not their process ids. */
function linuxIdentity(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
  } catch {
    return '';
  }
}

const thisProcess = (): NonNullable<typeof self> =>
  (self ??= { machine: `${hostname()} ${sha256(linuxIdentity()).slice(0, 16)}`, process: ownName() });

export function newHolder(nonce: string): string {
  const { machine, process } = thisProcess();
  return `${machine}/${process}/${nonce}`;
}

/** Undefined where this machine cannot tell: the holder is on another one, or is a permit that was handed out. */
function isRunning(holder: string): boolean | undefined {
  const [machine, process = ''] = holder.split('/');
  return machine === thisProcess().machine ? livingPid(process) !== undefined : undefined;
}

/** A wrong yes costs only an interruption: the holder's later commits are refused all the same. */
export const isGone = (holder: string): boolean => isRunning(holder) === false;

export const isAliveHere = (holder: string): boolean => isRunning(holder) === true;
