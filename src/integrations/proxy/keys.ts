// MCP gives a call no lasting id, so a change is known by what it says. Its key is its hash and a generation, which
// every process works out alike from the database: an open or just finished generation is joined, and else the next
// one begins. The gate's unique run ids settle any race to begin it.
import { createHmac } from 'node:crypto';
import {
  canonical,
  EFFECTS,
  isObject,
  sha256,
  type Json,
  type JsonObject,
  type PolicyDecision,
  type ToolDefinition,
} from '../../core/index.ts';
import { OWNER_PREFIX } from '../../mcp/index.ts';
import { CallLog, lastOf, type CallRecord } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { MAY_HAVE_RUN, repliedWithError } from './answers.ts';

const MAX_HINTS = 10_000;
const CHANGES = EFFECTS.filter((effect) => effect !== 'read_only');

export interface Slot {
  readonly key: string;
  /** The call that has this key already. */
  readonly joins?: CallRecord;
  /** What a new call must have in its context. */
  readonly context?: JsonObject;
}

/** In a call's context: the run of the same call under an earlier key, which may have taken effect and gave no result. */
const EARLIER_IN_DOUBT = 'earlier_run_in_doubt';

function earlierInDoubtOf(context: Json): string | undefined {
  const runId = isObject(context) ? context[EARLIER_IN_DOUBT] : undefined;
  return typeof runId === 'string' ? runId : undefined;
}

/** A new key must not end doubt (G4), so it is handed on until a person has let the call run. */
function doubtLeftBy({ runId, hasUntoldEffect, attempts, context }: CallRecord): string | undefined {
  return hasUntoldEffect ? runId : attempts === 0 ? earlierInDoubtOf(context) : undefined;
}

const newSlot = (key: string, inDoubt: string | undefined): Slot => ({
  key,
  context: inDoubt !== undefined ? { [EARLIER_IN_DOUBT]: inDoubt } : {},
});

export class Keys {
  readonly #log: CallLog;
  readonly #scope: string;
  readonly #salt: string;
  /** Where the last search for each call ended. It only saves look-ups (G10). */
  readonly #hints = new Map<string, number>();
  /** The runs that were unsettled before this process made its first change, by tool and arguments. */
  #unsettled: ReadonlyMap<string, string> | undefined;

  constructor(store: Store, scope: string, salt: string) {
    this.#log = new CallLog(store, scope);
    this.#scope = scope;
    this.#salt = salt;
  }

  async slotFor(tool: ToolDefinition, args: JsonObject, replayMs: number): Promise<Slot> {
    const call = this.#hashOf(tool, args).slice(0, 32);
    const keyOf = (generation: number): string => `${call}/${generation}`;
    const find = (generation: number): Promise<CallRecord | undefined> =>
      this.#log.byKey(this.#scope, keyOf(generation));
    const unsettled = (this.#unsettled ??= await this.#findUnsettled());
    const { index, item } = await lastOf(find, this.#hints.get(call) ?? -1);
    // An unsettled call that no key here leads to was made when its server had another name, or the config another salt.
    if (!item) return newSlot(keyOf(0), unsettled.get(canonical([tool.name, args])));
    if (this.#hints.size >= MAX_HINTS) this.#hints.clear();
    this.#hints.set(call, index);
    if (await this.#stillAnswers(item, tool, replayMs, `${call}/`)) return { key: keyOf(index), joins: item };
    return newSlot(keyOf(index + 1), doubtLeftBy(item));
  }

  async #findUnsettled(): Promise<Map<string, string>> {
    const calls = await this.#log.unsettledAt(OWNER_PREFIX);
    return new Map(calls.map(({ runId, tool, args }) => [canonical([tool, args]), runId]));
  }

  // A key stays in the log for ever, where a plain hash would confirm a guess at a short secret. Other tools go
  // without the salt, so that their calls are still known under a config that was written anew.
  #hashOf({ name, sensitive }: ToolDefinition, args: JsonObject): string {
    const text = canonical([name, args]);
    return sensitive.length > 0 ? createHmac('sha256', this.#salt).update(text).digest('hex') : sha256(text);
  }

  /** Whether the same call, sent now, is a repeat of this one and not a new request. */
  async #stillAnswers(
    call: CallRecord,
    tool: ToolDefinition,
    replayMs: number,
    ownKeyPrefix: string,
  ): Promise<boolean> {
    const { runId, finishedAgoMs, toolHash, status } = call;
    if (finishedAgoMs === null) return true;
    if (finishedAgoMs >= replayMs || toolHash !== tool.hash) return false;
    if (status === 'rejected') return true;
    if (status !== 'done') return false;
    // After another change, the same call may well be meant again: set A, set B, set A. A late report under one of its
    // own earlier keys is not another change.
    if (await this.#log.hasAttemptAfter(runId, CHANGES, ownKeyPrefix)) return false;
    return !repliedWithError(await this.#log.outcomeOf(runId));
  }
}

/** The verdict on a call, given what the config alone would say. No auto rule repeats a call that is in doubt. */
export function withEarlierDoubt(decision: PolicyDecision, context: Json): PolicyDecision {
  const runId = earlierInDoubtOf(context);
  if (runId === undefined || decision.outcome === 'deny') return decision;
  const reason = `${MAY_HAVE_RUN}, in run ${runId}`;
  return { ...decision, outcome: 'require_approval', reason, grantable: false, repeatsDoubt: true };
}
