// The model as an agent gets it (G8).
import {
  AgentrtError,
  breachBy,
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
  type Usage,
} from '../core/index.ts';
import type { Session } from './session.ts';

/** What is reserved for a reply when the request names no maximum. */
const DEFAULT_OUTPUT_TOKENS = 4096;
const BYTES_PER_TOKEN = 4;
const MAX_ATTEMPTS = 4;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_AFTER_MS = 5 * 60_000;

const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
const reported = (value: number | undefined): number | undefined =>
  typeof value === 'number' && value >= 0 && value < 1e12 ? value : undefined;

function oneCall({ price }: Model, inputTokens: number, outputTokens: number): Usage {
  const costUsd = price ? (inputTokens * price.input + outputTokens * price.output) / 1e6 : 0;
  return { modelCalls: 1, inputTokens: Math.ceil(inputTokens), outputTokens: Math.ceil(outputTokens), costUsd };
}

function usedBy(model: Model, reservation: Reservation, { text, toolCall, usage = {} }: ModelResponse): Usage {
  const outputTokens = reported(usage.outputTokens) ?? tokensIn(text + (JSON.stringify(toolCall) ?? ''));
  const used = oneCall(model, reported(usage.inputTokens) ?? reservation.inputTokens, outputTokens);
  return { ...used, costUsd: reported(usage.costUsd) ?? used.costUsd };
}

export class Meter {
  /** The limit that refused a call. It ends the run even if the agent catches the error. */
  breach: Breach | undefined;
  readonly model: MeteredModel;
  readonly #session: Session;

  constructor(session: Session, model: Model | undefined) {
    this.#session = session;
    this.model = Object.freeze({
      name: model?.name ?? 'none',
      generate: async (request: ModelRequest) => {
        if (!model) throw new ModelError('this driver has no model; pass one to createDriver');
        return this.#generate(model, request);
      },
    });
  }

  async #generate(model: Model, request: ModelRequest): Promise<ModelResponse> {
    const session = this.#session;
    const { cancelOrDeadline: signal } = session;
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      const { reservation, maxOutputTokens } = await this.#reserve(model, request);
      try {
        const response = await model.generate({ ...request, maxOutputTokens }, { signal });
        const used = usedBy(model, reservation, response);
        session.deferToNextCommit((draft) => settleModelCall(draft, reservation, used));
        return response;
      } catch (error) {
        signal.throwIfAborted();
        // Only a ModelError says that there was no reply to pay for; anything else stays counted in full.
        if (!(error instanceof ModelError))
          throw new ModelError(`the model failed: ${messageOf(error)}`, { cause: error });
        session.deferToNextCommit((draft) => settleModelCall(draft, reservation, oneCall(model, 0, 0), error.message));
        const delayMs = error.retryAfterMs ?? FIRST_RETRY_MS * 4 ** (attempt - 1);
        if (!error.retryable || attempt === MAX_ATTEMPTS || delayMs > MAX_RETRY_AFTER_MS) throw error;
        await sleep(session.runtime.store.clock, delayMs, signal);
      }
    }
  }

  async #reserve(
    model: Model,
    request: ModelRequest,
  ): Promise<{ reservation: Reservation; maxOutputTokens: number | undefined }> {
    const session = this.#session;
    const inputTokens = tokensIn(JSON.stringify(request.messages ?? request) + (JSON.stringify(request.tools) ?? ''));
    const wanted = reported(request.maxOutputTokens) ?? DEFAULT_OUTPUT_TOKENS;
    let reservation: Reservation | undefined;
    let breach: Breach | undefined;
    const tryToReserve = (): Promise<boolean> =>
      session.commit((draft) => {
        const outputTokens = Math.max(1, Math.min(wanted, tokensLeft(draft) - inputTokens));
        reservation = { id: draft.newId(), model: model.name, ...oneCall(model, inputTokens, outputTokens) };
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
