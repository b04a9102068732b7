import {
  AgentrtError,
  amendCall,
  argsToRun,
  canonical,
  didYouMean,
  isObject,
  messageOf,
  secretsOf,
  toJson,
  unseal,
} from '../core/index.ts';
import type { JsonObject, StepRecord, Transition } from '../core/index.ts';
import type { Approval } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';

const cannotAmend = (why: string): AgentrtError =>
  new AgentrtError('invalid_argument', `cannot amend this call: ${why}`);

function checked(args: unknown): JsonObject {
  try {
    const copy = toJson(args, 'args');
    if (isObject(copy)) return copy;
  } catch (error) {
    throw cannotAmend(messageOf(error));
  }
  throw cannotAmend('args must be an object, with all the arguments that are to run');
}

/** The transition that gives the call these arguments. Undefined if they are those that were shown. */
export async function amendmentOf(
  store: Store,
  step: StepRecord,
  shown: Approval,
  { args, hash, by }: { args: unknown; hash: string; by: string },
): Promise<Transition | undefined> {
  const given = checked(args);
  if (canonical(given) === canonical(shown.args)) return undefined;
  if (step.doubt !== null || step.review?.repeatsDoubt)
    throw cannotAmend('it may already have taken effect, so resolve it first');
  // A late result of that attempt would pass for the result of the amended call.
  if (step.attempts > 0) throw cannotAmend('it has been started before, so approve or reject it as it is');
  if (!step.review) throw cannotAmend('an earlier release asked about it, so reject it and have it sent again');
  const known = step.review.argumentNames;
  const unknown =
    known && Object.keys(given).find((name) => !known.includes(name) && !Object.hasOwn(shown.args as JsonObject, name));
  if (unknown) throw cannotAmend(`${step.tool} has no argument ${unknown}; ${didYouMean(unknown, known)}`);

  const bodies = await store.read.bodies(step.runId, step.index);
  const [real, masked] = [unseal(argsToRun(step), bodies) as JsonObject, shown.args as JsonObject];
  // What was shown masked, and came back so, keeps its real value.
  const isKept = (name: string): boolean =>
    Object.hasOwn(masked, name) && canonical(given[name]) === canonical(masked[name]);
  const amended = Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name, isKept(name) ? (real[name] ?? null) : value]),
  );
  const secrets = secretsOf(amended, step.review.sensitive);
  const [touched] = secrets.patches.find(([[name = '']]) => !isKept(name))?.[0] ?? [];
  if (touched !== undefined) throw cannotAmend(`${touched} holds a sensitive value`);
  return (draft) => amendCall(draft, { approvalId: shown.id, hash, by, secrets, bodies });
}
