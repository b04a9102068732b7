// Where each notable value in a call came from. It is a hint for a person, and no verdict depends on it.
import type { Json, RunRecord } from '../../core/index.ts';
import { inputOf, type Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { isPrompt } from '../views.ts';
import { maskedArgs, maskedOutput } from './masked.ts';
import { MAX_VALUES, notableValues, patternFor, textsOf, type NotableValue } from './values.ts';

const MAX_STEPS_SEARCHED = 1000;
/** Each counts once for every value that is sought in it. */
const MAX_CHARACTERS_SEARCHED = 256 * 2 ** 20;

type Source =
  /** It stands in what the person asked for. */
  | { readonly source: 'request'; readonly run_id: string }
  /** It first appeared in what a tool returned, which anyone may have written. */
  | { readonly source: 'result'; readonly run_id: string; readonly step_index: number; readonly tool: string }
  /** An approver put it in. */
  | { readonly source: 'approver' }
  /** It is in neither, so it is from the model, its instructions or its memory. */
  | { readonly source: 'model' }
  /** What led to the call is not on record, or is too long to search. */
  | { readonly source: 'unknown' };

export type Origin = NotableValue & Source & { readonly is_suspect: boolean };

/** Agents find paths and ids by looking around, and know URLs by heart. Where something is sent should be the person's choice. */
function isSuspect({ kind, value }: NotableValue, { source }: Source): boolean {
  if (kind === 'path' || kind === 'id') return false;
  const isKnownByHeart = kind === 'url' && /^[ -~]*$/.test(value);
  return source === 'result' || (source === 'model' && !isKnownByHeart);
}

/** A text that came before the call, and what it would mean to find a value there first. */
type Place = readonly [text: Json | undefined, source: Source];

/** In the order in which they were written. A child's request is its parent's words, so the parent's past comes first. */
async function* placesBefore(store: Store, run: RunRecord, steps: number): AsyncGenerator<Place> {
  if (run.parentRunId !== null) {
    const { run: parent } = await store.load(run.parentRunId);
    yield* placesBefore(store, parent, parent.steps);
  }
  if (run.conversation !== null) {
    yield* placesInConversation(store, run, run.conversation);
    return;
  }
  const request = run.kind === 'driver' ? await inputOf(store, run) : undefined;
  yield [request, run.parentRunId === null ? { source: 'request', run_id: run.id } : { source: 'model' }];
  yield* placesInSteps(store, run, steps);
}

/** The earlier calls under a gate's scope. They are all that led to a call only if the person's prompt is among them. */
async function* placesInConversation(store: Store, run: RunRecord, conversation: string): AsyncGenerator<Place> {
  const { position } = await store.read.placeIn(conversation, run.id);
  let hasPrompt = false;
  for (const earlier of await store.read.conversation(conversation, {
    offset: 0,
    limit: Math.min(position, MAX_STEPS_SEARCHED),
  })) {
    for await (const [text, source] of placesInSteps(store, earlier, 1)) {
      const isRequest = source.source === 'result' && isPrompt(earlier.owner, source.tool);
      hasPrompt ||= isRequest;
      yield [text, isRequest ? { source: 'request', run_id: earlier.id } : source];
    }
  }
  if (!hasPrompt || position > MAX_STEPS_SEARCHED) yield [undefined, { source: 'unknown' }];
}

async function* placesInSteps(store: Store, run: RunRecord, steps: number): AsyncGenerator<Place> {
  for (const step of await store.read.steps(run.id, { offset: 0, limit: Math.min(steps, MAX_STEPS_SEARCHED) })) {
    const bodies = await store.read.bodies(run.id, step.index);
    // A tool that only repeats what the model sent it is not where that came from.
    yield [maskedArgs(step.args, bodies), { source: 'model' }];
    const source = { source: 'result', run_id: run.id, step_index: step.index, tool: step.tool } as const;
    yield [step.output === null ? '' : maskedOutput(step, bodies), source];
  }
  if (steps > MAX_STEPS_SEARCHED) yield [undefined, { source: 'unknown' }];
}

/** `stepIndex` is that of the approval's step in `run`. */
export async function originsOf(
  store: Store,
  run: RunRecord,
  stepIndex: number,
  shown: Approval,
): Promise<{ origins: Origin[]; hasUntraced: boolean }> {
  const notable = shown.unread === null ? notableValues(shown.args) : [];
  const values = notable.slice(0, MAX_VALUES);
  const sought = new Map(values.map((value) => [value, patternFor(value)]));
  const found = new Map<NotableValue, Source>();
  const settle = (source: Source, fits: (pattern: RegExp) => boolean): void => {
    for (const [value, pattern] of sought) if (fits(pattern) && sought.delete(value)) found.set(value, source);
  };
  const original = shown.originalArgs === null ? undefined : textsOf(shown.originalArgs);
  if (original !== undefined) settle({ source: 'approver' }, (pattern) => !pattern.test(original));

  let isWhole = true;
  let searched = 0;
  for await (const [value, source] of placesBefore(store, run, stepIndex)) {
    const text = textsOf(value ?? '');
    searched += text.length * sought.size;
    isWhole &&= value !== undefined && searched <= MAX_CHARACTERS_SEARCHED;
    if (sought.size === 0 || searched > MAX_CHARACTERS_SEARCHED) break;
    settle(source, (pattern) => pattern.test(text));
  }
  const origins = values.map((value) => {
    const source = found.get(value) ?? { source: isWhole ? 'model' : 'unknown' };
    return { ...value, ...source, is_suspect: isSuspect(value, source) };
  });
  return { origins, hasUntraced: notable.length > values.length };
}
