// What the adapters share: a framework's tools behind the gate. Only the gate's record ever lets one run.
import { setMaxListeners } from 'node:events';
import { AgentrtError, amendmentNote, closest, isObject, type Effect, type JsonObject } from '../../core/index.ts';
import {
  declareTool,
  toolWithSchema,
  uncheckedSchema,
  type Approval,
  type GateOutcome,
  type PeekOutcome,
  type Tool,
  type ToolTraits,
  type ToolCode,
} from '../../runtime/index.ts';
import { keeperFor, type KeeperOptions } from './keeper.ts';
import type { FrameworkCall } from './keys.ts';

export interface GateToolsOptions<Name extends string = string> extends KeeperOptions {
  /** By tool name. A tool that is left out counts as a remote change. */
  readonly declare?: { readonly [Key in Name]?: Effect | ToolTraits };
}

export interface ResumeOptions {
  readonly signal?: AbortSignal;
  /** After this long without a decision, throws `approval_pending`. No limit by default. */
  readonly timeoutMs?: number;
}

export interface Described {
  readonly name: string;
  readonly description: string;
  readonly schema: object;
  /** The framework parses arguments before we see them, so they need no longer fit `schema`. */
  readonly parsed: boolean;
}

/** What a gated tool is told of its call, beside what its framework tells it. */
export interface GatedCall {
  /** The same for every attempt at the call, and for no other call. */
  readonly idempotencyKey: string;
  /** The call's run, as `agentrt show` takes it. */
  readonly runId: string;
}

export type CallResult =
  /** `value` is what the tool has just returned; a `recorded` one is its JSON, from an earlier call. `amendment` is for the model. */
  | { readonly status: 'returned' | 'recorded'; readonly value: unknown; readonly amendment?: string | undefined }
  | { readonly status: 'pending'; readonly approval: Approval }
  /** There is no result, and the error's message is for the model. */
  | { readonly status: 'none'; readonly error: AgentrtError };

/** A pause that the gate asked for, once it has been decided. */
export interface Decided<Paused> {
  readonly call: Paused;
  /** What the model should be told, if a person rejected the call. */
  readonly rejection: string | undefined;
}

export interface Adapter {
  /** Takes the call as far as it can go without running it. */
  peek(call: FrameworkCall): Promise<PeekOutcome>;
  /** Throws what the tool throws. */
  run(call: FrameworkCall, code: ToolCode): Promise<CallResult>;
  /** The approvals that paused calls wait on. */
  pending(paused: readonly FrameworkCall[]): Promise<Approval[]>;
  /** Waits for the decisions. A pause that the gate did not ask for is left out: it is the application's to answer. */
  decided<Paused extends FrameworkCall>(paused: readonly Paused[], options?: ResumeOptions): Promise<Decided<Paused>[]>;
  /** That approval of the run, if it still waits. */
  pendingApproval(runId: string, approvalId: string): Promise<Approval | undefined>;
  /** Resolves once the run can go on, and throws if the wait is cut short. */
  untilDecided(runId: string, options: ResumeOptions): Promise<void>;
}

export function stillPending({ id, runId, interrupted }: Approval): AgentrtError {
  const why = interrupted ? 'may have taken effect, so it must not be repeated' : 'has not run';
  return new AgentrtError(
    'approval_pending',
    `this call ${why}: it waits for a decision on approval ${id} of run ${runId}`,
  );
}

/** The frameworks differ in this, and the AI SDK would name a list's tools by their places. */
export function checkForm(tools: unknown, form: 'list' | 'object'): void {
  if (typeof tools === 'object' && tools !== null && Array.isArray(tools) === (form === 'list')) return;
  const example = form === 'list' ? 'a list, as in [lookup, pay]' : 'an object, as in { lookup, pay }';
  throw new AgentrtError('invalid_argument', `gateTools takes this framework's tools as ${example}`);
}

export function cannotGate(name: string, why: string): AgentrtError {
  return new AgentrtError(
    'invalid_tool',
    `tool ${JSON.stringify(name)} cannot be gated: ${why}; add it beside the gated tools`,
  );
}

/** Waits for several things at once, so that they share one time-out. If one wait throws, the others end too. */
export async function allOrNone<Item, Result>(
  items: readonly Item[],
  { signal, timeoutMs }: ResumeOptions,
  waitFor: (item: Item, options: ResumeOptions) => Promise<Result>,
): Promise<Result[]> {
  const ended = new AbortController();
  const either = signal ? AbortSignal.any([signal, ended.signal]) : ended.signal;
  setMaxListeners(Infinity, either);
  try {
    return await Promise.all(items.map((item) => waitFor(item, { signal: either, timeoutMs })));
  } finally {
    ended.abort();
  }
}

