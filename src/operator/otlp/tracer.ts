// Finds the spans that end in a stretch of the log. What it keeps of a run it can always read again from the log.
import { isObject, readBody, withPayload, type RunEvent } from '../../core/index.ts';
import type { Store } from '../../store/index.ts';
import { RunSpans } from './run-spans.ts';
import { callerIn, encodeSpan, spanIdOf, traceIdOf, type Attributes, type Place, type Span } from './span.ts';

const MAX_RUNS_KEPT = 10_000;
const EVENTS_PER_READ = 1000;

/** The run's events before `seq`, each of them whole. */
async function* eventsBefore(store: Store, runId: string, seq: number): AsyncGenerator<RunEvent> {
  for (let after = 0; ;) {
    const page = await store.read.runEvents(runId, after, { limit: EVENTS_PER_READ, offset: 0 });
    for (const event of page.map(withPayload)) {
      if (event.seq >= seq) return;
      const isCut = isObject(event.payload) && event.payload['truncated'] === true;
      yield* isCut ? (await store.read.events(event.seq - 1, 1)).map(withPayload) : [event];
      after = event.seq;
    }
    if (page.length < EVENTS_PER_READ) return;
  }
}

/** A run is under the run that began it, or else under its caller's span, or else a trace of its own. */
async function placeOf(store: Store, { runId, payload }: RunEvent): Promise<Place> {
  const { parent_run_id: parentId, context } = isObject(payload) ? payload : {};
  if (typeof parentId !== 'string') return callerIn(context) ?? { traceId: traceIdOf(runId) };
  let { run: root } = await store.load(parentId);
  for (const seen = new Set([root.id]); root.parentRunId !== null && !seen.has(root.parentRunId); seen.add(root.id))
    root = (await store.load(root.parentRunId)).run;
  return { ...(callerIn(root.context) ?? { traceId: traceIdOf(root.id) }), parentSpanId: spanIdOf(parentId) };
}

async function contentOf(store: Store, { content, output }: Span): Promise<Attributes> {
  const result = output && readBody(await store.read.bodies(output.runId, output.stepIndex), output.digest);
  return { ...content, 'gen_ai.tool.call.result': result === undefined ? undefined : JSON.stringify(result) };
}

/** The function that it gives takes events in the chain's order, from any point on, and yields spans in OTLP's form. */
export function createTracer(
  store: Store,
  withContent: boolean,
): (events: readonly RunEvent[]) => AsyncGenerator<object> {
  /** The runs that were heard of longest ago come first. */
  const runs = new Map<string, RunSpans>();

  async function spansUpTo(event: RunEvent): Promise<RunSpans | undefined> {
    if (event.type === 'run.started') return new RunSpans(await placeOf(store, event));
    let spans: RunSpans | undefined;
    for await (const earlier of eventsBefore(store, event.runId, event.seq))
      (spans ??= new RunSpans(await placeOf(store, earlier))).add(earlier);
    return spans;
  }

  return async function* (events) {
    for (const event of events) {
      const { runId, type } = event;
      if (!runId || type === 'run.pruned' || !isObject(event.payload)) continue;
      const spans = runs.get(runId) ?? (await spansUpTo(event));
      runs.delete(runId);
      if (spans && type !== 'run.finished') runs.set(runId, spans);
      if (runs.size > MAX_RUNS_KEPT) runs.delete(runs.keys().next().value ?? '');
      for (const span of spans?.add(event) ?? [])
        yield encodeSpan(span, withContent ? await contentOf(store, span) : {});
    }
  };
}
