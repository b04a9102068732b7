// Every call is parsed and judged here, for a driver and for a gate alike. Only here is a `Permit` made.
import {
  ABORTED,
  AMENDED,
  applyVerdict,
  argsToRun,
  assertIntact,
  beginStep,
  canonical,
  clip,
  closest,
  hashOf,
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
  unsealMasked,
  usageOf,
  type Attempt,
  type Json,
  type JsonObject,
  type Judged,
  type PermitRecord,
  type RunInfo,
  type RunState,
  type Secrets,
  type StepRecord,
  type Transition,
  type Verdict,
} from '../core/index.ts';
import type { Runtime } from './options.ts';
import { askPolicy } from './policy.ts';
import { verifierOf } from './signatures.ts';
import { NOTHING_SHARED, permissible, readStanding } from './standing.ts';
import type { Tool } from './tool.ts';

const OWN_APPROVAL = "the tool's own needsApproval asks for it";
const MISLEADING =
  "the stored call is not masked as its tool's sensitive fields say, so approvers may have seen another";
const NO_APPROVERS =
  'the policy asks for a quorum, which needs an approvers file: agents/approvers.yaml for a team, and elsewhere the option or config key approvers';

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
  /** Reads pauses, caps and standing grants again. Call it after a commit of `transition` has failed. */
  readonly refresh: () => Promise<void>;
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
  /** The caller asks for an approval, whatever the stored run says. */
  readonly needsApproval?: boolean | undefined;
  /** With it, the permit's token is that of `tokenFromNonce`, and not random. */
  readonly nonce?: string | undefined;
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

/**
 * A token that whoever has the nonce can be given again, although it is not stored. It follows from all that the
 * permit says, so no altered call has it, and from the permit before, so no two permits of a call share one.
 */
export function tokenFromNonce(
  nonce: string,
  { runId, args, capability, context }: Pick<Permit, 'runId' | 'args' | 'capability' | 'context'>,
  tool: string,
  before: PermitRecord | undefined,
): string {
  return `${runId}.${hashOf([nonce, runId, tool, args, capability, context, before?.hash ?? null]).slice(0, 32)}`;
}

function unknownTool(name: string, known: Iterable<string>): Verdict {
  const guess = closest(name, known);
  const reason = `there is no tool named ${JSON.stringify(clip(name, 80))}${guess ? `; did you mean ${guess}?` : ''}`;
  return { outcome: 'unknown_tool', reason };
}

/** What a gate makes of its policy's verdict. Its own rules can only add an approval. */
function tightened({ runtime, state, needsApproval }: CallSite, said: Verdict, isAmended: boolean): Verdict {
  if (said.outcome !== 'allow' && said.outcome !== 'require_approval') return said;
  // Arguments that the caller never sent run only on someone's word, or a writer of the database could choose them.
  const ownReason =
    needsApproval || state.run.needsApproval
      ? OWN_APPROVAL
      : isAmended && `${said.reason ?? 'it is allowed'}; an approver changed its arguments`;
  const verdict =
    said.outcome === 'allow' && ownReason
      ? ({ ...said, outcome: 'require_approval', reason: ownReason } as const)
      : said;
  const lacksApprovers = verdict.outcome === 'require_approval' && verdict.quorum && runtime.approversFile === null;
  return lacksApprovers ? { outcome: 'error', reason: NO_APPROVERS } : verdict;
}

export function secretsIn({ tools }: Runtime, { tool: name, args, problem }: ParsedCall): Secrets {
  const tool = tools.get(name)?.definition;
  if (tool && problem === undefined) return secretsOf(args, tool.sensitive);
  // A call under an unknown name may have been meant for any tool.
  return secretsOfRefused(
    args,
    tool?.sensitive ?? [...tools.values()].flatMap(({ definition }) => definition.sensitive),
  );
}

async function judge(site: CallSite, call: ParsedCall, isAmended = false): Promise<Judged | typeof ABORTED> {
  const { runtime, state, goal, signal } = site;
  const { tools, policy, approversFile } = runtime;
  const { tool: name, args, problem } = call;
  const tool = tools.get(name)?.definition;
  const known = { tool, approversFile, secrets: secretsIn(runtime, call) };
  if (!tool) return { ...known, verdict: unknownTool(name, tools.keys()) };
  if (problem !== undefined) return { ...known, verdict: { outcome: 'invalid_arguments', reason: problem } };
  const asking = askPolicy(policy, { tool, args, context: state.run.context }, runInfo(state, goal));
  const said = await raceAbort(asking, { signal });
  if (said === ABORTED) return ABORTED;
  return { ...known, verdict: tightened(site, said, isAmended) };
}

