import type { FunctionTool, RunContext, RunState, RunToolApprovalItem } from '@openai/agents';
import { parseJson } from '../../../core/index.ts';
import type { Approval } from '../../../runtime/index.ts';
import {
  cannotGate,
  checkForm,
  createAdapter,
  stillPending,
  withAmendment,
  type FrameworkCall,
  type GateToolsOptions,
  type ResumeOptions,
} from '../adapter.ts';

/** Any function tool: the SDK's own type cannot say so without `any`. */
type SomeTool = Pick<FunctionTool, 'type' | 'name' | 'description' | 'parameters'>;
type SomeState = Pick<RunState<unknown, never>, 'getInterruptions' | 'approve' | 'reject' | 'toJSON' | '_context'>;

export interface OpenAiAgentsOptions<Context> extends GateToolsOptions {
  /** Names the conversation, or finds its name in the run's context. A call's id must not be used twice within it. */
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

  function pausedCalls(state: SomeState): (FrameworkCall & { item: RunToolApprovalItem })[] {
    const runContext = state.toJSON().context as unknown as RunContext<Context>;
    return state.getInterruptions().flatMap((item) => {
      const { rawItem } = item;
      if (rawItem.type !== 'function_call') return [];
      const tool = originals.find(({ name }) => name === rawItem.name);
      // No decision at the gate overrules the application's own refusal.
      if (state._context.isToolApproved({ toolName: rawItem.name, callId: rawItem.callId }) === false) return [];
      return tool ? [{ ...callOf(tool, runContext, argumentsIn(rawItem.arguments), rawItem.callId), item }] : [];
    });
  }

  const wrap = (tool: FunctionTool<Context>): FunctionTool<Context> => ({
    ...tool,
    needsApproval: async (runContext, args, id) =>
      (await adapter.peek(callOf(tool, runContext as RunContext<Context>, args, id))).status === 'pending',
    async invoke(runContext, text, details = {}) {
      const call = { ...callOf(tool, runContext, argumentsIn(text), details.toolCall?.callId), signal: details.signal };
      const answer = await adapter.run(call, {
        // Changed in place: the SDK keeps more about the call in weak maps on this very object.
        execute: (args, { signal }) =>
          tool.invoke(runContext, JSON.stringify(args), Object.assign(details, { signal })),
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

  return {
    tools: originals.map(wrap) as unknown as Tools,
    pending: (state) => adapter.pending(pausedCalls(state)),
    async resume(state, waiting) {
      for (const { call, rejection } of await adapter.decided(pausedCalls(state), waiting)) {
        if (rejection === undefined) state.approve(call.item);
        else state.reject(call.item, { message: rejection });
      }
      return state;
    },
  };
}
