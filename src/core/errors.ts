/** An operational failure. `code` is stable; `message` is one sentence that names the way out. */
export class AgentrtError extends Error {
  override name = 'AgentrtError';
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Thrown by a tool that cannot tell whether its effect happened, such as after a dropped connection. */
export class UnknownOutcomeError extends AgentrtError {
  override name = 'UnknownOutcomeError';

  constructor(message = 'the outcome is unknown', options?: ErrorOptions) {
    super('unknown_outcome', message, options);
  }
}

/** Thrown by a model that gave no reply. The runtime tries a `retryable` one again, no sooner than `retryAfterMs`. */
export class ModelError extends AgentrtError {
  override name = 'ModelError';
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  /**
   * A rate limit is waited for longer than other trouble. A prompt that is too long is shortened and sent again.
   * `cut_off` comes from the runtime, which throws in place of an `incomplete` reply.
   */
  readonly kind: 'rate_limit' | 'prompt_too_long' | 'cut_off' | undefined;

  constructor(
    message: string,
    options: ErrorOptions & { retryable?: boolean; retryAfterMs?: number; kind?: ModelError['kind'] } = {},
  ) {
    super('model_unavailable', message, options);
    this.retryable = options.retryable ?? options.kind === 'rate_limit';
    this.retryAfterMs = options.retryAfterMs;
    this.kind = options.kind;
  }
}

/** The message of anything thrown. Never throws itself. */
export function messageOf(error: unknown): string {
  try {
    if (typeof error !== 'object' || error === null) return String(error);
    return 'message' in error ? String(error.message) : JSON.stringify(error);
  } catch {
    return 'an error that cannot be printed';
  }
}

/** The `code` of a system, driver or agentrt error. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}
