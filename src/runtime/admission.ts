// The gate. Every call is parsed, judged and committed here, and only here is a `Permit` made.
import {
  AgentrtError,
  assertIntact,
  beginStep,
  canonical,
  clip,
  closest,
  ABORTED,
  interruptStep,
  isObject,
  messageOf,
  rule,
  secretsOf,
  toJson,
  raceAbort,
  unseal,
  usageOf,
  type Json,
  type JsonObject,
  type Judged,
  type RunInfo,
  type Secrets,
  type StepRecord,
  type Transition,
} from '../core/index.ts';
import { askPolicy } from './policy.ts';
import type { Session } from './session.ts';
import type { Tool } from './tool.ts';

interface Call {
  readonly tool: Tool;
  readonly args: JsonObject;
  readonly secrets: Secrets;
  readonly capability: Json;
  readonly step: StepRecord;
}

/** Proof that a call's intent is on disk. It is good for one execution. */
class Permit {
  #call: Call | undefined;

  constructor(call: Call) {
    this.#call = call;
  }

  take(): Call {
    const call = this.#call;
    if (!call) throw new Error('a permit was used twice');
    this.#call = undefined;
    return call;
  }
}

export type { Permit };

export type RawArguments = { readonly value: Json } | { readonly problem: string };

/** Takes its copy at once, so that the caller changing its object afterwards changes nothing. */
export function rawArguments(args: unknown): RawArguments {
  try {
    return { value: toJson(args === undefined ? {} : args, 'args') };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

export function runInfo({ state: { run }, goal }: Session): RunInfo {
  const { id, context, parentRunId, steps, limits } = run;
  return Object.freeze({ id, goal, context, parentRunId, steps, limits, usage: usageOf(run) });
}

type Parsed = { args: JsonObject; problem?: string };

async function judge(session: Session, name: string, { args, problem }: Parsed): Promise<Judged | typeof ABORTED> {
  const { tools, policy } = session.runtime;
  const tool = tools.get(name)?.definition;
  // A call under an unknown name may have been meant for any tool.
  const sensitive = tool?.sensitive ?? [...tools.values()].flatMap(({ definition }) => definition.sensitive);
  const secrets = secretsOf(args, sensitive);
  if (!tool) {
    const guess = closest(name, tools.keys());
    const reason = `there is no tool named ${JSON.stringify(clip(name, 80))}${guess ? `; did you mean ${guess}?` : ''}`;
    return { tool, secrets, verdict: { outcome: 'unknown_tool', reason } };
  }
  if (problem !== undefined) return { tool, secrets, verdict: { outcome: 'invalid_arguments', reason: problem } };
  const asking = askPolicy(policy, { tool, args, context: session.state.run.context }, runInfo(session));
  const verdict = await raceAbort(asking, { signal: session.patience });
  return verdict === ABORTED ? ABORTED : { tool, secrets, verdict };
}

async function commitVerdict(
  session: Session,
  args: JsonObject,
  judged: Judged,
  first: Transition,
): Promise<Permit | undefined> {
  const committed = await session.commit((draft) => {
    first(draft);
    rule(draft, judged);
    if (session.runtime.probing && draft.step.status === 'executing')
      throw new AgentrtError('would_run', 'the call would run');
  });
  const { step } = session.state;
  const { secrets, verdict } = judged;
  const tool = step && session.runtime.tools.get(step.tool);
  if (!committed || step?.status !== 'executing' || !tool || !('capability' in verdict)) return undefined;
  return new Permit({ tool, args, secrets, capability: verdict.capability, step });
}

export async function parseArguments(tool: Tool | undefined, raw: RawArguments): Promise<Parsed> {
  const given = 'value' in raw && isObject(raw.value) ? raw.value : {};
  return { args: given, ...('value' in raw ? await tool?.parse(raw.value) : raw) };
}

/** Begins a step with a new call. */
export async function admit(
  session: Session,
  name: string,
  parsed: Parsed,
  reason?: string,
): Promise<Permit | undefined> {
  const judged = await judge(session, name, parsed);
  if (judged === ABORTED) return undefined;
  return commitVerdict(session, parsed.args, judged, (draft) =>
    beginStep(draft, { kind: 'tool_call', tool: name, reason, secrets: judged.secrets }),
  );
}

/** Arguments are parsed once. Under a changed definition they may go on only if it takes them just as they are. */
async function underNewDefinition(tool: Tool, args: JsonObject): Promise<Parsed> {
  const parsed = await tool.parse(args);
  if ('args' in parsed && canonical(parsed.args) === canonical(args)) return { args };
  return { args, problem: `the tool ${tool.name} changed while this call waited, and its arguments no longer fit` };
}

/**
 * Takes up the open step from what is stored: after an approval, a wait, or an attempt whose outcome is unknown for
 * `cause`.
 */
export async function readmit(session: Session, step: StepRecord, cause: string): Promise<Permit | undefined> {
  const { run, approval } = session.state;
  if (approval) assertIntact(run, step, approval);
  const movedOut = [step.args, approval?.capability, approval?.presentation].some(
    (part) => part?.large ?? part?.secret,
  );
  const bodies = movedOut ? await session.runtime.store.read.bodies(run.id, step.index) : new Map<string, never>();
  session.bodies = new Map(bodies);
  const args = unseal(step.args, bodies) as JsonObject;
  const agreed = approval && {
    kind: approval.kind,
    capability: unseal(approval.capability, bodies),
    presentation: unseal(approval.presentation, bodies),
  };
  const tool = session.runtime.tools.get(step.tool);
  const changed = tool && tool.definition.hash !== step.toolHash;
  const judged = await judge(session, step.tool, changed ? await underNewDefinition(tool, args) : { args });
  if (judged === ABORTED) return undefined;
  return commitVerdict(session, args, { ...judged, agreed }, (draft) => {
    if (step.status === 'executing') interruptStep(draft, judged.secrets.redactText(cause));
  });
}
