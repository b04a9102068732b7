// A lease holder is named machine/pid/nonce, so that a neighbour can tell when it has died.
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../core/index.ts';

let machine: string | undefined;

function thisMachine(): string {
  // Containers can share a host name and yet number their processes apart.
  const pidSpace = (): string => {
    try {
      return readlinkSync('/proc/self/ns/pid');
    } catch {
      return '';
    }
  };
  return (machine ??= `${hostname()} ${pidSpace()}`);
}

export function newHolder(nonce: string): string {
  return `${thisMachine()}/${process.pid}/${nonce}`;
}

/** A wrong yes costs only an interruption: the holder's later commits are refused all the same. */
export function isGone(holder: string): boolean {
  const [where, pid] = holder.split('/');
  if (where !== thisMachine()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
