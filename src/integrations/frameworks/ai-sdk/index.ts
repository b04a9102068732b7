import { asSchema, type ModelMessage, type Tool, type ToolApprovalResponse, type ToolSet } from 'ai';
import type { Approval } from '../../../runtime/index.ts';
import {
  cannotGate,
  checkForm,
  createAdapter,
  stillPending,
  withAmendment,
  type Described,
  type GateToolsOptions,
  type ResumeOptions,
} from '../adapter.ts';
import { isObject } from '../../../core/index.ts';
import { argumentsToRun } from '../arguments.ts';
import type { FrameworkCall } from '../keys.ts';

export type { GatedCall } from '../adapter.ts';

export interface AiSdkOptions<Tools extends ToolSet> extends GateToolsOptions<keyof Tools & string> {
  /** Names the conversation. */
  readonly conversation: string;
  /** Who asks, and for whom, as JSON. The policy and the approver see it. */
  readonly context?: unknown;
}

interface ToolApprovalQuestion {
  readonly toolCall: { readonly toolName: string; readonly toolCallId: string; readonly input: unknown };
  readonly messages: ModelMessage[];
  readonly toolsContext?: unknown;
}

export interface GatedAiSdk<Tools extends ToolSet> {
  readonly tools: Tools;
  /** For AI SDK 7, where a `toolApproval` of your own keeps the tools from pausing. Have it give what this gives. */
  readonly toolApproval: (asked: ToolApprovalQuestion) => Promise<'user-approval' | undefined>;
  /** The approvals that the conversation waits on. */
  pending(messages: readonly ModelMessage[]): Promise<Approval[]>;
  /** Waits for their decisions, and gives the messages to go on with. It answers no other pause. */
  resume(messages: readonly ModelMessage[], options?: ResumeOptions): Promise<ModelMessage[]>;
}

type AnyTool = Tool<unknown, unknown>;
type Given = Parameters<NonNullable<AnyTool['execute']>>[1];

function describe(name: string, { description, inputSchema, execute }: AnyTool): Described {
  if (!execute) throw cannotGate(name, 'it has no execute, so it runs elsewhere');
  const { jsonSchema: schema, validate } = asSchema(inputSchema);
  if ('then' in schema && typeof schema.then === 'function') throw cannotGate(name, 'its JSON Schema is a promise');
  // In AI SDK 7 it may be a function, whose words change from call to call. No approval can be bound to those.
  return {
    name,
    description: typeof description === 'string' ? description : '',
    schema,
    parsed: validate !== undefined,
  };
}

/** The result of a tool that streams is the last value that it yields. */
async function finalOf(result: unknown): Promise<unknown> {
  if (typeof result !== 'object' || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

type ToModelOutput = NonNullable<AnyTool['toModelOutput']>;

/** The tool's own conversion knows only its own results, and would drop what we say of an amendment. */
function keepingAmendment(convert: ToModelOutput): ToModelOutput {
  return async (call) => {
    const { amended_by_approver: amendment, result } = isObject(call.output)
      ? call.output
      : ({} as Record<string, unknown>);
    if (typeof amendment !== 'string') return convert(call);
    const output = await convert({ ...call, output: result });
    if (output.type === 'content') return { ...output, value: [{ type: 'text', text: amendment }, ...output.value] };
    return { type: 'text', value: `${amendment}\n${JSON.stringify('value' in output ? output.value : output)}` };
  };
}

/** The calls in `messages` that were paused and have no result yet. */
function pausedIn(
  messages: readonly ModelMessage[],
): Map<string, { name: string; input: unknown; approvalId: string }> {
  const calls = new Map<string, { name: string; input: unknown }>();
  const paused = new Map<string, { name: string; input: unknown; approvalId: string }>();
  for (const { content } of messages) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') calls.set(part.toolCallId, { name: part.toolName, input: part.input });
      if (part.type === 'tool-result') paused.delete(part.toolCallId);
      const call = part.type === 'tool-approval-request' && calls.get(part.toolCallId);
      if (call) paused.set(part.toolCallId, { ...call, approvalId: part.approvalId });
    }
  }
  return paused;
}

function resultsFor(toolCallId: string, messages: readonly ModelMessage[] = []): number {
  const parts = messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return parts.filter((part) => part.type === 'tool-result' && part.toolCallId === toolCallId).length;
}

