import {
  AgentrtError,
  codeOf,
  deepFreeze,
  unseal,
  usageOf,
  type Effect,
  type JsonObject,
  type Policy,
  type ToolDefinition,
} from '../../core/index.ts';
import { askPolicy, inputOf, type Tool } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { eventsUpTo, foldIn, type Fold, type FoldedStep } from './fold.ts';

interface Said {
  readonly outcome: string;
  readonly reason: string | null;
}

export interface RecheckedVerdict {
  /** Of the event that recorded it. */
  readonly seq: number;
  readonly step: number;
  readonly tool: string;
  readonly recorded: Said;
  readonly now: Said;
}

export interface RecheckReport {
  readonly checked: number;
  /** Verdicts that could not be replayed, because their arguments were pruned. */
  readonly erased: number;
  /** Those whose outcome is now another. */
  readonly differences: readonly RecheckedVerdict[];
}

/** The log holds a definition's name, effect and hash. The rest is known only from a tool that has that hash. */
function definitionOf({ tool: name, effect, toolHash }: FoldedStep, tools: readonly Tool[]): ToolDefinition {
  const blank = { description: '', inputSchema: {}, idempotent: false, sensitive: [] };
  const known = tools.find(({ definition }) => definition.hash === toolHash)?.definition;
  return known ?? deepFreeze({ ...blank, name, effect: effect as Effect, hash: toolHash ?? '' });
}

async function argumentsOf(store: Store, { runId, index, args }: FoldedStep): Promise<JsonObject | undefined> {
  try {
    return unseal(args, await store.read.bodiesOf({ runId, index }, [args])) as JsonObject;
  } catch (error) {
    if (codeOf(error) === 'body_erased') return undefined;
    throw error;
  }
}

/** Asks `policy` about each request that a run recorded. No tool runs and nothing is written. */
export async function recheck(
  store: Store,
  runId: string,
  policy: Policy,
  { tools = [] }: { readonly tools?: readonly Tool[] } = {},
): Promise<RecheckReport> {
  if (typeof policy !== 'function') throw new AgentrtError('invalid_argument', 'policy must be a function');
  const { run: stored } = await store.load(runId);
  const goal = (stored.kind === 'driver' ? await inputOf(store, stored) : undefined) ?? stored.goal;
  const snapshot = await store.audit.snapshot(runId);
  const report = { checked: 0, erased: 0, differences: [] as RecheckedVerdict[] };
  const fold: Fold = { unsettled: new Map() };
  for await (const event of snapshot ? eventsUpTo(store, snapshot) : []) {
    foldIn(fold, event);
    const { run, step } = fold;
    if (event.type !== 'step.policy' || !run || !step) continue;
    const args = await argumentsOf(store, step);
    report[args ? 'checked' : 'erased']++;
    if (!args) continue;

    // The first verdict on a call comes before its step has begun.
    const steps = step.status === 'decided' ? step.index : run.steps;
    const { context, parentRunId, limits } = run;
    const info = deepFreeze({ id: runId, goal, context, parentRunId, steps, limits, usage: usageOf(run) });
    const { outcome, reason } = await askPolicy(policy, { tool: definitionOf(step, tools), args, context }, info);
    if (outcome === step.policy) continue;
    const recorded = { outcome: event.payload.outcome, reason: event.payload.reason ?? null };
    report.differences.push({ seq: event.seq, step: step.index, tool: step.tool, recorded, now: { outcome, reason } });
  }
  return report;
}