function toolFor(
  { name, description, schema, parsed }: Described,
  declared: Effect | ToolTraits = 'remote_mutation',
): Tool {
  const json = JSON.parse(JSON.stringify(schema)) as JsonObject;
  const described = { ...(typeof declared === 'string' ? { effect: declared } : declared), name, description };
  return parsed ? toolWithSchema(described, uncheckedSchema(json)) : declareTool({ ...described, input: json });
}

/** Spelt out, so that a search for a code finds it. */
const REFUSAL_CODES = { denied: 'call_denied', rejected: 'call_rejected', failed: 'call_failed' };

const amendmentOf = ({ amendedArgs }: GateOutcome): string | undefined => amendedArgs && amendmentNote(amendedArgs);

/** A result as the model gets it. That of an amended call is wrapped, so that the model learns what really ran. */
export const withAmendment = (result: unknown, amendment: string | undefined): unknown =>
  amendment === undefined ? result : { amended_by_approver: amendment, result };

function resultOf(outcome: Exclude<GateOutcome, { status: 'running' }>): CallResult {
  if (outcome.status === 'pending') return outcome;
  const amendment = amendmentOf(outcome);
  const none = (code: string, message: string): CallResult => ({
    status: 'none',
    error: new AgentrtError(code, amendment ? `${message}\n${amendment}` : message),
  });
  if (outcome.status !== 'done') return none(REFUSAL_CODES[outcome.status], `${outcome.status}: ${outcome.message}`);
  if (outcome.message === undefined) return { status: 'recorded', value: structuredClone(outcome.result), amendment };
  return none('result_unavailable', `this call was carried out, so it must not be repeated: ${outcome.message}`);
}

function checkDeclared(declared: Iterable<string>, names: readonly string[]): void {
  for (const name of declared) {
    if (names.includes(name)) continue;
    const guess = closest(name, names);
    throw new AgentrtError(
      'invalid_argument',
      `declare names ${name}, which is not one of the tools${guess ? `; did you mean ${guess}?` : ''}`,
    );
  }
}

export function createAdapter(described: readonly Described[], options: GateToolsOptions): Adapter {
  const { declare = {}, ...shared } = options;
  const declared = new Map(Object.entries(declare));
  const tools = described.map((tool) => toolFor(tool, declared.get(tool.name)));
  checkDeclared(
    declared.keys(),
    tools.map(({ name }) => name),
  );
  const keeper = keeperFor(shared, tools, declared.size > 0);

  async function untilDecided(runId: string, waiting: ResumeOptions): Promise<void> {
    if (await keeper.wait(runId, waiting)) return;
    waiting.signal?.throwIfAborted();
    throw new AgentrtError('approval_pending', `run ${runId} still waits for a decision; resume again later`);
  }

  /** A framework has no way to say "still running", so a call that another process is running is waited for. */
  async function waitForOther(runId: string, signal: AbortSignal | undefined): Promise<void> {
    await keeper.wait(runId, { signal });
    signal?.throwIfAborted();
  }

  async function peek(call: FrameworkCall): Promise<PeekOutcome> {
    const { signal } = call;
    const request = await keeper.keyed(call);
    for (;;) {
      const outcome = await keeper.peek(request, { signal });
      if (outcome.status !== 'running') return outcome;
      await waitForOther(outcome.runId, signal);
    }
  }

  async function askedByGate<Paused extends FrameworkCall>(paused: readonly Paused[]): Promise<Paused[]> {
    const asked = await Promise.all(paused.map(async (call) => keeper.wasAsked(await keeper.keyed(call))));
    // The OpenAI SDK pauses on malformed arguments in the gate's stead. The gate can only refuse those.
    return paused.filter(({ args }, index) => asked[index] || !isObject(args ?? {}));
  }

  async function decided<Paused extends FrameworkCall>(call: Paused, waiting: ResumeOptions): Promise<Decided<Paused>> {
    for (;;) {
      const outcome = await peek({ ...call, signal: waiting.signal });
      if (outcome.status === 'pending') await untilDecided(outcome.runId, waiting);
      else return { call, rejection: outcome.status === 'rejected' ? outcome.message : undefined };
    }
  }

  return {
    peek,
    untilDecided,
    pendingApproval: (runId, approvalId) => keeper.pending(runId, approvalId),

    async run(call, code) {
      const { signal } = call;
      const request = await keeper.keyed(call);
      for (;;) {
        const { outcome, returned, thrown } = await keeper.perform(request, { code, signal });
        if (returned) return { status: 'returned', value: returned.value, amendment: amendmentOf(outcome) };
        if (thrown && !outcome.amendedArgs) throw thrown.error;
        if (outcome.status !== 'running') return resultOf(outcome);
        await waitForOther(outcome.runId, signal);
      }
    },

    async pending(paused) {
      const outcomes = await Promise.all((await askedByGate(paused)).map(peek));
      return outcomes.flatMap((outcome) => (outcome.status === 'pending' ? [outcome.approval] : []));
    },

    async decided(paused, waiting = {}) {
      return allOrNone(await askedByGate(paused), waiting, decided);
    },
  };
}