/** The pauses that the application has refused. No decision at the gate overrules that. */
function refusedIn(messages: readonly ModelMessage[]): Set<string> {
  const parts = messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return new Set(
    parts.flatMap((part) => (part.type === 'tool-approval-response' && !part.approved ? part.approvalId : [])),
  );
}

/** Puts AI SDK tools behind the gate. A call that needs approval pauses as a `tool-approval-request`. */
export function gateTools<Tools extends ToolSet>(tools: Tools, options: AiSdkOptions<Tools>): GatedAiSdk<Tools> {
  checkForm(tools, 'object');
  const { conversation, context, ...gateOptions } = options;
  const originals = new Map(Object.entries(tools) as [string, AnyTool][]);
  const described = [...originals].map(([name, tool]) => describe(name, tool));
  const adapter = createAdapter(described, gateOptions);

  function callOf(name: string, input: unknown, given: Given): FrameworkCall {
    const own = originals.get(name)?.needsApproval;
    const needsApproval = (): unknown => (typeof own === 'function' ? own(input, given) : own);
    return {
      tool: name,
      id: given.toolCallId,
      earlier: resultsFor(given.toolCallId, given.messages),
      conversation,
      context,
      args: input,
      signal: given.abortSignal,
      needsApproval,
    };
  }

  function pausedCalls(messages: readonly ModelMessage[]): (FrameworkCall & { approvalId: string })[] {
    const refused = refusedIn(messages);
    return [...pausedIn(messages)]
      .filter(([, { name, approvalId }]) => originals.has(name) && !refused.has(approvalId))
      .map(([toolCallId, { name, input, approvalId }]) => ({
        ...callOf(name, input, { toolCallId, messages: [...messages] }),
        // It may need the context of a generation, and there is none here. It is asked again before the call runs.
        needsApproval: undefined,
        approvalId,
      }));
  }

  async function needsApproval(name: string, input: unknown, given: Given): Promise<boolean> {
    const outcome = await adapter.peek(callOf(name, input, given));
    if (!pausedIn(given.messages).has(given.toolCallId)) return outcome.status === 'pending';
    // The history says "approved" and the store does not. The SDK cannot pause twice on one call.
    if (outcome.status === 'pending') throw stillPending(outcome.approval);
    // AI SDK 6 denies a resumed call that no longer needs approval.
    return true;
  }

  const wrap = ({ name }: Described, tool = originals.get(name)): Partial<AnyTool> => ({
    ...tool,
    needsApproval: (input, given) => needsApproval(name, input, given),
    async execute(input, given) {
      const answer = await adapter.run(callOf(name, input, given), {
        execute: (args, { signal, idempotencyKey, runId }) => {
          const told = { ...given, abortSignal: signal, idempotencyKey, runId };
          return finalOf(tool?.execute?.(argumentsToRun(args, input), told));
        },
      });
      if (answer.status === 'pending') throw stillPending(answer.approval);
      if (answer.status === 'none') throw answer.error;
      return withAmendment(answer.value, answer.amendment);
    },
    ...(tool?.toModelOutput && { toModelOutput: keepingAmendment(tool.toModelOutput) }),
  });

  return {
    tools: Object.fromEntries(described.map((tool) => [tool.name, wrap(tool)])) as Tools,
    async toolApproval({ toolCall: { toolName, toolCallId, input }, messages, toolsContext }) {
      const given = { toolCallId, messages, context: isObject(toolsContext) ? toolsContext[toolName] : undefined };
      return originals.has(toolName) && (await needsApproval(toolName, input, given)) ? 'user-approval' : undefined;
    },
    pending: (messages) => adapter.pending(pausedCalls(messages)),
    async resume(messages, waiting) {
      const decided = await adapter.decided(pausedCalls(messages), waiting);
      if (decided.length === 0) return [...messages];
      const responses = decided.map(({ call: { approvalId }, rejection }): ToolApprovalResponse => {
        const verdict = rejection === undefined ? { approved: true } : { approved: false, reason: rejection };
        return { type: 'tool-approval-response', approvalId, ...verdict };
      });
      // The SDK reads responses from the last message alone, so the application's own must stay in it.
      const last = messages.at(-1);
      if (last?.role !== 'tool') return [...messages, { role: 'tool', content: responses }];
      const ours = new Set(responses.map(({ approvalId }) => approvalId));
      const kept = last.content.filter((part) => part.type !== 'tool-approval-response' || !ours.has(part.approvalId));
      return [...messages.slice(0, -1), { ...last, content: [...kept, ...responses] }];
    },
  };
}
