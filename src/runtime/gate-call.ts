// A call as it is sent to a gate: what names it, and whether it is the call that its key was first used for.
import {
  AgentrtError,
  argumentWords,
  assertIntact,
  clip,
  codeOf,
  hashOf,
  newRunState,
  seal,
  startRun,
  unseal,
  type Json,
  type Limits,
  type RunState,
  type Transition,
} from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { parseCall, rawArguments, secretsIn, type ParsedCall, type RawArguments } from './admission.ts';
import { checkContext, checkName, invalid, type Runtime } from './options.ts';
import { inputOf, keyedRunId } from './turns.ts';

export interface KeyedCall {
  /** Names this call within its scope, for ever. */
  readonly key: string;
  /** Usually a conversation. */
  readonly scope?: string;
  readonly tool: string;
  readonly args?: unknown;
  /** Who asks, and for whom, as JSON. The first call's context is the one that counts. */
  readonly context?: unknown;
  /** @internal Asked when the call is first sent. It can add an approval, and never waive one. */
  readonly needsApproval?: (() => unknown) | undefined;
  /** @internal Why the caller's own check refused the arguments. The call is then recorded as refused. */
  readonly argsProblem?: string | undefined;
}

export interface CheckedCall extends Omit<KeyedCall, 'args' | 'context'> {
  readonly runId: string;
  readonly raw: RawArguments;
  readonly context: Json;
}

export const gateRunId = (scope: string | undefined, key: string): string => keyedRunId('gate', scope ?? '', key);

export function checkCall(call: KeyedCall): CheckedCall {
  const { tool, needsApproval } = call;
  if (typeof tool !== 'string') throw invalid("tool must be a tool's name");
  const key = checkName('key', call.key);
  const scope = call.scope === undefined || call.scope === '' ? undefined : checkName('scope', call.scope);
  const context = checkContext(call.context);
  const raw = call.argsProblem === undefined ? rawArguments(call.args) : { problem: call.argsProblem };
  return { runId: gateRunId(scope, key), key, scope, tool, raw, context, needsApproval };
}

const fingerprintOf = (tool: string, raw: RawArguments): string => hashOf([tool.toWellFormed(), raw]);

/** A goal goes on the chain, so it quotes only what the step's own event does: nothing sensitive, and nothing erasable. */
function goalOf(runtime: Runtime, call: ParsedCall, key: string): string {
  const { masked, redact, hidesAll } = secretsIn(runtime, call);
  const words = hidesAll ? '' : argumentWords(redact(seal(masked, () => '').value));
  return [clip(call.tool, 200), words, `(${key})`].filter(Boolean).join(' ');
}

/** The run of a call that is sent for the first time. Nothing is stored until `start` is committed. */
export async function newGateRun(
  runtime: Runtime,
  { runId: id, key, scope, tool, raw, context, ...call }: CheckedCall,
  { holder, limits }: { holder: string; limits: Limits },
): Promise<{ state: RunState; parsed: ParsedCall; start: Transition }> {
  const { store, tools, name: owner, manifestSha256 } = runtime;
  const parsed = await parseCall(runtime, tool, raw);
  const needsApproval = parsed.problem === undefined && Boolean(await call.needsApproval?.());
  // Mostly the step says what was sent. Only where parsing changed that is it kept as well, as a fingerprint.
  const isAsSent = tools.has(tool) && 'value' in raw && JSON.stringify(raw.value) === JSON.stringify(parsed.args);
  const input = isAsSent ? undefined : fingerprintOf(tool, raw);
  const goal = goalOf(runtime, parsed, key);
  // The proxy's scope is its own name, and says nothing of a conversation.
  const conversation = scope === undefined || scope === owner ? undefined : hashOf([owner, scope]).slice(0, 32);
  return {
    state: newRunState(
      { id, kind: 'gate', owner, manifestSha256, goal, context, limits, needsApproval, conversation },
      store.clock.now(),
    ),
    parsed,
    start: (draft) => startRun(draft, { holder, input, key, scope }),
  };
}

/** Undefined where pruning has erased it. */
async function storedFingerprint(store: Store, { run, step }: RunState): Promise<string | undefined> {
  if (run.input !== null || !step) return inputOf(store, run);
  try {
    return fingerprintOf(step.tool, { value: unseal(step.args, await store.read.bodiesOf(step, [step.args])) });
  } catch (error) {
    if (codeOf(error) === 'body_erased') return undefined;
    throw error;
  }
}

/** Throws `key_conflict` if the stored run began as another call. */
export async function assertSameCall(store: Store, stored: RunState, { key, tool, raw }: CheckedCall): Promise<void> {
  const sent = fingerprintOf(tool, raw);
  if (((await storedFingerprint(store, stored)) ?? sent) === sent) return;
  const { run, step, approval } = stored;
  // The difference may be an alteration of the database, which is then the thing to say.
  if (step && approval) assertIntact(run, step, approval);
  const message = `the key ${key} was already used for another call (run ${run.id}); use a new key or scope`;
  throw new AgentrtError('key_conflict', message);
}
