// A span, its place in a trace, and its form in OTLP's JSON.
import { cutMiddle, isObject, sha256, type Json } from '../../core/index.ts';

const MAX_ATTRIBUTE_BYTES = 16 * 1024;
const MAX_TRACE_STATE_LENGTH = 512;
const KINDS = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

/** One that is undefined is left out. */
export type Attributes = Record<string, string | number | boolean | undefined>;

export interface Place {
  readonly traceId: string;
  readonly parentSpanId?: string | undefined;
  readonly traceState?: string | undefined;
}

export interface OpenSpan extends Place {
  readonly spanId: string;
  readonly kind: keyof typeof KINDS;
  /** RFC 3339. */
  readonly start: string;
  name: string;
  /** It has failed if these hold `error.type`. */
  readonly attributes: Attributes;
  /** What users, models and tools wrote, which is sent only when asked for. */
  readonly content: Attributes;
  /** The body that holds a call's result or message. */
  output?: { readonly runId: string; readonly stepIndex: number; readonly digest: string };
}

export interface Span extends OpenSpan {
  readonly end: string;
}

/** Ids come from the log, so a span that is sent twice is the same span. `seq` is 0 for the run's own. */
export const spanIdOf = (runId: string, seq = 0): string => sha256(`span ${runId} ${seq}`).slice(0, 16);
export const traceIdOf = (runId: string): string => sha256(`trace ${runId}`).slice(0, 32);

/** The caller's span, from the W3C `traceparent` in a run's context. One that is malformed counts as none. */
export function callerIn(context: Json | undefined): Place | undefined {
  const { traceparent, tracestate } = isObject(context) ? context : {};
  const text = typeof traceparent === 'string' ? traceparent.trim().toLowerCase() : '';
  const [, version, traceId, parentSpanId, more] =
    /^([\da-f]{2})-([\da-f]{32})-([\da-f]{16})-[\da-f]{2}(-.*)?$/.exec(text) ?? [];
  if (!traceId || !parentSpanId || version === 'ff' || (version === '00' && more)) return undefined;
  if (/^0+$/.test(traceId) || /^0+$/.test(parentSpanId)) return undefined;
  const hasState = typeof tracestate === 'string' && tracestate.length <= MAX_TRACE_STATE_LENGTH;
  return { traceId, parentSpanId, traceState: hasState ? tracestate : undefined };
}

function encodeValue(value: string | number | boolean, key: string): object {
  if (typeof value === 'string') return { stringValue: cutMiddle(value, MAX_ATTRIBUTE_BYTES).toWellFormed() };
  if (typeof value === 'boolean') return { boolValue: value };
  // An attribute keeps one type, even where a cost is whole.
  return Number.isSafeInteger(value) && !key.endsWith('_usd') ? { intValue: String(value) } : { doubleValue: value };
}

export const encodeAttributes = (attributes: Attributes): object[] =>
  Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: encodeValue(value, key) },
  );

export function encodeSpan(span: Span, content: Attributes): object {
  const { traceId, spanId, parentSpanId, traceState, name, attributes } = span;
  const startMs = Date.parse(span.start);
  // The two ends may have been written on machines whose clocks differ.
  const endMs = Math.max(startMs, Date.parse(span.end));
  return {
    traceId,
    spanId,
    parentSpanId,
    traceState,
    name: name.toWellFormed(),
    kind: KINDS[span.kind],
    startTimeUnixNano: `${startMs}000000`,
    endTimeUnixNano: `${endMs}000000`,
    attributes: encodeAttributes({ ...attributes, ...content }),
    ...(attributes['error.type'] !== undefined && { status: { code: STATUS_ERROR } }),
  };
}
