// The same two formats for a live run and for its log afterwards.
import { cutEnd, sanitize, type Observer, type RunEvent } from '../core/index.ts';
import { formatTime } from './format.ts';

const MAX_PAYLOAD_BYTES = 8000;

export function eventText({ at, type, payloadJson }: RunEvent): string {
  const payload = sanitize(cutEnd(payloadJson, MAX_PAYLOAD_BYTES));
  return `${formatTime(at, { milliseconds: true })}  ${sanitize(type).padEnd(22)} ${payload}`;
}

/** The payload passes through as it was recorded; one that is not JSON is kept as a string, and marked. */
export function eventJson({ seq, runId, stepId, at, type, payloadJson, payload }: RunEvent): string {
  const nanoseconds = at.replace(/(\.\d{3})Z$/, '$1000000Z');
  const head = JSON.stringify({ seq, run_id: runId, step_id: stepId, at: nanoseconds, type }).slice(0, -1);
  if (payload === undefined) return `${head},"payload":${JSON.stringify(payloadJson)},"invalid_payload":true}`;
  // In valid JSON a raw line break can only be white space.
  return `${head},"payload":${payloadJson.replace(/[\r\n]/g, ' ') || '{}'}}`;
}

export interface Sink {
  write(text: string, done?: (error?: Error | null) => void): unknown;
  on?(event: 'error', listener: (error: Error) => void): unknown;
}

/** An observer cannot fail the run, so ask `error()` afterwards whether every line was written. */
export type TraceObserver = Observer & { readonly error: () => unknown };

function observerFor(sink: Sink, format: (event: RunEvent) => string): TraceObserver {
  let firstError: unknown;
  const note = (error: unknown): void => void (firstError ??= error ?? undefined);
  sink.on?.('error', note);
  const observer: Observer = (event) => {
    try {
      sink.write(`${format(event)}\n`, note);
    } catch (error) {
      note(error);
    }
  };
  return Object.assign(observer, { error: () => firstError });
}

/** Writes one aligned, sanitised line for each event. */
export const textObserver = (sink: Sink): TraceObserver => observerFor(sink, eventText);

/** Writes one JSON object for each event. */
export const jsonlObserver = (sink: Sink): TraceObserver => observerFor(sink, eventJson);
