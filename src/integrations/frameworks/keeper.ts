// Whoever keeps an adapter's calls: a gate on a store in this process, or agentrt-gate.
import { codeOf, type Policy } from '../../core/index.ts';
import { getApproval } from '../../operator/index.ts';
import { permitsBehind } from '../../remote/index.ts';
import {
  CallLog,
  defaultPolicy,
  invalid,
  perform,
  Permits,
  type Approval,
  type Gate,
  type GateOptions,
  type GateWait,
  type PeekOutcome,
  type Performed,
  type Tool,
  type ToolCode,
} from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { keyedById, keyOf, type FrameworkCall, type ScopedCall } from './keys.ts';

export interface KeeperOptions extends Omit<GateOptions, 'store' | 'tools' | 'policy'> {
  /** Give this or `gate`. */
  readonly store?: Store;
  /** What `connectGate` gave. The effects, rules and limits are then those of that gate's config. */
  readonly gate?: Gate;
  /** `defaultPolicy()` if left out. */
  readonly policy?: Policy;
}

export interface Keeper {
  keyed(call: FrameworkCall): Promise<ScopedCall>;
  peek(call: ScopedCall, waiting: GateWait): Promise<PeekOutcome>;
  perform(call: ScopedCall, options: GateWait & { code: ToolCode }): Promise<Performed<unknown>>;
  wait(runId: string, options: { signal?: AbortSignal | undefined; timeoutMs?: number }): Promise<boolean>;
  /** Whether a person was asked about the call. It records nothing. */
  wasAsked(call: ScopedCall): Promise<boolean>;
  /** That approval of the run, if it still waits. */
  pending(runId: string, approvalId: string): Promise<Approval | undefined>;
}

function onStore(options: GateOptions): Keeper {
  const permits = new Permits(options);
  const log = new CallLog(options.store, permits.runtime.name);

  /** Whether release 0.1 recorded this call. If so it keeps that key, or its effect would be repeated. */
  async function isKnownById(call: FrameworkCall, byId: ScopedCall): Promise<boolean> {
    if ((await log.byKey(byId.scope, byId.key))?.tool !== call.tool) return false;
    if (!call.earlier) return true;
    // The record may be that of an earlier call with this id. Only other arguments show that it is.
    try {
      await permits.peek(byId, { signal: call.signal });
      return true;
    } catch (error) {
      if (codeOf(error) === 'key_conflict') return false;
      throw error;
    }
  }

  return {
    async keyed(call) {
      const byId = keyedById(call);
      return (await isKnownById(call, byId)) ? byId : { ...byId, key: keyOf(permits.runtime.name, call) };
    },
    peek: (call, waiting) => permits.peek(call, waiting),
    perform: (call, how) => perform(permits, call, how),
    wait: (runId, waiting) => permits.wait(runId, waiting),
    wasAsked: async ({ scope, key }) => (await log.byKey(scope, key))?.wasAsked ?? false,
    async pending(runId, approvalId) {
      const approval = await getApproval(options.store, runId, approvalId);
      return approval.status === 'pending' ? approval : undefined;
    },
  };
}

function onService(gate: Gate, tools: readonly Tool[], name: string): Keeper {
  const permits = permitsBehind(gate, tools);
  return {
    keyed: async (call) => ({ ...keyedById(call), key: keyOf(name, call) }),
    peek: (call, waiting) => permits.peek(call, waiting),
    perform: (call, how) => permits.perform(call, how),
    wait: (runId, waiting) => permits.wait(runId, waiting),
    wasAsked: ({ scope, key }) => permits.wasAsked(scope, key),
    async pending(runId, approvalId) {
      const outcome = await permits.peek({ runId });
      return outcome.status === 'pending' && outcome.approval.id === approvalId ? outcome.approval : undefined;
    },
  };
}

/** `hasDeclared` says that the caller gave the tools' effects. */
export function keeperFor({ gate, ...options }: KeeperOptions, tools: readonly Tool[], hasDeclared: boolean): Keeper {
  if (gate === undefined) {
    const { store, policy = defaultPolicy() } = options;
    if (store === undefined) throw invalid('gateTools needs store, from openStore, or gate, from connectGate');
    return onStore({ ...options, store, policy, tools });
  }
  // A policy or a sensitive field that was given here and then ignored would protect nothing.
  const { name = 'default', ...local } = options;
  const ignored = hasDeclared ? 'declare' : Object.entries(local).find(([, value]) => value !== undefined)?.[0];
  if (ignored) throw invalid(`${ignored} does not go with gate, whose own config holds the tools, rules and limits`);
  return onService(gate, tools, name);
}
