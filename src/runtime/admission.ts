// Every call is parsed and judged here, for a driver and for a gate alike. Only here is a `Permit` made.
import {
  ABORTED,
  applyVerdict,
  assertIntact,
  beginStep,
  canonical,
  clip,
  closest,
  interruptStep,
  isObject,
  isOpen,
  LAPSE_CAUSE,
  messageOf,
  raceAbort,
  secretsOf,
  secretsOfRefused,
  sha256,
  termsOf,
  toJson,
  unseal,
  usageOf,
  type Attempt,
  type Json,
  type JsonObject,
  type Judged,
  type RunInfo,
  type RunState,
  type StepRecord,
  type Transition,
  type Verdict,
} from '../core/index.ts';
import type { Runtime } from './options.ts';
import { askPolicy } from './policy.ts';
import type { Tool } from './tool.ts';

const OWN_APPROVAL = "the tool's own needsApproval asks for it";

/** The right to make one attempt, with all that the attempt needs. Its intent is on disk. */
export interface Permit {
  readonly token: string;
  readonly runId: string;
  readonly tool: Tool;
  readonly args: JsonObject;
  readonly context: Json;
  readonly capability: Json;
  readonly attempt: Attempt;
}

/** A call that has been judged, and is ready to be committed. */
export interface Admission {
  readonly transition: Transition;
  /** Given the state that `transition` was committed as, the permit, unless the call was refused or must wait. */
  permitIn(committed: RunState): Permit | undefined;
}

/** The run that a call is made in. */
export interface CallSite {
  readonly runtime: Runtime;
  readonly state: RunState;
  /** The whole goal; the run's row may hold only its start. */
  readonly goal: string;
  /** Gives up on a policy that has not answered. */
  readonly signal: AbortSignal | undefined;
  /** How long a permit lasts unless it is renewed. */
  readonly ttlMs: number;
}

export type RawArguments = { readonly value: Json } | { readonly problem: string };

export interface ParsedCall {
  readonly tool: string;
  readonly args: JsonObject;
  /** Why the arguments do not fit the tool's schema, if they do not. */
  readonly problem?: string;
}

