import { sha256 } from './hash.ts';
import type { Json } from './json.ts';

export interface NewEvent {
  /** Empty when the event belongs to no run. */
  readonly runId: string;
  /** Empty when the event belongs to no step. */
  readonly stepId: string;
  readonly at: string;
  readonly type: string;
  readonly payloadJson: string;
}

export interface StoredEvent extends NewEvent {
  readonly seq: number;
  readonly hash: string;
}

export interface RunEvent extends StoredEvent {
  /** `payloadJson` parsed; undefined if it is not JSON. */
  readonly payload: Json | undefined;
}

/** Called after each commit, once an event. What it throws is dropped, since the commit stands either way. */
export type Observer = (event: RunEvent) => void;

export interface Head {
  readonly seq: number;
  readonly hash: string;
}

export const EMPTY_HEAD: Head = { seq: 0, hash: '' };

const netstring = (text: string): string => `${Buffer.byteLength(text)}:${text},`;

/** The public hash format, described in docs/formats.md. */
export function eventHash(
  previousHash: string,
  seq: number,
  { runId, stepId, at, type, payloadJson }: NewEvent,
): string {
  return sha256(
    netstring(previousHash) +
      netstring(String(seq)) +
      netstring(runId) +
      netstring(stepId) +
      netstring(at) +
      netstring(type) +
      netstring(payloadJson),
  );
}

/** Numbers and hashes `events` so that they follow `head`. */
export function chainOnto(head: Head, events: readonly NewEvent[]): StoredEvent[] {
  let { seq, hash } = head;
  return events.map((event) => {
    hash = eventHash(hash, ++seq, event);
    const { runId, stepId, at, type, payloadJson } = event;
    return { seq, runId, stepId, at, type, payloadJson, hash };
  });
}

export function withPayload(event: StoredEvent): RunEvent {
  try {
    return { ...event, payload: JSON.parse(event.payloadJson || '{}') as Json };
  } catch {
    return { ...event, payload: undefined };
  }
}
