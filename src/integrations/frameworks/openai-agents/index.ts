import type { FunctionTool, RunContext, RunState, RunToolApprovalItem } from '@openai/agents';
import { parseJson } from '../../../core/index.ts';
import type { Approval } from '../../../runtime/index.ts';
import {
  allOrNone,
  cannotGate,
  checkForm,
  createAdapter,
  stillPending,
  withAmendment,
  type Adapter,
  type GateToolsOptions,
  type ResumeOptions,
} from '../adapter.ts';
import type { FrameworkCall } from '../keys.ts';

export type { GatedCall } from '../adapter.ts';

/** Any function tool: the SDK's own type cannot say so without `any`. */
type SomeTool = Pick<FunctionTool, 'type' | 'name' | 'description' | 'parameters'>;
type SomeState = Pick<RunState<unknown, never>, 'getInterruptions' | 'approve' | 'reject' | 'toJSON' | '_context'>;

export interface OpenAiAgentsOptions<Context> extends GateToolsOptions {
  /** Names the conversation, or finds its name in the run's context. No two runs in it may use one call id. */
  readonly conversation: string | ((context: Context) => string);
  /** Who asks, and for whom, as JSON. The policy and the approver see it. */
  readonly context?: (context: Context) => unknown;
}

export interface GatedOpenAiAgents<Tools> {
  readonly tools: Tools;
  /** The approvals that the run waits on. */
  pending(state: SomeState): Promise<Approval[]>;
  /** Waits for their decisions, notes them in `state`, and gives it back to run again. */
  resume<State extends SomeState>(state: State, options?: ResumeOptions): Promise<State>;
}

/** On a wrapped tool, and on copies of it. Agents in one run may have different tools of the same name. */
const GUARD = Symbol('agentrt guard');

interface Guard {
  readonly adapter: Adapter;
  /** Equal where `gateTools` was called twice for one tool and gate name. Either's `resume` then serves both. */
  readonly identity: string;
  callOf(runContext: RunContext, args: unknown, id: string): FrameworkCall;
}

type Guarded<Context> = FunctionTool<Context> & { readonly [GUARD]?: Guard };

interface Paused {
  readonly item: RunToolApprovalItem;
  readonly adapter: Adapter;
  readonly call: FrameworkCall;
}

/** The guard of the tool that the paused agent called, if that is `ours` or the same as it. */
function guardFor({ agent }: RunToolApprovalItem, name: string, ours: Guard): Guard | undefined {
  const guards = agent.tools.filter((tool) => tool.name === name).map((tool) => (tool as Guarded<unknown>)[GUARD]);
  // An agent may also get its tools as it runs, and then lists none.
  if (guards.length === 0 || guards.includes(ours)) return ours;
  return guards.find((guard) => guard?.identity === ours.identity);
}

/** Puts function tools behind the gate. A call that needs approval pauses as one of the run's `interruptions`. */
export function gateTools<Tools extends readonly SomeTool[] | [], Context = unknown>(
  tools: Tools,
  options: OpenAiAgentsOptions<Context>,
): GatedOpenAiAgents<Tools> {
  checkForm(tools, 'list');
  const { conversation, context, ...gateOptions } = options;
  const originals = tools as readonly FunctionTool<Context>[];
  const described = originals.map(({ type, name, description, parameters }) => {
    if (type !== 'function') throw cannotGate(name, 'it is not a function tool');
    return { name, description, schema: parameters, parsed: false };
  });
  const adapter = createAdapter(described, gateOptions);

  function callOf(
    tool: FunctionTool<Context>,
    runContext: RunContext<Context>,
    args: unknown,
    id?: string,
  ): FrameworkCall {
    return {
      tool: tool.name,
      id,
      args,
      conversation: typeof conversation === 'function' ? conversation(runContext.context) : conversation,
      context: context?.(runContext.context),
      needsApproval: () => tool.needsApproval(runContext, args as string, id),
    };
  }

  // Text that is not JSON goes to the gate as it is, to be refused there.
  const argumentsIn = (text: string): unknown => parseJson(text) ?? text;

  function pausedCalls(state: SomeState): Paused[] {
    const runContext = state.toJSON().context as unknown as RunContext;
    return state.getInterruptions().flatMap((item) => {
      const { rawItem, agent } = item;
      if (rawItem.type !== 'function_call') return [];
      const { name, callId } = rawItem;
      const ours = wrapped.find((tool) => tool.name === name)?.[GUARD];
      const guard = ours && guardFor(item, name, ours);
      // The SDK's types leave out `agent`, without which another agent's call with this id would count.
      const asked = { toolName: name, callId, agent };
      // No decision at the gate overrules the application's own refusal.
      if (!guard || state._context.isToolApproved(asked) === false) return [];
      return [{ item, adapter: guard.adapter, call: guard.callOf(runContext, argumentsIn(rawItem.arguments), callId) }];
    });
  }

  const wrap = (tool: FunctionTool<Context>): Guarded<Context> => ({
    ...tool,
    [GUARD]: {
      adapter,
      identity: JSON.stringify([options.name, tool.description, tool.parameters]),
      callOf: (runContext, args, id) => callOf(tool, runContext as RunContext<Context>, args, id),
    },
    needsApproval: async (runContext, args, id) =>
      (await adapter.peek(callOf(tool, runContext as RunContext<Context>, args, id))).status === 'pending',
    async invoke(runContext, text, details = {}) {
      const call = { ...callOf(tool, runContext, argumentsIn(text), details.toolCall?.callId), signal: details.signal };
      const answer = await adapter.run(call, {
        // Changed in place: the SDK keeps more about the call in weak maps on this very object.
        execute: (args, { signal, idempotencyKey, runId }) =>
          tool.invoke(runContext, JSON.stringify(args), Object.assign(details, { signal, idempotencyKey, runId })),
      });
      if (answer.status === 'pending') throw stillPending(answer.approval);
      // Our words would not fit an output schema; only the tool's own errorFunction can make them.
      if (answer.status !== 'none')
        return withAmendment(answer.value, tool.outputSchema ? undefined : answer.amendment);
      if (!tool.outputSchema) return answer.error.message;
      if (tool.errorFunction) return tool.errorFunction(runContext, answer.error, details);
      throw answer.error;
    },
  });

  const wrapped = originals.map(wrap);

  return {
    tools: [...wrapped] as unknown as Tools,
    pending: async (state) =>
      (await Promise.all(pausedCalls(state).map(({ adapter, call }) => adapter.pending([call])))).flat(),
    async resume(state, waiting = {}) {
      const decided = await allOrNone(pausedCalls(state), waiting, ({ adapter, call, item }, each) =>
        adapter.decided([{ ...call, item }], each),
      );
      for (const { call, rejection } of decided.flat()) {
        if (rejection === undefined) state.approve(call.item);
        else state.reject(call.item, { message: rejection });
      }
      return state;
    },
  };
}