/**
 * `prepare` makes the step ready for the verdict. It may also end the step, which leaves nothing to judge. `open` is
 * the step as `prepare` will leave it, if it is stored already.
 */
async function admissionOf(
  site: CallSite,
  { tool: name, args }: ParsedCall,
  judged: Judged,
  prepare: Transition,
  open?: StepRecord,
): Promise<Admission> {
  const { runtime, state, ttlMs, nonce } = site;
  const { id: runId, context } = state.run;
  const { secrets, verdict } = judged;
  const tool = runtime.tools.get(name);
  const token =
    nonce !== undefined && 'capability' in verdict
      ? tokenFromNonce(
          nonce,
          { runId, args, capability: verdict.capability, context },
          name,
          state.step?.permits.at(-1),
        )
      : `${runId}.${runtime.store.newId()}`;
  const hash = sha256(token);
  const call = permissible(judged, args, open);
  let standing = call ? await readStanding(runtime, call, open !== undefined) : NOTHING_SHARED;
  return {
    transition(draft) {
      prepare(draft);
      const repeatable = tool?.definition.idempotent ?? false;
      if (isOpen(draft.step.status)) applyVerdict(draft, judged, standing, { hash, ttlMs, repeatable });
    },
    async refresh() {
      if (call) standing = await readStanding(runtime, call, true);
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

/** Arguments are parsed once. Amended, or under a changed definition, they may go on only if the tool takes them as they are. */
async function problemUnder(tool: Tool, args: JsonObject, isAmended: boolean): Promise<string | undefined> {
  const parsed = await tool.parse(args);
  if ('args' in parsed && canonical(parsed.args) === canonical(args)) return undefined;
  if (!isAmended) return `the tool ${tool.name} changed while this call waited, and its arguments no longer fit`;
  return `an approver changed the arguments, and they do not fit: ${'problem' in parsed ? parsed.problem : 'the schema would alter them'}`;
}

/** A writer of the database could show approvers one value, and keep another in the secret part (G11). */
const hidesTooMuch = ({ definition }: Tool, args: JsonObject, shown: Json): boolean =>
  canonical(secretsOf(args, definition.sensitive).masked) !== canonical(shown);

/** Judges the open step again, from what is stored. If it is still `executing`, its permit has lapsed. */
export async function admitOpen(site: CallSite, step: StepRecord): Promise<Admission | typeof ABORTED> {
  const { runtime, state } = site;
  const { store, tools, approversFile } = runtime;
  const { run, approval } = state;
  if (approval) assertIntact(run, step, approval);
  const bodies = await store.read.bodiesOf(step, [
    step.args,
    step.amended,
    approval?.capability,
    approval?.presentation,
  ]);
  const args = unseal(argsToRun(step), bodies) as JsonObject;
  const tool = tools.get(step.tool);
  const isAmended = step.amended !== null;
  // The stored hash could be forged along with the arguments, so an amendment is parsed each time.
  const needsParsing = tool && (isAmended || tool.definition.hash !== step.toolHash);
  const problem = needsParsing ? await problemUnder(tool, args, isAmended) : undefined;
  const misleads = tool && approversFile !== null && hidesTooMuch(tool, args, unsealMasked(argsToRun(step), bodies));
  const call = { tool: step.tool, args, problem: misleads ? MISLEADING : problem };
  const judged = await judge(site, call, isAmended);
  const isAmendment = approval?.kind === AMENDED && approval.toolHash === tool?.definition.hash;
  const original = isAmendment
    ? await judge(site, { tool: step.tool, args: unseal(step.args, bodies) as JsonObject })
    : undefined;
  if (judged === ABORTED || original === ABORTED) return ABORTED;
  const onApproval = approval && {
    approvalTerms: { exact: termsOf(approval, bodies), masked: termsOf(approval, bodies, unsealMasked) },
    verify: await verifierOf(store, approversFile),
    original,
  };
  const prepare: Transition = (draft) => {
    if (draft.step.status === 'executing') interruptStep(draft, LAPSE_CAUSE);
  };
  return admissionOf(site, call, { ...judged, ...onApproval }, prepare, store.plan(state, prepare)?.after.step ?? step);
}
