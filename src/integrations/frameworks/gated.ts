// What the adapters share: a framework's tools behind the gate. Only the gate's record ever lets one run.
import {
  AgentrtError,
  closest,
  codeOf,
  toJson,
  type Effect,
  type JsonObject,
  type Policy,
  type PolicyDecision,
} from '../../core/index.ts';
import {
  createGate,
  createProbe,
  defaultPolicy,
  defineTool,
  waitUntilResumable,
  type Approval,
  type GateOptions,
  type GateOutcome,
  type Tool,
  type ToolOptions,
} from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';

/** What the gate must know of a tool and its framework cannot say. */
export type Declaration = Omit<ToolOptions<unknown>, 'name' | 'description' | 'input' | 'execute'>;

export interface GateToolsOptions<Name extends string = string> extends Omit<GateOptions, 'tools' | 'policy'> {
  /** `defaultPolicy()` if left out. */
  readonly policy?: Policy;
  /** By tool name. A tool that is left out counts as a remote change. */
  readonly declare?: { readonly [Key in Name]?: Effect | Declaration };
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

export interface Call {
  readonly tool: string;
  readonly id: string | undefined;
  readonly conversation: string | undefined;
  readonly args: unknown;
  readonly context: unknown;
  readonly signal?: AbortSignal | undefined;
  /** The tool's own `needsApproval`. It can add an approval, and never waive one. */
  readonly asksItself?: () => unknown;
}

export type Answer =
  /** `value` is what the tool has just returned; a `recorded` one is its JSON, from an earlier call. */
  | { readonly status: 'returned' | 'recorded'; readonly value: unknown }
  | { readonly status: 'pending'; readonly approval: Approval }
  /** There is no result, and the error's message is for the model. */
  | { readonly status: 'none'; readonly error: AgentrtError };

export interface Gated {
  /** Takes the call as far as it can go without running it. Undefined if it would run. */
  probe(call: Call): Promise<GateOutcome | undefined>;
  /** Throws what the tool throws. `record` gives the JSON to keep for a result. */
  run(call: Call, execute: Execute, record?: (value: unknown) => unknown): Promise<Answer>;
  /** As `probe`, for several calls, once none of them waits for a decision. */
  decided(calls: readonly Call[], options?: ResumeOptions): Promise<(GateOutcome | undefined)[]>;
  pending(calls: readonly Call[]): Promise<Approval[]>;
}

type Execute = (args: JsonObject, signal: AbortSignal) => unknown;

const ASKS_ITSELF = "the tool's own needsApproval asks for it";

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

/** Resolves once the run can go on, and throws if the wait is cut short. */
export async function untilDecided(store: Store, runId: string, options: ResumeOptions): Promise<void> {
  if (await waitUntilResumable(store, runId, options)) return;
  options.signal?.throwIfAborted();
  throw new AgentrtError('approval_pending', `run ${runId} still waits for a decision; resume again later`);
}

function toolFor(
  { name, description, schema, parsed }: Described,
  declared: Effect | Declaration = 'remote_mutation',
): Tool {
  const json = JSON.parse(JSON.stringify(schema)) as Record<string, unknown>;
  const jsonSchema = { input: () => json, output: () => json };
  const asIs = { version: 1, vendor: 'agentrt', validate: (value: unknown) => ({ value }), jsonSchema } as const;
  const declaration = typeof declared === 'string' ? { effect: declared } : declared;
  // Each call brings its own `execute`, bound to what the framework gave it.
  return defineTool({
    ...declaration,
    name,
    description,
    input: parsed ? { '~standard': asIs } : json,
    execute: () => {},
  });
}

/** Spelt out, so that a search for a code finds it. */
const REFUSAL_CODES = { denied: 'call_denied', rejected: 'call_rejected', failed: 'call_failed' };

function answerTo(outcome: Exclude<GateOutcome, { status: 'running' }>): Answer {
  if (outcome.status === 'pending') return outcome;
  const none = (code: string, message: string): Answer => ({ status: 'none', error: new AgentrtError(code, message) });
  if (outcome.status !== 'done') return none(REFUSAL_CODES[outcome.status], `${outcome.status}: ${outcome.message}`);
  if (outcome.message === undefined) return { status: 'recorded', value: structuredClone(outcome.result) };
  return none('result_unavailable', `this call was carried out, so it must not be repeated: ${outcome.message}`);
}

export function gateAll(described: readonly Described[], options: GateToolsOptions): Gated {
  const { declare = {}, policy = defaultPolicy(), ...shared } = options;
  const { store, takeOverDead } = shared;
  const declared = new Map(Object.entries(declare));
  const tools = described.map((tool) => toolFor(tool, declared.get(tool.name)));
  const names = tools.map(({ name }) => name);
  for (const name of declared.keys()) {
    if (names.includes(name)) continue;
    const guess = closest(name, names);
    throw new AgentrtError(
      'invalid_argument',
      `declare names ${name}, which is not one of the tools${guess ? `; did you mean ${guess}?` : ''}`,
    );
  }
  // Made for its checks, so that a bad option fails now and not at the first call.
  createGate({ ...shared, tools, policy });

  const policyFor =
    ({ asksItself }: Call): Policy =>
    async (request, run): Promise<PolicyDecision> => {
      const decision = await policy(request, run);
      if (decision?.outcome !== 'allow' || !asksItself) return decision;
      // Asked once and then remembered: what it needs to answer is not at hand when the call is resumed.
      const asks = run.steps === 0 ? await asksItself() : (await store.load(run.id)).approval?.reason === ASKS_ITSELF;
      return asks ? { ...decision, outcome: 'require_approval', reason: ASKS_ITSELF } : decision;
    };

  /** Sends the call, and again for as long as another process is running it. */
  async function send(call: Call, execute?: Execute): Promise<Exclude<GateOutcome, { status: 'running' }> | undefined> {
    const { tool: name, id: key, conversation: scope, context, signal } = call;
    if (!key || !scope) {
      const missing = key ? 'the conversation that it belongs to' : 'the id of its tool call';
      throw new AgentrtError('invalid_argument', `a call to ${name} needs ${missing}, which the gate remembers it by`);
    }
    if (typeof scope !== 'string') {
      throw new AgentrtError('invalid_argument', `conversation must be text, not a ${typeof scope}; try String(id)`);
    }
    const args = toJson(call.args ?? {}, 'args', { useToJson: true });
    const bound = tools
      .filter((tool) => tool.name === name)
      .map((tool): Tool => (execute ? { ...tool, execute: (given, { signal }) => execute(given, signal) } : tool));
    const gateOptions = { ...shared, tools: bound, policy: policyFor(call) };
    const request = { key, scope, tool: name, args, context, signal };
    for (;;) {
      const outcome = await (execute ? createGate(gateOptions).call(request) : createProbe(gateOptions)(request));
      if (outcome?.status !== 'running') return outcome;
      await waitUntilResumable(store, outcome.runId, { signal, takeOverDead });
      signal?.throwIfAborted();
    }
  }

  return {
    probe: (call) => send(call),

    async run(call, execute, record = (value) => value) {
      let live: { value: unknown } | { error: unknown } | { running: true } | undefined;
      const outcome = await send(call, async (args, signal) => {
        try {
          live = { running: true };
          live = { value: await execute(args, signal) };
        } catch (error) {
          live = { error };
          throw error;
        }
        return record(live.value);
      }).catch(async (error: unknown) => {
        // A framework does not come back to a call that it aborted, so the question of its outcome is put now.
        if (live && codeOf(error) === 'stopped') await send({ ...call, signal: undefined });
        throw error;
      });
      if (!outcome) throw new Error('the gate gave no outcome');
      if (outcome.status === 'done' && live && 'value' in live) return { status: 'returned', value: live.value };
      if (outcome.status === 'failed' && outcome.reason === 'tool_error' && live && 'error' in live) throw live.error;
      return answerTo(outcome);
    },

    async decided(calls, { signal, timeoutMs = Infinity } = {}) {
      const giveUpAt = store.clock.now() + timeoutMs;
      const outcomes = [];
      for (const call of calls) {
        let outcome = await send({ ...call, signal });
        while (outcome?.status === 'pending') {
          await untilDecided(store, outcome.runId, { signal, timeoutMs: giveUpAt - store.clock.now() });
          outcome = await send({ ...call, signal });
        }
        outcomes.push(outcome);
      }
      return outcomes;
    },

    async pending(calls) {
      const outcomes = await Promise.all(calls.map((call) => send(call)));
      return outcomes.flatMap((outcome) => (outcome?.status === 'pending' ? [outcome.approval] : []));
    },
  };
}
