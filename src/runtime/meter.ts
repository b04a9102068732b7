// The model as an agent gets it (G8).
import {
  AgentrtError,
  breachBy,
  clip,
  messageOf,
  ModelError,
  reserveModelCall,
  settleModelCall,
  tokensLeft,
  sleep,
  type Breach,
  type MeteredModel,
  type Model,
  type ModelRequest,
  type ModelResponse,
  type Reservation,
  type CallUsage,
} from '../core/index.ts';
import { callsOf, NO_REPLY, promptTokens, reported, usedBy, worstCase } from './pricing.ts';
import type { Session } from './session.ts';

/** What is reserved for a reply when the request names no maximum. */
const DEFAULT_OUTPUT_TOKENS = 4096;
/** What is reserved once a reply has been cut off there. Reasoning alone can use up the default. */
const RAISED_OUTPUT_TOKENS = 16_384;
const MAX_ATTEMPTS = 4;
const FIRST_RETRY_MS = 250;
const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 5 * 60_000;
/** Most rate limits are counted by the minute. */
const RATE_LIMIT_PATIENCE_MS = 60_000;

type Listeners = Parameters<MeteredModel['generate']>[1];

/** How long to wait after a failed attempt, or undefined to give up. */
function retryDelayMs(
  { retryable, retryAfterMs, kind }: ModelError,
  attempt: number,
  waitedMs: number,
): number | undefined {
  const isRateLimit = kind === 'rate_limit';
  const mayGoOn = attempt < MAX_ATTEMPTS || (isRateLimit && waitedMs < RATE_LIMIT_PATIENCE_MS);
  if (!retryable || !mayGoOn || (retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) return undefined;
  const backoffMs = Math.min(FIRST_RETRY_MS * 4 ** (attempt - 1), MAX_BACKOFF_MS);
  // A rate limit backs off even when it is told to come back at once, so that a minute takes few attempts.
  return isRateLimit ? Math.max(retryAfterMs || 0, backoffMs) : (retryAfterMs ?? backoffMs);
}

function errorFor({ reason, message }: NonNullable<ModelResponse['incomplete']>): ModelError {
  const said = message ? ` (${clip(message, 300)})` : '';
  if (reason === 'refused') return new ModelError(`the model refused to reply${said}; ask in another way`);
  if (reason === 'cut_off') {
    const wayOut = 'ask for less at once, or allow it more tokens';
    return new ModelError(`the model's reply was cut off${said}; ${wayOut}`, { kind: 'cut_off' });
  }
  return new ModelError(`the model failed in the middle of its reply${said}; try again later`, { retryable: true });
}

/** Gives a reply's calls in both forms, whichever of them the model gave. */
function withAllCalls(response: ModelResponse): ModelResponse {
  const toolCalls = callsOf(response);
  return toolCalls.length > 0 ? { ...response, toolCall: toolCalls[0], toolCalls } : response;
}

export class Meter {
  /** The limit that refused a call. It ends the run even if the agent catches the error. */
  breach: Breach | undefined;
  readonly model: MeteredModel;
  readonly #session: Session;
  #defaultOutputTokens = DEFAULT_OUTPUT_TOKENS;

  constructor(session: Session, model: Model | undefined) {
    this.#session = session;
    this.model = Object.freeze({
      name: model?.name ?? 'none',
      contextTokens: async () => model?.contextTokens?.({ signal: session.cancelOrDeadline }),
      generate: async (request: ModelRequest, listeners?: Listeners) => {
        if (!model) throw new ModelError('this driver has no model; pass one to createDriver');
        return this.#generate(model, request, listeners);
      },
    });
  }

  async #generate(model: Model, request: ModelRequest, { onText, onRetry }: Listeners = {}): Promise<ModelResponse> {
    const { cancelOrDeadline: signal, runtime } = this.#session;
    for (let attempt = 1, waitedMs = 0; ; attempt++) {
      signal.throwIfAborted();
      const outcome = await this.#attempt(model, request, onText);
      if (!(outcome instanceof ModelError)) return outcome;
      const delayMs = retryDelayMs(outcome, attempt, waitedMs);
      if (delayMs === undefined) throw outcome;
      onRetry?.(outcome, delayMs);
      await sleep(runtime.store.clock, delayMs, signal);
      waitedMs += delayMs;
    }
  }

  /** Reserves, makes and settles one call. Gives the whole reply, or why there is none. */
  async #attempt(
    model: Model,
    request: ModelRequest,
    onText?: (piece: string) => void,
  ): Promise<ModelResponse | ModelError> {
    const session = this.#session;
    const { cancelOrDeadline: signal } = session;
    const { reservation, maxOutputTokens } = await this.#reserve(model, request);
    const settle = (used: CallUsage, error?: ModelError): void =>
      session.deferToNextCommit((draft) => settleModelCall(draft, reservation, used, error?.message));
    try {
      const response = await model.generate({ ...request, maxOutputTokens }, { signal, ...(onText && { onText }) });
      const error = response.incomplete && errorFor(response.incomplete);
      settle(usedBy(model, reservation, response), error);
      const wasOurCap = request.maxOutputTokens === undefined && maxOutputTokens === DEFAULT_OUTPUT_TOKENS;
      if (error?.kind === 'cut_off' && wasOurCap) this.#defaultOutputTokens = RAISED_OUTPUT_TOKENS;
      return error ?? withAllCalls(response);
    } catch (error) {
      signal.throwIfAborted();
      // Only a ModelError says that there was no reply to pay for; anything else stays counted in full.
      if (!(error instanceof ModelError))
        throw new ModelError(`the model failed: ${messageOf(error)}`, { cause: error });
      settle(NO_REPLY, error);
      return error;
    }
  }

  async #reserve(
    model: Model,
    request: ModelRequest,
  ): Promise<{ reservation: Reservation; maxOutputTokens: number | undefined }> {
    const session = this.#session;
    const inputTokens = promptTokens(request);
    const wanted = reported(request.maxOutputTokens) ?? this.#defaultOutputTokens;
    let reservation: Reservation | undefined;
    let breach: Breach | undefined;
    const tryToReserve = (): Promise<boolean> =>
      session.commit((draft) => {
        const outputTokens = Math.max(1, Math.min(wanted, tokensLeft(draft) - inputTokens));
        reservation = { id: draft.newId(), model: model.name, ...worstCase(model, inputTokens, outputTokens) };
        breach = breachBy(draft, reservation);
        if (!breach) reserveModelCall(draft, reservation);
      });

    let committed = await tryToReserve();
    if (committed && breach && session.state.budget) {
      // Others in the family may have settled for less than they reserved.
      await session.refresh();
      committed = await tryToReserve();
    }
    if (!committed || !reservation) throw new AgentrtError('lease_lost', 'the run is no longer held by this process');
    if (breach) {
      this.breach = breach;
      throw new AgentrtError(breach.reason, breach.detail);
    }
    // Under a limit, the model is held to what was reserved.
    const capped = [session.state.run, session.state.budget].some(
      (account) => (account?.limits.maxTokens ?? account?.limits.maxCostUsd) !== undefined,
    );
    return { reservation, maxOutputTokens: capped ? reservation.outputTokens : request.maxOutputTokens };
  }
}
