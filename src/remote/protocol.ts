// What travels between agentrt-gate and its clients: the library's members, in snake case.
import type { Json, JsonObject } from '../core/index.ts';
import type { GatePermit, PeekOutcome } from '../runtime/index.ts';

/** The longest that one request waits. It is under the minute after which proxies commonly cut a silent connection. */
export const MAX_WAIT_MS = 50_000;

/** With what a client needs to run a call that it knows only by its run. */
export interface RemotePermit extends GatePermit {
  readonly tool: string;
  readonly context: Json;
  /** From 1. */
  readonly attempt: number;
  /** An approver changed the arguments. */
  readonly amended: boolean;
  /** A client renews by this, since its clock may differ from the gate's. */
  readonly ttlMs: number;
}

export type RemoteOutcome =
  | Exclude<PeekOutcome, { status: 'permitted' }>
  | { readonly status: 'permitted'; readonly runId: string; readonly permit: RemotePermit };

/** Only the members of these are ours. What lies in any other, such as `args` or `result`, keeps its spelling. */
const NESTED = ['permit', 'approval'];

function renaming(rename: (name: string) => string): (message: object) => JsonObject {
  const renamed = (message: object): JsonObject =>
    Object.fromEntries(
      Object.entries(message).map(([name, value]: [string, Json]) => [
        rename(name),
        NESTED.includes(name) ? renamed(value as JsonObject) : value,
      ]),
    );
  return renamed;
}

export const toWire = renaming((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
export const fromWire = renaming((name) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()));
