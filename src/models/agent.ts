import { ModelError, type Agent, type AgentInput, type Decision, type ModelResponse } from '../core/index.ts';
import { readArguments } from './arguments.ts';
import { budgetFor, buildRequest, openingFor, requestBytes, type Briefing, type Conversation } from './prompt.ts';
import { parseReply, remarkIn, type Reply } from './reply.ts';
import { wordsSoFar } from './streamed.ts';
import { splitThinking } from './thinking.ts';
import { encodeTurn, latestCut, latestTurn, openingOf, type Cut, type Memo, type Turn } from './transcript.ts';

const CUT_OFF = 'it was cut off at the limit on its length; think less, and do less at once';
const TOO_LARGE: Decision = { kind: 'retry', message: 'it is too large to keep' };
const NO_TURN: Turn = { text: '', calls: [] };
/** What is left of a prompt that the model found too long. */
const SHRINK = 0.6;
/** A longer reply is no longer shown as it arrives, since each look at it reads all of it. */
const MAX_STREAMED_LENGTH = 200_000;
const STREAM_INTERVAL_MS = 40;

export interface ModelAgentOptions {
  /** Called before the run's first step. The transcript keeps what it gave. */
  readonly briefing: () => Briefing | Promise<Briefing>;
  readonly promptBudget?: number | undefined;
  /** If it finds a problem with an answer, the model is told it and tries again. */
  readonly problemWith?: (reply: Reply) => string | undefined;
  /** Called as a reply arrives, with all of it so far that a person may see, which can be nothing. */
  readonly onWords?: (words: string) => void;
  readonly onRetry?: (error: ModelError, delayMs: number) => void;
}

const hasSecrets = ({ tools }: AgentInput): boolean => tools.some(({ sensitive }) => sensitive.length > 0);

/** The decision for the call at this place in a turn. */
function callAt({ calls }: Turn, place: number, input: AgentInput): Decision | undefined {
  const call = calls[place];
  if (!call) return undefined;
  const args = readArguments(call.args, input.tools.find(({ name }) => name === call.tool)?.inputSchema);
  // A reason is recorded with only its own call's secrets masked, and it may quote those of another.
  const reason = calls.length > 1 && hasSecrets(input) ? undefined : call.reason?.toWellFormed();
  return { kind: 'tool_call', tool: call.tool, args, ...(reason && { reason }) };
}

/** Listens to one reply as it arrives. Where tools have secrets it shows nothing, as a call may follow that has one. */
function streamTo(
  onWords: (words: string) => void,
  input: AgentInput,
): { onText: (piece: string) => void; reset: () => void } {
  const startsInThought = splitThinking(latestTurn(input.steps)?.text ?? '').hadOnlyClosingTag;
  let text = '';
  let timer: NodeJS.Timeout | undefined;
  const show = (): void => {
    timer = undefined;
    onWords(hasSecrets(input) || text.length > MAX_STREAMED_LENGTH ? '' : wordsSoFar(text, startsInThought));
  };
  return {
    onText(piece) {
      if (text.length <= MAX_STREAMED_LENGTH) text += piece;
      timer ??= setTimeout(show, STREAM_INTERVAL_MS);
    },
    reset() {
      clearTimeout(timer);
      [text, timer] = ['', undefined];
    },
  };
}

/** Asks the model, with a shorter prompt each time that it finds one too long. No response means that it was cut off. */
async function askModel(
  input: AgentInput,
  conversation: Conversation,
  first: Cut,
  options: ModelAgentOptions,
): Promise<{ response?: ModelResponse; cut: Cut }> {
  const stream = options.onWords && streamTo(options.onWords, input);
  const onRetry = (error: ModelError, delayMs: number): void => {
    stream?.reset();
    options.onRetry?.(error, delayMs);
  };
  for (let { request, cut } = buildRequest(conversation, first); ;) {
    try {
      return { response: await input.model.generate(request, { onText: stream?.onText, onRetry }), cut };
    } catch (error) {
      const kind = error instanceof ModelError && error.kind;
      if (kind === 'cut_off' && input.steps.at(-1)?.message !== CUT_OFF) return { cut };
      if (kind !== 'prompt_too_long') throw error;
      const bytes = requestBytes(request);
      ({ request, cut } = buildRequest(conversation, {
        ...cut,
        budget: Math.floor(Math.min(bytes, cut.budget) * SHRINK),
      }));
      if (requestBytes(request) >= bytes) throw error;
    } finally {
      stream?.reset();
    }
  }
}

/** A response as a turn of the transcript, with the decision that it leads to if it has no calls. */
function readResponse(
  response: ModelResponse | undefined,
  { tools }: AgentInput,
  { problemWith }: ModelAgentOptions,
): { turn: Turn; decision?: Decision } {
  if (!response) return { turn: NO_TURN, decision: { kind: 'retry', message: CUT_OFF } };
  const { text, toolCalls = [], turn: native } = response;
  if (toolCalls.length > 0) {
    const reason = remarkIn(text).slice(0, 2000) || undefined;
    return {
      turn: { text, native, calls: toolCalls.map(({ id, tool, args }) => ({ id: String(id), tool, args, reason })) },
    };
  }
  const parsed = parseReply(
    text,
    tools.map(({ name }) => name),
  );
  if (parsed.kind === 'tool_calls') return { turn: { text, native, calls: parsed.calls } };
  const turn = { text, native, calls: [] };
  if (parsed.kind === 'malformed') return { turn, decision: { kind: 'retry', message: parsed.problem } };
  const message = problemWith?.(parsed.reply);
  return { turn, decision: message ? { kind: 'retry', message } : { kind: 'complete', result: parsed.reply } };
}

/** An agent that takes each call of its model's turn as a step, then asks the model again, and completes with a `Reply`. */
export function modelAgent(options: ModelAgentOptions): Agent {
  return {
    async decide(input) {
      const { run, steps, tools, model } = input;
      const latest = latestTurn(steps);
      const unanswered = latest && callAt(latest, latest.steps.length, input);
      if (unanswered) return unanswered;

      const asked = { question: run.goal, promptBudget: options.promptBudget };
      const before = latestCut(steps);
      const budget = Math.min(budgetFor(asked, await model.contextTokens?.()), before?.budget ?? Infinity);
      const stored = openingOf(steps);
      const opening = stored ?? openingFor(await options.briefing(), tools, budget);
      const conversation = { ...asked, opening, steps, model: model.name };
      const { response, cut } = await askModel(
        input,
        conversation,
        { dropBefore: 0, shortenBefore: 0, ...before, budget },
        options,
      );

      const { turn, decision } = readResponse(response, input, options);
      const encoded = encodeTurn(turn);
      const kept = encoded === undefined ? NO_TURN : turn;
      const next = decision ?? callAt(kept, 0, input) ?? TOO_LARGE;
      const memo: Memo = {
        turn: encoded ?? JSON.stringify(NO_TURN),
        ...(kept.calls.length > 1 && { turnSteps: kept.calls.length }),
        cut,
        ...(!stored && next.kind !== 'complete' && { opening }),
      };
      return { ...next, memo };
    },
  };
}