/** Takes its copy at once, so that the caller changing its object afterwards changes nothing. */
export function rawArguments(args: unknown): RawArguments {
  try {
    return { value: toJson(args === undefined ? {} : args, 'args') };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

export async function parseCall({ tools }: Runtime, tool: string, raw: RawArguments): Promise<ParsedCall> {
  const given = 'value' in raw && isObject(raw.value) ? raw.value : {};
  return { tool, args: given, ...('value' in raw ? await tools.get(tool)?.parse(raw.value) : raw) };
}

export function runInfo({ run }: RunState, goal: string): RunInfo {
  const { id, context, parentRunId, steps, limits } = run;
  return Object.freeze({ id, goal, context, parentRunId, steps, limits, usage: usageOf(run) });
}

/** The run that a permit's token belongs to. The rest of the token is a secret, of which only a hash is stored. */
export const runIdIn = (token: string): string => token.slice(0, token.indexOf('.'));

function unknownTool(name: string, known: Iterable<string>): Verdict {
  const guess = closest(name, known);
  const reason = `there is no tool named ${JSON.stringify(clip(name, 80))}${guess ? `; did you mean ${guess}?` : ''}`;
  return { outcome: 'unknown_tool', reason };
}

async function judge(site: CallSite, { tool: name, args, problem }: ParsedCall): Promise<Judged | typeof ABORTED> {
  const { runtime, state, goal, signal } = site;
  const { tools, policy } = runtime;
  const tool = tools.get(name)?.definition;
  if (!tool) {
    // A call under an unknown name may have been meant for any tool.
    const sensitive = [...tools.values()].flatMap(({ definition }) => definition.sensitive);
    return { tool, secrets: secretsOfRefused(args, sensitive), verdict: unknownTool(name, tools.keys()) };
  }
  if (problem !== undefined) {
    const verdict = { outcome: 'invalid_arguments', reason: problem } as const;
    return { tool, secrets: secretsOfRefused(args, tool.sensitive), verdict };
  }
  const asking = askPolicy(policy, { tool, args, context: state.run.context }, runInfo(state, goal));
  const said = await raceAbort(asking, { signal });
  if (said === ABORTED) return ABORTED;
  const callerAsks = said.outcome === 'allow' && state.run.needsApproval;
  const verdict = callerAsks ? ({ ...said, outcome: 'require_approval', reason: OWN_APPROVAL } as const) : said;
  return { tool, secrets: secretsOf(args, tool.sensitive), verdict };
}

/** `prepare` makes the step ready for the verdict. It may also end the step, which leaves nothing to judge. */
function admissionOf(site: CallSite, { tool: name, args }: ParsedCall, judged: Judged, prepare: Transition): Admission {
  const { runtime, state, ttlMs } = site;
  const { id: runId, context } = state.run;
  const { secrets, verdict } = judged;
  const tool = runtime.tools.get(name);
  const token = `${runId}.${runtime.store.newId()}`;
  const hash = sha256(token);
  return {
    transition(draft) {
      prepare(draft);
      const repeatable = tool?.definition.idempotent ?? false;
      if (isOpen(draft.step.status)) applyVerdict(draft, judged, { hash, ttlMs, repeatable });
    },
    permitIn({ step }) {
      if (step?.permits.at(-1)?.hash !== hash || !tool || !('capability' in verdict)) return undefined;
      const attempt = { stepId: step.id, stepIndex: step.index, attempt: step.attempts, permitHash: hash, secrets };
      return { token, runId, tool, args, context, capability: verdict.capability, attempt };
    },
  };
}

/** Judges a call that begins a step. `reason` and `memo` are the agent's. */
export async function admitNew(
  site: CallSite,
  call: ParsedCall,
  reason?: string,
  memo?: Json,
): Promise<Admission | typeof ABORTED> {
  const judged = await judge(site, call);
  if (judged === ABORTED) return ABORTED;
  const { secrets } = judged;
  // Where nobody knows which values are secret, no text that may echo them is kept either.
  const step = { kind: 'tool_call', tool: call.tool, reason: secrets.hidesAll ? undefined : reason, secrets } as const;
  return admissionOf(site, call, judged, (draft) => beginStep(draft, { ...step, memo }));
}

/** Arguments are parsed once. Under a changed definition they may go on only if it takes them just as they are. */
async function problemUnder(tool: Tool, args: JsonObject): Promise<string | undefined> {
  const parsed = await tool.parse(args);
  if ('args' in parsed && canonical(parsed.args) === canonical(args)) return undefined;
  return `the tool ${tool.name} changed while this call waited, and its arguments no longer fit`;
}

/** Judges the open step again, from what is stored. If it is still `executing`, its permit has lapsed. */
export async function admitOpen(site: CallSite, step: StepRecord): Promise<Admission | typeof ABORTED> {
  const { runtime, state } = site;
  const { run, approval } = state;
  if (approval) assertIntact(run, step, approval);
  const bodies = await runtime.store.read.bodiesOf(step, [step.args, approval?.capability, approval?.presentation]);
  const args = unseal(step.args, bodies) as JsonObject;
  const approvalTerms = approval && termsOf(approval, bodies);
  const tool = runtime.tools.get(step.tool);
  const hasChanged = tool && tool.definition.hash !== step.toolHash;
  const call = { tool: step.tool, args, problem: hasChanged ? await problemUnder(tool, args) : undefined };
  const judged = await judge(site, call);
  if (judged === ABORTED) return ABORTED;
  return admissionOf(site, call, { ...judged, approvalTerms }, (draft) => {
    if (draft.step.status === 'executing') interruptStep(draft, LAPSE_CAUSE);
  });
}
