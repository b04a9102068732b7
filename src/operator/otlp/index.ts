// The log as OpenTelemetry spans.
import type { Store } from '../../store/index.ts';
import { follow, type FollowOptions } from '../audit/follow.ts';
import { sendSpans, type Collector, type Sending } from './collector.ts';
import { createTracer } from './tracer.ts';

export { collectorAt } from './collector.ts';

/** A request is sent once it has grown to this, which is well under what collectors and proxies take by default. */
const REQUEST_BYTES = 512 * 1024;
const TRIES_UNLESS_LIVE = 3;

interface ExportOptions extends FollowOptions, Pick<Sending, 'warn'> {
  readonly live: boolean;
  readonly withContent: boolean;
}

/** Sends each span that ends after the cursor, which moves only past those that the collector has. Gives their number. */
export async function exportSpans(store: Store, collector: Collector, options: ExportOptions): Promise<number> {
  const { live, signal, warn, withContent } = options;
  const spansIn = createTracer(store, withContent);
  let sent = 0;
  async function send(spans: readonly object[]): Promise<void> {
    await sendSpans(collector, spans, { tries: live ? Infinity : TRIES_UNLESS_LIVE, signal, warn });
    sent += spans.length;
  }
  try {
    for await (const { events } of follow(store, options)) {
      const spans: object[] = [];
      let bytes = 0;
      for await (const span of spansIn(events)) {
        spans.push(span);
        bytes += Buffer.byteLength(JSON.stringify(span));
        if (bytes < REQUEST_BYTES) continue;
        await send(spans.splice(0));
        bytes = 0;
      }
      if (spans.length > 0) await send(spans);
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
  return sent;
}
