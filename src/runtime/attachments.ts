// An attachment is text that a tool keeps beside its result. It is a body of the step, so it lasts and is erased as the
// result is, but no agent is shown it.
import { readBody, type EventPayloads, type StepRecord } from '../core/index.ts';
import type { Store } from '../store/index.ts';

/** Returned by a built-in tool (it is not public) in place of its result. The tool bounds the size of the text. */
export class WithAttachment {
  readonly result: unknown;
  readonly text: string;

  constructor(result: unknown, text: string) {
    this.result = result;
    this.text = text;
  }
}

/** The index of the step that a run is at. */
export async function currentStepOf(store: Store, runId: string): Promise<number | undefined> {
  return (await store.read.run(runId))?.step?.index;
}

/** Undefined if the step has no attachment, or that was erased. */
export async function attachmentOf(store: Store, step: StepRecord): Promise<string | undefined> {
  const digest = (await store.read.stepPayloads(step, 'step.tool_finished'))
    .map((json) => (JSON.parse(json) as EventPayloads['step.tool_finished']).attachment)
    .find((found) => found !== undefined);
  return digest && (readBody(await store.read.bodies(step.runId, step.index), digest) as string | undefined);
}
