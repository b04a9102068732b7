import type { CallbackManagerForToolRun } from '@langchain/core/callbacks/manager';
import { ToolMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import type { StructuredToolInterface, ToolRunnableConfig } from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import { interrupt, isGraphInterrupt, type LangGraphRunnableConfig, type StateSnapshot } from '@langchain/langgraph';
import { AgentrtError, isObject } from '../../../core/index.ts';
import { summarizeApproval, type ApprovalSummary } from '../../../operator/index.ts';
import type { Approval } from '../../../runtime/index.ts';
import {
  allOrNone,
  cannotGate,
  checkForm,
  createAdapter,
  type CallResult,
  type GateToolsOptions,
  type ResumeOptions,
} from '../adapter.ts';
import { argumentsToRun } from '../arguments.ts';
import { amended, record, revive } from './results.ts';

export type { GatedCall } from '../adapter.ts';

export interface LangGraphOptions extends GateToolsOptions {
  /** Who asks, and for whom, as JSON. The policy and the approver see it. */
  readonly context?: (config: LangGraphRunnableConfig) => unknown;
}

/** The value that the graph is interrupted with. */
export interface ApprovalInterrupt {
  readonly type: 'agentrt_approval';
  readonly approvals: readonly ApprovalSummary[];
}

interface Graph {
  getState(config: RunnableConfig): Promise<StateSnapshot>;
}

export interface GatedLangGraph<Tools> {
  readonly tools: Tools;
  /** The approvals that the thread waits on. */
  pending(graph: Graph, config: RunnableConfig): Promise<Approval[]>;
  /** Waits for their decisions, and gives the input that makes the graph go on. */
  resume(graph: Graph, config: RunnableConfig, options?: ResumeOptions): Promise<null>;
}

type RunManager = CallbackManagerForToolRun | undefined;

/** A LangChain tool has parsed its input by the time it calls `_call`, and formats what that returns. */
interface Inside extends StructuredToolInterface {
  readonly responseFormat?: string;
  _call(input: unknown, runManager: RunManager, config?: ToolRunnableConfig): unknown;
}

/** The gated calls under way in each task of a graph. */
const tasks = new Map<string, { readonly calls: Promise<CallResult>[]; active: number }>();

/** An interrupt ends its task, so a call that must wait lets its siblings finish first, and pauses for them all. */
async function amongSiblings(
  key: string,
  call: Promise<CallResult>,
): Promise<Exclude<CallResult, { status: 'pending' }>> {
  const task = tasks.get(key) ?? { calls: [], active: 0 };
  tasks.set(key, task);
  task.calls.push(call);
  task.active++;
  try {
    const answer = await call;
    if (answer.status !== 'pending') return answer;
    await new Promise(setImmediate);
    const approvals = (await Promise.allSettled(task.calls)).flatMap((settled) =>
      settled.status === 'fulfilled' && settled.value.status === 'pending'
        ? [summarizeApproval(settled.value.approval)]
        : [],
    );
    // It returns for each value that someone resumed with. None of them counts, and then it throws.
    for (;;) interrupt({ type: 'agentrt_approval', approvals } satisfies ApprovalInterrupt);
  } finally {
    if (--task.active === 0) tasks.delete(key);
  }
}

/** The nodes whose subgraphs a task runs in. Its namespace also has task ids, which change when a thread is replayed. */
function agentsOf(namespace = ''): string[] {
  const tasks = namespace.split('|').filter((part) => part.includes(':'));
  return tasks.slice(0, -1).map((task) => task.slice(0, task.indexOf(':')));
}

/** `ToolNode` hands a tool its input as `state`: a list of messages, or an object that has one. */
function resultsFor(id: string | undefined, { state }: ToolRunnableConfig & { state?: unknown }): number {
  const messages = isObject(state) ? state['messages'] : state;
  if (!Array.isArray(messages)) return 0;
  return messages.filter((message) => ToolMessage.isInstance(message) && message.tool_call_id === id).length;
}

/** Calls the tool to its end. One that streams yields progress, and returns its result. */
async function resultOf(
  tool: Inside,
  input: unknown,
  runManager: RunManager,
  config: ToolRunnableConfig,
): Promise<unknown> {
  try {
    const result = await tool._call(input, runManager, config);
    if (Object.prototype.toString.call(result) !== '[object AsyncGenerator]') return result;
    for (;;) {
      const { done, value } = await (result as AsyncGenerator<unknown, unknown>).next();
      if (done) return value;
      await runManager?.handleToolEvent(value);
    }
  } catch (error) {
    if (!isGraphInterrupt(error)) throw error;
    // The gate records the pause as the call's failure, and so could never finish it.
    throw new AgentrtError('invalid_tool', 'a gated tool cannot call interrupt(); let the policy ask for approval');
  }
}

/** Puts LangChain tools behind the gate. A call that needs approval interrupts the graph. */
export function gateTools<Tools extends readonly StructuredToolInterface[] | []>(
  tools: Tools,
  options: LangGraphOptions,
): GatedLangGraph<Tools> {
  checkForm(tools, 'list');
  const { context, ...gateOptions } = options;
  const originals = tools as readonly Inside[];
  const described = originals.map((tool) => {
    const { name, description, schema } = tool;
    if (typeof tool._call !== 'function') throw cannotGate(name, 'it was not made by tool() or from StructuredTool');
    return { name, description, schema: toJsonSchema(schema), parsed: true };
  });
  const adapter = createAdapter(described, gateOptions);

  async function gatedCall(
    tool: Inside,
    input: unknown,
    runManager: RunManager,
    config: ToolRunnableConfig = {},
  ): Promise<unknown> {
    const { name, responseFormat } = tool;
    const { toolCall: { id } = {}, signal } = config;
    const { thread_id: thread, checkpoint_ns: task } = { ...config.configurable } as Record<
      string,
      string | number | undefined
    >;
    const args = isObject(input) ? input : { input };
    const place = {
      conversation: thread?.toString(),
      agents: agentsOf(task?.toString()),
      earlier: resultsFor(id, config),
    };
    const running = adapter.run(
      { tool: name, id, ...place, args, context: context?.(config), signal },
      {
        execute(judged, { signal, idempotencyKey, runId }) {
          const toRun = argumentsToRun(args === input ? judged : (judged['input'] ?? null), input);
          // Not in the config itself, where `runId` is LangChain's own.
          const configurable = { ...config.configurable, idempotencyKey, runId };
          return resultOf(tool, toRun, runManager, { ...config, configurable, signal });
        },
        record,
      },
    );
    const answer = await amongSiblings(JSON.stringify([thread, task]), running);
    if (answer.status !== 'none') {
      const result = answer.status === 'returned' ? answer.value : revive(answer.value);
      return answer.amendment === undefined ? result : amended(result, answer.amendment, responseFormat);
    }
    const status = answer.error.code === 'result_unavailable' ? 'success' : 'error';
    const message = new ToolMessage({ name, status, content: answer.error.message, tool_call_id: id ?? '' });
    return responseFormat === 'content_and_artifact' ? [message, undefined] : message;
  }

  async function pending(graph: Graph, config: RunnableConfig): Promise<Approval[]> {
    const values = (await graph.getState(config)).tasks.flatMap(({ interrupts }) =>
      interrupts.map(({ value }): unknown => value),
    );
    const ours = values.filter(
      (value): value is ApprovalInterrupt => isObject(value) && value['type'] === 'agentrt_approval',
    );
    const approvals = ours
      .flatMap((value) => value.approvals)
      .map(({ id, run_id }) => adapter.pendingApproval(run_id, id));
    return (await Promise.all(approvals)).filter((approval) => approval !== undefined);
  }

  const wrap = (tool: Inside): Inside =>
    Object.assign(Object.create(Object.getPrototypeOf(tool) as object) as Inside, tool, {
      _call: gatedCall.bind(undefined, tool),
    });

  return {
    tools: originals.map(wrap) as unknown as Tools,
    pending,
    async resume(graph, config, options = {}) {
      const waiting = await pending(graph, config);
      await allOrNone(waiting, options, ({ runId }, each) => adapter.untilDecided(runId, each));
      // Not a resume value: the node's next interrupt() would take that for its own answer.
      return null;
    },
  };
}
