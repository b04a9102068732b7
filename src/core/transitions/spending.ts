// Model accounting (G8): a call counts at its worst case from its reservation until it is settled.
import type { UsageMembers } from '../events.ts';
import type { RunState } from '../records.ts';
import type { Limits, Usage } from '../run.ts';
import { storable, type Draft } from './draft.ts';

export interface Breach {
  readonly reason: string;
  readonly detail: string;
}

export interface Reservation extends Usage {
  readonly id: string;
  readonly model: string;
}

/** What one call used. The two counts are parts of `inputTokens`. */
export interface CallUsage extends Usage {
  readonly cachedInputTokens: number;
  readonly cacheWriteTokens: number;
}

function accounts({ run, budget }: RunState): (Usage & { limits: Limits })[] {
  return budget ? [run, budget] : [run];
}

/** Tokens that the run, and its family, may still use. */
export function tokensLeft(state: RunState): number {
  return Math.min(
    ...accounts(state).map(
      ({ limits, inputTokens, outputTokens }) => (limits.maxTokens ?? Infinity) - inputTokens - outputTokens,
    ),
  );
}

/** The limit that `call` would pass, if any. */
export function breachBy(state: RunState, call: Usage): Breach | undefined {
  for (const { limits, modelCalls, inputTokens, outputTokens, costUsd } of accounts(state)) {
    const { maxModelCalls = Infinity, maxTokens = Infinity, maxCostUsd = Infinity } = limits;
    const tokens = inputTokens + outputTokens;
    if (modelCalls + call.modelCalls > maxModelCalls) {
      return { reason: 'limit_model_calls', detail: `it used all ${maxModelCalls} model calls (maxModelCalls)` };
    }
    if (tokens + call.inputTokens + call.outputTokens > maxTokens) {
      return {
        reason: 'limit_tokens',
        detail: `it used ${tokens} of ${maxTokens} tokens, and the next call does not fit (maxTokens)`,
      };
    }
    if (costUsd >= maxCostUsd || costUsd + call.costUsd > maxCostUsd) {
      return {
        reason: 'limit_cost',
        detail: `it spent $${costUsd.toFixed(4)} of $${maxCostUsd}, and the next call does not fit (maxCostUsd)`,
      };
    }
  }
  return undefined;
}

function addUsage(usage: Usage, more: Usage, sign: 1 | -1): Usage {
  return {
    modelCalls: usage.modelCalls + sign * more.modelCalls,
    inputTokens: usage.inputTokens + sign * more.inputTokens,
    outputTokens: usage.outputTokens + sign * more.outputTokens,
    // Rounded, so that reserving and settling leaves no floating-point dust.
    costUsd: Math.round((usage.costUsd + sign * more.costUsd) * 1e9) / 1e9,
  };
}

function charge(draft: Draft, usage: Usage, sign: 1 | -1): void {
  draft.updateRun(addUsage(draft.run, usage, sign));
  if (draft.budget) draft.budget = { ...draft.budget, ...addUsage(draft.budget, usage, sign) };
}

const members = ({ inputTokens, outputTokens, costUsd }: Usage): UsageMembers => ({
  input_tokens: inputTokens,
  output_tokens: outputTokens,
  cost_usd: costUsd,
});

export function reserveModelCall(draft: Draft, reservation: Reservation): void {
  charge(draft, reservation, 1);
  draft.emit('model.reserved', {
    call_id: reservation.id,
    model: storable(reservation.model, 200),
    ...members(reservation),
  });
}

export function settleModelCall(draft: Draft, reservation: Reservation, used: CallUsage, error?: string): void {
  charge(draft, reservation, -1);
  charge(draft, used, 1);
  draft.updateRun({ cachedInputTokens: draft.run.cachedInputTokens + used.cachedInputTokens });
  draft.emit('model.settled', {
    call_id: reservation.id,
    ...members(used),
    cached_input_tokens: used.cachedInputTokens || undefined,
    cache_write_tokens: used.cacheWriteTokens || undefined,
    error: error && storable(error, 500),
  });
}
